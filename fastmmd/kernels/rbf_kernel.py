"""The Gaussian kernel."""

import math
from typing import Self

from numpy.typing import ArrayLike

from fastmmd._engine import Formula
from fastmmd._input import as_number
from fastmmd.kernels._built_in import RadialKernel, as_sigma


class RBFKernel(RadialKernel):
    """The Gaussian kernel, exp(-r² / 2σ²), where r is the Euclidean distance.

    Parameters
    ----------
    sigma : float or sequence of float
        The bandwidth, or one for each column.

    Examples
    --------
    >>> fastmmd.RBFKernel(2)([0], [0, 2]).round(4)
    array([[1.    , 0.6065]])
    """

    def __init__(self, sigma: ArrayLike = 1.0) -> None:
        bandwidth = as_sigma(sigma)
        self._define(Formula("gaussian", bandwidth, 0.5), sigma=bandwidth)

    @classmethod
    def from_gamma(cls, gamma: float) -> Self:
        """Return the kernel exp(-gamma r²), as scikit-learn writes it."""
        return cls(math.sqrt(0.5 / as_number(gamma, "gamma")))
