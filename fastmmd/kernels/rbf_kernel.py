"""The Gaussian kernel."""

import math
from typing import Self

from fastmmd._input import as_number
from fastmmd.kernels._built_in import RadialKernel
from fastmmd.kernels._sigma import SigmaLike, as_sigma


class RBFKernel(RadialKernel):
    """The Gaussian kernel, exp(-r² / 2σ²), where r is the Euclidean distance.

    Parameters
    ----------
    sigma : float, sequence or mapping
        The bandwidth, or one for each column: in their order, or by name as a mapping or Series.

    Examples
    --------
    >>> fastmmd.RBFKernel(2)([0], [0, 2]).round(4)
    array([[1.    , 0.6065]])
    """

    def __init__(self, sigma: SigmaLike = 1.0) -> None:
        self._define_radial("gaussian", as_sigma(sigma), 0.5)

    @classmethod
    def from_gamma(cls, gamma: float) -> Self:
        """Return the kernel exp(-gamma r²), as scikit-learn writes it."""
        return cls(math.sqrt(0.5 / as_number(gamma, "gamma")))
