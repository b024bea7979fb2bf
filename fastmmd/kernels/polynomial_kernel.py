"""The polynomial kernel."""

import math

from fastmmd._engine import Formula
from fastmmd._input import as_number, as_whole_number
from fastmmd.kernels._built_in import BuiltInKernel

HIGHEST_DEGREE = 100


class PolynomialKernel(BuiltInKernel):
    """(gamma x·y + coef0)^degree. The defaults are those of the Kernel Inception Distance.

    Parameters
    ----------
    degree : int
        From 1 to 100.
    gamma : float, optional
        Positive; by default 1 / the number of columns.
    coef0 : float
        At least 0, which keeps the kernel positive definite.

    Examples
    --------
    >>> fastmmd.PolynomialKernel()([[1, 1]], [[1, 3]])
    array([[27.]])
    """

    def __init__(self, degree: int = 3, gamma: float | None = None, coef0: float = 1.0) -> None:
        degree = as_whole_number(degree, "degree", 1, HIGHEST_DEGREE)
        gamma = None if gamma is None else as_number(gamma, "gamma")
        coef0 = as_number(coef0, "coef0", above=-math.inf)
        if coef0 < 0:
            raise ValueError(f"coef0 must be at least 0 for MMD to be a distance, got {coef0}")
        formula = Formula("power", None, gamma, coef0, degree, "inner_product")
        self._define(formula, degree=degree, gamma=gamma, coef0=coef0)

    @property
    def degree(self) -> int:
        """The power."""
        return self._parameters["degree"]

    @property
    def gamma(self) -> float | None:
        """The factor of the inner product; None stands for 1 / the number of columns."""
        return self._parameters["gamma"]

    @property
    def coef0(self) -> float:
        """The constant term."""
        return self._parameters["coef0"]
