# Random subsets as bit masks, in the order of numpy.packbits(..., bitorder="little").

cdef inline uint64_t next_random(uint64_t* state) noexcept nogil:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t z = state[0]
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL
    return z ^ (z >> 31)


cdef class Subsets(Job):
    cdef const uint64_t* seeds
    cdef unsigned char* masks
    cdef Py_ssize_t population, size

    cdef void work(self, void* slot, void* scratch) noexcept nogil:
        """Floyd's sampling: for each last in turn, take one of 0..last, or last if it is taken."""
        cdef Py_ssize_t task = (<Py_ssize_t*> slot)[0]
        cdef unsigned char* mask = self.masks + task * ((self.population + 7) // 8)
        cdef uint64_t state = self.seeds[task], last, pick, flags
        cdef unsigned char* taken = <unsigned char*> scratch  # bytes are quicker to set than bits
        cdef Py_ssize_t i, size = (self.population + 7) // 8
        memset(taken, 0, 8 * size)
        for last in range(self.population - self.size, <uint64_t> self.population):
            pick = <int64_t> (<int64_t> (next_random(&state) >> 12) * 2.0 ** -52 * (last + 1))
            taken[last] = taken[pick]
            taken[pick] = 1
        for i in range(size):
            memcpy(&flags, taken + 8 * i, 8)
            mask[i] = flags * 0x0102040810204080ULL >> 56  # gathers the low bit of each byte


def draw_subsets(seeds, Py_ssize_t population, Py_ssize_t size):
    """For each 64-bit seed, the mask of a uniform subset of `size` from `population`."""
    cdef Subsets job = Subsets()
    if not 0 <= size <= population:
        raise ValueError(f"cannot draw {size} from {population}")
    masks = np.zeros((len(seeds), (population + 7) // 8), np.uint8)
    job.tasks = len(seeds)
    job.task_cycles = 6.0 * size + population / 4.0 + 1
    job.scratch_size = population + 8
    job.seeds = <const uint64_t*> readable(seeds, 8, job.tasks)
    job.masks = <unsigned char*> writable(masks, 1, 0)
    job.population, job.size = population, size
    run(job, None)
    return masks


cdef object masks_by_panel(masks, Py_ssize_t rows):
    """Regroup the bits as words[panel][mask], with empty masks up to a multiple of PADDING."""
    cdef Py_ssize_t line = (rows + 7) // 8, count = len(masks), r, i
    cdef Py_ssize_t size = round_up(count, PADDING)
    words = np.zeros((round_up(rows, SIDE) // SIDE, size), np.uint64)
    cdef const unsigned char* source = <const unsigned char*> readable(masks, 1, count * line)
    cdef uint64_t* target = <uint64_t*> writable(words, 8, 0)
    with nogil:
        for i in range(line):
            for r in range(count):
                target[i * 8 // SIDE * size + r] |= <uint64_t> source[r * line + i] << i * 8 % SIDE
    return words
