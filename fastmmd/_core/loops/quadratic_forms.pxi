# Reduction: quadratic forms in many two-valued vectors. See QuadraticFormsArguments.
#
# A table holds the sum over six rows for every pattern of their bits, so that one look-up
# stands for six multiply-adds (the method of the Four Russians).

cdef enum:
    TABLE_ROWS = 6
    TABLE_SIZE = 1 << TABLE_ROWS
    TABLES = 8  # SIDE / TABLE_ROWS


cdef Py_ssize_t quadratic_forms_size(const Sweep* sweep, const Task* task) noexcept nogil:
    return sweep.kernels.count * (<const QuadraticFormsArguments*> sweep.arguments).n_masks


cdef inline void build_table(
    real* table, const real* values, vec unmarked, vec marked, int height
) noexcept nogil:
    cdef vec steps[TABLE_ROWS]
    cdef vec k, base = splat(0)
    cdef int bit, entry
    for bit in range(TABLE_ROWS):
        steps[bit] = splat(0)
        if bit < height:
            k = load(values + bit * SIDE)
            base += unmarked * k
            steps[bit] = marked * k - unmarked * k
    store(table, base)
    for bit in range(TABLE_ROWS):
        for entry in range(1 << bit):
            store(table + (entry + (1 << bit)) * LANES, load(table + entry * LANES) + steps[bit])


cdef inline vec look_up(const real* tables, uint64_t mask) noexcept nogil:
    cdef vec entries[TABLES]
    cdef int t
    for t in range(TABLES):
        entries[t] = load(
            tables + (t * TABLE_SIZE + ((mask >> (t * TABLE_ROWS)) & (TABLE_SIZE - 1))) * LANES
        )
    for t in range(2, TABLES):
        entries[t % 2] += entries[t]
    return entries[0] + entries[1]


cdef void add_quadratic_forms(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const QuadraticFormsArguments* to = <const QuadraticFormsArguments*> sweep.arguments
    cdef Py_ssize_t r, n_masks = to.n_masks
    cdef const uint64_t* row_masks = to.masks + tile.row // SIDE * n_masks
    cdef const uint64_t* column_masks = to.masks + tile.column // SIDE * n_masks
    cdef double* sums = task.partial + tile.kernel * n_masks
    cdef real* tables = <real*> spare
    cdef vec unmarked = splat(to.unmarked), marked = splat(to.marked)
    cdef vec totals[LANES]
    cdef int i, j, lane
    for j from 0 <= j < tile.width by LANES:
        for i from 0 <= i < SIDE by TABLE_ROWS:
            build_table(
                tables + i // TABLE_ROWS * TABLE_SIZE * LANES,
                <const real*> tile.values + i * SIDE + j, unmarked, marked, tile.height - i,
            )
        for r from 0 <= r < n_masks by LANES:
            for lane in range(LANES):
                totals[lane] = look_up(tables, row_masks[r + lane]) * choose(
                    column_masks[r + lane] >> j, marked, unmarked
                )
            accumulate(sums + r, fold(totals))


cdef void merge_quadratic_forms(const Sweep* sweep, const Task* task) noexcept nogil:
    cdef const QuadraticFormsArguments* to = <const QuadraticFormsArguments*> sweep.arguments
    add_doubles(to.out, task.partial, quadratic_forms_size(sweep, task))
