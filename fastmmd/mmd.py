"""MMD² as callable objects, for programs written for the mmd-critic package."""

from typing import Any

from numpy.typing import ArrayLike

from fastmmd._distances import mmd2
from fastmmd._engine import Gram, Rows
from fastmmd._input import as_choice, as_rows, as_samples, working_dtype
from fastmmd.kernels import Kernel, RBFKernel
from fastmmd.kernels.energy_kernel import check_positive_definite
from fastmmd.kernels.kernel import as_kernel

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
        (x, y), _ = as_samples(X=X, Y=Y, least=0)
        precision = working_dtype([x.dtype, y.dtype])
        if len(x) and len(y):
            if mean_K_XX is None or working_dtype([x.dtype]) != precision:
                return mmd2(x, y, self.kernel)
            y = y.astype(precision, copy=False)
        total = (self._mean(Rows(x)) if mean_K_XX is None else mean_K_XX) + self._mean(Rows(y))
        if len(x) and len(y):
            total -= 2 * Gram(Rows(x), [self.kernel], Rows(y)).sums().sum() / (len(x) * len(y))
        return max(0.0, float(total))

    def _mean(self, rows: Rows) -> float:
        if not len(rows):
            return 0.0
        pairs = Gram(rows, [self.kernel])
        return float((pairs.sums() + pairs.diagonal()).sum()) / len(rows) ** 2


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
        self.mean_K_XX = self._mean(Rows(self.X))

    def __call__(self, Y: ArrayLike) -> float:
        y, _ = as_rows(Y, "Y", self._columns, least=0)
        return self.compute_mmd(self.X if len(self.X) else [], y, self.mean_K_XX)
