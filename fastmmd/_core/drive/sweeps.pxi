# Sweeps as jobs, with a method for each reduction. The files in loops/ define the results.

cdef class Pairs(Job):
    """The pairs of `rows` and `columns`, or with `columns` None those of two different rows.

    For the metric GIVEN the operands have no features, and
    `given(row_start, row_stop, column_start, column_stop)` returns a block of doubles, of at
    most `given_side` rows and columns. `first` and `stop` are as in layout.pxd.
    An instance serves one call.
    """

    cdef Sweep sweep
    cdef Task cursor
    cdef const Loops* loops
    cdef const Reduction* reduction
    cdef const Segment* loose_rows
    cdef const Segment* loose_columns
    cdef Py_ssize_t given_side, row_bytes
    cdef object dtype, given, block, report, operands

    def __init__(
        self, KernelSet kernels not None, PackedRows rows not None, PackedRows columns,
        first=None, stop=None, report=None, given=None, Py_ssize_t given_side=0,
    ):
        self.sweep.lower = columns is None
        if columns is None:
            columns = rows
        if rows.build is not columns.build or rows.panels.depth != columns.panels.depth:
            raise ValueError("rows and columns are packed differently")
        check_depth(kernels, rows.panels.depth)
        self.operands = kernels, rows, columns, first, stop
        self.loops, self.dtype = kernels.build.loops, kernels.build.dtype
        self.report, self.given, self.given_side = report, given, given_side
        self.calls_python = kernels.kernels.metric == GIVEN
        self.sweep.rows, self.sweep.columns = rows.panels, columns.panels
        if isinstance(rows, LooseRows):
            self.loose_rows = (<LooseRows> rows).segments
        if isinstance(columns, LooseRows):
            self.loose_columns = (<LooseRows> columns).segments
        self.row_bytes = rows.panels.depth * self.loops.real_size
        self.sweep.kernels = kernels.kernels
        self.sweep.word_products = rows.build.loops.word_products
        self.sweep.first = rising(first, rows.panels.count, columns.panels.count)
        self.sweep.stop = rising(stop, rows.panels.count, columns.panels.count)

    cdef int plan(self, Py_ssize_t _task, void* slot) except -1:
        cdef Task* task = <Task*> slot
        advance(&self.sweep, &self.cursor)
        task[0] = self.cursor
        task.partial = <double*> (<char*> slot + CACHE_LINE)
        if self.calls_python:
            self.block = self.given(
                task.row_start, task.row_stop, task.column_start, task.column_stop
            )
            task.given = <const double*> readable(
                self.block, sizeof(double),
                (task.row_stop - task.row_start) * (task.column_stop - task.column_start),
            )
        return 0

    cdef void work(self, void* slot, void* scratch) noexcept nogil:
        cdef Task* task = <Task*> slot
        cdef Sweep sweep = self.sweep
        cdef char* memory = <char*> scratch
        if self.loose_rows != NULL:
            sweep.rows.data = pack_span(
                self.loops, self.loose_rows, sweep.rows.depth, task.row_start, task.row_stop, memory
            )
            memory += sweep.row_block * self.row_bytes
        if self.loose_columns != NULL:
            sweep.columns.data = pack_span(
                self.loops, self.loose_columns, sweep.rows.depth, task.column_start,
                task.column_stop, memory,
            )
            memory += sweep.column_block * self.row_bytes
        memset(task.partial, 0, self.reduction.partial_size(&sweep, task) * sizeof(double))
        self.loops.run_task(&sweep, self.reduction, task, memory)

    cdef void merge(self, void* slot) noexcept nogil:
        self.reduction.merge(&self.sweep, <Task*> slot)

    cdef int reduce(self, ReductionKind kind) except -1:
        cdef Sweep* sweep = &self.sweep
        if sweep.rows.count == 0 or sweep.columns.count == 0:
            return 0
        self.reduction = &self.loops.reductions[<int> kind]
        if self.calls_python:
            sweep.row_block = sweep.column_block = round_up(self.given_side, SIDE)
            if sweep.rows.count < SIDE:
                sweep.column_block *= sweep.row_block // SIDE
        else:
            choose_blocks(sweep, self.loops)
        self.tasks = count_tasks(sweep)
        # Reading a panel costs about as much as four rows of sums.
        self.task_cycles = (
            pair_cycles(sweep, self.loops)
            * (min(sweep.row_block, sweep.rows.count) + 4) * sweep.column_block
        )
        self.slot_size = CACHE_LINE + largest_partial(sweep, self.reduction) * sizeof(double)
        self.scratch_size = self.loops.task_scratch(sweep) + self.row_bytes * (
            sweep.row_block * (self.loose_rows != NULL)
            + sweep.column_block * (self.loose_columns != NULL)
        )
        return run(self, self.report)

    cdef object weigh(self, row_weights, column_weights):
        """Return the arrays that the sweep now points to."""
        rows = padded(row_weights, self.sweep.rows.count, self.dtype)
        columns = rows
        if column_weights is not row_weights or not self.sweep.lower:
            columns = padded(column_weights, self.sweep.columns.count, self.dtype)
        self.sweep.row_weights = readable(rows, self.loops.real_size, 0)
        self.sweep.column_weights = readable(columns, self.loops.real_size, 0)
        return rows, columns

    cdef void* doubles(self, out) except? NULL:
        return writable(out, sizeof(double), 0)

    def store(self, bint condensed=False):
        cdef Py_ssize_t kernels = self.sweep.kernels.count, rows = self.sweep.rows.count
        shape = [rows * (rows - 1) // 2] if condensed else [rows, self.sweep.columns.count]
        out = np.empty((kernels, *shape), self.dtype)
        self.sweep.size = condensed
        self.sweep.row_out = writable(out, self.loops.real_size, 0)
        self.reduce(STORE)
        return out

    def sums(self, row_weights, column_weights, bint of_rows, bint of_columns):
        """Return the sums of the rows and of the columns, each None unless asked for."""
        cdef Py_ssize_t kernels = self.sweep.kernels.count
        _weights = self.weigh(row_weights, column_weights)
        row_sums = np.zeros((kernels, self.sweep.rows.count)) if of_rows else None
        column_sums = np.zeros((kernels, self.sweep.columns.count)) if of_columns else None
        self.sweep.row_out = self.doubles(row_sums)
        self.sweep.column_out = self.doubles(column_sums)
        self.reduce(SUMS)
        return row_sums, column_sums

    def bins(self, row_weights, column_weights, row_bins, column_bins, Py_ssize_t size):
        _weights = self.weigh(row_weights, column_weights)
        out = np.zeros((self.sweep.kernels.count, size, size))
        self.sweep.row_bins = rising(row_bins, self.sweep.rows.count, size - 1)
        self.sweep.column_bins = rising(column_bins, self.sweep.columns.count, size - 1)
        self.sweep.size = size
        self.sweep.row_out = self.doubles(out)
        self.reduce(BINS)
        return out

    def forms(self, clear not None, set_ not None, masks):
        """`masks` has a line of bytes for each resample, whose bits stand for the rows."""
        cdef Py_ssize_t resamples = len(masks), size = round_up(resamples, PADDING)
        _weights = self.weigh(clear, set_)
        words = masks_by_panel(masks, self.sweep.rows.count, size)
        out = np.zeros((self.sweep.kernels.count, size))
        self.sweep.masks = <const uint64_t*> readable(words, 8, 0)
        self.sweep.size = size
        self.sweep.row_out = self.doubles(out)
        self.reduce(FORMS)
        return out[:, :resamples]

    def nearest(self):
        least = np.empty(self.sweep.columns.count)
        rows = np.empty(self.sweep.columns.count, np.int64)
        self.sweep.column_out = self.doubles(least)
        self.sweep.row_out = writable(rows, 8, 0)
        self.reduce(NEAREST)
        return rows, least
