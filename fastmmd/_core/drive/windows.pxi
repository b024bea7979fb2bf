# The bookkeeping of a sliding window, which would take NumPy several calls for each row.

def slide_terms(terms, scores, band):
    """Return the terms of the last window, and the sum of the terms after each new row.

    `band` has each new row's kernel values with the rows before it in its window, in doubles.
    Nothing is ever subtracted, so a row that has left the window leaves no rounding behind.
    """
    cdef Py_ssize_t size = terms.size, count = scores.size, row, i
    cdef const double* values = <const double*> readable(band, sizeof(double), count * (size - 1))
    line, totals = np.concatenate((terms, scores)), np.empty(count)
    cdef double* window = <double*> writable(line, sizeof(double), size + count)
    cdef double* after = doubles(totals)
    cdef double parts[4]  # chains that run side by side
    with nogil:
        for row in range(count):
            window += 1
            for i in range(size - 1):
                window[i] += values[row * (size - 1) + i]
            parts[0] = parts[1] = parts[2] = parts[3] = 0
            for i from 0 <= i <= size - 4 by 4:
                parts[0], parts[1] = parts[0] + window[i], parts[1] + window[i + 1]
                parts[2], parts[3] = parts[2] + window[i + 2], parts[3] + window[i + 3]
            for i in range(size - size % 4, size):
                parts[0] += window[i]
            after[row] = (parts[0] + parts[1]) + (parts[2] + parts[3])
    return line[count:].copy(), totals
