# Sorting rows into the cells of a grid, and the jobs on those cells. See _engine/grid.py.
#
# Cell c of an axis has its centre at c * width. Rows are sorted chunk by chunk, so a cell's rows
# lie in several runs, and a row's place within its chunk fits 16 bits.

cdef enum:
    SORTED_ROWS = 1 << 15  # in a chunk
    HASH_BITS = 16  # so that a chunk's table of cells is at most half full

# Rows beyond this cell count as in it. Up to here, c * width is exact for a width of 8 bits.
FARTHEST_CELL = 2 ** 40
GRID_CHUNK_ROWS = SORTED_ROWS

ctypedef struct Run:
    int64_t cell[3]
    int64_t start  # in the sorted order
    int64_t count

ctypedef struct Points:
    const void* rows  # C-contiguous
    bint single
    Py_ssize_t count
    int n_axes
    double widths[3]
    double inverse_widths[3]


cdef inline double coordinate(const Points* points, Py_ssize_t row, int axis) noexcept nogil:
    cdef Py_ssize_t at = row * points.n_axes + axis
    return (<const float*> points.rows)[at] if points.single else (<const double*> points.rows)[at]


cdef inline Run* sort_chunk(
    Points points, int n_axes, Py_ssize_t first, Run* runs, uint16_t* order, uint16_t* table
) noexcept nogil:
    """A counting sort over a hash table of the cells met. Returns the end of the runs."""
    cdef Py_ssize_t row, count = min(SORTED_ROWS, points.count - first), n_runs = 0, at = 0
    cdef uint16_t* run_of_row = table + (1 << HASH_BITS)
    cdef double far = 2.0 ** 40, place
    cdef int64_t cell[3]
    cdef uint64_t key
    cdef uint16_t entry
    cdef Run* run
    cdef int axis
    cdef bint same
    memset(table, 0, sizeof(uint16_t) << HASH_BITS)
    points.n_axes = n_axes
    for row in range(count):
        key = 0
        for axis in range(n_axes):
            place = coordinate(&points, first + row, axis) * points.inverse_widths[axis]
            # Adding `far` leaves 12 bits after the point, and lets the cast round down.
            cell[axis] = <int64_t> (min(max(place, -far), far) + (far + 0.5)) - <int64_t> far
            key = (key + <uint64_t> cell[axis]) * 0x9E3779B97F4A7C15ULL
        entry = key >> (64 - HASH_BITS)
        while True:
            if not table[entry]:
                memset(runs + n_runs, 0, sizeof(Run))
                memcpy(runs[n_runs].cell, cell, n_axes * sizeof(int64_t))
                n_runs += 1
                table[entry] = n_runs
            run, same = runs + table[entry] - 1, True
            for axis in range(n_axes):
                same &= run.cell[axis] == cell[axis]
            if same:
                break
            entry += 1
        run.count += 1
        run_of_row[row] = table[entry] - 1
    for row in range(n_runs):
        runs[row].start, table[row] = first + at, at
        at += runs[row].count
    for row in range(count):
        order[first + table[run_of_row[row]]] = row
        table[run_of_row[row]] += 1
    return runs + n_runs


