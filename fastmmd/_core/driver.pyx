"""The Python face of the loops: it holds the arrays, cuts the work and runs the threads."""

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer,
)
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from cython.parallel cimport prange, threadid
from libc.stdint cimport int64_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from fastmmd._core.layout cimport *
from fastmmd._core.schedule cimport (
    advance, choose_blocks, count_tasks, largest_partial, pair_cycles,
)

from importlib import import_module

import numpy as np

include "drive/arrays.pxi"
include "drive/jobs.pxi"
include "drive/operands.pxi"
include "drive/rows.pxi"
include "drive/sweeps.pxi"
include "drive/streams.pxi"
include "drive/windows.pxi"
include "drive/subsets.pxi"
