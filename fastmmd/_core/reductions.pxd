# The arguments of each reduction. K[k][i][j] is kernel k between row i and column j.
#
# Weights are reals, padded to whole panels; NULL stands for ones. Bins never fall.

from libc.stdint cimport int64_t, uint64_t

# out[k * kernel_stride + row_starts[i] + j] = K[k][i][j], as reals. Without `row_starts` it is
# the whole matrix, of which a lower sweep fills both triangles and not the diagonal.
ctypedef struct StoreArguments:
    void* out
    Py_ssize_t kernel_stride
    const int64_t* row_starts

# row_sums[k][i] += sum over j of column_weights[j] K[k][i][j], and column_sums likewise.
# Either may be NULL.
ctypedef struct SumsArguments:
    const void* row_weights
    const void* column_weights
    double* row_sums
    double* column_sums

# out[k][row_bins[i]][column_bins[j]] += row_weights[i] column_weights[j] K[k][i][j]
ctypedef struct BinsArguments:
    const void* row_weights
    const void* column_weights
    const int64_t* row_bins
    const int64_t* column_bins
    Py_ssize_t n_bins
    double* out

# out[k][row_bins[i]][j] += row_weights[i] K[k][i][j]
ctypedef struct FeatureSumsArguments:
    const void* row_weights
    const int64_t* row_bins
    Py_ssize_t n_bins
    double* out

# out[k][r] += v[i] v[j] K[k][i][j] in a lower sweep. v[i] is `marked` if row i's bit is set in
# masks[panel of i][r], else `unmarked`. `n_masks` is a multiple of PADDING.
ctypedef struct QuadraticFormsArguments:
    double unmarked
    double marked
    const uint64_t* masks
    Py_ssize_t n_masks
    double* out

# For each column, the least value of the one kernel, and the first row that has it.
ctypedef struct NearestArguments:
    double* least
    int64_t* rows

# With S[j] the sum over k and i of row_weights[i] K[k][i][j]: sums[j] += S[j], and
# gradient[j][feature] += the derivative of S[j] by column j's feature, as reals.
ctypedef struct GradientArguments:
    const void* row_weights
    bint skips_diagonal  # leave out i == j
    double* sums
    void* gradient
