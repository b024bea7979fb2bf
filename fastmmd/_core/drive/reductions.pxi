# A method for each reduction, which makes its arguments. reductions.pxd defines the results.

cdef inline double* doubles(out) except? NULL:
    return <double*> writable(out, sizeof(double), 0)


cdef inline double table_operations(Py_ssize_t n_masks) noexcept:
    """For each pair and mask, a sixth of a look-up and its share of the final sums."""
    return n_masks / 4.0


cdef class Pairs(SweepJob):
    def matrix(self):
        cdef Py_ssize_t rows = self.sweep.rows.count, columns = self.sweep.columns.count
        out = np.empty((self.sweep.kernels.count, rows, columns), self.dtype)
        cdef StoreArguments arguments = StoreArguments(
            writable(out, self.loops.real_size, 0), rows * columns, NULL
        )
        self.reduce(STORE, &arguments, 0)
        return out

    def condensed(self):
        """[kernel][pair]: the values of just the pairs that meet, row after row."""
        cdef Py_ssize_t i, count = 0
        starts = np.empty(self.sweep.rows.count, np.int64)
        cdef int64_t* row_starts = <int64_t*> writable(starts, 8, 0)
        for i in range(self.sweep.rows.count):
            row_starts[i] = count - first_column(&self.sweep, i)
            count += max(0, stop_column(&self.sweep, i) - first_column(&self.sweep, i))
        out = np.empty((self.sweep.kernels.count, count), self.dtype)
        cdef StoreArguments arguments = StoreArguments(
            writable(out, self.loops.real_size, 0), count, row_starts
        )
        self.reduce(STORE, &arguments, 0)
        return out

    def sums(self, row_weights, column_weights, bint of_rows, bint of_columns):
        """Return the sums of the rows and of the columns, each None unless asked for."""
        cdef Py_ssize_t rows = self.sweep.rows.count, columns = self.sweep.columns.count
        row_sums = np.zeros((self.sweep.kernels.count, rows)) if of_rows else None
        column_sums = np.zeros((self.sweep.kernels.count, columns)) if of_columns else None
        cdef SumsArguments arguments = SumsArguments(
            self.keep_weights(row_weights, rows), self.keep_weights(column_weights, columns),
            doubles(row_sums), doubles(column_sums),
        )
        self.reduce(SUMS, &arguments, 0)
        return row_sums, column_sums

    def bin_sums(
        self, Py_ssize_t n_bins, row_bins not None, column_bins not None, row_weights,
        column_weights,
    ):
        cdef Py_ssize_t rows = self.sweep.rows.count, columns = self.sweep.columns.count
        out = np.zeros((self.sweep.kernels.count, n_bins, n_bins))
        cdef BinsArguments arguments = BinsArguments(
            self.keep_weights(row_weights, rows), self.keep_weights(column_weights, columns),
            self.keep_rising(row_bins, rows, n_bins - 1),
            self.keep_rising(column_bins, columns, n_bins - 1), n_bins, doubles(out),
        )
        self.reduce(BINS, &arguments, 0)
        return out

    def split_sums(self, Py_ssize_t n, weights):
        """[kernel][3]: lower `bin_sums` within the first n rows, the rest, and between."""
        cdef Py_ssize_t i, rows = self.sweep.rows.count
        sides, out = np.empty(rows, np.int64), np.zeros((self.sweep.kernels.count, 4))
        cdef int64_t* bins = <int64_t*> writable(sides, 8, rows)
        cdef const void* own = self.keep_weights(weights, rows)
        cdef BinsArguments arguments = BinsArguments(own, own, bins, bins, 2, doubles(out))
        if not self.sweep.lower:
            raise ValueError("split sums need the pairs within one set of rows")
        for i in range(rows):
            bins[i] = i >= n
        self.reduce(BINS, &arguments, 0)
        for i in range(self.sweep.kernels.count):
            arguments.out[4 * i + 1] = arguments.out[4 * i + 3]  # the corner above is free
        return out[:, :3]

    def feature_sums(self, Py_ssize_t n_bins, row_bins not None, row_weights):
        cdef Py_ssize_t rows = self.sweep.rows.count
        out = np.zeros((self.sweep.kernels.count, n_bins, self.sweep.columns.count))
        cdef FeatureSumsArguments arguments = FeatureSumsArguments(
            self.keep_weights(row_weights, rows), self.keep_rising(row_bins, rows, n_bins - 1),
            n_bins, doubles(out),
        )
        self.reduce(FEATURE_SUMS, &arguments, 0)
        return out

    def quadratic_forms(self, double unmarked, double marked, masks):
        """`masks` has a line of bytes for each form, whose bits stand for the rows."""
        if not self.sweep.lower:
            raise ValueError("quadratic forms need the pairs within one set of rows")
        if not self.task_side and self.sweep.rows.count <= 32 * SIDE:
            self.task_side = SIDE  # one such tile is work enough, and keeps the threads even
        words = masks_by_panel(masks, self.sweep.rows.count)
        out = np.zeros((self.sweep.kernels.count, words.shape[1]))
        cdef QuadraticFormsArguments arguments = QuadraticFormsArguments(
            unmarked, marked, <const uint64_t*> readable(words, 8, 0), words.shape[1], doubles(out)
        )
        self.reduce(QUADRATIC_FORMS, &arguments, table_operations(arguments.n_masks))
        return out[:, : len(masks)]

    def nearest(self):
        least = np.empty(self.sweep.columns.count)
        rows = np.empty(self.sweep.columns.count, np.int64)
        cdef NearestArguments arguments = NearestArguments(
            doubles(least), <int64_t*> writable(rows, 8, 0)
        )
        self.reduce(NEAREST, &arguments, 0)
        return rows, least

    def gradient(self, row_weights, bint skips_diagonal, sums, gradient):
        """Add to `sums` and `gradient`."""
        cdef Sweep* sweep = &self.sweep
        cdef bint whole = not (sweep.lower or sweep.first != NULL or sweep.stop != NULL)
        cdef bint of_numbers = sweep.kernels.metric == INNER_PRODUCT or (
            sweep.kernels.metric == DISTANCE and not sweep.kernels.n_categories
        )
        if not (whole and of_numbers):
            raise ValueError("gradients need a whole matrix, and a formula of real features")
        cdef GradientArguments arguments = GradientArguments(
            self.keep_weights(row_weights, sweep.rows.count), skips_diagonal,
            <double*> writable(sums, sizeof(double), sweep.columns.count),
            writable(gradient, self.loops.real_size, sweep.columns.count * sweep.rows.n_features),
        )
        self.reduce(GRADIENT, &arguments, <double> sweep.rows.n_features / sweep.kernels.count)


