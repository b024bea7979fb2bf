# Reduction: weighted sums between bins of rows and bins of columns. See BinsArguments.

cdef inline Py_ssize_t bins_met(
    const int64_t* bins, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    return bins[stop - 1] - bins[start] + 1


cdef inline Py_ssize_t bins_down(const BinsArguments* to, const Task* task) noexcept nogil:
    return bins_met(to.row_bins, task.row_start, task.row_stop)


cdef inline Py_ssize_t bins_across(const BinsArguments* to, const Task* task) noexcept nogil:
    return bins_met(to.column_bins, task.column_start, task.column_stop)


cdef Py_ssize_t bins_size(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const BinsArguments* to = <const BinsArguments*> sweep.arguments
    return sweep.kernels.count * bins_down(to, task) * bins_across(to, task)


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
    cdef const BinsArguments* to = <const BinsArguments*> sweep.arguments
    cdef const real* values = <const real*> tile.values
    cdef const real* row_weights = weights_from(to.row_weights, tile.row)
    cdef const real* column_weights = weights_from(to.column_weights, tile.column)
    cdef const int64_t* row_bins = to.row_bins + tile.row
    cdef const int64_t* column_bins = to.column_bins + tile.column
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
        sums = task.partial + bins_across(to, task) * (
            tile.kernel * bins_down(to, task) + row_bins[i] - to.row_bins[task.row_start]
        )
        for other in range(column_runs):
            first, stop = column_cuts[other], column_cuts[other + 1]
            in_run = flags_below(stop) & ~flags_below(first)
            total = splat(0)
            for v in range(first // LANES, vectors_for(stop)):
                total += choose(in_run >> (v * LANES), totals[v], splat(0))
            sums[column_bins[first] - to.column_bins[task.column_start]] += lane_sum(total)


cdef void merge_bins(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const BinsArguments* to = <const BinsArguments*> sweep.arguments
    cdef Py_ssize_t down = bins_down(to, task), across = bins_across(to, task), k, i
    cdef double* corner = (
        to.out + to.row_bins[task.row_start] * to.n_bins + to.column_bins[task.column_start]
    )
    for k in range(sweep.kernels.count):
        for i in range(down):
            add_doubles(
                corner + (k * to.n_bins + i) * to.n_bins,
                task.partial + (k * down + i) * across, across,
            )
