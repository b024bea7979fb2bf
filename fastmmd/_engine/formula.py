"""Kernels as the engine sees them: a formula for the core, or a function in Python."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Formula(NamedTuple):
    """A shape from `_core/layout.pxd`, applied to s = gain * metric + offset.

    The metric is the squared distance in units of `sigma`, or the inner product. Without
    `sigma`, distances keep the units of the data. A gain of None stands for 1 / features.
    The last `n_categories` features hold codes, and differ by 1 if they differ at all.
    """

    shape: str
    sigma: float | tuple[float, ...] | None = None
    gain: float | None = 1.0
    offset: float = 0.0
    degree: int = 1
    metric: str = "distance"
    squared: bool = False
    n_categories: int = 0

    @property
    def value_at_zero(self) -> float | None:
        """k(x, x), if it is the same for all x."""
        if self.metric != "distance":
            return None
        return 0.0 if self.shape in ("linear", "negative_root") else 1.0


class Given(NamedTuple):
    """A kernel that gives its values itself, block by block. `name` is for messages."""

    name: str
    function: Callable[[np.ndarray, Any], Any]
    squared: bool = False

    def block(self, x: np.ndarray, y: np.ndarray | None) -> np.ndarray:
        """Call it on float64 copies, which it may change, and check what it returns."""
        expected = len(x), len(x if y is None else y)
        values = np.asarray(self.function(x.astype(float), None if y is None else y.astype(float)))
        if values.shape != expected:
            raise ValueError(
                f"{self.name} must return shape {expected} for these rows, got {values.shape}"
            )
        if values.dtype.kind not in "fiub":
            raise TypeError(f"{self.name} must return real numbers, got dtype {values.dtype}")
        if not np.isfinite(values).all():
            raise ValueError(f"{self.name} returned NaN or infinity")
        values = np.ascontiguousarray(values, float)
        return values * values if self.squared else values


KernelLike = Formula | Given


def squared(kernel: KernelLike) -> KernelLike:
    """The square of a kernel, which shares its pass over the distances."""
    return kernel._replace(squared=True)


def constant_diagonal(kernels: Sequence[KernelLike]) -> list[float] | None:
    """k(x, x) of each kernel, if none of them depends on x."""
    values = []
    for kernel in kernels:
        if not isinstance(kernel, Formula) or (value := kernel.value_at_zero) is None:
            return None
        values.append(value)
    return values
