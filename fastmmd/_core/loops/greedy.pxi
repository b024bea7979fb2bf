# The step of greedy selection: the row that lowers MMD^2 the most.

cdef inline vec gains(vec mean, vec sums, vec diagonal, vec share) noexcept nogil:
    return splat(2) * mean - (splat(2) * sums + diagonal) * share


cdef Py_ssize_t best_gain(
    const void* means, const void* sums, const void* diagonal, Py_ssize_t count,
    double share, double tolerance,
) noexcept nogil:
    """The j that maximises 2 means[j] - share (2 sums[j] + diagonal[j]), all reals.

    A later row must be better by more than `tolerance`. A diagonal of infinity rules a row out.
    """
    cdef const real* a = <const real*> means
    cdef const real* b = <const real*> sums
    cdef const real* c = <const real*> diagonal
    cdef real lanes[LANES]
    cdef real to_beat = -INFINITY
    cdef Py_ssize_t j, best = -1
    cdef vec gain
    cdef int lane, left
    for j from 0 <= j < count by LANES:
        left = min(count - j, LANES)
        if left == LANES:
            gain = gains(load(a + j), load(b + j), load(c + j), splat(share))
        else:
            gain = gains(
                load_first(a + j, left), load_first(b + j, left), load_first(c + j, left),
                splat(share),
            )
        if any_less(splat(to_beat), gain):
            store(lanes, gain)
            for lane in range(left):
                if lanes[lane] > to_beat:
                    best, to_beat = j + lane, lanes[lane] + tolerance
    return best
