"""Saying where two samples differ."""

from collections import Counter
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._advice import check_sight
from fastmmd._bandwidth import (
    LADDER_ROWS,
    SUMMARY_DIVISOR,
    default_bandwidth,
    gaussian,
    ladder_bandwidths,
)
from fastmmd._engine import Formula, KernelLike, Rows, gram, kernel_row, squared
from fastmmd._engine.rows import fixed_subset
from fastmmd._input import Columns, Seed, as_generator, as_whole_number, level_names
from fastmmd._pooled import Pooled
from fastmmd._two_sample.choice import FEW_UNITS, choose_design, rows_for_all_pairs
from fastmmd._two_sample.columns import LevelNames, compare_columns
from fastmmd._two_sample.design import Design
from fastmmd._two_sample.pair_means import PairMeans, centred_square
from fastmmd._two_sample.report import Explanation
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import as_kernel

# Standardised columns are used if they show a difference of so many errors, twice as clearly.
CLEAR_DIFFERENCE = 4


def explain(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    n_rows: int = 5,
    groups: tuple[ArrayLike, ArrayLike] | None = None,
    order: str = "auto",
    rng: Seed = None,
    progress: bool = False,
) -> Explanation:
    """Say in which columns two samples differ and how, and which rows show it.

    Parameters
    ----------
    X, Y : array_like or table
        Rows by features, at least two each.
    kernel : Kernel, optional
        Its witness picks the rows. By default RBF at a third of the median distance, on
        standardised columns for a table, or if only those show a clear difference.
    n_rows : int
        How many rows to name in each sample, at most.
    groups, order, rng
        As for `mmd_test`, whose resampling gives the columns' p-values.
    progress : bool
        Show progress bars.

    Returns
    -------
    Explanation

    Notes
    -----
    A column's statistic is Σ δ_c² / p_c(1 - p_c), where δ_c is the difference between the samples
    in a share of rows, and p_c that share among all rows. The shares are those up to each of 15
    quantiles, of each level, and of the gaps. The p-values come from 999 resamples by the
    step-down max-T method [1]_. From 20,000 pooled rows on, the rows are picked from a random
    part of the samples, which keeps the time linear.

    References
    ----------
    .. [1] Westfall and Young, "Resampling-Based Multiple Testing", Wiley, 1993.

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 500, 3))
    >>> why = fastmmd.explain(X, Y + [0, 0, 1], rng=0)
    >>> (why.feature_pvalues <= 0.01).tolist(), why.changes["x2"]
    ([False, False, True], 'median ... → ...')
    """
    n_rows, generator = as_whole_number(n_rows, "n_rows"), as_generator(rng)
    pooled = Pooled.read(X, Y, None, least=2)
    design, _ = choose_design(pooled, FEW_UNITS, groups, order, generator)

    def names(rows: np.ndarray) -> dict[float, str]:
        return level_names(X, rows) if rows[0] < pooled.n else level_names(Y, rows - pooled.n)

    return explanation_of(pooled, pooled.schema.columns, kernel, n_rows, design, names, progress)


def explanation_of(
    pooled: Pooled,
    columns: Columns,
    kernel: Any,
    n_rows: int,
    design: Design,
    names: LevelNames,
    progress: bool = False,
) -> Explanation:
    """`columns` may know the kind of a column that was empty when the schema was fitted."""
    x, y = (pooled.schema.decode(part) for part in cast(Rows, pooled.sample).parts)
    scores, pvalues, changes = compare_columns(x, y, columns, design, names)
    labels = _distinct(columns.labels())
    x_rows, y_rows = _typical_rows(pooled, kernel, n_rows, progress)
    return Explanation(
        x_rows, y_rows, scores, labels, pvalues, dict(zip(labels, changes, strict=True))
    )


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


def _typical_rows(pooled: Pooled, kernel: Any, count: int, progress: bool) -> list[np.ndarray]:
    sample, schema, most = pooled.sample, pooled.schema, rows_for_all_pairs(len(pooled.sample))
    # A small sample is kept whole, and leaves more of the rows to the other.
    sizes = pooled.n, pooled.m
    picks = [
        fixed_subset(size, max(most // 2, most - other)) for size, other in (sizes, sizes[::-1])
    ]
    x, y = Rows(sample.take(picks[0])), Rows(sample.take(pooled.n + picks[1]))
    if kernel is not None:
        kernels = pooled.bind([kernel := as_kernel(kernel)])
    else:
        bandwidths = ladder_bandwidths(sample, schema)[-1 if schema.is_table else 0 :]
        kernels = [gaussian(bandwidth / SUMMARY_DIVISOR, schema) for bandwidth in bandwidths]
    means = PairMeans.of_rows(x, y, kernels, progress)
    if kernel is not None:
        check_sight(
            [kernel], sample, schema, means.pooled_sums().mean(axis=1) / (len(x) + len(y) - 1)
        )
    choice = _clearest(pooled, kernels, means) if len(kernels) > 1 else 0
    likeness = kernels[choice]
    if not isinstance(likeness, Formula) or likeness.value_at_zero != 1:
        likeness = gaussian(
            default_bandwidth(sample, schema, LADDER_ROWS) / SUMMARY_DIVISOR, schema
        )
    return [
        indices[_varied_peaks(rows, side.witness()[choice], likeness, count)].astype(np.int64)
        for indices, rows, side in zip(picks, (x, y), means, strict=True)
    ]


def _clearest(pooled: Pooled, kernels: list[KernelLike], means: PairMeans) -> int:
    few = Rows(pooled.sample.some(LADDER_ROWS))
    squares = centred_square(*np.split(gram(few, [*kernels, *map(squared, kernels)]).sums(), 2))
    errors = np.sqrt(means.null_variance(squares))
    raw, standardised = np.divide(means.mmd2(), errors, out=np.zeros(2), where=errors > 0)
    return int(standardised > max(2 * raw, CLEAR_DIFFERENCE))


def _varied_peaks(rows: Rows, heights: np.ndarray, likeness: KernelLike, count: int) -> list[int]:
    """Take the highest row, lower the rows like it, and repeat."""
    peaks: list[int] = []
    for _ in range(min(count, len(rows))):
        peaks.append(peak := int(heights.argmax()))
        (alike,) = kernel_row(rows, [likeness], rows.span(peak, peak + 1))
        heights -= max(heights[peak], 0) * alike
        heights[alike >= 1] = np.finfo(float).min  # copies come last
        heights[peaks] = -np.inf
    return peaks
