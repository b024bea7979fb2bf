"""MMD² as callable objects, for programs written for the mmd-critic package."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Rows, gram, working_dtype
from fastmmd._estimators import mmd2_of_sums
from fastmmd._input import Columns, Schema, as_choice, as_rows, as_samples
from fastmmd._mmd2 import Problem, mmd2_of, total_within
from fastmmd._pooled import Pooled
from fastmmd.kernels import Kernel, RBFKernel
from fastmmd.kernels.energy_kernel import check_positive_definite
from fastmmd.kernels.kernel import as_kernel, bind

__all__ = ["MMD", "BaseMMD", "CachedMMD"]


class BaseMMD:
    """A kernel and the biased MMD² under it. An empty sample counts as the zero measure.

    Parameters
    ----------
    kernel : "rbf" or Kernel
        Must be positive definite.
    **params
        The arguments of `RBFKernel`, if `kernel` is "rbf".

    Examples
    --------
    >>> fastmmd.mmd.BaseMMD("rbf", sigma=1).compute_mmd([[0.0]], [])
    1.0
    """

    def __init__(self, kernel: str | Kernel = "rbf", **params: Any) -> None:
        if isinstance(kernel, str):
            as_choice(kernel, "kernel", ["rbf"])
            kernel = RBFKernel(**params)
        elif params:
            raise TypeError(f"{', '.join(params)} cannot be given together with a Kernel object")
        self.kernel = as_kernel(kernel)
        check_positive_definite(self.kernel, type(self).__name__)

    def compute_mmd(self, X: ArrayLike, Y: ArrayLike, mean_K_XX: float | None = None) -> float:
        """Return MMD², using the mean of X's Gram matrix if it is already known."""
        (x, y), columns = as_samples(X=X, Y=Y, least=0)
        return self._between(x, y, columns, mean_K_XX)

    def _between(
        self, x: np.ndarray, y: np.ndarray, columns: Columns, mean_K_XX: float | None
    ) -> float:
        if not len(x) or not len(y):
            own = self._mean(x, columns) if mean_K_XX is None else mean_K_XX
            return own + self._mean(y, columns)
        schema, precision = Schema.fit((x, y), columns), working_dtype([x.dtype, y.dtype])
        x, y, n, m = schema.encode(x), schema.encode(y), len(x), len(y)
        pooled = Pooled(Rows(x, y), n, schema)
        problem = Problem.of(pooled, self.kernel)
        # Y may move the fills of gaps, or ask for more digits than the known mean has.
        if mean_K_XX is None or schema.gaps or working_dtype([x.dtype]) != precision:
            return mmd2_of(pooled, problem, False, False)
        other = Rows(y.astype(precision, copy=False))
        yy, xy = total_within(other, problem.kernels), gram(Rows(x), problem.kernels, other).sums()
        return max(0.0, mmd2_of_sums(mean_K_XX * n * n, yy, float(xy.sum()), n, m, False))

    def _mean(self, rows: np.ndarray, columns: Columns | None) -> float:
        if not len(rows) or columns is None:
            return 0.0
        schema = Schema.fit([rows], columns)
        sample = Rows(schema.encode(rows))
        return total_within(sample, [bind(self.kernel, schema, sample)]) / len(rows) ** 2


class MMD(BaseMMD):
    """Called with two samples, returns their biased MMD². The parameters are `BaseMMD`'s.

    Examples
    --------
    >>> round(fastmmd.mmd.MMD("rbf", sigma=1)([0, 1], [2, 3]), 4)
    1.1624
    """

    def __call__(self, X: ArrayLike, Y: ArrayLike) -> float:
        return self.compute_mmd(X, Y)


class CachedMMD(BaseMMD):
    """Called with a sample, returns its biased MMD² to X, whose own term is computed once.

    Parameters
    ----------
    X : array_like
        Rows by features. They are copied.
    kernel, **params
        As for `BaseMMD`.

    Examples
    --------
    >>> round(fastmmd.mmd.CachedMMD([0, 1], sigma=1)([2, 3]), 4)
    1.1624
    """

    def __init__(self, X: ArrayLike, kernel: str | Kernel = "rbf", **params: Any) -> None:
        super().__init__(kernel, **params)
        rows, self._columns = as_rows(X, "X", least=0)
        self.X = rows.copy()
        self.mean_K_XX = self._mean(self.X, self._columns)

    def __call__(self, Y: ArrayLike) -> float:
        y, columns = as_rows(Y, "Y", self._columns, least=0)
        return 0.0 if columns is None else self._between(self.X, y, columns, self.mean_K_XX)
