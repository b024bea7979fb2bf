"""The inverse multiquadric kernel."""

from fastmmd.kernels._built_in import RadialKernel
from fastmmd.kernels._sigma import SigmaLike, as_sigma


class IMQKernel(RadialKernel):
    """The inverse multiquadric kernel, (1 + r² / σ²)^(-1/2), which has heavy tails.

    Parameters
    ----------
    sigma : float, sequence or mapping
        The bandwidth, or one for each column: in their order, or by name as a mapping or Series.

    Examples
    --------
    >>> fastmmd.IMQKernel(3)([0], [0, 4]).round(4)
    array([[1. , 0.6]])
    """

    def __init__(self, sigma: SigmaLike = 1.0) -> None:
        self._define_radial("inverse_root", as_sigma(sigma), 1.0)
