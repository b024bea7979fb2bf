"""The squared MMD and its witness function."""

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import median_distance
from fastmmd._engine import Rows, Sample, gram
from fastmmd._input import as_rows, as_samples, as_weights, check_row_count
from fastmmd.kernels import Kernel, RBFKernel
from fastmmd.kernels.kernel import as_kernel


def mmd2(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    unbiased: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    progress: bool = False,
) -> float:
    """The squared maximum mean discrepancy: mean K_XX + mean K_YY - 2 mean K_XY.

    Parameters
    ----------
    X, Y : array_like
        Rows by features.
    kernel : Kernel, optional
        By default RBF at ``median_bandwidth(X, Y)``.
    unbiased : bool
        Leave out the diagonals of K_XX and K_YY. The result can then be negative.
    x_weights, y_weights : array_like, optional
        A non-negative weight for each row; 2 equals a repeated row. Not with `unbiased`.
    progress : bool
        Show a progress bar.

    Returns
    -------
    float

    Examples
    --------
    >>> round(fastmmd.mmd2([0, 1], [2, 3], fastmmd.RBFKernel(1)), 4)
    1.1624
    """
    x, columns = as_rows(X, "X")
    y, _ = as_rows(Y, "Y", columns)
    return mmd2_of(Rows(x, y), len(x), kernel, unbiased, x_weights, y_weights, progress)


def mmd2_of(
    pooled: Sample,
    n: int,
    kernel: Kernel | None,
    unbiased: bool,
    x_weights: ArrayLike | None,
    y_weights: ArrayLike | None,
    progress: bool,
) -> float:
    """X is the first n of the pooled rows."""
    m = pooled.count - n
    weights = None
    if x_weights is not None or y_weights is not None:
        if unbiased:
            raise ValueError("x_weights and y_weights do not combine with unbiased=True")
        weights = np.ones(n + m)
        if x_weights is not None:
            weights[:n] = as_weights(x_weights, "x_weights", n)
        if y_weights is not None:
            weights[n:] = as_weights(y_weights, "y_weights", m)
    if unbiased:
        check_row_count(n, "X", 2)
        check_row_count(m, "Y", 2)
    pairs = gram(pooled, (kernel_or_median(kernel, pooled),), progress=progress)
    sides = np.zeros(n + m, np.int64)
    sides[n:] = 1
    (xx, _), (xy, yy) = pairs.bin_sums(2, sides, weights, ordered=True).tolist()[0]
    if unbiased:
        return 2 * (xx / (n * (n - 1)) + yy / (m * (m - 1)) - xy / (n * m))
    constant = pairs.constant_diagonal()
    if weights is None and constant:
        x_mass, y_mass, x_own, y_own = n, m, n * constant[0], m * constant[0]
    else:
        weights = np.ones(n + m) if weights is None else weights
        own = pairs.diagonal()[0] * weights**2
        x_mass, y_mass, x_own, y_own = (p.sum() for a in (weights, own) for p in (a[:n], a[n:]))
    within = (2 * xx + x_own) / x_mass**2 + (2 * yy + y_own) / y_mass**2
    return max(0.0, float(within - 2 * xy / (x_mass * y_mass)))


def witness(
    X: ArrayLike,
    Y: ArrayLike,
    at: ArrayLike,
    kernel: Kernel | None = None,
    *,
    progress: bool = False,
) -> np.ndarray:
    """The witness function, mean k(at, X) - mean k(at, Y): positive where X is denser.

    Parameters
    ----------
    X, Y : array_like
        Rows by features.
    at : array_like
        The rows at which to evaluate it.
    kernel : Kernel, optional
        By default RBF at ``median_bandwidth(X, Y)``.
    progress : bool
        Show a progress bar.

    Returns
    -------
    ndarray
        One value for each row of `at`.

    Examples
    --------
    >>> fastmmd.witness([0], [2], [0, 1, 2], fastmmd.RBFKernel(1)).round(2)
    array([ 0.86,  0.  , -0.86])
    """
    (x, y), columns = as_samples(X=X, Y=Y)
    points, _ = as_rows(at, "at", columns, least=0)
    return witness_of(Rows(x, y), len(x), Rows(points), kernel, progress)


def witness_of(
    pooled: Sample, n: int, at: Sample, kernel: Kernel | None, progress: bool
) -> np.ndarray:
    weights = np.full(pooled.count, -n / (pooled.count - n))
    weights[:n] = 1
    pairs = gram(at, (kernel_or_median(kernel, pooled),), pooled, progress=progress)
    return pairs.sums(weights)[0] / n


def kernel_or_median(kernel: Kernel | None, pooled: Sample) -> Kernel:
    return RBFKernel(median_distance(pooled)) if kernel is None else as_kernel(kernel)
