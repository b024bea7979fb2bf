"""How much each column, taken alone, differs between two samples."""

from statistics import NormalDist

import numpy as np

from fastmmd._input import common_dtype

RANKED_AT_ONCE = 1 << 18
FALSE_ALARM_RATE = 0.01


def column_scores(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The Cramér-von Mises statistic over its mean under permutations; 0 for a constant column."""
    step = max(1, RANKED_AT_ONCE // (len(x) + len(y)))
    starts = range(0, x.shape[1], step)
    return np.concatenate([_scores(x[:, j : j + step], y[:, j : j + step]) for j in starts])


def _scores(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    n, m = len(x), len(y)
    columns = np.empty((x.shape[1], n + m), common_dtype([x.dtype, y.dtype]))
    columns[:, :n], columns[:, n:] = x.T, y.T
    order = columns.argsort()
    columns = np.take_along_axis(columns, order, axis=1)
    ranks = np.arange(1, n + m + 1)
    # Tied values count together, at the last of them.
    last = np.ones(columns.shape, bool)
    last[:, :-1] = columns[:, :-1] != columns[:, 1:]
    counts = np.diff(np.maximum.accumulate(last * ranks, axis=1), prepend=0)
    gaps = np.where(order < n, float(m), float(-n)).cumsum(axis=1)
    expected = np.einsum("ij,j->i", counts, ranks * (1 - ranks / (n + m))) * (n + m) / (n + m - 1)
    observed = np.einsum("ij,ij,ij->i", counts, gaps, gaps) / (n * m)
    return np.divide(observed, expected, out=np.zeros(len(columns)), where=expected > 0)


def chance_score(width: int) -> float:
    """The score that equal distributions rarely reach in any of so many columns.

    Such a quadratic form with mean 1 has a tail below that of χ² with one degree of freedom.
    """
    return NormalDist().inv_cdf(FALSE_ALARM_RATE / width / 2) ** 2
