"""Bandwidths from the data."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Formula, Gram, Rows, Sample, gram
from fastmmd._input import as_samples, working_dtype
from fastmmd.kernels import Kernel, RBFKernel

MEDIAN_ROWS = 2000
# Widths that are a factor of two apart need only a rough median.
LADDER_ROWS = 1000
LADDER = [2.0**power for power in range(-5, 2)]
SORTED_AT_ONCE = 1 << 18
NEGATIVE_DISTANCE = (Formula("negative_root"),)


def median_bandwidth(X: ArrayLike, Y: ArrayLike | None = None) -> float:
    """The median of the non-zero distances between the pooled rows.

    It is exact up to 2,000 rows, and beyond that comes from a fixed random subset of 2,000.

    Parameters
    ----------
    X : array_like
        Rows by features.
    Y : array_like, optional
        More rows.

    Returns
    -------
    float
        The median, or 1 if all rows are equal.

    Examples
    --------
    >>> fastmmd.median_bandwidth([0, 0, 0, 0, 3])
    3.0
    """
    arrays, _ = as_samples(X=X) if Y is None else as_samples(X=X, Y=Y)
    return median_distance(Rows(*arrays))


def median_distance(sample: Sample, most_rows: int = MEDIAN_ROWS) -> float:
    return _median(sample, some_rows(sample, most_rows))


def summary_kernel(sample: Sample, most_rows: int = MEDIAN_ROWS) -> RBFKernel:
    """Narrower than the median, at which a summary would match little more than the mean."""
    return RBFKernel(median_distance(sample, most_rows) / 3)


def standardised_kernel(sample: Sample, factor: float = 1) -> RBFKernel:
    """At `factor` times the median, with each column measured in its own spread."""
    return RBFKernel(factor * _standardised_sigma(sample, some_rows(sample, LADDER_ROWS)))


def kernel_ladder(sample: Sample) -> list[Kernel]:
    """Widths around the median, on the raw and on the standardised columns."""
    rows = some_rows(sample, LADDER_ROWS)
    sigmas: list[float | np.ndarray] = [_median(sample, rows)]
    if sample.width > 1 and np.ndim(standardised := _standardised_sigma(sample, rows)):
        sigmas.append(standardised)
    return [RBFKernel(sigma * factor) for sigma in sigmas for factor in LADDER]


def some_rows(sample: Sample, most: int) -> np.ndarray:
    return sample.take(np.arange(len(sample)) if len(sample) <= most else _picks(len(sample), most))


@lru_cache(maxsize=8)
def _picks(count: int, size: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def _median(sample: Sample, rows: np.ndarray) -> float:
    median = _negated_median(Gram(Rows(rows), NEGATIVE_DISTANCE).condensed())
    if not median and len(rows) < len(sample):
        # Nearly all rows are this one, so nearly all non-zero distances are to it.
        median = _negated_median(gram(sample, NEGATIVE_DISTANCE, Rows(rows[:1])).sums()[0])
    return median or 1.0


def _negated_median(values: np.ndarray) -> float:
    """Of those values that are below 0, or 0 if there are none. Reorders them."""
    count = np.count_nonzero(values < 0)
    if not count:
        return 0.0
    values.partition(count // 2)
    upper = float(values[count // 2])
    lower = upper if count % 2 else float(values[: count // 2].max())
    return -(lower / 2 + upper / 2)


def _standardised_sigma(sample: Sample, rows: np.ndarray) -> float | np.ndarray:
    """One number if the columns are equally spread."""
    step = SORTED_AT_ONCE // len(rows) + 1
    spreads = np.concatenate(
        [_spreads(rows[:, j : j + step]) for j in range(0, sample.width, step)]
    )
    varied = spreads > 0
    # A constant column has no unit to go by, and any change in it should count.
    spreads[~varied] = spreads[varied].min() if varied.any() else 1
    if (spreads == spreads[0]).all():
        return _median(sample, rows)
    in_spreads = NEGATIVE_DISTANCE[0]._replace(sigma=tuple(spreads.tolist()))
    return spreads * _negated_median(Gram(Rows(rows), (in_spreads,)).condensed())


def _spreads(rows: np.ndarray) -> np.ndarray:
    """Each column's median non-zero deviation: robust to stray values, and to mostly equal ones."""
    count, width = rows.shape
    columns = np.array(rows.T, working_dtype([rows.dtype]), order="C")
    columns.sort()
    deviations = np.abs(columns - columns[:, count // 2, None])
    deviations.sort()
    zeros = np.count_nonzero(deviations == 0, axis=1)
    return deviations[np.arange(width), np.minimum((zeros + count) // 2, count - 1)].astype(float)
