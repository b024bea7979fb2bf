# Reduction: the derivative of each column's weighted sum. See GradientArguments.
#
# With S[i][j] the weighted slope of the kernels by the metric, the derivative at column y is
#
#   2 scale^2 sum over i of S[i][j] (y - x_i)   for distances, and
#   sum over i of S[i][j] x_i                   for inner products.
#
# The partial results are a double for each column, and then reals in the layout of panels.

cdef enum Pull:
    BY_DIFFERENCES  # S (y - x), on the original values
    BY_CENTRED_PRODUCTS  # y sum(S) - S x, where the distances' cancellation bound held
    BY_PRODUCTS  # S x


cdef Py_ssize_t gradient_size(const Sweep* sweep, const Task* task) noexcept nogil:
    return column_span(task) + column_span(task) * sweep.rows.n_features * sizeof(real) // 8


cdef inline vec slope(const Profile* profile, vec metric, vec value) noexcept nogil:
    """The kernel's derivative by the metric, from its value. At a cusp it counts as 0."""
    cdef vec zero = splat(0), one = splat(1), gain = splat(profile.gain), t
    if profile.shape == GAUSSIAN:
        return -gain * value
    if profile.shape == INVERSE_ROOT:
        return splat(-0.5) * gain * value * value * value
    if profile.shape == NEGATIVE_ROOT:
        return where_less(zero, metric, splat(0.5) * value / metric, zero)
    if profile.shape == POWER:
        t = metric * gain + splat(profile.offset)
        value = gain * splat(profile.degree)
        for _ in range(profile.degree - 1):
            value = value * t
        return value
    t = lesser(root(metric * gain), splat(last_exponent()))
    if profile.shape == MATERN_1_2:
        return where_less(zero, t, splat(-0.5) * gain * value / t, zero)
    if profile.shape == MATERN_3_2:
        return splat(-0.5) * gain * value / (one + t)
    return splat(-0.5) * gain * value * (one + t) / (splat(3) + t * (splat(3) + t))


cdef inline void pull_block(
    Pull pull, const Tile* tile, const real* slopes, const real* rows, const real* columns,
    const vec* slope_sums, const real* scales, real* out, int n_features,
) noexcept nogil:
    """Add a few features of MOST_VECTORS vectors of columns. `pull` and the count are constants."""
    cdef vec totals[MOST_ROWS][MOST_VECTORS]
    cdef vec s[MOST_VECTORS]
    cdef vec x, y
    cdef int i, c, v
    for c in range(n_features):
        for v in range(MOST_VECTORS):
            totals[c][v] = splat(0)
    for i in range(tile.height):
        for v in range(MOST_VECTORS):
            s[v] = load(slopes + i * SIDE + v * LANES)
        for c in range(n_features):
            x = splat(rows[c * SIDE + i])
            for v in range(MOST_VECTORS):
                y = load(columns + c * SIDE + v * LANES) - x if pull == BY_DIFFERENCES else x
                totals[c][v] += s[v] * y
    for c in range(n_features):
        for v in range(MOST_VECTORS):
            x = totals[c][v]
            if pull == BY_CENTRED_PRODUCTS:
                x = load(columns + c * SIDE + v * LANES) * slope_sums[v] - x
            elif pull == BY_DIFFERENCES and scales != NULL:
                x = x * splat(scales[c])  # as centred panels are scaled once
            store(out + c * SIDE + v * LANES, load(out + c * SIDE + v * LANES) + x)


cdef inline void pull_tile(
    Pull pull, const Sweep* sweep, const Tile* tile, const real* slopes, const real* rows,
    const real* columns, real* out,
) noexcept nogil:
    cdef const real* scales = <const real*> sweep.kernels.scales
    cdef int step = (MOST_ROWS if REGISTERS == 32 else 4) // (2 if pull == BY_DIFFERENCES else 1)
    cdef vec slope_sums[MOST_VECTORS]
    cdef Py_ssize_t c, at
    cdef int j, v
    for j from 0 <= j < tile.width by MOST_VECTORS * LANES:
        for v in range(MOST_VECTORS if pull == BY_CENTRED_PRODUCTS else 0):
            slope_sums[v] = sum_down(slopes + j + v * LANES, ONES, tile.height)
        c = 0
        while c < sweep.rows.n_features:
            at = c * SIDE
            if c + step <= sweep.rows.n_features:
                pull_block(
                    pull, tile, slopes + j, rows + at, columns + at + j, slope_sums,
                    scales + c if scales else scales, out + at + j, step,
                )
                c += step
            else:
                pull_block(
                    pull, tile, slopes + j, rows + at, columns + at + j, slope_sums,
                    scales + c if scales else scales, out + at + j, 1,
                )
                c += 1


