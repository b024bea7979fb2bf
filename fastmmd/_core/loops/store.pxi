# Reduction: write the values themselves. See StoreArguments.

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
    cdef const StoreArguments* to = <const StoreArguments*> sweep.arguments
    cdef const real* values = <const real*> tile.values
    cdef Py_ssize_t stride = sweep.columns.count, row, start, first, stop
    cdef real* matrix = <real*> to.out + tile.kernel * to.kernel_stride
    cdef int i, j
    for i in range(tile.height):
        row = tile.row + i
        start = tile.column + (row * stride if to.row_starts == NULL else to.row_starts[row])
        first = max(0, first_column(sweep, row) - tile.column)
        stop = min(tile.width, stop_column(sweep, row) - tile.column)
        if first == 0 and stop % LANES == 0:
            for j from 0 <= j < stop by LANES:
                store(matrix + start + j, load(values + i * SIDE + j))
        elif first < stop:
            memcpy(
                matrix + (start + first), values + i * SIDE + first, (stop - first) * sizeof(real)
            )
    if sweep.lower and to.row_starts == NULL:
        store_mirror_image(tile, matrix + tile.column * stride + tile.row, stride)
