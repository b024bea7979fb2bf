"""The squared MMD and its witness function."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Rows
from fastmmd._input import Schema, as_rows, as_samples, check_finite
from fastmmd._mmd2 import Problem, mmd2_of, witness_of
from fastmmd._pooled import Pooled
from fastmmd.kernels.kernel import Kernels


def mmd2(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernels | None = None,
    *,
    unbiased: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    progress: bool = False,
) -> Any:
    """The squared maximum mean discrepancy: mean K_XX + mean K_YY - 2 mean K_XY.

    Parameters
    ----------
    X, Y : array_like or table
        Rows by features.
    kernel : Kernel or list of Kernel, optional
        A list means their sum. By default RBF at the median distance, with a table's columns
        each measured in their own spread.
    unbiased : bool
        Leave out the diagonals of K_XX and K_YY. The result can then be negative.
    x_weights, y_weights : array_like, optional
        A non-negative weight for each row; 2 equals a repeated row. Not with `unbiased`.
    progress : bool
        Show a progress bar.

    Returns
    -------
    float or torch.Tensor
        A tensor that can be differentiated, if X or Y is a tensor that requires a gradient.

    Notes
    -----
    The biased estimate is Σ k(x, x') / n² + Σ k(y, y') / m² - 2 Σ k(x, y) / nm. The unbiased one
    leaves out the pairs of a row with itself, and divides by n(n - 1) and m(m - 1) [1]_.

    References
    ----------
    .. [1] Gretton, Borgwardt, Rasch, Schölkopf and Smola, "A Kernel Two-Sample Test", JMLR 13,
       2012.

    Examples
    --------
    >>> round(fastmmd.mmd2([0, 1], [2, 3], fastmmd.RBFKernel(1)), 4)
    1.1624
    """
    if _needs_gradient(X, Y, x_weights, y_weights):
        from fastmmd._autograd import differentiable_mmd2

        return differentiable_mmd2(X, Y, kernel, unbiased, x_weights, y_weights)
    pooled = Pooled.read(X, Y, kernel)
    problem = Problem.of(pooled, kernel, unbiased, x_weights, y_weights)
    return mmd2_of(pooled, problem, unbiased, progress)


def _needs_gradient(*arguments: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch is None:
        return False
    for argument in arguments:
        if (
            isinstance(argument, list | tuple)
            and argument
            and getattr(argument[0], "requires_grad", False)
        ):
            raise TypeError("a list of tensors would get no gradient; pass torch.stack of it")
        if isinstance(argument, torch.Tensor) and argument.requires_grad:
            return bool(torch.is_grad_enabled())
    return False


def witness(
    X: ArrayLike,
    Y: ArrayLike,
    at: ArrayLike,
    kernel: Kernels | None = None,
    *,
    progress: bool = False,
) -> np.ndarray:
    """The witness function, mean k(at, X) - mean k(at, Y): positive where X is denser.

    Parameters
    ----------
    X, Y : array_like or table
        Rows by features.
    at : array_like or table
        The rows at which to evaluate it.
    kernel : Kernel or list of Kernel, optional
        A list means their sum. By default RBF at the median distance, with a table's columns
        each measured in their own spread.
    progress : bool
        Show a progress bar.

    Returns
    -------
    ndarray
        One value for each row of `at`.

    Notes
    -----
    It is the difference of the two kernel mean embeddings. Its mean over X less its mean over Y
    is the biased MMD² [1]_.

    References
    ----------
    .. [1] Gretton, Borgwardt, Rasch, Schölkopf and Smola, "A Kernel Two-Sample Test", JMLR 13,
       2012.

    Examples
    --------
    >>> fastmmd.witness([0], [2], [0, 1, 2], fastmmd.RBFKernel(1)).round(2)
    array([ 0.86,  0.  , -0.86])
    """
    (x, y), columns = as_samples(X=X, Y=Y)
    points, known = as_rows(at, "at", columns, least=0)
    # Gaps in `at` alone need flags too, but `at` must not move the fills or the bandwidth.
    flag_all = bool(known and known.kinds and np.isnan(points).any())
    if flag_all and columns.kinds is None:
        check_finite(points, "at", 0, known)
    columns = columns._replace(names=known and known.names)
    schema = Schema.fit((x, y), columns, ignore_rounding=kernel is None, flag_all=flag_all)
    pooled = Pooled(Rows(schema.encode(x), schema.encode(y)), len(x), schema)
    return witness_of(
        pooled, Rows(schema.encode(points, known)), Problem.of(pooled, kernel).kernels, progress
    )
