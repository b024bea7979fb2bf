# Reduction: write the values themselves, as reals, to row_out[kernel][row][column].
#
# A lower sweep fills both triangles and not the diagonal. If `size` is not 0, it fills
# just the lower triangle, row after row, of one kernel.

cdef Py_ssize_t no_partial(const Sweep* sweep, const Task* task) noexcept nogil:
    return 0


cdef void no_merge(const Sweep* sweep, const Task* task) noexcept nogil:
    pass


cdef void store_mirror_image(const Tile* tile, real* corner, Py_ssize_t stride) noexcept nogil:
    cdef const real* values = <const real*> tile.values
    cdef vec square[LANES]
    cdef int i, j, lane
    if tile.height < SIDE or tile.row == tile.column:
        for j in range(tile.width):
            for i in range(max(0, tile.column + j + 1 - tile.row), tile.height):
                corner[j * stride + i] = values[i * SIDE + j]
        return
    for j from 0 <= j < SIDE by LANES:
        for i from 0 <= i < SIDE by LANES:
            for lane in range(LANES):
                square[lane] = load(values + (i + lane) * SIDE + j)
            transpose(square)
            for lane in range(LANES):
                store(corner + (j + lane) * stride + i, square[lane])


cdef void store_tile(
    const Sweep* sweep, const Task* task, const Tile* tile, void* spare
) noexcept nogil:
    cdef const real* values = <const real*> tile.values
    cdef Py_ssize_t stride = sweep.columns.count, row, width
    cdef real* matrix = <real*> sweep.row_out + tile.kernel * sweep.rows.count * stride
    cdef real* target
    cdef int i, j
    for i in range(tile.height):
        row = tile.row + i
        target = matrix + (row * (row - 1) // 2 if sweep.size else row * stride) + tile.column
        width = min(tile.width, stop_column(sweep, row) - tile.column)
        if width == SIDE:
            for j from 0 <= j < SIDE by LANES:
                store(target + j, load(values + i * SIDE + j))
        elif width > 0:
            memcpy(target, values + i * SIDE, width * sizeof(real))
    if sweep.lower and not sweep.size:
        store_mirror_image(tile, matrix + tile.column * stride + tile.row, stride)
