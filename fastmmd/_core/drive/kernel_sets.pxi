# Kernels, prepared for a build.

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
    "halved_gaussian": HALVED_GAUSSIAN,
    "matern_1_2": MATERN_1_2,
    "matern_3_2": MATERN_3_2,
    "matern_5_2": MATERN_5_2,
}


cdef class KernelSet:
    """Kernels that share a metric. Each profile is a tuple of the fields of `Profile`."""

    def __init__(
        self, Build build not None, str metric, profiles, scales=None, Py_ssize_t n_categories=0
    ):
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
            METRICS[metric], readable(self.scales, build.loops.real_size, 0), n_categories,
            self.profiles, count,
        )

    def __dealloc__(self):
        free(self.profiles)


cdef int check_scales(KernelSet kernels, Py_ssize_t n_features) except -1:
    if kernels.scales is not None and len(kernels.scales) != n_features:
        raise ValueError(f"{len(kernels.scales)} scales for {n_features} features")
    if not 0 <= kernels.kernels.n_categories <= n_features:
        raise ValueError(f"{kernels.kernels.n_categories} categories among {n_features} features")
    return 0
