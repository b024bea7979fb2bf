# Running a job's tasks on OpenMP threads, in rounds.
#
# Within a round each task writes only to its own slot. The slots are then merged in order,
# and Python gets a turn for signals and progress.

cdef extern from * nogil:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #define HAS_OPENMP 1
    #else
    #define HAS_OPENMP 0
    #define omp_get_max_threads() 1
    #define omp_set_num_threads(count) ((void)(count))
    #endif
    #if defined(_OPENMP) && !defined(__clang__) && __GNUC__ >= 9
    #define release_pool() omp_pause_resource_all(omp_pause_soft)
    #else
    #define release_pool() ((void)0) /* LLVM's runtime looks after forks itself */
    #endif
    """
    const bint HAS_OPENMP
    int omp_get_max_threads()
    void omp_set_num_threads(int count)
    void release_pool()

cdef enum:
    THREAD_CYCLES = 100000  # the least work that pays for waking a thread
    ROUND_CYCLES = 200000000  # a thread's share of a round
    MOST_SLOTS = 128  # for each thread
    SLOT_BYTES = 2 << 20  # for each thread, unless two slots need more
    SLAB_BYTES = 1 << 20

cdef int thread_cap = 1 << 30


def has_openmp():
    return HAS_OPENMP


def cap_threads(int cap):
    """Bound the threads of every later call, whatever OpenMP would allow."""
    global thread_cap
    thread_cap = cap


cpdef int thread_count() noexcept:
    return min(omp_get_max_threads(), thread_cap)


def swap_thread_limit(int limit):
    """Set OpenMP's limit for the calling thread, and return the old one."""
    old = omp_get_max_threads()
    omp_set_num_threads(limit)
    return old


def release_threads():
    release_pool()


cdef class Job:
    cdef Py_ssize_t tasks
    cdef double task_cycles  # a rough cost, which decides the threads and the rounds
    cdef Py_ssize_t slot_size  # bytes for each task: its description and its results
    cdef Py_ssize_t scratch_size  # bytes for each thread
    cdef bint calls_python  # in `plan`, whose result lives only until the next call

    cdef int plan(self, Py_ssize_t task, void* slot) except -1:
        """Describe a task in its slot, by default by its number. Tasks are planned in order."""
        (<Py_ssize_t*> slot)[0] = task
        return 0

    cdef void work(self, void* _slot, void* _scratch) noexcept nogil:
        pass

    cdef void merge(self, void* _slot) noexcept nogil:
        pass


cdef void run_round(
    Job job, char* slots, Py_ssize_t count, char* scratch, int threads
) noexcept nogil:
    cdef Py_ssize_t i
    if threads == 1:
        for i in range(count):
            job.work(slots + i * job.slot_size, scratch)
    else:
        for i in prange(count, schedule="dynamic", num_threads=threads):
            job.work(slots + i * job.slot_size, scratch + threadid() * job.scratch_size)
    for i in range(count):
        job.merge(slots + i * job.slot_size)


cdef int run(Job job, object report) except -1:
    """`report`, unless None, is called with the number of tasks done and of all tasks."""
    cdef Py_ssize_t done = 0, count, i
    cdef double worthwhile = min(job.tasks, job.tasks * job.task_cycles / THREAD_CYCLES)
    cdef int threads = 1 if job.calls_python else <int> max(1, min(thread_count(), worthwhile))
    job.slot_size = round_up(max(job.slot_size, 1), CACHE_LINE)
    job.scratch_size = round_up(job.scratch_size, CACHE_LINE)
    cdef Py_ssize_t each = <Py_ssize_t> max(
        2, min(MOST_SLOTS, ROUND_CYCLES / job.task_cycles, SLOT_BYTES // job.slot_size)
    )
    cdef Py_ssize_t slots = 1 if job.calls_python else min(job.tasks, threads * each)
    cdef Py_ssize_t size = slots * job.slot_size + threads * job.scratch_size + CACHE_LINE
    cdef void* memory = malloc(size)
    if memory == NULL:
        raise MemoryError(f"could not allocate {size} bytes of working memory")
    cdef char* first_slot = aligned(memory)
    try:
        while done < job.tasks:
            count = min(slots, job.tasks - done)
            for i in range(count):
                job.plan(done + i, first_slot + i * job.slot_size)
            with nogil:
                run_round(job, first_slot, count, first_slot + slots * job.slot_size, threads)
            done += count
            PyErr_CheckSignals()
            if report is not None:
                report(done, job.tasks)
    finally:
        free(memory)
    return 0


ctypedef struct Slab:
    Py_ssize_t first
    Py_ssize_t count
    double result


cdef class Slabs(Job):
    """A pass over memory, with a `Slab` of items in each slot."""

    cdef Py_ssize_t items, step

    cdef int plan(self, Py_ssize_t task, void* slot) except -1:
        cdef Py_ssize_t first = task * self.step
        (<Slab*> slot)[0] = Slab(first, min(self.step, self.items - first), 0)
        return 0


cdef int run_slabs(Slabs job, Py_ssize_t items, Py_ssize_t item_bytes, int multiple) except -1:
    job.items, job.step = items, round_up(SLAB_BYTES // item_bytes + 1, multiple)
    job.tasks = round_up(items, job.step) // job.step
    job.task_cycles = job.step * item_bytes / 8  # memory gives about 8 bytes a cycle
    job.slot_size = sizeof(Slab)
    return run(job, None)
