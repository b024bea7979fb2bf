# The verbs of simd.h, and the few that are built from them.

cdef extern from "simd.h" nogil:
    # Cython takes both for numbers and leaves their arithmetic to the C compiler.
    ctypedef double real
    ctypedef double vec
    enum:
        LANES, LOG_LANES, REGISTERS, WORD_VALUES, MANTISSA_BITS

    vec splat(real x)
    vec load(const real* source)
    vec load_first(const real* source, int count)
    void store(real* target, vec a)
    void store_doubles(double* target, vec a)
    void accumulate(double* sums, vec a)
    vec load_doubles(const double* source)
    void prefetch(const void* address)
    vec load_integers(const int32_t* source)
    vec evens(vec a, vec b, int level)
    vec odds(vec a, vec b, int level)
    vec shift_exponent(vec a, vec holder)
    vec choose(uint64_t flags, vec yes, vec no)
    vec where_less(vec a, vec b, vec yes, vec no)
    vec where_unequal(vec a, vec b, vec yes, vec no)
    bint any_less(vec a, vec b)
    vec lesser(vec a, vec b)
    vec greater(vec a, vec b)
    vec root(vec a)
    vec add_words(vec a, vec b)
    vec signed_words(vec b)
    vec dot_words(vec total, vec a, vec b)


cdef inline double by_precision(double single, double double_) noexcept nogil:
    return single if sizeof(real) == 4 else double_


cdef inline int vectors_for(Py_ssize_t count) noexcept nogil:
    return (count + LANES - 1) // LANES


cdef inline vec add_halves(vec a, vec b, int level) noexcept nogil:
    return evens(a, b, level) + odds(a, b, level)


cdef inline vec fold(vec* parts) noexcept nogil:
    """Lane i of the result is the sum of parts[i]. Overwrites the LANES parts."""
    cdef int level, i
    for level in range(LOG_LANES):
        for i in range(LANES // 2):
            if i < LANES >> (level + 1):
                parts[i] = add_halves(parts[2 * i], parts[2 * i + 1], level)
    return parts[0]


cdef inline void unzip(vec* vectors, int count, int levels) noexcept nogil:
    """Deal the values into 2 ** levels piles. There are at most 16 vectors."""
    cdef vec shuffled[16]
    cdef int level, i
    for level in range(levels):
        for i in range(count // 2):
            shuffled[i] = evens(vectors[2 * i], vectors[2 * i + 1], level)
            shuffled[i + count // 2] = odds(vectors[2 * i], vectors[2 * i + 1], level)
        for i in range(count):
            vectors[i] = shuffled[i]


cdef inline void transpose(vec* square) noexcept nogil:
    unzip(square, LANES, LOG_LANES)


cdef inline real first_lane(vec a) noexcept nogil:
    return (<real*> &a)[0]


cdef inline real lane_sum(vec a) noexcept nogil:
    cdef int level
    for level in range(LOG_LANES):
        a = add_halves(a, a, level)
    return first_lane(a)


cdef inline real lane_min(vec a) noexcept nogil:
    cdef int level
    for level in range(LOG_LANES):
        a = lesser(evens(a, a, level), odds(a, a, level))
    return first_lane(a)


cdef inline void add_doubles(double* sums, const double* terms, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] += terms[i]


cdef inline real dot(const real* a, const real* b, Py_ssize_t count) noexcept nogil:
    cdef vec total = splat(0)
    cdef Py_ssize_t i, whole = count - count % LANES
    for i from 0 <= i < whole by LANES:
        total += load(a + i) * load(b + i)
    if whole < count:
        total += load_first(a + whole, count - whole) * load_first(b + whole, count - whole)
    return lane_sum(total)


cdef double magnitude(const void* reals, Py_ssize_t count) noexcept nogil:
    """The largest absolute value, or NaN if any is not finite."""
    cdef const real* values = <const real*> reals
    cdef vec zero = splat(0), nan_if_bad = zero, low = zero, high = zero, a, b
    cdef Py_ssize_t i
    for i from 0 <= i < count by 2 * LANES:
        if i + 2 * LANES <= count:
            a, b = load(values + i), load(values + i + LANES)
        else:
            a = load_first(values + i, min(count - i, LANES))
            b = load_first(values + i + LANES, count - i - LANES) if count - i > LANES else zero
        nan_if_bad += a * zero + b * zero  # 0 times infinity is NaN
        low, high = lesser(low, lesser(a, b)), greater(high, greater(a, b))
    return lane_sum(nan_if_bad) - lane_min(lesser(low, -high))


cdef inline bint all_finite(const void* reals, Py_ssize_t count) noexcept nogil:
    return magnitude(reals, count) < INFINITY
