# A sweep as a job: each task packs what it must, and runs the tile loop.

cdef class SweepJob(Job):
    """The pairs of `rows` and `columns`, or with `columns` None those of two different rows.

    For the metric GIVEN the operands have no features, and
    `given(row_start, row_stop, column_start, column_stop)` returns a block of doubles.
    `first` and `stop` are as in layout.pxd. A `task_side` above 0 sets the rows and columns of
    a task. An instance serves one call.
    """

    cdef Sweep sweep
    cdef Task cursor
    cdef const Loops* loops
    cdef const Reduction* reduction
    cdef const Segment* unpacked_rows
    cdef const Segment* unpacked_columns
    cdef Py_ssize_t task_side, row_bytes
    cdef object dtype, given, block, report
    cdef list kept  # all that the sweep points into

    def __init__(
        self, KernelSet kernels not None, PackedRows rows not None, PackedRows columns,
        first=None, stop=None, report=None, given=None, Py_ssize_t task_side=0,
    ):
        self.sweep.lower = columns is None
        if columns is None:
            columns = rows
        if rows.build is not columns.build or rows.panels.n_features != columns.panels.n_features:
            raise ValueError("rows and columns are packed differently")
        if kernels.kernels.metric != GIVEN:
            check_scales(kernels, rows.panels.n_features)
        self.kept = [kernels, rows, columns]
        self.loops, self.dtype = kernels.build.loops, kernels.build.dtype
        self.report, self.given, self.task_side = report, given, task_side
        self.calls_python = kernels.kernels.metric == GIVEN
        self.sweep.rows, self.sweep.columns = rows.panels, columns.panels
        if isinstance(rows, OnTheFlyRows):
            self.unpacked_rows = (<OnTheFlyRows> rows).segments
        if isinstance(columns, OnTheFlyRows):
            self.unpacked_columns = (<OnTheFlyRows> columns).segments
        self.row_bytes = rows.panels.n_features * self.loops.real_size
        self.sweep.kernels = kernels.kernels
        self.sweep.word_products = rows.build.loops.word_products
        self.sweep.first = self.keep_rising(first, rows.panels.count, columns.panels.count)
        self.sweep.stop = self.keep_rising(stop, rows.panels.count, columns.panels.count)

    cdef const int64_t* keep_rising(self, values, Py_ssize_t count, int64_t most) except? NULL:
        if values is None:
            return NULL
        indices = as_indices(values)
        self.kept.append(indices)
        return rising(indices, count, most)

    cdef const void* keep_weights(self, values, Py_ssize_t count) except? NULL:
        weights = padded(values, count, self.dtype)
        self.kept.append(weights)
        return readable(weights, self.loops.real_size, 0)

    cdef int plan(self, Py_ssize_t _task, void* slot) except -1:
        cdef Task* task = <Task*> slot
        advance(&self.sweep, &self.cursor)
        task[0] = self.cursor
        task.partial = <double*> (<char*> slot + round_up(sizeof(Task), CACHE_LINE))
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
        if self.unpacked_rows != NULL:
            sweep.rows.data = pack_span(
                self.loops, self.unpacked_rows, sweep.rows.n_features, task.row_start,
                task.row_stop, memory,
            )
            memory += sweep.row_block * self.row_bytes
        if self.unpacked_columns != NULL:
            sweep.columns.data = pack_span(
                self.loops, self.unpacked_columns, sweep.rows.n_features, task.column_start,
                task.column_stop, memory,
            )
            memory += sweep.column_block * self.row_bytes
        self.loops.run_task(&sweep, self.reduction, task, memory)

    cdef void merge(self, void* slot) noexcept nogil:
        self.reduction.merge(&self.sweep, <Task*> slot)

    cdef int reduce(self, ReductionKind kind, const void* arguments, double operations) except -1:
        """`operations` is what the reduction costs for each pair and kernel, if that matters."""
        cdef Sweep* sweep = &self.sweep
        if sweep.rows.count == 0 or sweep.columns.count == 0:
            return 0
        cdef double cycles = pair_cycles(sweep, self.loops, operations)
        self.reduction, sweep.arguments = &self.loops.reductions[<int> kind], arguments
        if self.task_side:
            sweep.row_block = sweep.column_block = round_up(self.task_side, SIDE)
            if sweep.rows.count < SIDE:  # the same number of pairs, in one line of tiles
                sweep.column_block *= sweep.row_block // SIDE
        elif kind == GRADIENT:
            choose_strips(sweep, cycles)
        else:
            choose_blocks(sweep, self.loops, cycles)
        self.tasks = count_tasks(sweep)
        # Reading a panel costs about as much as four rows of sums.
        self.task_cycles = (
            cycles * (min(sweep.row_block, sweep.rows.count) + 4) * sweep.column_block
        )
        self.slot_size = (
            round_up(sizeof(Task), CACHE_LINE)
            + largest_partial(sweep, self.reduction) * sizeof(double)
        )
        self.scratch_size = self.loops.task_scratch(sweep) + self.row_bytes * (
            sweep.row_block * (self.unpacked_rows != NULL)
            + sweep.column_block * (self.unpacked_columns != NULL)
        )
        return run(self, self.report)
