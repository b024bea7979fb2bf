# Everything that is compiled once for each instruction set and precision.

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, M_LOG2E
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from fastmmd._core.layout cimport *
from fastmmd._core.reductions cimport *

include "vector.pxi"
include "pack.pxi"
include "pairs.pxi"
include "distances.pxi"
include "profiles.pxi"
include "tiles.pxi"
include "store.pxi"
include "sums.pxi"
include "bins.pxi"
include "feature_sums.pxi"
include "quadratic_forms.pxi"
include "nearest.pxi"
include "gradient.pxi"
include "stream.pxi"
include "moments.pxi"
include "greedy.pxi"
include "series.pxi"

cdef Loops table
table.real_size = sizeof(real)
table.lanes = LANES
table.word_values = WORD_VALUES
table.reductions[<int> STORE] = Reduction(no_partial, store_tile, no_merge, False, False)
table.reductions[<int> SUMS] = Reduction(sums_size, add_sums, merge_sums, True, False)
table.reductions[<int> BINS] = Reduction(bins_size, add_bins, merge_bins, True, False)
table.reductions[<int> FEATURE_SUMS] = Reduction(
    feature_sums_size, add_feature_sums, merge_feature_sums, True, False
)
table.reductions[<int> QUADRATIC_FORMS] = Reduction(
    quadratic_forms_size, add_quadratic_forms, merge_quadratic_forms, True, False
)
table.reductions[<int> NEAREST] = Reduction(nearest_size, add_nearest, merge_nearest, False, False)
table.reductions[<int> GRADIENT] = Reduction(
    gradient_size, add_gradient, merge_gradient, False, True
)
table.word_products = word_products
table.pack = pack
table.magnitude = magnitude
table.task_scratch = task_scratch
table.run_task = run_task
table.stream_scratch = stream_scratch
table.h_values = h_values
table.observe = observe
table.best_gain = best_gain
table.lagged_products = lagged_products

loops = PyCapsule_New(&table, b"fastmmd.loops", NULL)
