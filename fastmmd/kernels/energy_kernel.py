"""The kernel of the energy distance."""

from fastmmd._engine import Formula
from fastmmd.kernels._built_in import BuiltInKernel
from fastmmd.kernels.kernel import Kernel


class EnergyKernel(BuiltInKernel):
    """Minus the Euclidean distance, which makes `mmd2` the energy distance.

    It needs no bandwidth. It is not positive definite, so it is refused where that matters.

    Examples
    --------
    >>> fastmmd.mmd2([0], [3], fastmmd.EnergyKernel())
    6.0
    """

    def __init__(self) -> None:
        self._define(Formula("negative_root"))


def check_positive_definite(kernel: Kernel | None, use: str) -> None:
    if type(kernel) is EnergyKernel:
        raise ValueError(
            f"EnergyKernel is not positive definite, so it does not combine with {use}; "
            "use another kernel, such as RBFKernel"
        )
