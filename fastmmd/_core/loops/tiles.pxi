# The one loop: for each tile of a task, find the distances, apply each kernel, and reduce.

cdef enum:
    TILE = SIDE * SIDE
    # Reals that a reduction may use for itself. The tables of forms.pxi need the most.
    SPARE = 512 * PADDING

ctypedef struct Workspace:
    real* metric
    real* values
    real* spare
    real* centre
    real* centred  # the current row panel, then each column panel of the task
    double harmless
    int direct_run


cdef Py_ssize_t task_scratch(const Sweep* sweep) noexcept nogil:
    cdef Py_ssize_t depth = sweep.rows.depth, reals = 2 * TILE + SPARE
    if expands(sweep):
        reals += round_up(depth, PADDING) + (1 + sweep.column_block // SIDE) * centred_size(depth)
    return reals * sizeof(real)


cdef inline Centred centred_panel(
    const Sweep* sweep, const Workspace* work, Py_ssize_t position
) noexcept nogil:
    return centred_at(work.centred + position * centred_size(sweep.rows.depth), sweep.rows.depth)


cdef inline void centre_into(
    const Sweep* sweep, Workspace* work, Py_ssize_t position, const Panels* panels, Py_ssize_t row
) noexcept nogil:
    centre_panel(
        panel_of(panels, row), panels.depth, min(SIDE, panels.count - row), work.centre,
        <const real*> sweep.kernels.scales, centred_panel(sweep, work, position),
    )


cdef real measure(
    const Sweep* sweep, const Task* task, const Tile* tile, Workspace* work
) noexcept nogil:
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
        panel_of(&sweep.rows, tile.row), panel_of(&sweep.columns, tile.column), sweep.rows.depth,
        <const real*> sweep.kernels.scales, NULL, NULL, work.metric,
    )
    if sweep.kernels.metric == INNER_PRODUCT:
        fill_products(&on, tile.height, tile.width)
        return 0
    if not expands(sweep) or (on.rows == on.columns and not sweep.lower):
        return fill_differences(&on, tile.height, tile.width)
    if work.direct_run:
        work.direct_run -= 1
        return fill_differences(&on, tile.height, tile.width)
    return expanded_distances(
        &on, centred_panel(sweep, work, 0),
        centred_panel(sweep, work, 1 + (tile.column - task.column_start) // SIDE),
        tile.height, tile.width, work.harmless, &work.direct_run,
    )


cdef inline uint64_t flags_below(Py_ssize_t column) noexcept nogil:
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
    cdef real least = measure(sweep, task, tile, work)
    cdef const Profile* profile
    cdef real* values
    cdef int k, j, vectors = vectors_for(tile.width)
    for k in range(sweep.kernels.count):
        profile = &sweep.kernels.profiles[k]
        if reduction.skips_zeros and least > reach(profile):
            continue
        values = work.metric if k == sweep.kernels.count - 1 else work.values
        if vectors * LANES == SIDE:
            apply_profile(profile, work.metric, values, tile.height * vectors, LANES)
        else:
            for j from 0 <= j < tile.width by LANES:
                apply_profile(profile, work.metric + j, values + j, tile.height, SIDE)
        zero_other_pairs(sweep, tile, values)
        tile.values = values
        tile.kernel = k
        reduction.add(sweep, task, tile, work.spare)


cdef void run_task(
    const Sweep* sweep, const Reduction* reduction, const Task* task, void* scratch
) noexcept nogil:
    cdef Py_ssize_t depth = sweep.rows.depth, row, column, first, stop
    cdef Tile tile
    cdef Workspace work = Workspace(<real*> scratch, NULL, NULL, NULL, NULL, 0, 0)
    work.values = work.metric + TILE
    work.spare = work.values + TILE
    if expands(sweep):
        work.centre = work.spare + SPARE
        work.centred = work.centre + round_up(depth, PADDING)
        work.harmless = harmless_norm(&sweep.kernels)
        find_centre(
            panel_of(&sweep.columns, task.column_start), depth,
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
