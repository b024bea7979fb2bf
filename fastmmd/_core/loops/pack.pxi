# Copying rows into panels.

cdef inline real* panel_of(const Panels* panels, Py_ssize_t row) noexcept nogil:
    return <real*> panels.data + row // SIDE * SIDE * panels.n_features


cdef inline void pack_square(
    real* target, const char* source, Py_ssize_t row_stride, int rows, int features
) noexcept nogil:
    cdef vec square[LANES]
    cdef int i
    for i in range(LANES):
        square[i] = load_first(<const real*> (source + min(i, rows - 1) * row_stride), features)
    transpose(square)
    for i in range(LANES):
        if i < features:
            store(target + i * SIDE, square[i])


cdef inline void pad(const Panels* panels) noexcept nogil:
    cdef int last = (panels.count - 1) % SIDE, kept = last % LANES + 1, i
    cdef real* line = panel_of(panels, panels.count - 1)
    cdef real* edge
    cdef vec filler
    for _ in range(panels.n_features):
        edge = line + last + 1 - kept
        filler = splat(line[last])
        store(edge, choose((1 << kept) - 1, load(edge), filler))
        for i from round_up(last + 1, LANES) <= i < round_up(last + 1, PADDING) by LANES:
            store(line + i, filler)
        line += SIDE


cdef void pack(const Panels* panels, Py_ssize_t at, const Segment* rows) noexcept nogil:
    """Write the rows from row `at` on, and the padding if they are the last."""
    cdef Py_ssize_t n_features = panels.n_features, stop = at + rows.count, c, i, run
    cdef Py_ssize_t row_stride = rows.row_stride, feature_stride = rows.feature_stride
    cdef bint by_squares = feature_stride == sizeof(real) and 4 * n_features > LANES
    cdef const char* source = rows.start
    cdef real* target
    while at < stop:
        target = panel_of(panels, at) + at % SIDE
        run = min(stop - at, LANES - at % LANES)
        if by_squares and (run == LANES or (at % LANES == 0 and stop == panels.count)):
            for c from 0 <= c <= n_features - LANES by LANES:
                pack_square(target + c * SIDE, source + c * sizeof(real), row_stride, run, LANES)
            c = n_features - n_features % LANES
            if c < n_features:
                pack_square(
                    target + c * SIDE, source + c * sizeof(real), row_stride, run, n_features - c
                )
        elif run == LANES and row_stride == sizeof(real):
            for c in range(n_features):
                store(target + c * SIDE, load(<const real*> (source + c * feature_stride)))
        else:
            for c in range(n_features):
                for i in range(run):
                    memcpy(
                        target + c * SIDE + i, source + i * row_stride + c * feature_stride,
                        sizeof(real),
                    )
        at += run
        source += run * row_stride
    if rows.count and stop == panels.count and stop % PADDING:
        pad(panels)
