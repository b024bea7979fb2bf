# Squared distances of a tile, by the fastest way that keeps the accuracy promise.
#
# |x|^2 + |y|^2 - 2 x.y takes half the operations of direct differences, but its error is
# proportional to N = |x|^2 + |y|^2: up to about 40 N roundings. So rows are centred first,
# and a result is kept only if it is a fair share of N, or if the kernels are so flat that
# such an error cannot show. The rest is redone by differences of the original values.

cdef enum:
    # Below these, centring costs more than it saves.
    EXPAND_FROM_DEPTH = 8
    EXPAND_FROM_ROWS = 40
    # Where many rows of a tile are redone, so will those of the next tiles be.
    MANY_REDONE = 12
    DIRECT_RUN = 31

ctypedef struct Centred:
    real* values  # [depth][SIDE]
    real* norms  # [SIDE]
    real* largest_norm


cdef inline Py_ssize_t centred_size(Py_ssize_t depth) noexcept nogil:
    return (depth + 2) * SIDE


cdef inline Centred centred_at(real* memory, Py_ssize_t depth) noexcept nogil:
    return Centred(memory + 2 * SIDE, memory, memory + SIDE)


cdef inline bint expands(const Sweep* sweep) noexcept nogil:
    return (
        sweep.kernels.metric == DISTANCE
        and sweep.rows.depth >= EXPAND_FROM_DEPTH
        and min(sweep.rows.count, sweep.columns.count) >= EXPAND_FROM_ROWS
    )


cdef double harmless_norm(const Kernels* kernels) noexcept nogil:
    """The N up to which the error cannot show in any kernel. The gain bounds the slope."""
    cdef double steepest = 0
    cdef Shape shape
    cdef int k
    for k in range(kernels.count):
        shape = kernels.profiles[k].shape
        if shape == LINEAR or shape == NEGATIVE_ROOT or shape == MATERN_1_2:
            return 0
        steepest = max(steepest, kernels.profiles[k].gain)
    return by_precision(4, 128) / steepest


cdef void find_centre(const real* panel, Py_ssize_t depth, int width, real* centre) noexcept nogil:
    cdef int v, vectors = vectors_for(width)
    cdef vec total, share = splat(0.9999 / (vectors * LANES))
    cdef vec anchor
    cdef real offset, coarse
    cdef Py_ssize_t c
    for c in range(depth):
        # Halves of offsets from one row neither overflow nor lose digits to a large mean.
        anchor = splat(0.5 * panel[c * SIDE])
        total = splat(0)
        for v in range(vectors):
            total = total + (load(panel + c * SIDE + v * LANES) * splat(0.5) - anchor) * share
        # With only a few bits of the offset, rows of whole numbers stay exact and keep their ties.
        offset = lane_sum(total)
        coarse = offset * (<int64_t> 1 << (MANTISSA_BITS - 3))
        centre[c] = 2 * (first_lane(anchor) + ((offset + coarse) - coarse))


cdef void centre_panel(
    const real* panel, Py_ssize_t depth, int count, const real* centre, const real* scales,
    Centred out,
) noexcept nogil:
    cdef int v, vectors = vectors_for(count)
    cdef vec norms[SIDE >> LOG_LANES]
    cdef vec x, largest = splat(0)
    cdef Py_ssize_t start, c
    memset(out.norms, 0, SIDE * sizeof(real))
    for start from 0 <= start < depth by CHUNK:
        for v in range(SIDE // LANES):
            norms[v] = splat(0)
        for c in range(start, min(depth, start + CHUNK)):
            for v in range(SIDE // LANES):
                if v < vectors:
                    x = load(panel + c * SIDE + v * LANES) - splat(centre[c])
                    if scales != NULL:
                        x = x * splat(scales[c])
                    store(out.values + c * SIDE + v * LANES, x)
                    norms[v] = norms[v] + x * x
        for v in range(SIDE // LANES):
            x = load(out.norms + v * LANES) + norms[v]
            store(out.norms + v * LANES, x)
            largest = greater(largest, x)
    out.largest_norm[0] = -lane_min(-largest)


cdef inline bint doubtful(const Operands* on, int row, int width, real share) noexcept nogil:
    cdef vec norm = splat(on.row_norms[row]), margin = splat(0)
    cdef int j
    for j from 0 <= j < width by LANES:
        margin = lesser(
            margin,
            load(on.out + row * SIDE + j) - splat(share) * (norm + load(on.column_norms + j)),
        )
    return any_less(margin, splat(0))


cdef real expanded_distances(
    const Operands* originals, Centred rows, Centred columns, int height, int width,
    double harmless, int* direct_run,
) noexcept nogil:
    """Fill the tile and return a lower bound on it. Sets `direct_run` if this did not pay."""
    cdef real largest = rows.largest_norm[0] + columns.largest_norm[0]
    if not largest < by_precision(1e37, 1e307):
        return fill_differences(originals, height, width)
    cdef Operands on = Operands(
        rows.values, columns.values, originals.depth, NULL, rows.norms, columns.norms, originals.out
    )
    cdef real least = fill_expanded(&on, height, width)
    # Even where errors are harmless, equal rows must be at distance 0.
    cdef real share = (
        by_precision(1e-5, 2e-14) if largest <= harmless else by_precision(1.0 / 12, 1.0 / 256)
    )
    if least >= share * largest:
        return least
    cdef Operands one_row = originals[0]
    cdef int row, redone = 0
    for row in range(height):
        if originals.rows == originals.columns:
            on.out[row * SIDE + row] = largest  # a lower sweep drops this pair
        if not doubtful(&on, row, width, share):
            continue
        redone += 1
        if redone == MANY_REDONE:
            direct_run[0] = DIRECT_RUN
            return fill_differences(originals, height, width)
        one_row.rows = originals.rows + row
        one_row.out = originals.out + row * SIDE
        least = min(least, fill_differences(&one_row, 1, width))
    return least


cdef real byte_distances(
    const Sweep* sweep, const Tile* tile, int32_t* products, real* out
) noexcept nogil:
    cdef Py_ssize_t depth = sweep.rows.depth
    cdef const double* row_terms = sweep.rows.terms + tile.row
    cdef const double* column_terms = (
        sweep.columns.terms + round_up(sweep.columns.count, SIDE) + tile.column
    )
    cdef vec distance, least = splat(INFINITY)
    cdef int i, j
    sweep.word_products(
        <const int32_t*> sweep.rows.data + tile.row * depth,
        <const int32_t*> sweep.columns.data + tile.column * depth,
        depth, tile.height, tile.width, products,
    )
    for j from 0 <= j < tile.width by LANES:
        for i in range(tile.height):
            distance = (
                splat(row_terms[i]) + load(<const real*> column_terms + j)
                - splat(2) * load_integers(products + i * SIDE + j)
            )
            store(out + i * SIDE + j, distance)
            least = lesser(least, distance)
    return lane_min(least)
