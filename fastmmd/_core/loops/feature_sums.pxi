# Reduction: for each column, weighted sums over bins of rows. See FeatureSumsArguments.
#
# With landmarks as the columns, these are the sums of the rows' features.

cdef Py_ssize_t feature_sums_size(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const FeatureSumsArguments* to = <const FeatureSumsArguments*> sweep.arguments
    cdef Py_ssize_t down = bins_met(to.row_bins, task.row_start, task.row_stop)
    return sweep.kernels.count * down * column_span(task)


cdef void add_feature_sums(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const FeatureSumsArguments* to = <const FeatureSumsArguments*> sweep.arguments
    cdef const real* values = <const real*> tile.values
    cdef const real* weights = weights_from(to.row_weights, tile.row)
    cdef const int64_t* bins = to.row_bins + tile.row
    cdef Py_ssize_t down = bins_met(to.row_bins, task.row_start, task.row_stop), line
    cdef int cuts[SIDE + 1]
    cdef double* sums
    cdef int run, i, j
    for run in range(cut_runs(bins, tile.height, cuts)):
        i = cuts[run]
        line = tile.kernel * down + bins[i] - to.row_bins[task.row_start]
        sums = task.partial + line * column_span(task) + tile.column - task.column_start
        for j from 0 <= j < tile.width by LANES:
            accumulate(sums + j, sum_down(values + i * SIDE + j, weights + i, cuts[run + 1] - i))


cdef void merge_feature_sums(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const FeatureSumsArguments* to = <const FeatureSumsArguments*> sweep.arguments
    cdef Py_ssize_t down = bins_met(to.row_bins, task.row_start, task.row_stop), k, i, line
    for k in range(sweep.kernels.count):
        for i in range(down):
            line = k * to.n_bins + to.row_bins[task.row_start] + i
            add_doubles(
                to.out + line * sweep.columns.count + task.column_start,
                task.partial + (k * down + i) * column_span(task),
                task.column_stop - task.column_start,
            )
