# The one loop: for each tile of a task, find the distances, apply each kernel, and reduce.

cdef enum:
    TILE = SIDE * SIDE
    # Reals that a reduction may use for itself. The tables of quadratic_forms.pxi need the most.
    SPARE = 512 * PADDING

ctypedef struct Workspace:
    real* metric
    real* values
    real* spare
    real* centre
    real* centred  # the current row panel, then each column panel of the task
    double safe_norm
    int direct_tiles


cdef Py_ssize_t task_scratch(const Sweep* sweep) noexcept nogil:
    cdef Py_ssize_t numbers = n_numbers(sweep), reals = 2 * TILE + SPARE
    if expands(sweep):
        reals += round_up(numbers, PADDING)
        reals += (1 + sweep.column_block // SIDE) * centred_size(numbers)
    return reals * sizeof(real)


cdef inline Centred centred_panel(
    const Sweep* sweep, const Workspace* work, Py_ssize_t position
) noexcept nogil:
    return centred_at(work.centred + position * centred_size(n_numbers(sweep)), n_numbers(sweep))


cdef inline void centre_into(
    const Sweep* sweep, Workspace* work, Py_ssize_t position, const Panels* panels, Py_ssize_t row
) noexcept nogil:
    centre_panel(
        panel_of(panels, row), n_numbers(sweep), min(SIDE, panels.count - row), work.centre,
        <const real*> sweep.kernels.scales, centred_panel(sweep, work, position),
    )


cdef inline real distances_of_numbers(
    const Sweep* sweep, const Task* task, Tile* tile, Workspace* work, const Operands* on
) noexcept nogil:
    # A panel against itself holds equal rows, which the expansion would only have to redo.
    if not expands(sweep) or (on.rows == on.columns and not sweep.lower):
        return fill_differences(on, tile.height, tile.width)
    if work.direct_tiles:
        work.direct_tiles -= 1
        return fill_differences(on, tile.height, tile.width)
    return expanded_distances(
        on, centred_panel(sweep, work, 0),
        centred_panel(sweep, work, 1 + (tile.column - task.column_start) // SIDE),
        tile, work.safe_norm, &work.direct_tiles,
    )


cdef real measure(const Sweep* sweep, const Task* task, Tile* tile, Workspace* work) noexcept nogil:
    """Write the tile's metric. Return a lower bound on it if it is a distance, else 0."""
    cdef Py_ssize_t stride = task.column_stop - task.column_start
    cdef const double* given
    cdef int i, j
    if sweep.kernels.metric == BYTE_DISTANCE:
        return byte_distances(sweep, tile, <int32_t*> work.spare, work.metric)
    if sweep.kernels.metric == GIVEN:
        given = task.given + (tile.row - task.row_start) * stride + tile.column - task.column_start
        for i in range(tile.height):
            for j in range(vectors_for(tile.width) * LANES):
                work.metric[i * SIDE + j] = given[i * stride + j] if j < tile.width else 0
        return 0
    cdef Operands on = Operands(
        panel_of(&sweep.rows, tile.row), panel_of(&sweep.columns, tile.column),
        0, n_numbers(sweep), <const real*> sweep.kernels.scales, NULL, NULL, work.metric,
    )
    if sweep.kernels.metric == INNER_PRODUCT:
        fill_products(&on, tile.height, tile.width)
        return 0
    cdef real least = distances_of_numbers(sweep, task, tile, work, &on)
    if sweep.kernels.n_categories:
        on.first_feature, on.n_features = on.n_features, sweep.rows.n_features
        least = fill_mismatches(&on, tile.height, tile.width)
    return least


cdef inline uint64_t flags_below(Py_ssize_t column) noexcept nogil:
    """A bit for each of the tile's columns before this one."""
    return (<uint64_t> 1 << min(max(column, 0), SIDE)) - 1


cdef void zero_other_pairs(const Sweep* sweep, const Tile* tile, real* values) noexcept nogil:
    cdef Py_ssize_t width = vectors_for(tile.width) * LANES
    cdef uint64_t met
    cdef int i, j
    if (
        first_column(sweep, tile.row + tile.height - 1) <= tile.column
        and stop_column(sweep, tile.row) >= tile.column + width
    ):
        return
    for i in range(tile.height):
        met = flags_below(stop_column(sweep, tile.row + i) - tile.column)
        met &= ~flags_below(first_column(sweep, tile.row + i) - tile.column)
        for j from 0 <= j < width by LANES:
            store(values + i * SIDE + j, choose(met >> j, load(values + i * SIDE + j), splat(0)))


cdef inline void run_tile(
    const Sweep* sweep, const Reduction* reduction, const Task* task, Tile* tile, Workspace* work
) noexcept nogil:
    tile.metric, tile.centred_rows, tile.centred_columns = work.metric, NULL, NULL
    cdef real least = measure(sweep, task, tile, work)
    cdef const Profile* profile
    cdef const real* source
    cdef real* values
    cdef int k, j, vectors = vectors_for(tile.width)
    for k in range(sweep.kernels.count):
        profile = &sweep.kernels.profiles[k]
        if reduction.skips_zeros and least > reach(profile):
            continue
        source = work.values if profile.shape == HALVED_GAUSSIAN else work.metric
        values = work.values
        if k == sweep.kernels.count - 1 and not reduction.keeps_metric:
            values = <real*> source  # in place, which spares the cache
        if vectors * LANES == SIDE:
            apply_profile(profile, source, values, tile.height * vectors, LANES)
        else:
            for j from 0 <= j < tile.width by LANES:
                apply_profile(profile, source + j, values + j, tile.height, SIDE)
        zero_other_pairs(sweep, tile, values)
        tile.values = values
        tile.kernel = k
        reduction.add(sweep, task, tile, work.spare)


cdef void run_task(
    const Sweep* sweep, const Reduction* reduction, const Task* task, void* scratch
) noexcept nogil:
    """Write the task's partial results."""
    cdef Py_ssize_t row, column, first, stop
    cdef Tile tile
    cdef Workspace work = Workspace(<real*> scratch, NULL, NULL, NULL, NULL, 0, 0)
    memset(task.partial, 0, reduction.partial_size(sweep, task) * sizeof(double))
    work.values = work.metric + TILE
    work.spare = work.values + TILE
    if expands(sweep):
        work.centre = work.spare + SPARE
        work.centred = work.centre + round_up(n_numbers(sweep), PADDING)
        work.safe_norm = largest_safe_norm(&sweep.kernels)
        find_centre(
            panel_of(&sweep.columns, task.column_start), n_numbers(sweep),
            min(SIDE, task.column_stop - task.column_start), work.centre,
        )
        for column from task.column_start <= column < task.column_stop by SIDE:
            centre_into(
                sweep, &work, 1 + (column - task.column_start) // SIDE, &sweep.columns, column
            )
    for row from task.row_start <= row < task.row_stop by SIDE:
        tile.row = row
        tile.height = min(SIDE, task.row_stop - row)
        first = max(task.column_start, first_column(sweep, row) // SIDE * SIDE)
        stop = min(task.column_stop, stop_column(sweep, row + tile.height - 1))
        if first < stop and expands(sweep):
            centre_into(sweep, &work, 0, &sweep.rows, row)
        for column from first <= column < stop by SIDE:
            tile.column = column
            tile.width = min(SIDE, stop - column)
            run_tile(sweep, reduction, task, &tile, &work)
