"""A confidence interval for the population MMD²."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._distances import kernel_or_median
from fastmmd._engine import Rows, Squared
from fastmmd._input import as_number, as_samples
from fastmmd._two_sample.sums import SampleSums, centred_square
from fastmmd.kernels import Kernel


def mmd2_interval(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    confidence_level: float = 0.95,
    progress: bool = False,
) -> tuple[float, float]:
    """A confidence interval for the population MMD², cut at 0.

    With U the unbiased estimate, it is the hull of U ± z times the jackknife error and of
    {θ : (U - θ)² ≤ z² (v + cθ)}, where v is the variance of U for equal distributions and c its
    growth with θ. The second keeps the coverage when the samples are nearly alike.

    Parameters
    ----------
    X, Y : array_like
        Rows by features, at least three each.
    kernel : Kernel, optional
        By default RBF at ``median_bandwidth(X, Y)``.
    confidence_level : float
        Between 0 and 1.
    progress : bool
        Show progress bars.

    Returns
    -------
    low, high : float

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 1000))
    >>> low, high = fastmmd.mmd2_interval(X, Y + 1, fastmmd.RBFKernel(1))
    >>> low < 0.177 < high
    True
    """
    level = as_number(confidence_level, "confidence_level", 0, 1)
    z = -NormalDist().inv_cdf((1 - level) / 2)
    (x, y), _ = as_samples(X=X, Y=Y, least=3)
    n, m, pooled = len(x), len(y), Rows(x, y)
    kernel = kernel_or_median(kernel, pooled)
    sums = SampleSums(pooled, [kernel, Squared(kernel)], progress)
    estimate, to_x, to_y = float(sums.mmd2()[0]), sums.to_x[0], sums.to_y[0]

    # Leaving a row out moves the estimate by twice these, over the number of rows left.
    x_moves, y_moves = to_x[:n] / (n - 2) - to_y[:n] / m, to_y[n:] / (m - 2) - to_x[n:] / n
    margin = 2 * z * math.sqrt(x_moves.var() / (n - 1) + y_moves.var() / (m - 1))
    ends = [estimate - margin, estimate + margin]

    at_x, at_y = np.split(sums.witness()[0], [n])
    biased = at_x.mean() - at_y.mean()
    growth = 4 * (at_x.var() / n + at_y.var() / m) / biased if biased > 0 else 0.0
    variance = 2 * centred_square(*sums.to_all) * (1 / n + 1 / m) ** 2
    lean = z * z * growth / 2
    reach = z * z * (variance + growth * estimate) + lean * lean
    if reach >= 0:
        ends += [estimate + lean - math.sqrt(reach), estimate + lean + math.sqrt(reach)]
    return max(0.0, float(min(ends))), max(0.0, float(max(ends)))