cdef inline void add_slopes(
    Shape shape, Profile profile, const Tile* tile, const real* weights, real* slopes
) noexcept nogil:
    cdef const real* metric = <const real*> tile.metric
    cdef const real* values = <const real*> tile.values
    cdef vec term
    cdef int i, j
    profile.shape = shape
    for i in range(tile.height):
        for j from i * SIDE <= j < i * SIDE + SIDE by LANES:
            term = splat(0)
            if j - i * SIDE < tile.width:
                term = splat(weights[i]) * slope(&profile, load(metric + j), load(values + j))
            store(slopes + j, load(slopes + j) + term if tile.kernel else term)


cdef void add_gradient(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const GradientArguments* to = <const GradientArguments*> sweep.arguments
    cdef const real* weights = weights_from(to.row_weights, tile.row)
    cdef Profile profile = sweep.kernels.profiles[tile.kernel]
    cdef Py_ssize_t offset = tile.column - task.column_start
    cdef real* values = <real*> tile.values
    cdef real* slopes = <real*> spare
    cdef int i, j
    if profile.shape == GAUSSIAN:  # a constant, so that the commonest kernel gets its own loop
        add_slopes(GAUSSIAN, profile, tile, weights, slopes)
    else:
        add_slopes(profile.shape, profile, tile, weights, slopes)
    if to.skips_diagonal and tile.row == tile.column:
        for i in range(tile.height):
            values[i * SIDE + i] = slopes[i * SIDE + i] = 0
    for j from 0 <= j < tile.width by LANES:
        accumulate(task.partial + offset + j, sum_down(values + j, weights, tile.height))
    if tile.kernel < sweep.kernels.count - 1:
        return  # the slopes of all kernels share one product
    cdef real* out = <real*> (task.partial + column_span(task)) + offset * sweep.rows.n_features
    cdef const real* rows = panel_of(&sweep.rows, tile.row)
    cdef const real* columns = panel_of(&sweep.columns, tile.column)
    if sweep.kernels.metric == INNER_PRODUCT:
        pull_tile(BY_PRODUCTS, sweep, tile, slopes, rows, columns, out)
    elif tile.centred_rows == NULL:
        pull_tile(BY_DIFFERENCES, sweep, tile, slopes, rows, columns, out)
    else:
        rows, columns = <const real*> tile.centred_rows, <const real*> tile.centred_columns
        pull_tile(BY_CENTRED_PRODUCTS, sweep, tile, slopes, rows, columns, out)


cdef void merge_gradient(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const GradientArguments* to = <const GradientArguments*> sweep.arguments
    cdef const real* scales = <const real*> sweep.kernels.scales
    cdef Py_ssize_t n_features = sweep.rows.n_features, j, c
    cdef Py_ssize_t count = task.column_stop - task.column_start
    cdef real factor = 1 if sweep.kernels.metric == INNER_PRODUCT else 2
    cdef const real* source
    cdef real* target
    cdef vec square[LANES]
    cdef int i, lane, left
    add_doubles(to.sums + task.column_start, task.partial, count)
    for j from 0 <= j < count by LANES:
        source = <const real*> (task.partial + column_span(task))
        source += j // SIDE * SIDE * n_features + j % SIDE
        for c from 0 <= c < n_features by LANES:
            left = min(LANES, n_features - c)
            for i in range(LANES):
                square[i] = splat(0)
                if i < left:
                    square[i] = load(source + (c + i) * SIDE) * splat(
                        factor * scales[c + i] if scales else factor
                    )
            transpose(square)
            for i in range(min(LANES, count - j)):
                target = <real*> to.gradient + (task.column_start + j + i) * n_features + c
                if left == LANES:
                    store(target, load(target) + square[i])
                else:
                    for lane in range(left):
                        target[lane] += (<real*> &square[i])[lane]
