# Rows for a sweep: packed beforehand, or on the fly by each task.

PANEL_ROWS = SIDE


cdef Segment segment_of(rows, Build build, Py_ssize_t n_features) except *:
    """The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(rows, &view, PyBUF_STRIDES)
    try:
        if view.ndim != 2 or view.itemsize != build.loops.real_size or view.shape[1] != n_features:
            raise ValueError(f"the core needs rows of {n_features} {build.dtype} values")
        return Segment(<const char*> view.buf, view.shape[0], view.strides[0], view.strides[1])
    finally:
        PyBuffer_Release(&view)


cdef inline Segment part_of(Segment whole, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    whole.start += first * whole.row_stride
    whole.count = count
    return whole


cdef class Packing(Slabs):
    cdef const Loops* loops
    cdef Panels panels
    cdef Py_ssize_t at
    cdef Segment source

    cdef void work(self, void* slot, void* _scratch) noexcept nogil:
        cdef Slab* slab = <Slab*> slot
        cdef Segment rows = part_of(self.source, slab.first, slab.count)
        cdef Panels panels = self.panels
        # Padding rewrites the last vector, which another task may share; `merge` sees to it.
        panels.count += 1
        self.loops.pack(&panels, self.at + slab.first, &rows)

    cdef void merge(self, void* slot) noexcept nogil:
        cdef Slab* slab = <Slab*> slot
        cdef Py_ssize_t last = slab.first + slab.count - 1
        cdef Segment row = part_of(self.source, last, 1)
        if self.at + last + 1 == self.panels.count:
            self.loops.pack(&self.panels, self.at + last, &row)


cdef class PackedRows:
    """Rows in the layout that the loops read. `put` must write each of them once."""

    def __init__(self, Build build not None, Py_ssize_t count, Py_ssize_t n_features):
        cdef Py_ssize_t rows = round_up(count, SIDE)
        self.build = build
        self.memory = np.empty(<object> rows * n_features + CACHE_LINE, build.dtype)
        self.panels = Panels(
            aligned(writable(self.memory, build.loops.real_size, rows * n_features)),
            count, n_features, NULL,
        )

    def put(self, Py_ssize_t at, rows):
        """Copy a 2-D array with any strides, from row `at` on."""
        cdef Segment source = segment_of(rows, self.build, self.panels.n_features)
        cdef Py_ssize_t row_bytes = self.panels.n_features * self.build.loops.real_size
        if not 0 <= at <= self.panels.count - source.count:
            raise ValueError("these rows do not fit the panels")
        if source.count * row_bytes <= SLAB_BYTES:
            self.build.loops.pack(&self.panels, at, &source)
            return
        cdef Packing job = Packing()
        job.loops, job.panels, job.at, job.source = self.build.loops, self.panels, at, source
        run_slabs(job, source.count, row_bytes, SIDE)

    def measure_words(self):
        """Once all words are in, find each row's terms: as a row, then as a column."""
        cdef Py_ssize_t count = self.panels.count, n_features = self.panels.n_features, row, i
        cdef Py_ssize_t rows = round_up(count, SIDE)
        cdef bint four_bytes = self.build.loops.word_values == 4
        cdef uint32_t squares[SIDE]
        cdef uint32_t sums[SIDE]
        self.terms = np.zeros((2, rows))
        cdef double* terms = <double*> writable(self.terms, sizeof(double), 2 * rows)
        self.panels.terms = terms
        with nogil:
            for row from 0 <= row < count by SIDE:
                add_up_words(
                    <const uint32_t*> self.panels.data + row * n_features, n_features, squares, sums
                )
                for i in range(min(SIDE, round_up(count, PADDING) - row)):
                    # Products of four bytes take 128 off each byte of the column.
                    terms[row + i] = squares[i] - 256.0 * sums[i] * four_bytes
                    terms[rows + row + i] = squares[i]


cdef void add_up_words(
    const uint32_t* panel, Py_ssize_t n_features, uint32_t* squares, uint32_t* sums
) noexcept nogil:
    """Of the bytes of each row. Those that only widen a value to 16 bits are 0."""
    cdef const unsigned char* values = <const unsigned char*> panel
    cdef uint32_t byte_squares[4 * SIDE]
    cdef uint32_t byte_sums[4 * SIDE]
    cdef Py_ssize_t c, i
    for i in range(4 * SIDE):
        byte_squares[i] = byte_sums[i] = 0
    for c in range(n_features):
        for i in range(4 * SIDE):
            byte_squares[i] += values[4 * SIDE * c + i] * values[4 * SIDE * c + i]
            byte_sums[i] += values[4 * SIDE * c + i]
    for i in range(SIDE):
        squares[i] = sums[i] = 0
        for c in range(4):
            squares[i] += byte_squares[4 * i + c]
            sums[i] += byte_sums[4 * i + c]


cdef class OnTheFlyRows(PackedRows):
    """Arrays left where they are. For rows that meet few others, this saves a pass and a copy."""

    cdef Segment* segments

    def __init__(self, Build build not None, tuple arrays, Py_ssize_t n_features):
        self.build, self.memory = build, (arrays, bytearray(len(arrays) * sizeof(Segment)))
        self.segments = <Segment*> writable(self.memory[1], 1, 0)
        self.panels = Panels(NULL, 0, n_features, NULL)
        for i, rows in enumerate(arrays):
            self.segments[i] = segment_of(rows, build, n_features)
            self.panels.count += self.segments[i].count


cdef void* pack_span(
    const Loops* loops, const Segment* segment, Py_ssize_t n_features, Py_ssize_t start,
    Py_ssize_t stop, char* memory,
) noexcept nogil:
    """Pack rows start..stop of consecutive segments. Return where row 0 would then lie."""
    cdef Panels panels = Panels(memory, stop - start, n_features, NULL)
    cdef Py_ssize_t at = 0, skip = start
    cdef Segment rows
    while at < panels.count:
        if skip < segment.count:
            rows = part_of(segment[0], skip, min(segment.count - skip, panels.count - at))
            loops.pack(&panels, at, &rows)
            at += rows.count
        skip = max(0, skip - segment.count)
        segment += 1
    return <void*> (<uintptr_t> memory - start * n_features * loops.real_size)
