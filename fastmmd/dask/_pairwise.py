"""The functions that visit all pairs of rows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd import mmd_critic
from fastmmd._distances import mmd2_of, witness_of
from fastmmd._engine import Sample
from fastmmd._input import Columns, Seed
from fastmmd._two_sample.testing import MMDTestResult, mmd_test_of
from fastmmd.dask import _gram  # noqa: F401 (registers the cluster's engine)
from fastmmd.dask._rows import ClusterRows, as_dask_rows
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import Kernels


def _pooled(X: Any, Y: Any, least: int = 1) -> tuple[ClusterRows, int, Columns | None]:
    x, columns = as_dask_rows(X, "X", None, least)
    y, columns = as_dask_rows(Y, "Y", columns, least)
    return ClusterRows.checked(x, "X").stacked(ClusterRows.checked(y, "Y")), len(x), columns


def mmd2(
    X: Any,
    Y: Any,
    kernel: Kernel | None = None,
    *,
    unbiased: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    progress: bool = False,
) -> float:
    """`fastmmd.mmd2` for Dask arrays, with the same parameters. Weights are in memory.

    Returns
    -------
    float

    Examples
    --------
    >>> import dask.array as da, fastmmd.dask
    >>> round(fastmmd.dask.mmd2(da.arange(2), da.arange(2, 4), fastmmd.RBFKernel(1)), 4)
    1.1624
    """
    pooled, n, _ = _pooled(X, Y)
    return mmd2_of(pooled, n, kernel, unbiased, x_weights, y_weights, progress)


def witness(
    X: Any, Y: Any, at: Any, kernel: Kernel | None = None, *, progress: bool = False
) -> np.ndarray:
    """`fastmmd.witness` for Dask arrays, with the same parameters.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import dask.array as da, fastmmd.dask
    >>> fastmmd.dask.witness(da.zeros(9), da.full(9, 2), [0], fastmmd.RBFKernel(1)).round(2)
    array([0.86])
    """
    pooled, n, columns = _pooled(X, Y)
    points = ClusterRows.checked(as_dask_rows(at, "at", columns, 0)[0], "at")
    return witness_of(pooled, n, points, kernel, progress)


def mmd_test(
    X: Any,
    Y: Any,
    kernel: Kernels | None = None,
    *,
    method: str = "auto",
    n_resamples: int = 999,
    groups: None = None,
    rng: Seed = None,
    progress: bool = False,
) -> MMDTestResult:
    """`fastmmd.mmd_test` for Dask arrays. It runs binned, and refuses "exact" and `groups`.

    Returns
    -------
    MMDTestResult

    Examples
    --------
    >>> import dask.array as da, fastmmd.dask
    >>> fastmmd.dask.mmd_test(da.arange(500), da.arange(250, 750), rng=0).pvalue
    0.001
    """
    if groups is not None or method == "exact":
        option = "method='exact'" if groups is None else "groups"
        raise ValueError(
            f"{option} needs all rows in one place; leave it out, or use fastmmd.mmd_test on "
            "computed arrays"
        )
    pooled, n, _ = _pooled(X, Y, least=2)
    method = "binned" if method == "auto" else method
    return mmd_test_of(pooled, n, kernel, method, n_resamples, None, rng, progress)


class MMDCritic(mmd_critic.MMDCritic):
    """`fastmmd.MMDCritic` for Dask arrays, with the same parameters.

    Labels and weights are in memory. Each pick is a pass over X, so persist X first.

    Examples
    --------
    >>> import dask.array as da, fastmmd.dask
    >>> fastmmd.dask.MMDCritic(da.arange(9)).select_prototypes(1).indices
    array([4])
    """

    def _read(
        self, data: Any, name: str, like: Columns | None, least: int
    ) -> tuple[Any, Sample, Columns | None]:
        array, columns = as_dask_rows(data, name, like, least)
        return array, ClusterRows.checked(array, name), columns
