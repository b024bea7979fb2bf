# What a sweep works on: a build, rows packed for it, and kernels.

PANEL_ROWS = SIDE

cdef dict METRICS = {
    "distance": DISTANCE,
    "byte_distance": BYTE_DISTANCE,
    "inner_product": INNER_PRODUCT,
    "given": GIVEN,
}
cdef dict SHAPES = {
    "linear": LINEAR,
    "power": POWER,
    "negative_root": NEGATIVE_ROOT,
    "inverse_root": INVERSE_ROOT,
    "gaussian": GAUSSIAN,
    "matern_1_2": MATERN_1_2,
    "matern_3_2": MATERN_3_2,
    "matern_5_2": MATERN_5_2,
}


cdef class Build:
    """The loops compiled for one instruction set and precision."""

    def __init__(self, str name):
        capsule = import_module(f"fastmmd._core.builds.{name}").loops
        self.loops = <const Loops*> PyCapsule_GetPointer(capsule, b"fastmmd.loops")
        self.name = name
        self.dtype = np.dtype(f"f{self.loops.real_size}")

    @property
    def word_values(self):
        return self.loops.word_values

    def all_finite(self, values):
        cdef Py_ssize_t count = values.size
        cdef const void* start = readable(values, self.loops.real_size, count)
        return self.loops.all_finite(start, count)

    def best_gain(self, rewards, sums, diagonal, double share, double tolerance):
        cdef Py_ssize_t count = len(rewards), size = self.loops.real_size, best
        cdef const void* a = readable(rewards, size, count)
        cdef const void* b = readable(sums, size, count)
        cdef const void* c = readable(diagonal, size, count)
        with nogil:
            best = self.loops.best_gain(a, b, c, count, share, tolerance)
        return best


cdef class PackedRows:
    """Rows in the layout that the loops read. `put` must write each of them once."""

    def __init__(self, Build build not None, Py_ssize_t count, Py_ssize_t depth):
        cdef Py_ssize_t rows = round_up(count, SIDE)
        self.build = build
        self.memory = np.empty(<object> rows * depth + CACHE_LINE, build.dtype)
        self.panels = Panels(
            aligned(writable(self.memory, build.loops.real_size, rows * depth)), count, depth, NULL
        )

    def put(self, Py_ssize_t at, rows):
        """Copy a 2-D array with any strides, from row `at` on."""
        cdef Py_buffer view
        PyObject_GetBuffer(rows, &view, PyBUF_STRIDES)
        try:
            if (
                view.ndim != 2
                or view.itemsize != self.build.loops.real_size
                or view.shape[1] != self.panels.depth
                or not 0 <= at <= self.panels.count - view.shape[0]
            ):
                raise ValueError("these rows do not fit the panels")
            with nogil:
                self.build.loops.pack(
                    &self.panels, at, <const char*> view.buf, view.shape[0],
                    view.strides[0], view.strides[1],
                )
        finally:
            PyBuffer_Release(&view)

    def measure_words(self):
        """Once all words are in, find each row's terms: as a row, then as a column."""
        cdef Py_ssize_t count = self.panels.count, depth = self.panels.depth, row, i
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
                    <const uint32_t*> self.panels.data + row * depth, depth, squares, sums
                )
                for i in range(min(SIDE, round_up(count, PADDING) - row)):
                    # Products of four bytes take 128 off each byte of the column.
                    terms[row + i] = squares[i] - 256.0 * sums[i] * four_bytes
                    terms[rows + row + i] = squares[i]


cdef void add_up_words(
    const uint32_t* panel, Py_ssize_t depth, uint32_t* squares, uint32_t* sums
) noexcept nogil:
    """Of the bytes of each row. Those that only widen a value to 16 bits are 0."""
    cdef const unsigned char* values = <const unsigned char*> panel
    cdef uint32_t byte_squares[4 * SIDE]
    cdef uint32_t byte_sums[4 * SIDE]
    cdef Py_ssize_t c, i
    for i in range(4 * SIDE):
        byte_squares[i] = byte_sums[i] = 0
    for c in range(depth):
        for i in range(4 * SIDE):
            byte_squares[i] += values[4 * SIDE * c + i] * values[4 * SIDE * c + i]
            byte_sums[i] += values[4 * SIDE * c + i]
    for i in range(SIDE):
        squares[i] = sums[i] = 0
        for c in range(4):
            squares[i] += byte_squares[4 * i + c]
            sums[i] += byte_sums[4 * i + c]


cdef class KernelSet:
    """Kernels that share a metric. Each profile is (shape, gain, offset, amplitude, degree)."""

    def __init__(
        self, Build build not None, str metric, profiles, scales=None, bint squared=False
    ):
        cdef int k, count = len(profiles)
        self.build = build
        self.scales = None if scales is None else np.ascontiguousarray(scales, build.dtype)
        self.profiles = <Profile*> calloc(count, sizeof(Profile))
        if self.profiles == NULL:
            raise MemoryError()
        for k in range(count):
            shape, gain, offset, amplitude, degree = profiles[k]
            self.profiles[k] = Profile(SHAPES[shape], gain, offset, amplitude, degree, squared)
        self.kernels = Kernels(
            METRICS[metric], readable(self.scales, build.loops.real_size, 0), self.profiles, count
        )

    def __dealloc__(self):
        free(self.profiles)


cdef int check_depth(KernelSet kernels, Py_ssize_t depth) except -1:
    if kernels.scales is not None and len(kernels.scales) != depth:
        raise ValueError(f"{len(kernels.scales)} scales for {depth} features")
    return 0