cdef class StoredForms(Job):
    """A task for each stored matrix, which it reads as the given values of a sweep."""

    cdef Sweep sweep
    cdef const Loops* loops
    cdef const double* matrices

    cdef void work(self, void* slot, void* scratch) noexcept nogil:
        cdef Py_ssize_t number = (<Py_ssize_t*> slot)[0], size = self.sweep.rows.count
        cdef const QuadraticFormsArguments* to = (
            <const QuadraticFormsArguments*> self.sweep.arguments
        )
        cdef Task task = Task(
            0, size, 0, size, self.matrices + number * size * size, to.out + number * to.n_masks
        )
        self.loops.run_task(
            &self.sweep, &self.loops.reductions[<int> QUADRATIC_FORMS], &task, scratch
        )


def stored_quadratic_forms(Build build not None, matrices, double unmarked, double marked, masks):
    """`Pairs.quadratic_forms` for the strict lower triangles of matrices[k][i][j]."""
    cdef StoredForms job = StoredForms()
    cdef Py_ssize_t size = matrices.shape[1]
    cdef Profile identity = Profile(LINEAR, 1, 0, 1, 1, False)
    words = masks_by_panel(masks, size)
    out = np.zeros((len(matrices), words.shape[1]))
    cdef QuadraticFormsArguments arguments = QuadraticFormsArguments(
        unmarked, marked, <const uint64_t*> readable(words, 8, 0), words.shape[1], doubles(out)
    )
    job.loops, job.tasks = build.loops, len(matrices)
    job.matrices = <const double*> readable(matrices, sizeof(double), job.tasks * size * size)
    job.sweep.rows = job.sweep.columns = Panels(NULL, size, 0, NULL)
    job.sweep.kernels = Kernels(GIVEN, NULL, 0, &identity, 1)
    job.sweep.lower, job.sweep.arguments = True, &arguments
    job.task_cycles = size * size / 2 * pair_cycles(
        &job.sweep, job.loops, table_operations(arguments.n_masks)
    ) + 1
    job.scratch_size = job.loops.task_scratch(&job.sweep)
    run(job, None)
    return out[:, : len(masks)]
