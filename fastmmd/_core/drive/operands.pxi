# A build, and kernels prepared for it.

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


cdef class Scan(Slabs):
    cdef const Loops* loops
    cdef const char* start
    cdef double largest

    cdef void work(self, void* slot, void* _scratch) noexcept nogil:
        cdef Slab* slab = <Slab*> slot
        slab.result = self.loops.magnitude(
            self.start + slab.first * self.loops.real_size, slab.count
        )

    cdef void merge(self, void* slot) noexcept nogil:
        cdef double result = (<Slab*> slot).result
        if result > self.largest or result != result:
            self.largest = result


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

    def magnitude(self, values):
        """The largest absolute value, or NaN if any is not finite."""
        cdef Py_ssize_t count = values.size, size = self.loops.real_size
        cdef const char* start = <const char*> readable(values, size, count)
        if count * size <= SLAB_BYTES:
            return self.loops.magnitude(start, count)
        cdef Scan job = Scan()
        job.loops, job.start = self.loops, start
        run_slabs(job, count, size, 1)
        return job.largest

    def best_gain(self, rewards, sums, diagonal, double share, double tolerance):
        cdef Py_ssize_t count = len(rewards), size = self.loops.real_size, best
        cdef const void* a = readable(rewards, size, count)
        cdef const void* b = readable(sums, size, count)
        cdef const void* c = readable(diagonal, size, count)
        with nogil:
            best = self.loops.best_gain(a, b, c, count, share, tolerance)
        return best


cdef class KernelSet:
    """Kernels that share a metric. Each profile is a tuple of the fields of `Profile`."""

    def __init__(self, Build build not None, str metric, profiles, scales=None):
        cdef int k, count = len(profiles)
        self.build = build
        self.scales = None if scales is None else np.ascontiguousarray(scales, build.dtype)
        self.profiles = <Profile*> calloc(count, sizeof(Profile))
        if self.profiles == NULL:
            raise MemoryError()
        for k in range(count):
            shape, gain, offset, amplitude, degree, squared = profiles[k]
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
