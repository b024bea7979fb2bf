# The running mean and variance of a series of doubles.

cdef enum:
    ONLINE_LANES = 16


cdef void observe(Moments* total, const double* h, Py_ssize_t count) noexcept nogil:
    """Knuth's online update, on interleaved lanes so that it vectorises."""
    cdef double means[ONLINE_LANES]
    cdef double m2s[ONLINE_LANES]
    cdef Py_ssize_t rounds = count // ONLINE_LANES, i
    cdef Moments lanes = Moments(rounds * ONLINE_LANES, 0, 0)
    cdef double step, share
    cdef int lane
    for lane in range(ONLINE_LANES):
        means[lane] = m2s[lane] = 0
    for i in range(rounds):
        share = 1.0 / (i + 1)
        for lane in range(ONLINE_LANES):
            step = h[i * ONLINE_LANES + lane] - means[lane]
            means[lane] += step * share
            m2s[lane] += step * (h[i * ONLINE_LANES + lane] - means[lane])
    for lane in range(ONLINE_LANES):
        lanes.mean += means[lane] / ONLINE_LANES
    for lane in range(ONLINE_LANES):
        lanes.m2 += m2s[lane] + rounds * (means[lane] - lanes.mean) * (means[lane] - lanes.mean)
    merge_into(total, lanes)
    for i in range(rounds * ONLINE_LANES, count):
        merge_into(total, Moments(1, h[i], 0))
