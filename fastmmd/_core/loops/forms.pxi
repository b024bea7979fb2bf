# Reduction: quadratic forms in many two-valued vectors, one for each of `size` resamples.
#
#   row_out[kernel][r] += v[i] v[j] K[i][j]
#
# v[i] is column_weights[i] if row i's bit is set in masks[panel][r], else row_weights[i].
# A table holds the sum over some rows for every pattern of their bits, so that one look-up
# stands for a multiply-add for each of them. `size` is a multiple of PADDING.

cdef enum:
    TABLE_ROWS = 6
    TABLE_SIZE = 1 << TABLE_ROWS
    TABLES = 8  # SIDE / TABLE_ROWS


cdef Py_ssize_t forms_size(const Sweep* sweep, const Task* task) noexcept nogil:
    return sweep.kernels.count * sweep.size


cdef inline void build_table(
    real* table, const real* values, const real* clear, const real* set_, int height
) noexcept nogil:
    cdef vec steps[TABLE_ROWS]
    cdef vec k, base = splat(0)
    cdef int bit, entry
    for bit in range(TABLE_ROWS):
        steps[bit] = splat(0)
        if bit < height:
            k = load(values + bit * SIDE)
            base += splat(clear[bit]) * k
            steps[bit] = splat(set_[bit]) * k - splat(clear[bit]) * k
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


cdef void add_forms(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const real* clear = <const real*> sweep.row_weights
    cdef const real* set_ = <const real*> sweep.column_weights
    cdef const uint64_t* row_masks = sweep.masks + tile.row // SIDE * sweep.size
    cdef const uint64_t* column_masks = sweep.masks + tile.column // SIDE * sweep.size
    cdef double* sums = task.partial + tile.kernel * sweep.size
    cdef real* tables = <real*> spare
    cdef vec totals[LANES]
    cdef vec column_clear, column_set
    cdef Py_ssize_t r, size = sweep.size
    cdef int i, j, lane
    for j from 0 <= j < tile.width by LANES:
        for i from 0 <= i < SIDE by TABLE_ROWS:
            build_table(
                tables + i // TABLE_ROWS * TABLE_SIZE * LANES,
                <const real*> tile.values + i * SIDE + j,
                clear + tile.row + i, set_ + tile.row + i, tile.height - i,
            )
        column_clear = load(clear + tile.column + j)
        column_set = load(set_ + tile.column + j)
        for r from 0 <= r < size by LANES:
            for lane in range(LANES):
                totals[lane] = look_up(tables, row_masks[r + lane]) * choose(
                    column_masks[r + lane] >> j, column_set, column_clear
                )
            accumulate(sums + r, fold(totals))


cdef void merge_forms(const Sweep* sweep, const Task* task) noexcept nogil:
    add_doubles(<double*> sweep.row_out, task.partial, forms_size(sweep, task))
