"""The core for other Cython modules, through `from fastmmd.capi cimport GramRows`."""

from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free

from fastmmd._core.driver cimport KernelSet, PackedRows
from fastmmd._core.layout cimport (
    SIDE, STORE, SUMS, Loops, Panels, Reduction, ReductionKind, Segment, Sweep, Task, round_up,
)
from fastmmd._core.reductions cimport StoreArguments, SumsArguments
from fastmmd._core.schedule cimport advance, choose_blocks, largest_partial, pair_cycles

import numpy as np

from fastmmd._engine import Given, Rows, gram
from fastmmd._engine.passes import plan
from fastmmd._input import Schema, as_rows, check_finite
from fastmmd.kernels.kernel import as_kernel, bind

cdef enum:
    ALIGNMENT = 64

ctypedef struct State:
    Sweep sweep
    const Loops* loops
    const double* diagonal


cdef void* allocate(size_t size) except NULL nogil:
    cdef void* memory = calloc(1, size)
    if memory == NULL:
        with gil:
            raise MemoryError(f"could not allocate {size} bytes of working memory")
    return memory


cdef int run_serially(Sweep* sweep, const Loops* loops, ReductionKind kind) except -1 nogil:
    """The driver's rounds need the GIL, so the tasks are run here one by one."""
    cdef const Reduction* reduction = &loops.reductions[<int> kind]
    choose_blocks(sweep, loops, pair_cycles(sweep, loops, 0))
    cdef size_t partial_bytes = largest_partial(sweep, reduction) * sizeof(double)
    cdef char* memory = <char*> allocate(partial_bytes + ALIGNMENT + loops.task_scratch(sweep))
    cdef char* scratch = memory + partial_bytes
    scratch += (-<uintptr_t> scratch) % ALIGNMENT
    cdef Task task = Task(0, 0, 0, 0, NULL, <double*> memory)
    while advance(sweep, &task):
        loops.run_task(sweep, reduction, &task, scratch)
        reduction.merge(sweep, &task)
    free(memory)
    return 0


cdef class GramRows:
    """A copy of some rows and a built-in kernel, for use without the GIL.

    Parameters
    ----------
    X : array_like
        Rows by features.
    kernel : Kernel
        One of the built-in kernels.
    """

    def __cinit__(self, X, kernel):
        array, columns = as_rows(X, "X")
        if not columns.all_numbers():
            raise TypeError("X must hold numbers alone, as the points that it meets do")
        check_finite(array, "X", 0, columns)
        rows = Rows(array.astype(np.float64, copy=False))
        formula = bind(as_kernel(kernel), Schema(columns))
        if isinstance(formula, Given):
            raise TypeError(f"kernel must be built in to run without the GIL, got {kernel!r}")
        (only_pass,) = plan([formula], [rows])
        cdef KernelSet kernels = only_pass.kernels
        cdef PackedRows packed = rows.packed(only_pass.packing)
        diagonal = gram(rows, [formula]).diagonal()
        self._operands = kernels, packed, diagonal
        self.n_rows, self.n_features = rows.count, rows.n_features
        self._state = allocate(sizeof(State))
        cdef State* state = <State*> self._state
        state.sweep.rows = state.sweep.columns = packed.panels
        state.sweep.kernels = kernels.kernels
        state.loops = kernels.build.loops
        state.diagonal = <const double*> <uintptr_t> diagonal.ctypes.data

    def __dealloc__(self):
        free(self._state)

    cdef int row(self, const double* point, double* out) except -1 nogil:
        cdef const State* state = <State*> self._state
        cdef Sweep sweep = state.sweep
        cdef Py_ssize_t n_features = self.n_features
        cdef Segment source = Segment(<const char*> point, 1, 0, sizeof(double))
        sweep.rows = Panels(allocate(SIDE * n_features * sizeof(double)), 1, n_features, NULL)
        cdef StoreArguments arguments = StoreArguments(out, 0, NULL)
        sweep.arguments = &arguments
        try:
            state.loops.pack(&sweep.rows, 0, &source)
            run_serially(&sweep, state.loops, STORE)
        finally:
            free(sweep.rows.data)
        return 0

    cdef int row_sums(self, const double* weights, double* out) except -1 nogil:
        cdef const State* state = <State*> self._state
        cdef Sweep sweep = state.sweep
        cdef double* padded = <double*> allocate(round_up(self.n_rows, SIDE) * sizeof(double))
        cdef Py_ssize_t i
        for i in range(self.n_rows):
            padded[i] = weights[i] if weights != NULL else 1
            out[i] = padded[i] * state.diagonal[i]
        cdef SumsArguments arguments = SumsArguments(padded, padded, out, out)
        sweep.lower, sweep.arguments = True, &arguments
        try:
            run_serially(&sweep, state.loops, SUMS)
        finally:
            free(padded)
        return 0
