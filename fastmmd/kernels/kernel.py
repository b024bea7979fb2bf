"""The base class of all kernels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Formula, Gram, Rows
from fastmmd._engine.formula import computed_block
from fastmmd._engine.passes import plan
from fastmmd._input import as_samples


class Kernel(ABC):
    """Base class of kernels.

    A subclass defines ``_compute(X, Y=None)``, which returns the matrix of k(x, y) for two
    float64 arrays of rows; ``Y=None`` means X. It then works in every function, which calls
    it block by block. It must be symmetric, and each value must depend on its two rows alone.

    Examples
    --------
    >>> class Linear(fastmmd.Kernel):
    ...     def _compute(self, X, Y=None):
    ...         return X @ (X if Y is None else Y).T
    >>> fastmmd.mmd2([1, 3], [4, 6], Linear())
    9.0
    """

    # How the core computes this kernel; None if it must call `_compute`.
    _formula: Formula | None = None

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """Return the Gram matrix of X and Y, or of X with itself."""
        (x, *other), _ = as_samples(X=X, least=0) if Y is None else as_samples(X=X, Y=Y, least=0)
        y = other[0] if other else None
        shape = len(x), len(x if y is None else y)
        if 0 in shape:
            return np.zeros(shape)
        if self._formula is None:
            return computed_block(self, x, y)
        return gram_matrix(self._formula, x, y)

    @abstractmethod
    def _compute(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        """Return k(x, y) for each row x of X and y of Y."""


Kernels = Kernel | Sequence[Kernel]


def gram_matrix(formula: Formula, x: np.ndarray, y: np.ndarray | None) -> np.ndarray:
    return Gram(Rows(x), (formula,), None if y is None or y is x else Rows(y)).matrix()[0]


def as_kernel(kernel: Any, name: str = "kernel") -> Kernel:
    # Looking at the bases is several times faster than an ABC's isinstance.
    if Kernel not in type(kernel).__mro__:
        raise TypeError(
            f"{name} must be one Kernel object, such as RBFKernel(1.0), got {kernel!r}; "
            "for a function of your own, subclass Kernel"
        )
    return kernel


def as_kernels(kernel: Any) -> list[Kernel]:
    if not isinstance(kernel, list | tuple):
        return [as_kernel(kernel)]
    if not kernel:
        raise ValueError("kernel is an empty list; give at least one kernel")
    return [as_kernel(each, f"kernel[{position}]") for position, each in enumerate(kernel)]


def check_width(kernels: Sequence[Kernel], width: int) -> None:
    """Refuse now a bandwidth for each column that would not fit when rows are computed later."""
    plan(kernels, [Rows(np.zeros((1, width)))])


def same_kernels(ours: Sequence[Kernel], theirs: Sequence[Kernel]) -> bool:
    """Copies of a user's kernel, as from another process, are equal if their attributes are."""

    def same(a: Kernel, b: Kernel) -> bool:
        if type(a) is not type(b) or a._formula is not None or a == b:
            return a == b
        first, second = vars(a), vars(b)
        return first.keys() == second.keys() and all(
            np.array_equal(value, second[name]) for name, value in first.items()
        )

    return len(ours) == len(theirs) and all(map(same, ours, theirs))
