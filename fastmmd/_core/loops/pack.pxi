# Copying rows into panels.

cdef inline real* panel_of(const Panels* panels, Py_ssize_t row) noexcept nogil:
    return <real*> panels.data + row // SIDE * SIDE * panels.depth


cdef inline void pack_square(
    real* target, const char* source, Py_ssize_t row_stride, int features
) noexcept nogil:
    cdef vec square[LANES]
    cdef int i
    for i in range(LANES):
        square[i] = load_first(<const real*> (source + i * row_stride), features)
    transpose(square)
    for i in range(LANES):
        if i < features:
            store(target + i * SIDE, square[i])


cdef void pack(
    const Panels* panels, Py_ssize_t at, const char* source, Py_ssize_t count,
    Py_ssize_t row_stride, Py_ssize_t feature_stride,
) noexcept nogil:
    """Write `count` rows from row `at` on, and the padding if they are the last."""
    cdef Py_ssize_t depth = panels.depth, stop = at + count, c, i, run
    cdef real* target
    while at < stop:
        target = panel_of(panels, at) + at % SIDE
        run = min(stop - at, LANES - at % LANES)
        if run == LANES and feature_stride == sizeof(real) and 4 * depth > LANES:
            for c from 0 <= c < depth by LANES:
                pack_square(
                    target + c * SIDE, source + c * sizeof(real), row_stride, min(depth - c, LANES)
                )
        elif run == LANES and row_stride == sizeof(real):
            for c in range(depth):
                store(target + c * SIDE, load(<const real*> (source + c * feature_stride)))
        else:
            for c in range(depth):
                for i in range(run):
                    memcpy(
                        target + c * SIDE + i, source + i * row_stride + c * feature_stride,
                        sizeof(real),
                    )
        at += run
        source += run * row_stride
    if stop == panels.count and stop % PADDING:
        target = panel_of(panels, stop) + stop % SIDE
        for c in range(depth):
            for i in range(PADDING - stop % PADDING):
                memcpy(target + c * SIDE + i, target + c * SIDE - 1, sizeof(real))
