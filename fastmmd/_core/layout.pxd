# The plain data that the driver and every build agree on.

from libc.stdint cimport int32_t, int64_t

cdef enum:
    # Rows in a panel, and so the side of a tile: three vectors at the widest.
    SIDE = 48
    # A short panel repeats its last row up to a multiple of this, the most lanes in a vector.
    PADDING = 16
    # Blocks of a stream that one call of `h_values` takes at most.
    BATCH = 256
    # Features that describe a row when its dependence on its neighbours is measured.
    SERIES_FEATURES = 32
    # Rows that the loops of grid.pxi take at a go, and the most terms of a series on one axis.
    GRID_ROWS = 128
    MOST_TERMS = 16

cdef enum Metric:
    DISTANCE  # squared distances between rows of reals
    BYTE_DISTANCE  # the same between rows of bytes, exactly
    INNER_PRODUCT
    GIVEN  # kernel values that Python supplies

# What a kernel makes of s = gain * metric + offset. From GAUSSIAN on they decay exponentially.
cdef enum Shape:
    LINEAR  # s
    POWER  # s ** degree
    NEGATIVE_ROOT  # -sqrt(s) * amplitude
    INVERSE_ROOT  # 1 / sqrt(1 + s)
    GAUSSIAN  # exp(-s)
    HALVED_GAUSSIAN  # exp(-s) too, as the fourth power of the previous kernel's value
    MATERN_1_2  # exp(-t), with t = sqrt(s)
    MATERN_3_2  # exp(-t) (1 + t)
    MATERN_5_2  # exp(-t) (1 + t + s / 3)

cdef enum ReductionKind:
    STORE, SUMS, BINS, FEATURE_SUMS, QUADRATIC_FORMS, NEAREST, GRADIENT, REDUCTION_KINDS

# A kernel as a function of the metric.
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
    Py_ssize_t n_categories  # the last features hold codes, which differ by 1 if they differ
    const Profile* profiles
    int count

# Rows as NumPy holds them.
ctypedef struct Segment:
    const char* start
    Py_ssize_t count
    Py_ssize_t row_stride
    Py_ssize_t feature_stride

# Rows, transposed in groups of SIDE: data[panel][n_features][SIDE]. The values are the originals.
ctypedef struct Panels:
    void* data
    Py_ssize_t count
    Py_ssize_t n_features
    const double* terms  # BYTE_DISTANCE: the distance is a row's + a column's - 2 products

ctypedef void (*WordProducts)(
    const void* rows, const void* columns, Py_ssize_t n_words, int height, int width, int32_t* out
) noexcept nogil

# One pass over the pairs of `rows` and `columns`: the two sides of the kernel matrix.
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
    # The sides of a task, in rows and columns.
    Py_ssize_t row_block
    Py_ssize_t column_block
    const void* arguments  # the reduction's own, as declared in reductions.pxd

# The part of a sweep that one thread does at a go. It starts on panel boundaries.
ctypedef struct Task:
    Py_ssize_t row_start
    Py_ssize_t row_stop
    Py_ssize_t column_start
    Py_ssize_t column_stop
    const double* given  # GIVEN: the task's kernel values, row by row
    double* partial  # the task's own results

ctypedef struct Tile:
    const void* values  # [SIDE][SIDE], zero for the pairs that do not meet
    int kernel
    Py_ssize_t row
    Py_ssize_t column
    int height
    int width
    const void* metric  # [SIDE][SIDE], if the reduction `keeps_metric`
    # The centred and scaled panels that all distances came from, or NULL. See distances.pxi.
    const void* centred_rows
    const void* centred_columns

# Tiles are added to their task's partial results, and those are merged in the tasks' order.
# That order does not depend on the threads, so neither do the bits of the result.
ctypedef struct Reduction:
    Py_ssize_t (*partial_size)(const Sweep*, const Task*) noexcept nogil  # in doubles
    void (*add)(const Sweep*, const Task*, const Tile*, void* spare) noexcept nogil
    void (*merge)(const Sweep*, const Task*) noexcept nogil
    bint skips_zeros  # tiles beyond a kernel's reach need not be added
    bint keeps_metric

# Two streams of C-contiguous rows, cut into blocks.
ctypedef struct Streams:
    const void* x
    const void* y
    Py_ssize_t n_features
    Py_ssize_t block
    Kernels kernels

ctypedef struct Moments:
    double count
    double mean
    double m2  # the sum of squared deviations from the mean

# Up to GRID_ROWS rows of one cell of a grid, with zeros after them.
ctypedef struct CellRows:
    double positions[3][GRID_ROWS]  # within the cell, from -1 to 1 on each axis
    double values[GRID_ROWS]  # their weights, or the results at them
    int count
    int n_axes
    int n_terms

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
        const void* means, const void* sums, const void* diagonal, Py_ssize_t count,
        double share, double tolerance,
    ) noexcept nogil
    void (*lagged_products)(
        void* features, Py_ssize_t count, const int64_t* lags, int n_lags, void* out,
        Py_ssize_t out_stride,
    ) noexcept nogil
    # The rest is in the float64 builds only.
    void (*diagonalise)(void* matrix, int size, void* values, void* vectors) noexcept nogil
    void (*add_cell_moments)(const CellRows*, void* moments) noexcept nogil
    void (*evaluate_cell)(CellRows*, const void* coefficients) noexcept nogil
    void (*translate_cell)(
        const void* source, const void* matrix, int n_terms, int others, void* target
    ) noexcept nogil


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline Py_ssize_t first_column(const Sweep* sweep, Py_ssize_t row) noexcept nogil:
    return sweep.first[row] if sweep.first != NULL else 0


cdef inline Py_ssize_t stop_column(const Sweep* sweep, Py_ssize_t row) noexcept nogil:
    if sweep.lower:
        return row
    return sweep.stop[row] if sweep.stop != NULL else sweep.columns.count


cdef inline double h_of_sums(const double* sums, Py_ssize_t stride, double half) noexcept nogil:
    """h of a block, from the kernel's sums over (x1, x2), (y1, y2), (x1, y2) and (y1, x2)."""
    return ((sums[0] + sums[stride]) - (sums[2 * stride] + sums[3 * stride])) / (half * half)


cdef inline void merge_into(Moments* total, Moments part) noexcept nogil:
    """The formula of Chan, Golub and LeVeque."""
    if part.count == 0:
        return
    cdef double step = part.mean - total.mean, share = part.count / (total.count + part.count)
    total.mean += step * share
    total.m2 += part.m2 + step * step * total.count * share
    total.count += part.count
