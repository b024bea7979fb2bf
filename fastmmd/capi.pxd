# Gram rows and kernel row sums for other Cython modules. See docs/embedding.md.
#
# The methods run on the calling thread, in float64, and any number of threads may call them
# at once. They return 0, or -1 with MemoryError set.

cdef class GramRows:
    cdef readonly Py_ssize_t n_rows
    cdef readonly Py_ssize_t n_features
    cdef object _operands
    cdef void* _state

    # out[i] = k(point, X[i]). `point` has n_features finite values, and `out` n_rows.
    cdef int row(self, const double* point, double* out) except -1 nogil

    # out[i] = the sum over all j of weights[j] k(X[i], X[j]). NULL weights are ones.
    cdef int row_sums(self, const double* weights, double* out) except -1 nogil
