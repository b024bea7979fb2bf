"""A confidence interval for the population MMD²."""

import math
from statistics import NormalDist
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._advice import check_sight
from fastmmd._engine import KernelLike, Rows, gram, squared
from fastmmd._engine.reals import check_overflow
from fastmmd._input import as_number
from fastmmd._mmd2 import Problem
from fastmmd._pooled import Pooled
from fastmmd._two_sample.choice import LANDMARK_ROWS, PARTNERS, rows_for_all_pairs
from fastmmd._two_sample.pair_means import PairMeans, centred_square
from fastmmd._two_sample.runs import FEWEST_FOR_UNBIASED, RunPermutations, memory_for_test
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import as_kernel

EQUAL_ROWS = 1e-6  # a share of k(x, x) that is within float32's rounding of kernel sums


def mmd2_interval(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    confidence_level: float = 0.95,
    order: str = "auto",
    progress: bool = False,
) -> tuple[float, float]:
    """A confidence interval for the population MMD², cut at 0.

    Parameters
    ----------
    X, Y : array_like or table
        Rows by features, at least three each.
    kernel : Kernel, optional
        By default that of `mmd2`.
    confidence_level : float
        Between 0 and 1.
    order : {"auto", "time", "none"}
        As for `mmd_test`. For dependent rows, contiguous runs take the place of the rows.
    progress : bool
        Show progress bars.

    Returns
    -------
    low, high : float

    Notes
    -----
    With U the unbiased estimate [1]_, it is the hull of three intervals.

    - U ± z times the jackknife error. Alone, that covers only 85% at the 95% level when the
      samples are nearly alike.
    - {θ : (U - θ)² ≤ z² (v + cθ)}, where v is the variance of U for equal distributions and c its
      growth with θ.
    - Up to (√U + εD)², for a kind of row so rare that the smaller sample may lack it. Its share ε
      is -log(1 - level) / n, and D is the farthest that a row lies from the mean in feature space.

    From 20,000 pooled rows on, each row meets only a random part of the others, at least 1,000.
    That keeps the time linear, and widens the interval only where the samples are nearly alike.

    References
    ----------
    .. [1] Gretton, Borgwardt, Rasch, Schölkopf and Smola, "A Kernel Two-Sample Test", JMLR 13,
       2012.

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 1000))
    >>> low, high = fastmmd.mmd2_interval(X, Y + 1, fastmmd.RBFKernel(1))
    >>> low < 0.177 < high
    True
    """
    level = as_number(confidence_level, "confidence_level", 0, 1)
    z, pooled = -NormalDist().inv_cdf((1 - level) / 2), Pooled.read(X, Y, kernel, least=3)
    memory = memory_for_test(pooled, order)
    kernel = None if kernel is None else as_kernel(kernel)
    (bound,) = Problem.of(pooled, kernel).kernels
    if memory and min(pooled.n, pooled.m) >= FEWEST_FOR_UNBIASED:
        means = _of_runs(pooled, bound, memory, progress)
        z = _student(z, min(means.x.size, means.y.size) - 1)
    else:
        means = _of_rows(pooled, bound, progress)
    sums, square_sums = means.pooled_sums()
    row_means = sums / (len(sums) - 1)
    if kernel is not None:
        check_sight([kernel], pooled.sample, pooled.schema, row_means.mean(keepdims=True))
    with np.errstate(over="ignore", invalid="ignore"):
        estimate = float(means.mmd2()[0])
        ends = _jackknife_ends(means, estimate, z)
        ends += _score_ends(
            means, estimate, z, float(means.null_variance(centred_square(sums, square_sums)))
        )
        unseen = -math.log(1 - level) * max(memory, 1) / min(pooled.n, pooled.m)
        ends.append(
            (math.sqrt(max(estimate, 0)) + min(unseen, 1) * _farthest(means, row_means)) ** 2
        )
    check_overflow(np.array(ends))
    return max(0.0, float(min(ends))), max(0.0, float(max(ends)))


def _of_rows(pooled: Pooled, kernel: KernelLike, progress: bool) -> PairMeans:
    """Of the kernel and of its square, as are those of `_of_runs`."""
    sample, kernels = cast(Rows, pooled.sample), [kernel, squared(kernel)]
    x, y = sample.span(0, pooled.n), sample.span(pooled.n, len(sample))
    if len(sample) < LANDMARK_ROWS:
        return PairMeans.of_rows(Rows(x), Rows(y), kernels, progress)
    rng, partners = np.random.default_rng(0), max(PARTNERS, LANDMARK_ROWS**2 // (2 * len(sample)))
    x_rows, y_rows = (Rows(rows, order=rng.permutation(len(rows))) for rows in (x, y))
    return PairMeans.of_rows(x_rows, y_rows, kernels, progress, partners)


def _of_runs(pooled: Pooled, kernel: KernelLike, memory: int, progress: bool) -> PairMeans:
    """A run's mean feature counts as one row, and the mean kernel between runs as their kernel."""
    sample = pooled.sample
    runs = RunPermutations(
        pooled.n, pooled.m, memory, np.random.default_rng(0), FEWEST_FOR_UNBIASED
    )
    (table,), used = runs.run_means(sample, [kernel], rows_for_all_pairs(len(sample)), progress)
    table[np.diag_indices(len(table))] += (
        gram(Rows(sample.some(PARTNERS)), [kernel]).diagonal().mean() / used
    )
    return PairMeans.of_matrices(np.array([table, table * table]), runs.marked)


def _jackknife_ends(means: PairMeans, estimate: float, z: float) -> list[float]:
    variance = 0.0
    for side in means:
        # Leaving a row out moves the estimate by twice this, over the number of rows left.
        moves = side.own[0] * ((side.size - 1) / (side.size - 2)) - side.other[0]
        variance += 4 * moves.var() / (side.size - 1)
    return [estimate - z * math.sqrt(variance), estimate + z * math.sqrt(variance)]


def _score_ends(means: PairMeans, estimate: float, z: float, null_variance: float) -> list[float]:
    """The roots of (U - θ)² = z² (v + cθ), if there are any."""
    witnesses = [side.witness()[0] for side in means]
    biased = sum(float(each.mean()) for each in witnesses)
    growth = (
        4 * sum(float(each.var()) / len(each) for each in witnesses) / biased if biased > 0 else 0.0
    )
    lean = z * z * growth / 2
    square = z * z * (null_variance + growth * estimate) + lean * lean
    return (
        [estimate + lean - math.sqrt(square), estimate + lean + math.sqrt(square)]
        if square >= 0
        else []
    )


def _farthest(means: PairMeans, row_means: np.ndarray) -> float:
    """The largest distance of a row from the pooled mean, in feature space."""
    diagonal = np.concatenate([side.diagonal[0] for side in means])
    square, size = float((diagonal - 2 * row_means).max() + row_means.mean()), float(diagonal.max())
    # If all rows are equal up to rounding, an unseen one may be anywhere.
    return math.sqrt(square if square > EQUAL_ROWS * abs(size) else 2 * max(size, 0))


def _student(z: float, freedom: int) -> float:
    """The quantile of Student's t that matches a normal one, by the Cornish-Fisher series."""
    first = (z**3 + z) / 4
    second = (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + (first + (second + third / freedom) / freedom) / freedom
