# Reduction: the nearest row to each column, all of which it meets. See NearestArguments.

cdef Py_ssize_t nearest_size(const Sweep* sweep, const Task* task) noexcept nogil:
    return 2 * column_span(task)


cdef void add_nearest(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const real* values = <const real*> tile.values
    cdef double* least = task.partial + tile.column - task.column_start
    cdef double* nearest = least + column_span(task)
    cdef real lane_least[LANES]
    cdef real lane_row[LANES]
    cdef vec value, best, best_row
    cdef int i, j, lane
    for j from 0 <= j < tile.width by LANES:
        best, best_row = load(values + j), splat(0)
        for i in range(1, tile.height):
            value = load(values + i * SIDE + j)
            best_row = where_less(value, best, splat(i), best_row)
            best = lesser(value, best)
        store(lane_least, best)
        store(lane_row, best_row)
        for lane in range(LANES):
            if tile.row == task.row_start or lane_least[lane] < least[j + lane]:
                least[j + lane] = lane_least[lane]
                nearest[j + lane] = tile.row + <double> lane_row[lane]


cdef void merge_nearest(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const NearestArguments* to = <const NearestArguments*> sweep.arguments
    cdef double* least = to.least + task.column_start
    cdef int64_t* nearest = to.rows + task.column_start
    cdef Py_ssize_t j
    for j in range(task.column_stop - task.column_start):
        if task.row_start == 0 or task.partial[j] < least[j]:
            least[j] = task.partial[j]
            nearest[j] = <int64_t> task.partial[column_span(task) + j]
