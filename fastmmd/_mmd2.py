"""The value of MMD², for samples in memory or on a cluster."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import default_bandwidth, gaussian
from fastmmd._engine import KernelLike, Sample, Weights, constant_diagonal, gram
from fastmmd._engine.reals import check_overflow
from fastmmd._estimators import mmd2_of_sums
from fastmmd._input import as_weights, check_row_count
from fastmmd._pooled import Pooled
from fastmmd.kernels.kernel import Kernels, as_kernels


class Problem(NamedTuple):
    """The checked arguments of `mmd2`: kernels to add up, and a weight for each pooled row."""

    kernels: list[KernelLike]
    weights: Weights

    @classmethod
    def of(
        cls,
        pooled: Pooled,
        kernel: Kernels | None,
        unbiased: bool = False,
        x_weights: ArrayLike | None = None,
        y_weights: ArrayLike | None = None,
    ) -> "Problem":
        weights = None
        if x_weights is not None or y_weights is not None:
            if unbiased:
                raise ValueError("x_weights and y_weights do not combine with unbiased=True")
            weights = np.ones(len(pooled.sample))
            if x_weights is not None:
                weights[: pooled.n] = as_weights(x_weights, "x_weights", pooled.n)
            if y_weights is not None:
                weights[pooled.n :] = as_weights(y_weights, "y_weights", pooled.m)
        if unbiased:
            check_row_count(pooled.n, "X", 2)
            check_row_count(pooled.m, "Y", 2)
        if kernel is None:
            bandwidth = default_bandwidth(pooled.sample, pooled.schema)
            return cls([gaussian(bandwidth, pooled.schema)], weights)
        return cls(pooled.bind(as_kernels(kernel)), weights)


def mmd2_of(pooled: Pooled, problem: Problem, unbiased: bool, progress: bool) -> float:
    (sample, n, _), (kernels, weights) = pooled, problem
    pairs = gram(sample, kernels, progress=progress)
    sums = pairs.split_sums(n, weights)
    within_x, within_y, xy = (sums[0] if len(sums) == 1 else sums.sum(axis=0)).tolist()
    xx, yy, x_mass, y_mass = 2 * within_x, 2 * within_y, float(n), float(sample.count - n)
    constants = constant_diagonal(kernels)
    if weights is not None:
        x_mass, y_mass = weights[:n].sum(), weights[n:].sum()
    if weights is None and constants and not unbiased:
        xx, yy = xx + n * sum(constants), yy + y_mass * sum(constants)
    elif not unbiased:
        own = pairs.diagonal().sum(axis=0) * (1 if weights is None else weights**2)
        xx, yy = xx + own[:n].sum(), yy + own[n:].sum()
    value = float(mmd2_of_sums(xx, yy, xy, x_mass, y_mass, bool(unbiased)))
    if value - value:  # NaN or infinity
        check_overflow(value)
    return value if unbiased else max(0.0, value)


def total_within(
    sample: Sample, kernels: list[KernelLike], weights: Weights = None, unbiased: bool = False
) -> float:
    """The weighted sum of the kernels over the ordered pairs, with i = j unless `unbiased`."""
    pairs = gram(sample, kernels)
    sums = pairs.sums(weights).sum(axis=0)
    if not unbiased:
        sums += pairs.diagonal().sum(axis=0) * (1 if weights is None else weights)
    return float((sums if weights is None else sums * weights).sum())


def witness_of(pooled: Pooled, at: Sample, kernels: list[KernelLike], progress: bool) -> np.ndarray:
    weights = np.full(len(pooled.sample), -pooled.n / pooled.m)  # times n, to keep their digits
    weights[: pooled.n] = 1
    pairs = gram(at, kernels, pooled.sample, progress=progress)
    return pairs.sums(weights).sum(axis=0) / pooled.n
