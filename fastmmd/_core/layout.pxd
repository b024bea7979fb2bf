# The plain data that the driver and every build agree on.

from libc.stdint cimport int32_t, int64_t, uint64_t

cdef enum:
    # Rows in a panel, and so the side of a tile: three vectors at the widest.
    SIDE = 48
    # A short panel repeats its last row up to a multiple of this, the most lanes in a vector.
    PADDING = 16
    # Blocks of a stream that one call of `h_values` takes at most.
    BATCH = 256

cdef enum Metric:
    DISTANCE  # squared distances between rows of reals
    BYTE_DISTANCE  # the same between rows of bytes, exactly
    INNER_PRODUCT
    GIVEN  # kernel values that Python supplies

# What a kernel makes of s = gain * metric + offset.
cdef enum Shape:
    LINEAR  # s
    POWER  # s ** degree
    NEGATIVE_ROOT  # -sqrt(s) * amplitude
    INVERSE_ROOT  # 1 / sqrt(1 + s)
    GAUSSIAN  # exp(-s)
    MATERN_1_2  # exp(-t), with t = sqrt(s)
    MATERN_3_2  # exp(-t) (1 + t)
    MATERN_5_2  # exp(-t) (1 + t + s / 3)

cdef enum ReductionKind:
    STORE, SUMS, BINS, FORMS, NEAREST, REDUCTION_KINDS

ctypedef struct Profile:
    Shape shape
    double gain
    double offset
    double amplitude
    int degree
    bint squared

# Kernels that share one metric, and so one pass over the pairs.
ctypedef struct Kernels:
    Metric metric
    const void* scales  # a real for each feature, which multiplies its differences; or NULL
    const Profile* profiles
    int count

# Rows as NumPy holds them.
ctypedef struct Segment:
    const char* start
    Py_ssize_t count
    Py_ssize_t row_stride
    Py_ssize_t feature_stride

# Rows, transposed in groups of SIDE: data[panel][depth][SIDE]. The values are the originals.
ctypedef struct Panels:
    void* data
    Py_ssize_t count
    Py_ssize_t depth
    const double* terms  # BYTE_DISTANCE: the distance is a row's + a column's - 2 products

ctypedef void (*WordProducts)(
    const void* rows, const void* columns, Py_ssize_t depth, int height, int width, int32_t* out
) noexcept nogil

# One pass over the pairs of `rows` and `columns`, and where its results go.
ctypedef struct Sweep:
    Panels rows
    Panels columns
    Kernels kernels
    WordProducts word_products
    # Row i meets the columns first[i] <= j < stop[i]. Neither bound decreases, and each may
    # be NULL. `lower` says that the rows are the columns, and keeps j < i.
    bint lower
    const int64_t* first
    const int64_t* stop
    Py_ssize_t row_block
    Py_ssize_t column_block
    # Each reduction says which of these it uses. Inputs are padded to whole panels, and
    # weights of NULL are ones.
    const void* row_weights
    const void* column_weights
    const int64_t* row_bins
    const int64_t* column_bins
    const uint64_t* masks
    Py_ssize_t size
    void* row_out
    void* column_out

# The part of a sweep that one thread does at a go. It starts on panel boundaries.
ctypedef struct Task:
    Py_ssize_t row_start
    Py_ssize_t row_stop
    Py_ssize_t column_start
    Py_ssize_t column_stop
    const double* given  # GIVEN: the task's kernel values, row by row
    double* partial  # the task's own results, zero at first

ctypedef struct Tile:
    const void* values  # [SIDE][SIDE], zero for the pairs that do not meet
    int kernel
    Py_ssize_t row
    Py_ssize_t column
    int height
    int width

# Tiles are added to their task's partial results, and those are merged in the tasks' order.
# That order does not depend on the threads, so neither do the bits of the result.
ctypedef struct Reduction:
    Py_ssize_t (*partial_size)(const Sweep*, const Task*) noexcept nogil
    void (*add)(const Sweep*, const Task*, const Tile*, void* spare) noexcept nogil
    void (*merge)(const Sweep*, const Task*) noexcept nogil
    bint skips_zeros

# Two streams of C-contiguous rows, cut into blocks.
ctypedef struct Streams:
    const void* x
    const void* y
    Py_ssize_t depth
    Py_ssize_t block
    const int64_t* starts  # the first row of each block; NULL if they follow each other
    Kernels kernels

ctypedef struct Moments:
    double count
    double mean
    double m2  # the sum of squared deviations from the mean

# What a build, that is one instruction set at one precision, offers.
ctypedef struct Loops:
    int real_size
    int lanes
    int word_values
    Reduction reductions[<int> REDUCTION_KINDS]
    WordProducts word_products
    void (*pack)(const Panels*, Py_ssize_t at, const Segment* rows) noexcept nogil
    double (*magnitude)(const void* values, Py_ssize_t count) noexcept nogil
    Py_ssize_t (*task_scratch)(const Sweep*) noexcept nogil
    void (*run_task)(const Sweep*, const Reduction*, const Task*, void* scratch) noexcept nogil
    Py_ssize_t (*stream_scratch)(const Streams*) noexcept nogil
    bint (*h_values)(
        const Streams*, Py_ssize_t first, int count, double* h, void* scratch
    ) noexcept nogil
    void (*observe)(Moments*, const double* values, Py_ssize_t count) noexcept nogil
    Py_ssize_t (*best_gain)(
        const void* reward, const void* sums, const void* diagonal, Py_ssize_t count,
        double share, double tolerance,
    ) noexcept nogil


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline Py_ssize_t first_column(const Sweep* sweep, Py_ssize_t row) noexcept nogil:
    return sweep.first[row] if sweep.first != NULL else 0


cdef inline Py_ssize_t stop_column(const Sweep* sweep, Py_ssize_t row) noexcept nogil:
    if sweep.lower:
        return row
    return sweep.stop[row] if sweep.stop != NULL else sweep.columns.count


cdef inline void merge_into(Moments* total, Moments part) noexcept nogil:
    """The formula of Chan, Golub and LeVeque."""
    if part.count == 0:
        return
    cdef double step = part.mean - total.mean, share = part.count / (total.count + part.count)
    total.mean += step * share
    total.m2 += part.m2 + step * step * total.count * share
    total.count += part.count
