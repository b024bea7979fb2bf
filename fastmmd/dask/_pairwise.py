"""The functions that visit all pairs of rows."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastmmd import mmd_critic
from fastmmd._engine import Sample
from fastmmd._input import Columns, Schema, Seed
from fastmmd._mmd2 import Problem, mmd2_of, witness_of
from fastmmd._pooled import Pooled
from fastmmd._summaries.data_set import DataSet
from fastmmd._two_sample.testing import MMDTestResult, mmd_test_of
from fastmmd.dask import _gram  # noqa: F401 (registers the cluster's back end)
from fastmmd.dask._rows import ClusterRows, as_dask_rows, fit_schema
from fastmmd.kernels.kernel import Kernels


def _pooled(X: Any, Y: Any, kernel: Any, least: int = 1) -> Pooled:
    x, columns = as_dask_rows(X, "X", None, least)
    y, columns = as_dask_rows(Y, "Y", columns, least)
    schema = fit_schema([x, y], cast(Columns, columns), kernel is None)
    sample = ClusterRows.checked(x, "X", schema).stacked(ClusterRows.checked(y, "Y", schema))
    return Pooled(sample, len(x), schema)


def mmd2(
    X: Any,
    Y: Any,
    kernel: Kernels | None = None,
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
    pooled = _pooled(X, Y, kernel)
    return mmd2_of(
        pooled, Problem.of(pooled, kernel, unbiased, x_weights, y_weights), unbiased, progress
    )


def witness(
    X: Any, Y: Any, at: Any, kernel: Kernels | None = None, *, progress: bool = False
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
    pooled = _pooled(X, Y, kernel)
    points, columns = as_dask_rows(at, "at", pooled.schema.columns, 0)
    return witness_of(
        pooled,
        ClusterRows.checked(points, "at", pooled.schema, columns),
        Problem.of(pooled, kernel).kernels,
        progress,
    )


def mmd_test(
    X: Any,
    Y: Any,
    kernel: Kernels | None = None,
    *,
    method: str = "auto",
    n_resamples: int = 999,
    groups: None = None,
    order: str = "auto",
    rng: Seed = None,
    progress: bool = False,
) -> MMDTestResult:
    """`fastmmd.mmd_test` for Dask arrays. It refuses "exact" and `groups`.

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
    pooled = _pooled(X, Y, kernel, least=2)
    return mmd_test_of(
        pooled, kernel, method, n_resamples, None, order, rng, progress, in_memory=False
    )


class _ClusterDataSet(DataSet):
    def read(
        self, data: Any, name: str, like: Columns | None, least: int
    ) -> tuple[Any, Columns | None]:
        return as_dask_rows(data, name, like, least)

    def fit(self, samples: list[Any], columns: Columns, ignore_rounding: bool) -> Schema:
        return fit_schema(samples, columns, ignore_rounding)

    def encode(self, rows: Any, name: str, columns: Columns | None, reused: bool = False) -> Sample:
        return ClusterRows.checked(rows, name, self.schema, columns)

    def original_rows(self, indices: np.ndarray) -> np.ndarray:
        return np.asarray(self.rows[indices].compute())


class MMDCritic(mmd_critic.MMDCritic):
    """`fastmmd.MMDCritic` for Dask arrays, with the same parameters.

    Labels and weights are in memory. Each pick is a pass over X, so persist X first.

    Examples
    --------
    >>> import dask.array as da, fastmmd.dask
    >>> fastmmd.dask.MMDCritic(da.arange(9)).select_prototypes(1).indices
    array([4])
    """

    _data_set_type = _ClusterDataSet