cdef class GridRows(Job):
    """Rows, sorted by cell. `runs` has a line of the fields of `Run` for each."""

    cdef Points points
    cdef uint16_t* sorted_rows
    cdef object rows
    cdef list found
    cdef readonly object order, runs

    def __init__(self, rows, widths):
        cdef int axis
        self.rows, self.found = rows, []
        self.points.count, self.points.n_axes = rows.shape
        if not 1 <= self.points.n_axes <= 3:
            raise ValueError("a grid has one to three axes")
        self.points.single = rows.itemsize == 4
        self.points.rows = readable(rows, 4 if self.points.single else 8, rows.size)
        for axis in range(self.points.n_axes):
            self.points.widths[axis] = widths[axis]
            self.points.inverse_widths[axis] = 1 / self.points.widths[axis]
        self.order = np.empty(len(rows), np.uint16)
        self.sorted_rows = <uint16_t*> writable(self.order, 2, 0)
        self.tasks = round_up(len(rows), SORTED_ROWS) // SORTED_ROWS
        self.task_cycles = 20.0 * SORTED_ROWS
        self.slot_size = sizeof(Py_ssize_t) + SORTED_ROWS * sizeof(Run)
        self.scratch_size = ((1 << HASH_BITS) + SORTED_ROWS) * sizeof(uint16_t)
        run(self, None)
        self.runs = np.frombuffer(b"".join(self.found), np.int64).reshape(-1, 5)
        self.found = None
        if self.runs[:, 4].sum() != len(rows):  # `merge` cannot raise
            raise MemoryError("could not allocate the working memory of a grid")

    cdef void work(self, void* slot, void* scratch) noexcept nogil:
        """The slot holds the task's number at first, and then the count of the runs after it."""
        cdef Py_ssize_t* head = <Py_ssize_t*> slot
        cdef Py_ssize_t first = head[0] * SORTED_ROWS
        cdef Run* runs = <Run*> (head + 1)
        cdef uint16_t* table = <uint16_t*> scratch
        # Each branch passes a constant, and so gets a loop of its own.
        if self.points.n_axes == 1:
            head[0] = sort_chunk(self.points, 1, first, runs, self.sorted_rows, table) - runs
        elif self.points.n_axes == 2:
            head[0] = sort_chunk(self.points, 2, first, runs, self.sorted_rows, table) - runs
        else:
            head[0] = sort_chunk(self.points, 3, first, runs, self.sorted_rows, table) - runs

    cdef void merge(self, void* slot) noexcept nogil:
        cdef Py_ssize_t* head = <Py_ssize_t*> slot
        with gil:
            self.found.append((<char*> (head + 1))[: head[0] * sizeof(Run)])


cdef class CellJob(Job):
    """Task t takes the runs picks[starts[t]:starts[t + 1]], which all lie in cells[t].

    It adds their weighted moments to series[cells[t]], or with `values` adds the value of that
    series at each row to them.
    """

    cdef const Loops* loops
    cdef Points points
    cdef const uint16_t* order
    cdef const Run* runs
    cdef const int64_t* picks
    cdef const int64_t* starts
    cdef const int64_t* cells
    cdef const double* weights
    cdef double* series
    cdef double* values
    cdef int n_terms
    cdef Py_ssize_t series_size

    cdef void work(self, void* slot, void* _scratch) noexcept nogil:
        cdef Py_ssize_t task = (<Py_ssize_t*> slot)[0], pick, at, chunk, i, step
        cdef double* moments = <double*> (<char*> slot + CACHE_LINE)
        cdef Points points = self.points
        cdef Py_ssize_t places[GRID_ROWS]
        cdef CellRows rows
        cdef const Run* run
        cdef double centre, scale
        cdef int axis
        rows.count, rows.n_axes, rows.n_terms = 0, points.n_axes, self.n_terms
        memset(moments, 0, self.series_size * sizeof(double))
        for pick in range(self.starts[task], self.starts[task + 1]):
            run = self.runs + self.picks[pick]
            at, chunk = run.start, run.start - run.start % SORTED_ROWS
            while at < run.start + run.count:
                step = min(GRID_ROWS - rows.count, run.start + run.count - at)
                for i in range(step):
                    places[rows.count + i] = chunk + self.order[at + i]
                for axis in range(points.n_axes):
                    centre = run.cell[axis] * points.widths[axis]
                    scale = 2 * points.inverse_widths[axis]
                    for i in range(rows.count, rows.count + step):
                        rows.positions[axis][i] = scale * (
                            coordinate(&points, places[i], axis) - centre
                        )
                rows.count += step
                at += step
                if rows.count == GRID_ROWS:
                    self.finish_rows(&rows, places, task, moments)
        self.finish_rows(&rows, places, task, moments)

    cdef void finish_rows(
        self, CellRows* rows, const Py_ssize_t* places, Py_ssize_t task, double* moments
    ) noexcept nogil:
        cdef int i
        for i in range(rows.count, round_up(rows.count, PADDING)):
            rows.positions[0][i] = rows.positions[1][i] = rows.positions[2][i] = rows.values[i] = 0
        if self.values == NULL:
            for i in range(rows.count):
                rows.values[i] = self.weights[places[i]] if self.weights != NULL else 1
            self.loops.add_cell_moments(rows, moments)
        else:
            self.loops.evaluate_cell(rows, self.series + self.cells[task] * self.series_size)
            for i in range(rows.count):
                self.values[places[i]] += rows.values[i]
        rows.count = 0

    cdef void merge(self, void* slot) noexcept nogil:
        cdef double* total = self.series + self.cells[(<Py_ssize_t*> slot)[0]] * self.series_size
        cdef const double* moments = <double*> (<char*> slot + CACHE_LINE)
        cdef Py_ssize_t i
        for i in range(self.series_size if self.values == NULL else 0):
            total[i] += moments[i]


