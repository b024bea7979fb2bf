"""Default kernels, with bandwidths from the data."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Formula, Rows, Sample, gram, working_dtype
from fastmmd._input import Schema, as_samples
from fastmmd._input.rounding import spreads
from fastmmd.kernels import Kernel, RBFKernel
from fastmmd.kernels._sigma import sigma_of_columns

# One bandwidth, or one for each feature.
Bandwidth = float | np.ndarray

MEDIAN_ROWS = 2000
# Widths that are a factor of two apart need only a rough median.
LADDER_ROWS = 1000
LADDER = [2.0**power for power in range(-5, 2)]
# At the median itself, a summary matches little more than the mean. On five data sets, 20
# prototypes at a third of it lay 9% to 58% nearer to unseen rows.
SUMMARY_DIVISOR = 3
# Two normal values differ by 2.1 spreads in the root mean square, so a mismatch counts 2.
CATEGORY_UNIT = 0.5
# A column whose levels are nearly all distinct is an identifier. It would add the same to every
# distance and hide the near ones, so it counts an eighth as much.
IDENTIFIER_SHARE, IDENTIFIER_ROWS, IDENTIFIER_UNIT = 0.9, 20, 4.0
# In a column that has been constant, any later change is far beyond this share of its value.
CONSTANT_UNIT = 2.0**-60
SORTED_AT_ONCE = 1 << 18
# Medians of squared distances in this range have met neither underflow nor overflow.
SAFE_SQUARES = {4: (2.0**-60, 2.0**60), 8: (2.0**-600, 2.0**600)}


def median_bandwidth(X: ArrayLike, Y: ArrayLike | None = None) -> float:
    """The median of the non-zero distances between the pooled rows.

    It is exact up to 2,000 rows, and beyond that comes from a fixed random subset of 2,000.

    Parameters
    ----------
    X : array_like or table
        Rows by features.
    Y : array_like or table, optional
        More rows.

    Returns
    -------
    float
        The median, or 1 if all rows are equal up to rounding.

    Notes
    -----
    Distances are those that a kernel with one bandwidth sees: numbers keep their units, and a
    category counts 1 where it differs. This is the median heuristic of [1]_.

    References
    ----------
    .. [1] Gretton, Borgwardt, Rasch, Schölkopf and Smola, "A Kernel Two-Sample Test", JMLR 13,
       2012.

    Examples
    --------
    >>> fastmmd.median_bandwidth([0, 0, 0, 0, 3])
    3.0
    """
    arrays, columns = as_samples(X=X) if Y is None else as_samples(X=X, Y=Y)
    schema = Schema.fit(arrays, columns, ignore_rounding=True)
    sample = Rows(*map(schema.encode, arrays))
    return _median(sample, sample.some(MEDIAN_ROWS), schema, 1.0)


def rbf(bandwidth: Bandwidth, schema: Schema) -> RBFKernel:
    return RBFKernel(sigma_of_columns(bandwidth, schema))


def default_bandwidth(sample: Sample, schema: Schema, most_rows: int = MEDIAN_ROWS) -> Bandwidth:
    """The median distance. A table's columns are each measured in their own spread."""
    rows = sample.some(most_rows)
    if schema.is_table:
        return standardised_bandwidth(sample, schema, rows)
    return _median(sample, rows, schema, 1.0)


def summary_kernel(sample: Sample, schema: Schema, most_rows: int = MEDIAN_ROWS) -> RBFKernel:
    return rbf(default_bandwidth(sample, schema, most_rows) / SUMMARY_DIVISOR, schema)


def standardised_bandwidth(
    sample: Sample, schema: Schema, rows: np.ndarray | None = None
) -> Bandwidth:
    """The median distance with each feature in its own unit; one number if those are equal."""
    rows = sample.some(LADDER_ROWS) if rows is None else rows
    units = feature_units(sample, schema, rows)
    if (units == units[0]).all() and not (rows == rows[0]).all():
        return _median(sample, rows, schema, 1.0)
    return units * _median(sample, rows, schema, tuple(units.tolist()))


def ladder_bandwidths(
    sample: Sample, schema: Schema, most_rows: int = LADDER_ROWS
) -> list[Bandwidth]:
    """The medians of the raw and of the standardised columns.

    Either alone is blind to some plain shifts: the first to one in a column of small units, the
    second to one beside many columns of faint noise. Raw distances need all columns to be numbers.
    """
    rows = sample.some(most_rows)
    if schema.categories or not schema.columns.all_numbers():
        return [standardised_bandwidth(sample, schema, rows)]
    if sample.n_features == 1 and np.any(rows != rows[0]):
        return [_median(sample, rows, schema, 1.0)]
    standardised = standardised_bandwidth(sample, schema, rows)
    if not isinstance(standardised, np.ndarray):
        return [standardised]
    return [_median(sample, rows, schema, 1.0), standardised]


