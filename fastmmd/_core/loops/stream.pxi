# The h-statistic of blocks of two streams.
#
# The halves x1, x2, y1, y2 of a block give h = (k(x1, x2) + k(y1, y2)) - (k(x1, y2) + k(y1, x2)).
# The four terms are computed alike, so equal streams give exactly 0.
#
# Blocks of two rows have a loop of their own, with a block in each lane: a tile for each pair
# would take about twenty times as long.

cdef enum:
    PREFETCH_BYTES = 2048


cdef inline const real* half_of(
    const Streams* streams, Py_ssize_t block, int which
) noexcept nogil:
    """The first row of x1, y1, x2 or y2, for `which` from 0 to 3."""
    cdef Py_ssize_t row = block * streams.block
    cdef const real* rows = <const real*> (streams.y if which % 2 else streams.x)
    return rows + (row + which // 2 * (streams.block // 2)) * streams.n_features


cdef inline bint by_lanes(const Streams* streams) noexcept nogil:
    return streams.block == 2 and not streams.kernels.n_categories


cdef inline int first_of(int term) noexcept nogil:
    """Which halves each of the four terms pairs, as `half_of` numbers them."""
    return term % 2


cdef inline int second_of(int term) noexcept nogil:
    return 3 if term == 1 or term == 2 else 2


cdef inline void add_terms(Term term, vec* totals, vec* rows, vec scale) noexcept nogil:
    cdef int t
    for t in range(4):
        totals[t] = add_term(term, totals[t], rows[first_of(t)], rows[second_of(t)], scale)


cdef inline void measure_along_rows(
    Term term, const Streams* streams, Py_ssize_t block, vec* out
) noexcept nogil:
    """Lane sums of the four terms of one block of two rows, to out[t * LANES]."""
    cdef const real* scales = <const real*> streams.kernels.scales
    cdef const real* x = half_of(streams, block, 0)
    cdef const real* y = half_of(streams, block, 1)
    cdef Py_ssize_t n_features = streams.n_features, c = 0, stop
    cdef Py_ssize_t ahead = PREFETCH_BYTES // sizeof(real) + 2 * n_features
    cdef vec rows[4]
    cdef vec totals[4]
    cdef vec parts[4]
    cdef vec scale = splat(1)
    cdef int t, left = n_features % LANES
    for t in range(4):
        totals[t] = splat(0)
    while c < n_features - left:
        stop = min(n_features - left, c + CHUNK * LANES)
        for t in range(4):
            parts[t] = splat(0)
        while c < stop:
            for t in range(4):
                rows[t] = load((y if t % 2 else x) + t // 2 * n_features + c)
            # Both rows of a block are read side by side, which the hardware foresees badly.
            for t in range(4):
                prefetch((y if t % 2 else x) + ahead + 2 * c + t // 2 * LANES)
            if term == SCALED_DIFFERENCE:
                scale = load(scales + c)
            add_terms(term, parts, rows, scale)
            c += LANES
        for t in range(4):
            totals[t] += parts[t]
    if left:
        prefetch(x + ahead + 2 * c)
        prefetch(y + ahead + 2 * c)
        for t in range(4):
            rows[t] = load_first((y if t % 2 else x) + t // 2 * n_features + c, left)
        if term == SCALED_DIFFERENCE:
            scale = load_first(scales + c, left)
        add_terms(term, totals, rows, scale)
    for t in range(4):
        out[t * LANES] = totals[t]


cdef inline void measure_across_blocks(
    Term term, const Streams* streams, Py_ssize_t first, Py_ssize_t n_features, vec* totals
) noexcept nogil:
    """The four terms of LANES adjoining blocks of two rows, in some fixed order.

    `n_features` is 1, 2, 4 or 8, and at most half the lanes if it is 8.
    """
    cdef vec columns[2][16]
    cdef vec rows[4]
    cdef vec scale = splat(1)
    cdef int t, c, i
    for t in range(2):
        for i in range(2 * n_features):
            columns[t][i] = load(half_of(streams, first, t) + i * LANES)
            prefetch(half_of(streams, first, t) + i * LANES + PREFETCH_BYTES // sizeof(real))
        unzip(columns[t], 2 * n_features, 4 if n_features == 8 else n_features // 2 + 1)
    for t in range(4):
        totals[t] = splat(0)
    for c in range(n_features):
        for t in range(4):
            rows[t] = columns[t % 2][t // 2 * n_features + c]
        if term == SCALED_DIFFERENCE:
            scale = splat((<const real*> streams.kernels.scales)[c])
        add_terms(term, totals, rows, scale)


cdef inline void measure_pairs(
    Term term, const Streams* shared, Py_ssize_t first, int count, real* metric
) noexcept nogil:
    """Write the four terms of each vector of blocks, one after another."""
    cdef Streams streams = shared[0]
    cdef vec parts[4 * LANES]
    cdef vec totals[4]
    cdef bint narrow
    cdef int b, lane, t
    for b from 0 <= b < count by LANES:
        narrow = LANES > 1 and b + LANES <= count
        if narrow and streams.n_features == 1:
            measure_across_blocks(term, &streams, first + b, 1, totals)
        elif narrow and streams.n_features == 2:
            measure_across_blocks(term, &streams, first + b, 2, totals)
        elif narrow and streams.n_features == 4:
            measure_across_blocks(term, &streams, first + b, 4, totals)
        elif narrow and streams.n_features == 8 and LANES == 16:
            measure_across_blocks(term, &streams, first + b, 8, totals)
        else:
            for lane in range(LANES):
                measure_along_rows(term, &streams, first + min(b + lane, count - 1), parts + lane)
            for t in range(4):
                totals[t] = fold(parts + t * LANES)
        for t in range(4):
            store(metric + 4 * b + t * LANES, totals[t])


cdef bint h_of_pairs(
    const Streams* streams, Py_ssize_t first, int count, double* h, real* metric
) noexcept nogil:
    cdef real* values = metric + 4 * BATCH
    cdef const real* terms
    cdef int k, b
    if streams.kernels.metric == INNER_PRODUCT:
        measure_pairs(PRODUCT, streams, first, count, metric)
    elif streams.kernels.scales != NULL:
        measure_pairs(SCALED_DIFFERENCE, streams, first, count, metric)
    else:
        measure_pairs(DIFFERENCE, streams, first, count, metric)
    for k in range(streams.kernels.count):
        apply_profile(&streams.kernels.profiles[k], metric, values, 4 * vectors_for(count), LANES)
        for b from 0 <= b < count by LANES:
            terms = values + 4 * b
            store_doubles(
                h + k * BATCH + b,
                (load(terms) + load(terms + LANES))
                - (load(terms + 2 * LANES) + load(terms + 3 * LANES)),
            )
    return all_finite(metric, 4 * vectors_for(count) * LANES)


cdef Py_ssize_t total_size(const Sweep* sweep, const Task* task) noexcept nogil:
    return sweep.kernels.count


cdef void add_total(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef vec total = splat(0)
    cdef int j
    for j from 0 <= j < tile.width by LANES:
        total += sum_down(<const real*> tile.values + j, ONES, tile.height)
    task.partial[tile.kernel] += lane_sum(total)


cdef inline void sweep_of_halves(const Streams* streams, Sweep* sweep) noexcept nogil:
    memset(sweep, 0, sizeof(Sweep))
    sweep.rows = sweep.columns = Panels(NULL, streams.block // 2, streams.n_features, NULL)
    sweep.kernels = streams.kernels
    sweep.column_block = round_up(streams.block // 2, SIDE)


cdef Py_ssize_t stream_scratch(const Streams* streams) noexcept nogil:
    cdef Sweep sweep
    if by_lanes(streams):
        return 8 * BATCH * sizeof(real)
    sweep_of_halves(streams, &sweep)
    return (
        task_scratch(&sweep)
        + 4 * sweep.column_block * streams.n_features * sizeof(real)
        + 4 * streams.kernels.count * sizeof(double)
    )


cdef bint h_of_blocks(
    const Streams* streams, Py_ssize_t first, int count, double* h, char* scratch
) noexcept nogil:
    cdef Py_ssize_t half = streams.block // 2, n_features = streams.n_features, ahead
    cdef Reduction total = Reduction(total_size, add_total, no_merge, True, False)
    cdef Task task = Task(0, half, 0, half, NULL, NULL)
    cdef Sweep sweep
    cdef Panels halves[4]
    cdef Segment rows = Segment(NULL, half, n_features * sizeof(real), sizeof(real))
    cdef bint finite = True
    cdef int b, t, k, kernels = streams.kernels.count
    sweep_of_halves(streams, &sweep)
    cdef real* panels = <real*> (scratch + task_scratch(&sweep))
    cdef double* sums = <double*> (panels + 4 * sweep.column_block * n_features)
    for b in range(count):
        for t in range(4):
            rows.start = <const char*> half_of(streams, first + b, t)
            halves[t] = Panels(panels + t * sweep.column_block * n_features, half, n_features, NULL)
            pack(&halves[t], 0, &rows)
            for ahead from 0 <= ahead < min(half * rows.row_stride, PREFETCH_BYTES) by 64:
                prefetch(rows.start + streams.block * rows.row_stride + ahead)  # of the next block
            finite &= all_finite(rows.start, half * n_features)
        for t in range(4):
            sweep.rows, sweep.columns = halves[first_of(t)], halves[second_of(t)]
            task.partial = sums + t * kernels
            run_task(&sweep, &total, &task, scratch)
        for k in range(kernels):
            h[k * BATCH + b] = h_of_sums(sums + k, kernels, half)
    return finite


cdef bint h_values(
    const Streams* streams, Py_ssize_t first, int count, double* h, void* scratch
) noexcept nogil:
    """Write h[kernel][BATCH]. False if the rows may hold a value that is not finite."""
    if by_lanes(streams):
        return h_of_pairs(streams, first, count, h, <real*> scratch)
    return h_of_blocks(streams, first, count, h, <char*> scratch)
