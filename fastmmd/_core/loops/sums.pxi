# Reduction: weighted sums along rows and columns. See SumsArguments.

cdef real ONES[SIDE]
for lane in range(SIDE):
    ONES[lane] = 1


cdef inline const real* weights_from(const void* weights, Py_ssize_t start) noexcept nogil:
    if weights == NULL:
        return ONES
    return <const real*> weights + start


cdef inline Py_ssize_t row_span(const Task* task) noexcept nogil:
    return round_up(task.row_stop - task.row_start, SIDE)


cdef inline Py_ssize_t column_span(const Task* task) noexcept nogil:
    return round_up(task.column_stop - task.column_start, SIDE)


cdef Py_ssize_t sums_size(const Sweep* sweep, const Task* task) noexcept nogil:
    return sweep.kernels.count * (row_span(task) + column_span(task))


cdef inline vec sum_down(const real* values, const real* weights, int height) noexcept nogil:
    """The weighted sum of a vector of the tile's columns. Eight chains hide the latency."""
    cdef vec totals[8]
    cdef int i = 0, part
    for part in range(8):
        totals[part] = splat(0)
    while i + 8 <= height:
        for part in range(8):
            totals[part] += splat(weights[i + part]) * load(values + (i + part) * SIDE)
        i += 8
    while i < height:
        totals[0] += splat(weights[i]) * load(values + i * SIDE)
        i += 1
    for part in range(4):
        totals[part] += totals[part + 4]
    return (totals[0] + totals[1]) + (totals[2] + totals[3])


cdef inline void sum_across(
    const real* values, const real* weights, int width, vec* totals, int height
) noexcept nogil:
    cdef int i, j
    for i in range(height):
        totals[i] = splat(0)
    for j from 0 <= j < width by LANES:
        for i in range(height):
            totals[i] += load(weights + j) * load(values + i * SIDE + j)


cdef void add_sums(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const SumsArguments* to = <const SumsArguments*> sweep.arguments
    cdef const real* values = <const real*> tile.values
    cdef double* partial = task.partial + tile.kernel * (row_span(task) + column_span(task))
    cdef const real* weights
    cdef double* sums
    cdef vec totals[LANES]
    cdef int i = 0, j
    if to.column_sums != NULL:
        weights = weights_from(to.row_weights, tile.row)
        sums = partial + row_span(task) + tile.column - task.column_start
        for j from 0 <= j < tile.width by LANES:
            accumulate(sums + j, sum_down(values + j, weights, tile.height))
    if to.row_sums != NULL:
        weights = weights_from(to.column_weights, tile.column)
        sums = partial + tile.row - task.row_start
        while i + LANES <= tile.height:
            sum_across(values + i * SIDE, weights, tile.width, totals, LANES)
            accumulate(sums + i, fold(totals))
            i += LANES
        while i < tile.height:
            sum_across(values + i * SIDE, weights, tile.width, totals, 1)
            sums[i] += lane_sum(totals[0])
            i += 1


cdef void merge_sums(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const SumsArguments* to = <const SumsArguments*> sweep.arguments
    cdef const double* partial = task.partial
    cdef int k
    for k in range(sweep.kernels.count):
        if to.row_sums != NULL:
            add_doubles(
                to.row_sums + k * sweep.rows.count + task.row_start,
                partial, task.row_stop - task.row_start,
            )
        if to.column_sums != NULL:
            add_doubles(
                to.column_sums + k * sweep.columns.count + task.column_start,
                partial + row_span(task), task.column_stop - task.column_start,
            )
        partial += row_span(task) + column_span(task)
