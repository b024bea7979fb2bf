"""The kernel of the energy distance."""

from fastmmd._engine import Formula, Sample
from fastmmd.kernels._built_in import BuiltInKernel
from fastmmd.kernels._checks import TRIED_ROWS, breaks_cauchy_schwarz
from fastmmd.kernels.kernel import Kernel, name_of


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


def check_positive_definite(kernel: Kernel, use: str, sample: Sample | None = None) -> None:
    """A user's own kernel is judged by its values on the sample, if there is one."""
    own = sample is not None and not isinstance(kernel, BuiltInKernel)
    rows = sample.some(TRIED_ROWS) if sample is not None and own else None
    if isinstance(kernel, EnergyKernel) or (
        rows is not None and breaks_cauchy_schwarz(kernel(rows, rows))
    ):
        raise ValueError(
            f"{name_of(kernel)} is not positive definite, so it does not combine with {use}; "
            "use another kernel, such as RBFKernel"
        )
