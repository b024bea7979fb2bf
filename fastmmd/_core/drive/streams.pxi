# The h-statistics of two streams as a job, and their running moments.

ctypedef struct Moments:
    double count
    double mean
    double m2  # the sum of squared deviations from the mean

ctypedef struct Stretch:
    Py_ssize_t first
    Py_ssize_t stop
    bint finite

cdef enum:
    STRETCH_CYCLES = 500000
    ONLINE_LANES = 16


cdef inline void merge_into(Moments* total, Moments part) noexcept nogil:
    """The formula of Chan, Golub and LeVeque."""
    if part.count == 0:
        return
    cdef double step = part.mean - total.mean, share = part.count / (total.count + part.count)
    total.mean += step * share
    total.m2 += part.m2 + step * step * total.count * share
    total.count += part.count


cdef void observe(Moments* total, const double* h, Py_ssize_t count) noexcept nogil:
    """Knuth's online update, on interleaved lanes so that it vectorises."""
    cdef double means[ONLINE_LANES]
    cdef double m2s[ONLINE_LANES]
    cdef Py_ssize_t rounds = count // ONLINE_LANES, i
    cdef Moments lanes = Moments(rounds * ONLINE_LANES, 0, 0)
    cdef double step, share
    cdef int lane
    for lane in range(ONLINE_LANES):
        means[lane] = m2s[lane] = 0
    for i in range(rounds):
        share = 1.0 / (i + 1)
        for lane in range(ONLINE_LANES):
            step = h[i * ONLINE_LANES + lane] - means[lane]
            means[lane] += step * share
            m2s[lane] += step * (h[i * ONLINE_LANES + lane] - means[lane])
    for lane in range(ONLINE_LANES):
        lanes.mean += means[lane] / ONLINE_LANES
    for lane in range(ONLINE_LANES):
        lanes.m2 += m2s[lane] + rounds * (means[lane] - lanes.mean) * (means[lane] - lanes.mean)
    merge_into(total, lanes)
    for i in range(rounds * ONLINE_LANES, count):
        merge_into(total, Moments(1, h[i], 0))


def merge_moments(total, part):
    """Both are arrays of doubles whose last axis is (count, mean, m2)."""
    cdef Py_ssize_t i, count = total.size // 3
    cdef Moments* totals = <Moments*> writable(total, sizeof(double), 3 * count)
    cdef const Moments* parts = <const Moments*> readable(part, sizeof(double), 3 * count)
    for i in range(count):
        merge_into(&totals[i], parts[i])


def observe_values(moments, h):
    observe(
        <Moments*> writable(moments, sizeof(double), 3),
        <const double*> readable(h, sizeof(double), len(h)), len(h),
    )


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
                observe(&moments[k], h + k * BATCH, count)
            first += count

    cdef void merge(self, void* slot) noexcept nogil:
        cdef Stretch* stretch = <Stretch*> slot
        cdef int k
        self.finite &= stretch.finite
        for k in range(self.streams.kernels.count):
            merge_into(&self.moments[k], (<Moments*> (stretch + 1))[k])


def observe_blocks(KernelSet kernels not None, moments, x, y, Py_ssize_t block):
    """Add h of each block of x and y to moments[kernel]. False if a row may not be finite."""
    cdef Blocks job = Blocks()
    cdef const Loops* loops = kernels.build.loops
    cdef Py_ssize_t depth = x.shape[1], rows = min(len(x), len(y))
    cdef int count = kernels.kernels.count
    check_depth(kernels, depth)
    job.count = rows // block
    job.streams = Streams(
        readable(x, loops.real_size, rows * depth), readable(y, loops.real_size, rows * depth),
        depth, block, kernels.kernels,
    )
    cdef double cycles = (block + 16.0) * block * (depth + 12 * count) / loops.lanes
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
