# The lagged products of loops/series.pxi, with a task for each stretch of a series.

N_SERIES_FEATURES = SERIES_FEATURES


cdef class LaggedProducts(Job):
    cdef const Loops* loops
    cdef const int64_t* starts
    cdef const int64_t* lags
    cdef int n_lags
    cdef char* series
    cdef char* out

    cdef void work(self, void* slot, void* _scratch) noexcept nogil:
        cdef Py_ssize_t task = (<Py_ssize_t*> slot)[0]
        cdef Py_ssize_t count = self.starts[task + 1] - self.starts[task]
        cdef Py_ssize_t offset = self.starts[task] * self.loops.real_size
        if count:
            self.loops.lagged_products(
                self.series + offset * SERIES_FEATURES, count, self.lags, self.n_lags,
                self.out + offset, self.starts[self.tasks],
            )


def lagged_products(Build build not None, series, starts, lags):
    """[lag][row]. `starts` has the first row of each stretch, then the number of all rows."""
    cdef LaggedProducts job = LaggedProducts()
    starts, lags = as_indices(starts), as_indices(lags)
    job.loops, job.tasks, job.n_lags = build.loops, len(starts) - 1, len(lags)
    job.starts = rising(starts, job.tasks + 1, len(series))
    job.lags = rising(lags, job.n_lags, PY_SSIZE_T_MAX)
    job.series = <char*> writable(series, build.loops.real_size, len(series) * SERIES_FEATURES)
    out = np.zeros((job.n_lags, job.starts[job.tasks]), build.dtype)
    job.out = <char*> writable(out, build.loops.real_size, 0)
    job.task_cycles = (20.0 + 10 * job.n_lags) * len(series) / job.tasks + 1
    run(job, None)
    return out
