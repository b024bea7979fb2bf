"""Kernels as the engine sees them."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, cast

import numpy as np


class Formula(NamedTuple):
    """A shape from `_core/layout.pxd`, applied to s = gain * metric + offset.

    The metric is the squared distance in units of `sigma`, or the inner product. Without
    `sigma`, distances keep the units of the data. A gain of None stands for 1 / columns.
    """

    shape: str
    sigma: float | tuple[float, ...] | None = None
    gain: float | None = 1.0
    offset: float = 0.0
    degree: int = 1
    metric: str = "distance"
    squared: bool = False

    @property
    def value_at_zero(self) -> float | None:
        """k(x, x), if it is the same for all x."""
        if self.metric != "distance":
            return None
        return 0.0 if self.shape in ("linear", "negative_root") else 1.0


class Computed(Protocol):
    """A kernel that gives its values itself, block by block."""

    def _compute(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray: ...


class HasFormula(Computed, Protocol):
    @property
    def _formula(self) -> Formula | None: ...


KernelLike = Formula | HasFormula


class Squared(NamedTuple):
    """The square of a kernel, which can share its pass over the distances."""

    kernel: HasFormula

    @property
    def _formula(self) -> Formula | None:
        formula = self.kernel._formula
        return formula and formula._replace(squared=True)

    def _compute(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        return computed_block(self.kernel, X, Y) ** 2


def formula_of(kernel: KernelLike) -> Formula | None:
    return kernel if isinstance(kernel, Formula) else kernel._formula


def constant_diagonal(kernels: Sequence[KernelLike]) -> list[float] | None:
    """k(x, x) of each kernel, if none of them depends on x."""
    values = [(formula := formula_of(kernel)) and formula.value_at_zero for kernel in kernels]
    return None if None in values else cast(list[float], values)


def computed_block(kernel: Computed, x: np.ndarray, y: np.ndarray | None) -> np.ndarray:
    """Call a user's kernel on float64 copies, which it may change, and check what it returns."""
    expected = len(x), len(x if y is None else y)
    block = np.asarray(kernel._compute(x.astype(float), None if y is None else y.astype(float)))
    name = f"{type(kernel).__name__}._compute"
    if block.shape != expected:
        raise ValueError(f"{name} must return shape {expected} for these rows, got {block.shape}")
    if block.dtype.kind not in "fiub":
        raise TypeError(f"{name} must return real numbers, got dtype {block.dtype}")
    if not np.isfinite(block).all():
        raise ValueError(f"{name} returned NaN or infinity")
    return np.ascontiguousarray(block, float)
