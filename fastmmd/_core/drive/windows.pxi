# The bookkeeping of a sliding window, which would take NumPy a dozen calls for each row.

def slide_terms(terms, scores, backward, onward):
    """Return the terms of the last window, and the sum of the terms after each new row.

    `backward` has each new row's sum over the rows before it in its window. `onward` has the
    sum over the new rows of each old row and then each new row, and is overwritten.
    """
    cdef Py_ssize_t size = terms.size, count = scores.size, i
    cdef const double* old = <const double*> readable(terms, sizeof(double), size)
    cdef const double* new = <const double*> readable(scores, sizeof(double), count)
    cdef const double* earlier = <const double*> readable(backward, sizeof(double), count)
    cdef double* line = <double*> writable(onward, sizeof(double), size + count)
    kept, totals = np.empty(size), np.empty(count)
    cdef double* after = <double*> writable(totals, sizeof(double), count)
    cdef double total = 0
    for i in range(size):
        total += old[i]
        line[i] += old[i]
    for i in range(count):
        line[size + i] += new[i]
        total += earlier[i] + new[i] - line[i]
        after[i] = total
    memcpy(writable(kept, sizeof(double), size), line + count, size * sizeof(double))
    return kept, totals
