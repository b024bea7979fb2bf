# The micro-kernel: a sum over the features, for every pair of rows in two panels.

cdef enum Term:
    PRODUCT, EXPANDED_DIFFERENCE, DIFFERENCE, SCALED_DIFFERENCE, MISMATCH, WORD_PRODUCT

cdef enum:
    # Features summed in registers at a go. It keeps the columns in L1, and limits the rounding
    # error: see "Distances" in docs/accuracy.md.
    CHUNK = 64
    WORD_CHUNK = 100
    # The block of pairs in registers: 8 rows by 3 vectors take 24 of AVX-512's 32.
    MOST_ROWS = 8
    MOST_VECTORS = 3
    # A lone row leaves registers for more, and then reads the columns in their order.
    LONE_VECTORS = 6

ctypedef struct Operands:
    const real* rows
    const real* columns
    Py_ssize_t first_feature  # if above 0, `out` already holds the sums of the earlier ones
    Py_ssize_t n_features
    const real* scales  # SCALED_DIFFERENCE, and optionally MISMATCH
    const real* row_norms  # EXPANDED_DIFFERENCE
    const real* column_norms
    real* out


cdef inline vec add_term(Term term, vec total, vec x, vec y, vec scale) noexcept nogil:
    cdef vec difference
    if term == WORD_PRODUCT:
        return dot_words(total, x, y)
    if term == PRODUCT or term == EXPANDED_DIFFERENCE:
        return total + x * y
    if term == MISMATCH:
        return where_unequal(x, y, total + scale * scale, total)
    difference = (y - x) * scale if term == SCALED_DIFFERENCE else y - x
    return total + difference * difference


cdef inline vec strip(
    Term term, const Operands* on, int row, int column, Py_ssize_t start, Py_ssize_t stop,
    int height, int vectors, vec least,
) noexcept nogil:
    """Add features start..stop for a block of pairs that fits the registers.

    `term`, `height` and `vectors` are constants at each call, so that the loops unroll.
    """
    cdef vec totals[MOST_ROWS][LONE_VECTORS]
    cdef vec y[LONE_VECTORS]
    cdef vec x, scale = splat(1)
    cdef const real* xs = on.rows + start * SIDE + row
    cdef const real* ys = on.columns + start * SIDE + column
    cdef real* out = on.out + row * SIDE + column
    cdef Py_ssize_t c
    cdef int r, v
    for r in range(height):
        for v in range(vectors):
            totals[r][v] = splat(0)
    for c in range(start, stop):
        if term == SCALED_DIFFERENCE or (term == MISMATCH and on.scales != NULL):
            scale = splat(on.scales[c])
        for v in range(vectors):
            y[v] = load(ys + v * LANES)
            if term == WORD_PRODUCT:
                y[v] = signed_words(y[v])
        for r in range(height):
            x = splat(xs[r])
            for v in range(vectors):
                totals[r][v] = add_term(term, totals[r][v], x, y[v], scale)
        xs += SIDE
        ys += SIDE
    if start > 0:
        for r in range(height):
            for v in range(vectors):
                x = load(out + r * SIDE + v * LANES)
                totals[r][v] = (
                    add_words(x, totals[r][v]) if term == WORD_PRODUCT else x + totals[r][v]
                )
    if stop == on.n_features and term != PRODUCT and term != WORD_PRODUCT:
        for r in range(height):
            for v in range(vectors):
                if term == EXPANDED_DIFFERENCE:
                    y[v] = splat(on.row_norms[row + r]) + load(on.column_norms + column + v * LANES)
                    totals[r][v] = y[v] - splat(2) * totals[r][v]
                x = lesser(x, totals[r][v]) if v else totals[r][v]
            least = lesser(least, x)
    for r in range(height):
        for v in range(vectors):
            store(out + r * SIDE + v * LANES, totals[r][v])
    return least


cdef inline vec strips(
    Term term, const Operands* on, int column, Py_ssize_t start, Py_ssize_t stop,
    int height, int vectors, vec least,
) noexcept nogil:
    cdef bint needs_temporary = term != PRODUCT and term != EXPANDED_DIFFERENCE
    cdef int step = MOST_ROWS if REGISTERS == 32 else 3 if needs_temporary else 4
    cdef int row = 0
    while row + step <= height:
        least = strip(term, on, row, column, start, stop, step, vectors, least)
        row += step
    while row < height:
        least = strip(term, on, row, column, start, stop, 1, vectors, least)
        row += 1
    return least


cdef inline real fill(Term term, const Operands* operands, int height, int width) noexcept nogil:
    """Write the sums for `height` rows and `width` columns. Of distances, return the least."""
    cdef Operands on = operands[0]
    cdef vec least = splat(INFINITY)
    cdef Py_ssize_t start = on.first_feature, stop
    cdef int column, left
    while start < on.n_features:
        stop = min(on.n_features, start + (WORD_CHUNK if term == WORD_PRODUCT else CHUNK))
        column = 0
        while column < width:
            left = vectors_for(width - column)
            if LANES < 16 and height == 1 and left >= LONE_VECTORS:
                least = strip(term, &on, 0, column, start, stop, 1, LONE_VECTORS, least)
                column += (LONE_VECTORS - MOST_VECTORS) * LANES
            elif left >= MOST_VECTORS:
                least = strips(term, &on, column, start, stop, height, MOST_VECTORS, least)
            elif left == 2:
                least = strips(term, &on, column, start, stop, height, 2, least)
            else:
                least = strips(term, &on, column, start, stop, height, 1, least)
            column += MOST_VECTORS * LANES
        start = stop
    return lane_min(least)


cdef void fill_products(const Operands* on, int height, int width) noexcept nogil:
    fill(PRODUCT, on, height, width)


cdef real fill_expanded(const Operands* on, int height, int width) noexcept nogil:
    return fill(EXPANDED_DIFFERENCE, on, height, width)


cdef real fill_differences(const Operands* on, int height, int width) noexcept nogil:
    if on.scales != NULL:
        return fill(SCALED_DIFFERENCE, on, height, width)
    return fill(DIFFERENCE, on, height, width)


cdef real fill_mismatches(const Operands* on, int height, int width) noexcept nogil:
    return fill(MISMATCH, on, height, width)


cdef void word_products(
    const void* rows, const void* columns, Py_ssize_t n_words, int height, int width, int32_t* out
) noexcept nogil:
    """Words are 32 bits wide, so the float64 builds borrow this from a float32 build."""
    cdef Operands on = Operands(
        <const real*> rows, <const real*> columns, 0, n_words, NULL, NULL, NULL, <real*> out
    )
    if sizeof(real) == 4:
        fill(WORD_PRODUCT, &on, height, width)
