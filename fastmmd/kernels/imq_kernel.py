"""The inverse multiquadric kernel."""

from numpy.typing import ArrayLike

from fastmmd._engine import Formula
from fastmmd.kernels._built_in import RadialKernel, as_sigma


class IMQKernel(RadialKernel):
    """The inverse multiquadric kernel, (1 + r² / σ²)^(-1/2), which has heavy tails.

    Parameters
    ----------
    sigma : float or sequence of float
        The bandwidth, or one for each column.

    Examples
    --------
    >>> fastmmd.IMQKernel(3)([0], [0, 4]).round(4)
    array([[1. , 0.6]])
    """

    def __init__(self, sigma: ArrayLike = 1.0) -> None:
        bandwidth = as_sigma(sigma)
        self._define(Formula("inverse_root", bandwidth), sigma=bandwidth)