def kernel_ladder(bandwidths: list[Bandwidth], schema: Schema) -> list[Kernel]:
    return [rbf(bandwidth * factor, schema) for bandwidth in bandwidths for factor in LADDER]


def gaussian(bandwidth: Bandwidth, schema: Schema) -> Formula:
    """As `rbf`, for the engine alone."""
    sigma = tuple(bandwidth.tolist()) if isinstance(bandwidth, np.ndarray) else bandwidth
    return Formula("gaussian", sigma, 0.5, n_categories=schema.n_categories)


def feature_units(sample: Sample | None, schema: Schema, rows: np.ndarray) -> np.ndarray:
    """Each feature's spread among some rows. The sample, if given, settles the constant ones."""
    n_numbers = rows.shape[1] - schema.n_categories
    units = np.full(rows.shape[1], CATEGORY_UNIT)
    if schema.categories and len(rows) >= IDENTIFIER_ROWS:
        codes = np.sort(rows[:, n_numbers : schema.columns.width], axis=0)
        distinct = (codes[1:] != codes[:-1]).mean(axis=0)
        units[n_numbers + np.flatnonzero(distinct > IDENTIFIER_SHARE)] = IDENTIFIER_UNIT
    centres, step = np.empty(n_numbers), SORTED_AT_ONCE // len(rows) + 1
    for part in (slice(j, min(j + step, n_numbers)) for j in range(0, n_numbers, step)):
        centres[part], units[part] = spreads(rows[:, part])
    if units.all():
        return units
    if sample is not None and len(rows) < len(sample):
        (constant,) = np.nonzero(units == 0)
        deviation = partial(_largest_deviations, constant, centres[constant])
        units[constant] = np.max(sample.collect(deviation), axis=0)
    (constant,) = np.nonzero(units == 0)
    if schema.open_ended:
        sizes = np.abs(centres[constant])
        units[constant] = np.maximum(CONSTANT_UNIT * np.where(sizes > 0, sizes, 1), 1e-300)
    else:  # they add nothing to any distance, so any unit will do
        units[constant] = units[units > 0].min() if units.any() else 1
    return units


def _largest_deviations(columns: np.ndarray, centres: np.ndarray, rows: np.ndarray) -> np.ndarray:
    values = rows[:, columns]
    return np.maximum(values.max(axis=0) - centres, centres - values.min(axis=0))


def _median(
    sample: Sample, rows: np.ndarray, schema: Schema, units: float | tuple[float, ...]
) -> float:
    """Of the non-zero distances between `rows`, in these units, or 1 if there are none."""
    metric = Formula("linear", units, n_categories=schema.n_categories)
    squares = gram(Rows(rows), (metric,)).condensed()[0]
    median, zeros = _median_root(squares)
    low, high = SAFE_SQUARES[working_dtype([rows.dtype]).itemsize]
    if zeros or not low < median * median < high:
        # Squares may have left the range of floats. A typical distance is a safe unit.
        scale = typical_distance(rows, units, schema.n_categories)
        if scale and not low < scale * scale < high:
            rescaled = np.multiply(units, scale).tolist()
            metric = metric._replace(sigma=rescaled if np.ndim(units) == 0 else tuple(rescaled))
            median = scale * _median_root(gram(Rows(rows), (metric,)).condensed()[0])[0]
    if not median and len(rows) < len(sample):
        # Nearly all rows are this one, so nearly all non-zero distances are to it.
        median = _median_root(gram(sample, (metric,), Rows(rows[:1])).matrix().ravel())[0]
    # Where most pairs hold a huge cell, leave the ladder room to double it.
    return min(median, 1e300 / np.max(units, initial=1)) if median > 1e150 else median or 1.0


def typical_distance(
    rows: np.ndarray, units: float | tuple[float, ...], n_categories: int
) -> float:
    """A power of 2 near the median gap between neighbouring rows, found without squaring; or 0."""
    halves = rows.astype(float) / 2
    with np.errstate(over="ignore"):
        gaps = np.abs(halves[1:] - halves[:-1])
        if n_categories:
            gaps[:, -n_categories:] = gaps[:, -n_categories:] > 0
        largest = (gaps / units).max(axis=1, initial=0)
    largest = np.sort(largest[largest > 0])
    if not len(largest):
        return 0.0
    return 2.0 ** min(max(math.frexp(min(largest[(len(largest) - 1) // 2], 1e308))[1], -1000), 1000)


def _median_root(squares: np.ndarray) -> tuple[float, int]:
    """The median root of those above 0, or 0; and the number of zeros. Reorders them."""
    zeros = len(squares) - int(np.count_nonzero(squares > 0))
    count = len(squares) - zeros
    if not count:
        return 0.0, zeros
    middle = zeros + count // 2
    squares.partition(middle)
    lower = squares[middle] if count % 2 else squares[:middle].max()
    return math.sqrt(lower) / 2 + math.sqrt(squares[middle]) / 2, zeros
