from fastmmd._core.layout cimport Kernels, Loops, Panels, Profile


cdef class Build:
    cdef const Loops* loops
    cdef readonly str name
    cdef readonly object dtype


cdef class PackedRows:
    cdef Panels panels
    cdef readonly Build build
    cdef object memory
    cdef object terms


cdef class KernelSet:
    cdef Kernels kernels
    cdef Profile* profiles
    cdef readonly Build build
    cdef object scales
