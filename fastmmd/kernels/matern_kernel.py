"""The Matérn kernels."""

from fastmmd._input import as_number
from fastmmd.kernels._built_in import RadialKernel
from fastmmd.kernels._sigma import SigmaLike, as_sigma

SHAPES = {0.5: "matern_1_2", 1.5: "matern_3_2", 2.5: "matern_5_2"}


class MaternKernel(RadialKernel):
    """A Matérn kernel, which falls more slowly than the Gaussian one.

    With t = √(2 nu) r / σ it is exp(-t), (1 + t) exp(-t) or (1 + t + t² / 3) exp(-t).

    Parameters
    ----------
    sigma : float, sequence or mapping
        The bandwidth, or one for each column: in their order, or by name as a mapping or Series.
    nu : {0.5, 1.5, 2.5}
        The smoothness.

    Examples
    --------
    >>> fastmmd.MaternKernel(2, nu=0.5)([0], [0, 2]).round(4)
    array([[1.    , 0.3679]])
    """

    def __init__(self, sigma: SigmaLike = 1.0, nu: float = 1.5) -> None:
        bandwidth, nu = as_sigma(sigma), as_number(nu, "nu")
        if nu not in SHAPES:
            raise ValueError(f"nu must be 0.5, 1.5 or 2.5, got {nu}")
        self._define_radial(SHAPES[nu], bandwidth, 2 * nu, nu=nu)

    @property
    def nu(self) -> float:
        """The smoothness."""
        return self._parameters["nu"]
