# Reduction: weighted sums by bin. Rows and columns are sorted by their bins, `size` in all.
#
#   row_out[kernel][row_bins[i]][column_bins[j]] += row_weights[i] column_weights[j] K[i][j]

cdef inline Py_ssize_t bins_down(const Sweep* sweep, const Task* task) noexcept nogil:
    return sweep.row_bins[task.row_stop - 1] - sweep.row_bins[task.row_start] + 1


cdef inline Py_ssize_t bins_across(const Sweep* sweep, const Task* task) noexcept nogil:
    return sweep.column_bins[task.column_stop - 1] - sweep.column_bins[task.column_start] + 1


cdef Py_ssize_t bins_size(const Sweep* sweep, const Task* task) noexcept nogil:
    return sweep.kernels.count * bins_down(sweep, task) * bins_across(sweep, task)


cdef inline int cut_runs(const int64_t* bins, int count, int* cuts) noexcept nogil:
    """Write where each run of equal bins starts, then `count`. Return the number of runs."""
    cdef int i, runs = 1
    cuts[0] = 0
    if bins[0] != bins[count - 1]:
        for i in range(1, count):
            cuts[runs] = i
            runs += bins[i] != bins[i - 1]
    cuts[runs] = count
    return runs


cdef void add_bins(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const real* values = <const real*> tile.values
    cdef const real* row_weights = weights_from(sweep.row_weights, tile.row)
    cdef const real* column_weights = weights_from(sweep.column_weights, tile.column)
    cdef const int64_t* row_bins = sweep.row_bins + tile.row
    cdef const int64_t* column_bins = sweep.column_bins + tile.column
    cdef int row_cuts[SIDE + 1]
    cdef int column_cuts[SIDE + 1]
    cdef int row_runs = cut_runs(row_bins, tile.height, row_cuts)
    cdef int column_runs = cut_runs(column_bins, tile.width, column_cuts)
    cdef vec totals[SIDE >> LOG_LANES]
    cdef vec total
    cdef uint64_t in_run
    cdef double* sums
    cdef int run, other, i, v, first, stop
    for run in range(row_runs):
        i = row_cuts[run]
        for v in range(vectors_for(tile.width)):
            totals[v] = load(column_weights + v * LANES) * sum_down(
                values + i * SIDE + v * LANES, row_weights + i, row_cuts[run + 1] - i
            )
        sums = task.partial + bins_across(sweep, task) * (
            tile.kernel * bins_down(sweep, task) + row_bins[i] - sweep.row_bins[task.row_start]
        )
        for other in range(column_runs):
            first, stop = column_cuts[other], column_cuts[other + 1]
            in_run = flags_below(stop) & ~flags_below(first)
            total = splat(0)
            for v in range(first // LANES, vectors_for(stop)):
                total += choose(in_run >> (v * LANES), totals[v], splat(0))
            sums[column_bins[first] - sweep.column_bins[task.column_start]] += lane_sum(total)


cdef void merge_bins(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef Py_ssize_t down = bins_down(sweep, task), across = bins_across(sweep, task), k, i
    cdef double* corner = (
        <double*> sweep.row_out
        + sweep.row_bins[task.row_start] * sweep.size + sweep.column_bins[task.column_start]
    )
    for k in range(sweep.kernels.count):
        for i in range(down):
            add_doubles(
                corner + (k * sweep.size + i) * sweep.size,
                task.partial + (k * down + i) * across, across,
            )
