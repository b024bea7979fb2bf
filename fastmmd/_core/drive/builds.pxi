# The loops of one instruction set and precision, and those that need no job of their own.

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

    def best_gain(self, means, sums, diagonal, double share, double tolerance):
        cdef Py_ssize_t count = len(means), size = self.loops.real_size, best
        cdef const void* a = readable(means, size, count)
        cdef const void* b = readable(sums, size, count)
        cdef const void* c = readable(diagonal, size, count)
        with nogil:
            best = self.loops.best_gain(a, b, c, count, share, tolerance)
        return best


cdef const Loops* float64_loops(Build build) except NULL:
    if build.loops.diagonalise == NULL:
        raise ValueError(f"the build {build.name} lacks the float64 loops")
    return build.loops
