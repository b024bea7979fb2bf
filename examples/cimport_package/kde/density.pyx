# cython: language_level=3
"""Mean kernel values, computed without the GIL."""

from fastmmd.capi cimport GramRows

import numpy as np


def at_points(X, kernel, const double[:, ::1] points):
    """The mean kernel value between each point and the rows of X."""
    cdef GramRows gram = GramRows(X, kernel)
    if points.shape[1] != gram.n_features:
        raise ValueError(f"points must have {gram.n_features} columns, got {points.shape[1]}")
    cdef double[::1] row = np.empty(gram.n_rows), means = np.zeros(len(points))
    cdef Py_ssize_t p, i
    with nogil:
        for p in range(points.shape[0]):
            gram.row(&points[p, 0], &row[0])
            for i in range(gram.n_rows):
                means[p] += row[i] / gram.n_rows
    return np.asarray(means)


def at_own_rows(X, kernel):
    """The same at the rows of X themselves, at half the cost."""
    cdef GramRows gram = GramRows(X, kernel)
    cdef double[::1] weights = np.full(gram.n_rows, 1 / gram.n_rows), means = np.empty(gram.n_rows)
    with nogil:
        gram.row_sums(&weights[0], &means[0])
    return np.asarray(means)
