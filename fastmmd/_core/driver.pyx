"""The Python face of the loops: it holds the arrays, cuts the work and runs the threads."""

from cpython.buffer cimport (
    PyBUF_C_CONTIGUOUS, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer,
)
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from cython.parallel cimport prange, threadid
from libc.math cimport fabs
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memset

from fastmmd._core.layout cimport *
from fastmmd._core.reductions cimport *
from fastmmd._core.schedule cimport (
    PROFILE_OPERATIONS, advance, choose_blocks, choose_strips, count_tasks, largest_partial,
    pair_cycles,
)

from importlib import import_module

import numpy as np

include "drive/arrays.pxi"
include "drive/jobs.pxi"
include "drive/builds.pxi"
include "drive/kernel_sets.pxi"
include "drive/rows.pxi"
include "drive/sweeps.pxi"
include "drive/reductions.pxi"
include "drive/streams.pxi"
include "drive/windows.pxi"
include "drive/subsets.pxi"
include "drive/series.pxi"
include "drive/eigen.pxi"
include "drive/columns.pxi"
include "drive/grid.pxi"