cdef int check_terms(int n_terms) except -1:
    if n_terms not in (MOST_TERMS // 2, MOST_TERMS):
        raise ValueError(f"a series has {MOST_TERMS // 2} or {MOST_TERMS} terms on an axis")
    return 0


def visit_cells(
    Build build not None, GridRows grid not None, picks, starts, cells, int n_terms, series,
    weights, values,
):
    """Run a `CellJob`."""
    cdef CellJob job = CellJob()
    check_terms(n_terms)
    picks, starts, cells = as_indices(picks), as_indices(starts), as_indices(cells)
    if len(picks) and not 0 <= picks.min() <= picks.max() < len(grid.runs):
        raise ValueError("the core needs the numbers of runs")
    job.loops, job.tasks, job.n_terms = float64_loops(build), len(cells), n_terms
    job.points, job.order = grid.points, grid.sorted_rows
    job.series_size = int(n_terms) ** int(grid.points.n_axes)
    job.runs = <const Run*> readable(grid.runs, 8, 0)
    job.picks = <const int64_t*> readable(picks, 8, 0)
    job.starts = rising(starts, job.tasks + 1, len(picks))
    job.cells = rising(cells, job.tasks, len(series) - 1)
    job.series = <double*> writable(series, sizeof(double), len(series) * job.series_size)
    job.weights = <const double*> readable(weights, sizeof(double), grid.points.count)
    job.values = <double*> writable(values, sizeof(double), grid.points.count)
    job.task_cycles = (10 + job.series_size / 8.0) * grid.points.count / max(job.tasks, 1) + 1
    job.slot_size = CACHE_LINE + job.series_size * sizeof(double)
    run(job, None)


cdef class Translation(Job):
    cdef const Loops* loops
    cdef const double* series
    cdef const double* matrices
    cdef const int64_t* sources
    cdef double* out
    cdef int n_terms, n_offsets
    cdef Py_ssize_t series_size

    cdef void work(self, void* slot, void* _scratch) noexcept nogil:
        cdef Py_ssize_t cell = (<Py_ssize_t*> slot)[0], source
        cdef int offset
        for offset in range(self.n_offsets):
            source = self.sources[cell * self.n_offsets + offset]
            if source >= 0:
                self.loops.translate_cell(
                    self.series + source * self.series_size,
                    self.matrices + offset * self.n_terms * self.n_terms, self.n_terms,
                    self.series_size // self.n_terms, self.out + cell * self.series_size,
                )


def translate_cells(Build build not None, series, sources, matrices):
    """out[c] sums series[sources[c][o]] times matrices[o] along its first axis; -1 is no source."""
    cdef Translation job = Translation()
    sources = as_indices(sources)
    job.loops, job.series_size = float64_loops(build), series.shape[1]
    job.tasks, job.n_offsets = sources.shape
    job.n_terms = matrices.shape[1]
    check_terms(job.n_terms)
    if sources.max(initial=-1) >= len(series):
        raise ValueError("the core needs the numbers of cells")
    out = np.zeros((job.tasks, job.series_size))
    job.series, job.out = <const double*> readable(series, sizeof(double), 0), doubles(out)
    job.sources = <const int64_t*> readable(sources, 8, 0)
    job.matrices = <const double*> readable(
        matrices, sizeof(double), job.n_offsets * job.n_terms * job.n_terms
    )
    job.task_cycles = job.n_offsets * job.series_size * job.n_terms / 8.0
    run(job, None)
    return out
