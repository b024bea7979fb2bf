# How alike a series of features is to its own recent past.

cdef void lagged_products(
    void* series, Py_ssize_t count, const int64_t* lags, int n_lags, void* products,
    Py_ssize_t stride,
) noexcept nogil:
    """products[lag * stride + t] = f[t] . (f[t - 1] + ... + f[t - lags[lag]]), from f[0] on.

    f is series[count][SERIES_FEATURES] standardised. The series is replaced by its running sums.
    """
    cdef real* f = <real*> series
    cdef real* out = <real*> products
    cdef vec parts[LANES]
    cdef vec mean, spread, scale, total, x, now, before, share = splat(1.0 / count)
    cdef Py_ssize_t t, row, c
    cdef int lag, lane
    # What all features share is the distance from the centre. Halved, it no longer drowns the rest.
    for t in range(count):
        total = splat(0)
        for c from 0 <= c < SERIES_FEATURES by LANES:
            total += load(f + t * SERIES_FEATURES + c)
        total = splat(lane_sum(total) * (0.5 / SERIES_FEATURES))
        for c from 0 <= c < SERIES_FEATURES by LANES:
            store(f + t * SERIES_FEATURES + c, load(f + t * SERIES_FEATURES + c) - total)
    for c from 0 <= c < SERIES_FEATURES by LANES:
        # About the first value, so that a constant feature has exactly no spread.
        now, total, spread = load(f + c), splat(0), splat(0)
        for t in range(count):
            total += load(f + t * SERIES_FEATURES + c) - now
        mean = total * share
        for t in range(count):
            x = load(f + t * SERIES_FEATURES + c) - now - mean
            spread += x * x
        spread = root(spread * share)
        # A spread within the error of float32 kernel values is rounding.
        scale, total = where_less(splat(1e-5), spread, splat(1) / spread, splat(0)), splat(0)
        for t in range(count):
            total += (load(f + t * SERIES_FEATURES + c) - now - mean) * scale
            store(f + t * SERIES_FEATURES + c, total)
    for lag in range(n_lags):
        out[lag * stride] = 0
    for t from 1 <= t < count by LANES:
        for lag in range(n_lags):
            for lane in range(LANES):
                row, total = min(t + lane, count - 1), splat(0)
                for c from 0 <= c < SERIES_FEATURES by LANES:
                    now = load(f + row * SERIES_FEATURES + c)
                    x = before = load(f + (row - 1) * SERIES_FEATURES + c)
                    if row > lags[lag]:
                        x = before - load(f + (row - 1 - lags[lag]) * SERIES_FEATURES + c)
                    total += (now - before) * x
                parts[lane] = total
            x = fold(parts)
            memcpy(out + lag * stride + t, &x, min(LANES, count - t) * sizeof(real))
