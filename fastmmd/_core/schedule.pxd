# Cutting a sweep into tasks. The cuts depend on its shape alone, never on the threads.

from libc.math cimport sqrt

from fastmmd._core.layout cimport (
    BYTE_DISTANCE, SIDE, Loops, Reduction, Sweep, Task, first_column, round_up, stop_column,
)

cdef enum:
    WANTED_TASKS = 512  # enough to keep 64 cores busy
    SMALLEST_SIDE = 4 * SIDE  # below this, centring the rows of a task costs over a tenth
    LARGEST_SIDE = 32 * SIDE  # of a square task
    LONGEST_SIDE = 128 * SIDE  # of a task in a thin matrix
    CENTRED_BYTES = 4 << 20  # a thread's centred copy of its columns
    ON_THE_FLY_BYTES = 192 << 10  # rows that a task packs on the fly stay in L2
    TASK_CYCLES = 50000000  # Ctrl-C waits for a task
    PROFILE_OPERATIONS = 12  # about what an exponential takes


cdef inline double pair_cycles(
    const Sweep* sweep, const Loops* loops, double reduction_operations
) noexcept nogil:
    """A rough cost, to size tasks and rounds by. The reduction's is for one pair and kernel."""
    cdef double metric = sweep.rows.n_features
    if sweep.kernels.metric == BYTE_DISTANCE:
        metric /= 2
    cdef double kernels = sweep.kernels.count * (PROFILE_OPERATIONS + reduction_operations)
    return (metric + kernels) / loops.lanes


cdef inline Py_ssize_t whole_panels(double rows) noexcept nogil:
    return max(1, <Py_ssize_t> (rows / SIDE)) * SIDE


cdef inline void choose_blocks(Sweep* sweep, const Loops* loops, double cycles) noexcept nogil:
    """Near-square tasks, for pairs that cost `cycles` each."""
    cdef double rows = max(sweep.rows.count, 1), columns = max(sweep.columns.count, 1)
    cdef double pairs = rows * columns / (2 if sweep.lower else 1)
    cdef double side = min(max(sqrt(pairs / WANTED_TASKS), SMALLEST_SIDE), LARGEST_SIDE)
    cdef double area = min(side * side, TASK_CYCLES / cycles)
    cdef double width = min(area / min(rows, sqrt(area)), LONGEST_SIDE)
    cdef double row_bytes = sweep.rows.n_features * loops.real_size
    width = min(width, (CENTRED_BYTES if sweep.columns.data else ON_THE_FLY_BYTES) / row_bytes)
    sweep.column_block = min(whole_panels(width), round_up(<Py_ssize_t> columns, SIDE))
    cdef double height = min(area / sweep.column_block, LONGEST_SIDE)
    if sweep.rows.data == NULL:
        height = min(height, ON_THE_FLY_BYTES / row_bytes)
    sweep.row_block = whole_panels(height)


cdef inline void choose_strips(Sweep* sweep, double cycles) noexcept nogil:
    """Tall tasks, for a reduction whose partial results are large for each column."""
    sweep.column_block = whole_panels(min(sweep.columns.count / 32.0, SMALLEST_SIDE))
    sweep.row_block = whole_panels(
        min(TASK_CYCLES / cycles / sweep.column_block, sweep.rows.count + SIDE)
    )


cdef inline bint advance(const Sweep* sweep, Task* task) noexcept nogil:
    """Turn a task into the next one, or a zeroed one into the first. False at the end."""
    task.column_start = task.column_stop
    while task.row_stop == 0 or task.column_start >= stop_column(sweep, task.row_stop - 1):
        if task.row_stop == sweep.rows.count:
            return False
        task.row_start = task.row_stop
        task.row_stop = min(task.row_start + sweep.row_block, sweep.rows.count)
        task.column_start = first_column(sweep, task.row_start) // SIDE * SIDE
    task.column_stop = min(
        task.column_start + sweep.column_block, stop_column(sweep, task.row_stop - 1)
    )
    return True


cdef inline Py_ssize_t count_tasks(const Sweep* sweep) noexcept nogil:
    cdef Task task = Task(0, 0, 0, 0, NULL, NULL)
    cdef Py_ssize_t tasks = 0
    while advance(sweep, &task):
        tasks += 1
    return tasks


cdef inline Py_ssize_t largest_partial(
    const Sweep* sweep, const Reduction* reduction
) noexcept nogil:
    """Sizes are sums or products of a row part and a column part, so maximise each in turn."""
    cdef Task task = Task(0, 0, 0, 1, NULL, NULL), largest = task
    cdef Py_ssize_t size = -1
    while task.row_stop < sweep.rows.count:
        task.row_start = task.row_stop
        task.row_stop = min(task.row_start + sweep.row_block, sweep.rows.count)
        if reduction.partial_size(sweep, &task) > size:
            largest, size = task, reduction.partial_size(sweep, &task)
    while largest.column_start < sweep.columns.count:
        largest.column_stop = min(largest.column_start + sweep.column_block, sweep.columns.count)
        size = max(size, reduction.partial_size(sweep, &largest))
        largest.column_start += SIDE
    return size
