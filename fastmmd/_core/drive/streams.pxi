# The h-statistics of two streams as a job, and their running moments.

# The blocks of one task.
ctypedef struct Stretch:
    Py_ssize_t first
    Py_ssize_t stop
    bint finite

cdef enum:
    STRETCH_CYCLES = 500000


def merge_moments(total, part):
    """Both are arrays of doubles whose last axis is (count, mean, m2)."""
    cdef Py_ssize_t i, count = total.size // 3
    cdef Moments* totals = <Moments*> writable(total, sizeof(double), 3 * count)
    cdef const Moments* parts = <const Moments*> readable(part, sizeof(double), 3 * count)
    for i in range(count):
        merge_into(&totals[i], parts[i])


def observe_sums(Build build not None, moments, sums, Py_ssize_t block):
    """Add h to one kernel's moments, from sums[block][term] as `h_of_sums` takes them."""
    cdef Py_ssize_t b, count = len(sums)
    cdef const double* terms = <const double*> readable(sums, sizeof(double), 4 * count)
    values = np.empty(count)
    cdef double* h = doubles(values)
    for b in range(count):
        h[b] = h_of_sums(terms + 4 * b, 1, block // 2)
    build.loops.observe(<Moments*> writable(moments, sizeof(double), 3), h, count)


cdef class Blocks(Job):
    cdef Streams streams
    cdef const Loops* loops
    cdef Py_ssize_t count, stretch, h_size
    cdef Moments* moments
    cdef bint finite

    cdef int plan(self, Py_ssize_t task, void* slot) except -1:
        (<Stretch*> slot)[0] = Stretch(
            task * self.stretch, min(self.count, (task + 1) * self.stretch), True
        )
        return 0

    cdef void work(self, void* slot, void* scratch) noexcept nogil:
        cdef Stretch* stretch = <Stretch*> slot
        cdef Moments* moments = <Moments*> (stretch + 1)
        cdef double* h = <double*> scratch
        cdef Py_ssize_t first = stretch.first
        cdef int k, count
        memset(moments, 0, self.streams.kernels.count * sizeof(Moments))
        while first < stretch.stop:
            count = min(BATCH, stretch.stop - first)
            stretch.finite &= self.loops.h_values(&self.streams, first, count, h, h + self.h_size)
            for k in range(self.streams.kernels.count):
                self.loops.observe(&moments[k], h + k * BATCH, count)
            first += count

    cdef void merge(self, void* slot) noexcept nogil:
        cdef Stretch* stretch = <Stretch*> slot
        cdef int k
        self.finite &= stretch.finite
        for k in range(self.streams.kernels.count):
            merge_into(&self.moments[k], (<Moments*> (stretch + 1))[k])


def observe_blocks(KernelSet kernels not None, moments, x, y, Py_ssize_t block):
    """Add h of the blocks of x and y to moments[kernel]. False if a row may not be finite."""
    cdef Blocks job = Blocks()
    cdef const Loops* loops = kernels.build.loops
    cdef Py_ssize_t n_features = x.shape[1], rows = min(len(x), len(y))
    cdef int count = kernels.kernels.count
    check_scales(kernels, n_features)
    job.count = rows // block
    job.streams = Streams(
        readable(x, loops.real_size, rows * n_features),
        readable(y, loops.real_size, rows * n_features), n_features, block, kernels.kernels,
    )
    # Each half of a block is padded to whole vectors.
    cdef double cycles = (block + PADDING) * block * (
        (n_features + <double> PROFILE_OPERATIONS * count) / loops.lanes
    )
    job.loops = loops
    job.moments = <Moments*> writable(moments, sizeof(double), 3 * count)
    job.finite = True
    job.stretch = <Py_ssize_t> max(1, STRETCH_CYCLES / cycles)
    if job.stretch > BATCH:
        job.stretch -= job.stretch % BATCH
    job.tasks = round_up(job.count, job.stretch) // job.stretch
    job.task_cycles = job.stretch * cycles
    job.h_size = count * BATCH
    job.slot_size = sizeof(Stretch) + count * sizeof(Moments)
    job.scratch_size = job.h_size * sizeof(double) + loops.stream_scratch(&job.streams)
    run(job, None)
    return job.finite
