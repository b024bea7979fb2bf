# Work on single columns of a table.

def level_codes(list texts):
    """A whole number below 2^48 for each text, the same in any process; 0 for None.

    Saved state holds these codes, so they must never change: FNV-1a of the UTF-8 bytes, mixed
    by `next_random`.
    """
    codes = np.zeros(len(texts))
    cdef double* out = doubles(codes)
    cdef const char* letters
    cdef Py_ssize_t row, i, length
    cdef uint64_t state
    for row, text in enumerate(texts):
        if text is None:
            continue
        letters, state = PyUnicode_AsUTF8AndSize(text, &length), 0xCBF29CE484222325ULL
        for i in range(length):
            state = (state ^ <unsigned char> letters[i]) * 0x100000001B3ULL
        out[row] = (next_random(&state) >> 16) | 1
    return codes


cdef class Ranking(Job):
    """A task for each column, which walks up its two sorted samples."""

    cdef const double* x
    cdef const double* y
    cdef const double* roundings
    cdef double* scores
    cdef double* cuts
    cdef Py_ssize_t n, m, n_cells

    cdef void work(self, void* slot, void* _scratch) noexcept nogil:
        cdef Py_ssize_t column = (<Py_ssize_t*> slot)[0], n = self.n, m = self.m
        cdef const double* x = self.x + column * n
        cdef const double* y = self.y + column * m
        cdef double* cut = self.cuts + column * (self.n_cells - 1)
        cdef Py_ssize_t i = 0, j = 0, below, cell, last_cell = -1
        cdef double observed = 0, expected = 0, total = n + m, top = 0, last_top, gap
        while i < n or j < m:
            # Values up to `top` are tied, and count together at the last of them.
            below, last_top = i + j, top
            top = y[j] if i == n else x[i] if j == m else min(x[i], y[j])
            top += self.roundings[column] * fabs(top)
            while i < n and not x[i] > top:
                i += 1
            while j < m and not y[j] > top:
                j += 1
            gap = <double> i * m - <double> j * n
            observed += (i + j - below) * gap * gap
            expected += (i + j - below) * <double> (i + j) * (total - i - j)
            cell = <Py_ssize_t> ((below + i + j) * (0.5 * self.n_cells / total))
            if below and cell != last_cell:
                cut[0] = last_top
                cut += 1
            last_cell = cell
        if expected > 0:
            self.scores[column] = observed / (<double> n * m) / (expected / (total - 1))


def rank_columns(x, y, roundings, Py_ssize_t n_cells):
    """For x[column][n] and y[column][m], both sorted, return scores and cuts.

    A score is the Cramér-von Mises statistic over its mean under permutations. The cuts part
    the pooled values into up to `n_cells` cells of like size, and are padded with infinity.
    Values that differ by at most the column's relative rounding are ties.
    """
    cdef Ranking job = Ranking()
    job.tasks, job.n, job.m, job.n_cells = len(x), x.shape[1], y.shape[1], n_cells
    scores, cuts = np.zeros(job.tasks), np.full((job.tasks, n_cells - 1), np.inf)
    job.x = <const double*> readable(x, sizeof(double), job.tasks * job.n)
    job.y = <const double*> readable(y, sizeof(double), job.tasks * job.m)
    job.roundings = <const double*> readable(roundings, sizeof(double), job.tasks)
    job.scores, job.cuts = doubles(scores), doubles(cuts)
    job.task_cycles = 30.0 * (job.n + job.m) + 1
    run(job, None)
    return scores, cuts
