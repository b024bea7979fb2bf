"""MMD² with its derivatives by the rows."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Given, Rows, gram, working_dtype
from fastmmd._estimators import pair_counts
from fastmmd._mmd2 import Problem, total_within
from fastmmd._pooled import Pooled
from fastmmd.kernels.kernel import Kernels


def mmd2_gradient(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernels | None = None,
    *,
    unbiased: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
) -> tuple[float, np.ndarray, np.ndarray]:
    """`mmd2`, and its derivatives by every value of X and of Y, in linear memory.

    Parameters
    ----------
    X, Y : array_like
        Rows by features, all numbers.
    kernel : Kernel or list of Kernel, optional
        Built-in kernels; a list means their sum. By default that of `mmd2`, whose bandwidth
        counts as a constant.
    unbiased, x_weights, y_weights
        As for `mmd2`.

    Returns
    -------
    value : float
    of_x, of_y : ndarray
        Shaped as X and Y, in float32 if both are. A table's columns are in the order of X's.

    Notes
    -----
    The derivative by row x is 2/n² Σ ∇k(x, x') - 2/nm Σ ∇k(x, y), with n(n - 1) for n² if
    `unbiased`. Where a kernel has no slope at distance 0, the slope counts as 0.

    Examples
    --------
    >>> value, of_x, of_y = fastmmd.mmd2_gradient([0.0], [3.0], fastmmd.EnergyKernel())
    >>> value, of_x, of_y
    (6.0, array([-2.]), array([2.]))
    """
    pooled = Pooled.read(X, Y, kernel)
    value, (of_x, of_y) = value_and_gradients(
        pooled, kernel, unbiased, x_weights, y_weights, (True, True)
    )
    return value, cast(np.ndarray, of_x), cast(np.ndarray, of_y)


def value_and_gradients(
    pooled: Pooled,
    kernel: Kernels | None,
    unbiased: bool,
    x_weights: ArrayLike | None,
    y_weights: ArrayLike | None,
    wanted: tuple[bool, bool],
) -> tuple[float, list[np.ndarray | None]]:
    """A gradient that is not wanted is None, and costs nothing."""
    kernels, weights = Problem.of(pooled, kernel, unbiased, x_weights, y_weights)
    _check_differentiable(pooled, kernels)
    dtype = working_dtype([pooled.sample.dtype])
    samples = [Rows(part.astype(dtype, copy=False)) for part in cast(Rows, pooled.sample).parts]
    sides = np.split(weights, [pooled.n]) if weights is not None else [None, None]
    masses = [len(rows) if w is None else w.sum() for rows, w in zip(samples, sides, strict=True)]
    *within, between = pair_counts(masses[0], masses[1], unbiased)
    value, gradients = 0.0, list[Any]([None, None])
    for own, other in (0, 1), (1, 0):
        rows, own_weights = samples[own], sides[own]
        if not wanted[own]:
            value += total_within(rows, kernels, own_weights, unbiased) / within[own]
            continue
        # Each pair counts in both orders, hence the 2. It goes into the weights to spare a pass.
        near = _scaled(own_weights, len(rows), 2 / within[own])
        far = _scaled(sides[other], len(samples[other]), -2 / between)
        own_sums, gradient = gram(rows, kernels, rows).gradient(near, unbiased)
        other_sums, pull = gram(rows, kernels, samples[other]).gradient(far)
        gradient += pull
        # The pairs between the samples are shared out among the sides that visit them.
        sums = own_sums / 2 + other_sums / sum(wanted)
        if own_weights is not None:
            sums *= own_weights
            gradient *= own_weights[:, None]
        value += float(sums.sum())
        shape = len(rows), *pooled.schema.columns.item_shape
        gradients[own] = gradient.astype(dtype, copy=False).reshape(shape)
    return value if unbiased else max(value, 0.0), gradients


def _check_differentiable(pooled: Pooled, kernels: list[Any]) -> None:
    for kernel in kernels:
        if isinstance(kernel, Given):
            raise TypeError(
                f"fastmmd cannot differentiate your own kernel {kernel.name}; gradients need "
                "built-in kernels, such as RBFKernel"
            )
    schema = pooled.schema
    if schema.n_categories:
        column = schema.columns.called((*schema.categories, *schema.gaps)[0])
        raise TypeError(f"{column} has gaps or categories, which have no gradient; drop it")


def _scaled(weights: np.ndarray | None, count: int, factor: float) -> np.ndarray:
    return np.full(count, factor) if weights is None else weights * factor
