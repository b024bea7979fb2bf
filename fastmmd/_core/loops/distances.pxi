# Squared distances of a tile, by the fastest way that keeps the accuracy promise.
#
# |x|^2 + |y|^2 - 2 x.y takes half the operations of direct differences, but its error is
# proportional to N = |x|^2 + |y|^2. So rows are centred first, and a result is kept only if it
# is above the cancellation bound, a share of N. The rest is redone by differences of the
# original values. "Distances" in docs/accuracy.md derives the constants.

cdef enum:
    # Below these, centring costs more than it saves.
    EXPAND_FROM_FEATURES = 8
    EXPAND_FROM_ROWS = 40
    # A tile with so many rows to redo is redone whole, and the next tiles go straight to
    # differences, since their rows are likely to be as far from the centre.
    MANY_REDONE = 12
    DIRECT_TILES = 31

ctypedef struct Centred:
    real* values  # [n_features][SIDE]
    real* norms  # [SIDE]
    real* largest_norm


cdef inline Py_ssize_t centred_size(Py_ssize_t n_features) noexcept nogil:
    return (n_features + 2) * SIDE


cdef inline Centred centred_at(real* memory, Py_ssize_t n_features) noexcept nogil:
    return Centred(memory + 2 * SIDE, memory, memory + SIDE)


cdef inline Py_ssize_t n_numbers(const Sweep* sweep) noexcept nogil:
    """The features that are no codes of categories."""
    return sweep.rows.n_features - sweep.kernels.n_categories


cdef inline bint expands(const Sweep* sweep) noexcept nogil:
    return (
        sweep.kernels.metric == DISTANCE
        and n_numbers(sweep) >= EXPAND_FROM_FEATURES
        and min(sweep.rows.count, sweep.columns.count) >= EXPAND_FROM_ROWS
    )


cdef double largest_safe_norm(const Kernels* kernels) noexcept nogil:
    """The N up to which no kernel shows the error. A smooth kernel's slope is at most its gain."""
    cdef double steepest = 0
    cdef Shape shape
    cdef int k
    for k in range(kernels.count):
        shape = kernels.profiles[k].shape
        if shape == LINEAR or shape == NEGATIVE_ROOT or shape == MATERN_1_2:
            return 0
        steepest = max(steepest, kernels.profiles[k].gain)
    return by_precision(4, 128) / steepest


cdef void find_centre(
    const real* panel, Py_ssize_t n_features, int width, real* centre
) noexcept nogil:
    """Roughly the mean of the panel's rows."""
    cdef int v, vectors = vectors_for(width)
    cdef vec total, share = splat(0.9999 / (vectors * LANES))  # below 1, so that no sum overflows
    cdef vec anchor
    cdef real offset, coarse
    cdef Py_ssize_t c
    for c in range(n_features):
        # Halves of offsets from one row neither overflow nor lose digits to a large mean.
        anchor = splat(0.5 * panel[c * SIDE])
        total = splat(0)
        for v in range(vectors):
            total = total + (load(panel + c * SIDE + v * LANES) * splat(0.5) - anchor) * share
        # Round the offset to four bits (Veltkamp's split), so that whole numbers stay exact.
        offset = lane_sum(total)
        coarse = offset * (<int64_t> 1 << (MANTISSA_BITS - 3))
        centre[c] = 2 * (first_lane(anchor) + ((offset + coarse) - coarse))


cdef void centre_panel(
    const real* panel, Py_ssize_t n_features, int count, const real* centre, const real* scales,
    Centred out,
) noexcept nogil:
    cdef int v, vectors = vectors_for(count)
    cdef vec norms[SIDE >> LOG_LANES]
    cdef vec x, largest = splat(0)
    cdef Py_ssize_t start, c
    memset(out.norms, 0, SIDE * sizeof(real))
    for start from 0 <= start < n_features by CHUNK:
        for v in range(SIDE // LANES):
            norms[v] = splat(0)
        for c in range(start, min(n_features, start + CHUNK)):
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


cdef inline bint below_bound(const Operands* on, int row, int width, real share) noexcept nogil:
    """Whether a distance in this row of the tile is below share * N."""
    cdef vec norm = splat(on.row_norms[row]), margin = splat(0)
    cdef int j
    for j from 0 <= j < width by LANES:
        margin = lesser(
            margin,
            load(on.out + row * SIDE + j) - splat(share) * (norm + load(on.column_norms + j)),
        )
    return any_less(margin, splat(0))


cdef real expanded_distances(
    const Operands* originals, Centred rows, Centred columns, Tile* tile, double safe_norm,
    int* direct_tiles,
) noexcept nogil:
    """Fill the tile and return a lower bound on it. Sets `direct_tiles` if this did not pay."""
    cdef int height = tile.height, width = tile.width
    cdef real largest = rows.largest_norm[0] + columns.largest_norm[0]
    if not largest < by_precision(1e37, 1e307):  # 2 x.y could overflow
        return fill_differences(originals, height, width)
    cdef Operands on = Operands(
        rows.values, columns.values, 0, originals.n_features, NULL, rows.norms, columns.norms,
        originals.out,
    )
    cdef real least = fill_expanded(&on, height, width)
    cdef real share = by_precision(1.0 / 12, 1.0 / 256)
    if largest <= safe_norm:
        share = by_precision(1e-5, 2e-14)  # just the error itself: equal rows must come out at 0
    cdef Operands one_row = originals[0]
    cdef int row, redone = 0
    for row in range(height if least < share * largest else 0):
        if originals.rows == originals.columns:
            on.out[row * SIDE + row] = largest  # a lower sweep drops this pair
        if not below_bound(&on, row, width, share):
            continue
        redone += 1
        if redone == MANY_REDONE:
            direct_tiles[0] = DIRECT_TILES
            return fill_differences(originals, height, width)
        one_row.rows = originals.rows + row
        one_row.out = originals.out + row * SIDE
        least = min(least, fill_differences(&one_row, 1, width))
    if not redone:
        tile.centred_rows, tile.centred_columns = rows.values, columns.values
    return least


cdef real byte_distances(
    const Sweep* sweep, const Tile* tile, int32_t* products, real* out
) noexcept nogil:
    """Exact in float64, since all terms are whole numbers below 2^53."""
    cdef Py_ssize_t n_features = sweep.rows.n_features
    cdef const double* row_terms = sweep.rows.terms + tile.row
    cdef const double* column_terms = (
        sweep.columns.terms + round_up(sweep.columns.count, SIDE) + tile.column
    )
    cdef vec distance, least = splat(INFINITY)
    cdef int i, j
    sweep.word_products(
        <const int32_t*> sweep.rows.data + tile.row * n_features,
        <const int32_t*> sweep.columns.data + tile.column * n_features,
        n_features, tile.height, tile.width, products,
    )
    for j from 0 <= j < tile.width by LANES:
        for i in range(tile.height):
            distance = (
                splat(row_terms[i]) + load_doubles(column_terms + j)
                - splat(2) * load_integers(products + i * SIDE + j)
            )
            store(out + i * SIDE + j, distance)
            least = lesser(least, distance)
    return lane_min(least)
