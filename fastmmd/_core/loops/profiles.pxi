# From distances or inner products to kernel values.

cdef enum:
    MOST_AT_ONCE = 6  # vectors in flight, which hide the latency of the series


cdef inline double last_exponent() noexcept nogil:
    """exp(-s) is 0 from this s on, well before it or its weighted sums turn denormal."""
    return by_precision(69, 665)


cdef inline void horner(vec* series, vec* x, int count, double coefficient) noexcept nogil:
    cdef int i
    for i in range(count):
        series[i] = series[i] * x[i] + splat(coefficient)


cdef inline void exp2_series(vec* series, vec* f, int count) noexcept nogil:
    """Minimax fits to 2^f on [-1/2, 1/2], from tools/exp2_coefficients.py."""
    cdef int i
    for i in range(count):
        series[i] = splat(by_precision(0.001326472702763734, 7.0381828880372274e-09))
    if sizeof(real) == 8:
        horner(series, f, count, 1.0208323068386627e-07)
        horner(series, f, count, 1.3215653575874434e-06)
        horner(series, f, count, 1.5252659427314691e-05)
        horner(series, f, count, 0.0001540352999428448)
        horner(series, f, count, 0.001333355822580094)
    horner(series, f, count, by_precision(0.009671512650260524, 0.009618129107983105))
    horner(series, f, count, by_precision(0.0555073374360708, 0.05550410866448181))
    horner(series, f, count, by_precision(0.2402224208519342, 0.240226506959091))
    horner(series, f, count, by_precision(0.6931469775994761, 0.6931471805599492))
    horner(series, f, count, 1)


cdef inline void decay(vec* values, int count, vec slope, vec limit) noexcept nogil:
    """Replace each x by 2^(slope x), or by 0 from `limit` on."""
    # Adding this rounds to a whole number, which then lies in the low bits of the mantissa.
    cdef vec rounder = splat(1.5 * (<int64_t> 1 << MANTISSA_BITS))
    cdef vec whole[MOST_AT_ONCE]
    cdef vec fraction[MOST_AT_ONCE]
    cdef vec series[MOST_AT_ONCE]
    cdef int i
    for i in range(count):
        whole[i] = values[i] * slope + rounder
        fraction[i] = values[i] * slope - (whole[i] - rounder)
    exp2_series(series, fraction, count)
    for i in range(count):
        values[i] = where_less(values[i], limit, shift_exponent(series[i], whole[i]), splat(0))


cdef inline void raise_to(vec* values, int count, int degree) noexcept nogil:
    cdef vec base[MOST_AT_ONCE]
    cdef int i
    for i in range(count):
        base[i] = values[i]
    for _ in range(degree - 1):
        for i in range(count):
            values[i] = values[i] * base[i]


cdef inline void evaluate(
    Shape shape, const Profile* profile, vec limit, const real* source, real* target,
    int count, int stride,
) noexcept nogil:
    cdef vec gain = splat(profile.gain), one = splat(1)
    cdef vec k[MOST_AT_ONCE]
    cdef vec t[MOST_AT_ONCE]
    cdef int i
    for i in range(count):
        k[i] = load(source + i * stride)
        if shape == LINEAR or shape == POWER:
            k[i] = k[i] * gain + splat(profile.offset)
        elif shape == NEGATIVE_ROOT:
            k[i] = splat(0) - root(k[i]) * splat(profile.amplitude)
        elif shape == INVERSE_ROOT:
            k[i] = one / root(k[i] * gain + one)
        elif shape == HALVED_GAUSSIAN:
            # Below 2^-24 the fourth power is negligible, and could turn denormal.
            k[i] = where_less(k[i], splat(2.0 ** -24), splat(0), k[i])
            k[i] = k[i] * k[i]
            k[i] = k[i] * k[i]
        elif shape != GAUSSIAN:
            t[i] = lesser(root(k[i] * gain), splat(last_exponent()))
            k[i] = t[i]
    if shape == POWER:
        raise_to(k, count, profile.degree)
    elif shape == GAUSSIAN:
        decay(k, count, splat(-M_LOG2E * profile.gain), limit)
    elif shape >= MATERN_1_2:
        decay(k, count, splat(-M_LOG2E), splat(last_exponent()))
    for i in range(count):
        if shape == MATERN_3_2:
            k[i] = k[i] * (one + t[i])
        elif shape == MATERN_5_2:
            k[i] = k[i] * (one + t[i] * (one + t[i] * splat(1.0 / 3)))
        store(target + i * stride, k[i])


cdef inline double reach(const Profile* profile) noexcept nogil:
    """The squared distance from which on the kernel is 0."""
    if profile.shape < GAUSSIAN:
        return INFINITY
    return last_exponent() * (1 if profile.shape < MATERN_1_2 else last_exponent()) / profile.gain


cdef inline void evaluate_run(
    Shape shape, const Profile* shared, const real* source, real* target, int count, int stride
) noexcept nogil:
    # A local copy cannot alias the target, so its constants stay in registers.
    cdef Profile profile = shared[0]
    cdef vec limit = splat(reach(&profile))
    cdef int i = 0, at_once = MOST_AT_ONCE if REGISTERS == 32 else 4
    while i + at_once <= count:
        evaluate(shape, &profile, limit, source + i * stride, target + i * stride, at_once, stride)
        i += at_once
    while i < count:
        evaluate(shape, &profile, limit, source + i * stride, target + i * stride, 1, stride)
        i += 1


cdef void apply_profile(
    const Profile* profile, const real* source, real* target, int count, int stride
) noexcept nogil:
    """Map `count` vectors that lie `stride` reals apart."""
    cdef vec k
    cdef int i
    # Each branch passes a constant, and so gets a loop of its own.
    if profile.shape == GAUSSIAN:
        evaluate_run(GAUSSIAN, profile, source, target, count, stride)
    elif profile.shape == HALVED_GAUSSIAN:
        evaluate_run(HALVED_GAUSSIAN, profile, source, target, count, stride)
    elif profile.shape == MATERN_1_2:
        evaluate_run(MATERN_1_2, profile, source, target, count, stride)
    elif profile.shape == MATERN_3_2:
        evaluate_run(MATERN_3_2, profile, source, target, count, stride)
    elif profile.shape == MATERN_5_2:
        evaluate_run(MATERN_5_2, profile, source, target, count, stride)
    elif profile.shape == INVERSE_ROOT:
        evaluate_run(INVERSE_ROOT, profile, source, target, count, stride)
    elif profile.shape == NEGATIVE_ROOT:
        evaluate_run(NEGATIVE_ROOT, profile, source, target, count, stride)
    elif profile.shape == POWER:
        evaluate_run(POWER, profile, source, target, count, stride)
    else:
        evaluate_run(LINEAR, profile, source, target, count, stride)
    if profile.squared:
        for i in range(count):
            k = load(target + i * stride)
            store(target + i * stride, k * k)
