"""Saying where two samples differ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import LADDER_ROWS, some_rows, standardised_kernel, summary_kernel
from fastmmd._engine import Gram, Rows, Squared
from fastmmd._input import Columns, as_samples, as_whole_number
from fastmmd._two_sample.columns import chance_score, column_scores
from fastmmd._two_sample.sums import SampleSums, centred_square
from fastmmd.kernels import Kernel
from fastmmd.kernels._built_in import RadialKernel
from fastmmd.kernels.kernel import as_kernel

NAMED_COLUMNS = 5
# Standardised columns are used if they show a difference of so many errors, twice as clearly.
CLEAR_DIFFERENCE = 4


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The result of `explain`.

    Attributes
    ----------
    x_rows, y_rows : ndarray of int
        Indices of varied rows of the kinds most over-represented in X, and in Y.
    feature_scores : ndarray
        For each column taken alone, the Cramér-von Mises statistic over its mean for equal
        distributions. It is about 1 by chance, in any units.
    feature_names : list of str
        The column names, or "x0", "x1" and so on.
    """

    x_rows: np.ndarray
    y_rows: np.ndarray
    feature_scores: np.ndarray
    feature_names: list[str]

    def __repr__(self) -> str:
        scores = self.feature_scores
        count = int((scores > chance_score(len(scores))).sum())
        named = np.argsort(-scores, kind="stable")[: min(count, NAMED_COLUMNS)]
        listed = ", ".join(f"{self.feature_names[j]!r} ({scores[j]:.1f})" for j in named)
        more = f" and {count - len(named)} more" if count > len(named) else ""
        none = "no column stands out; any difference lies in how they vary together"
        return (
            "Where the samples differ\n"
            f"  columns    {listed + more or none}\n"
            f"  rows of X  {self.x_rows.tolist()}\n"
            f"  rows of Y  {self.y_rows.tolist()}"
        )


def explain(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    n_rows: int = 5,
    progress: bool = False,
) -> Explanation:
    """Say in which rows and columns two samples differ. Test first that they do.

    Parameters
    ----------
    X, Y : array_like
        Rows by features, at least two each.
    kernel : Kernel, optional
        Its witness picks the rows. By default RBF at a third of the median distance, on
        standardised columns if only those show a clear difference.
    n_rows : int
        How many rows to name in each sample, at most.
    progress : bool
        Show progress bars.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 500, 3))
    >>> int(fastmmd.explain(X, Y + [0, 0, 1]).feature_scores.argmax())
    2
    """
    n_rows = as_whole_number(n_rows, "n_rows")
    (x, y), columns = as_samples(X=X, Y=Y, least=2)
    return explain_rows(x, y, columns, kernel, n_rows, progress)


def explain_rows(
    x: np.ndarray,
    y: np.ndarray,
    columns: Columns,
    kernel: Kernel | None,
    n_rows: int,
    progress: bool = False,
) -> Explanation:
    pooled, n = Rows(x, y), len(x)
    kernels = [summary_kernel(pooled) if kernel is None else as_kernel(kernel)]
    if kernel is None and pooled.width > 1:
        kernels.append(standardised_kernel(pooled, 1 / 3))
    sums = SampleSums(pooled, kernels, progress)
    choice = _clearest(pooled, kernels, sums) if len(kernels) > 1 else 0
    witness, chosen = sums.witness()[choice], kernels[choice]
    likeness = chosen if isinstance(chosen, RadialKernel) else summary_kernel(pooled)
    return Explanation(
        _varied_peaks(Rows(x), witness[:n], likeness, n_rows),
        _varied_peaks(Rows(y), -witness[n:], likeness, n_rows),
        column_scores(x, y),
        list(columns.names or (f"x{j}" for j in range(columns.width))),
    )


def _clearest(pooled: Rows, kernels: list[Kernel], sums: SampleSums) -> int:
    few = Rows(some_rows(pooled, LADDER_ROWS))
    squares = centred_square(*np.split(Gram(few, [*kernels, *map(Squared, kernels)]).sums(), 2))
    errors = np.sqrt(2 * squares) * (1 / sums.n + 1 / sums.m)
    raw, standardised = np.divide(sums.mmd2(), errors, out=np.zeros(2), where=errors > 0)
    return int(standardised > max(2 * raw, CLEAR_DIFFERENCE))


def _varied_peaks(rows: Rows, heights: np.ndarray, likeness: Kernel, count: int) -> np.ndarray:
    """Take the highest row, lower the rows like it, and repeat."""
    heights, peaks = heights.copy(), []
    for _ in range(min(count, len(rows))):
        peaks.append(peak := int(heights.argmax()))
        alike = Gram(rows, [likeness], Rows(rows.take(np.array([peak])))).matrix()[0, :, 0]
        heights -= max(heights[peak], 0) * alike
        heights[alike >= 1] = np.finfo(float).min  # copies come last
        heights[peaks] = -np.inf
    return np.array(peaks, np.int64)
