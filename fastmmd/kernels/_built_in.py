"""What the built-in kernels share: they are immutable values with a formula."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Formula
from fastmmd._input import as_number, as_rows
from fastmmd.kernels.kernel import Kernel, gram_matrix

Sigma = float | tuple[float, ...]


class BuiltInKernel(Kernel):
    _parameters: dict[str, Any]
    _own_formula: Formula

    def _define(self, formula: Formula, **parameters: Any) -> None:
        """`parameters` are the constructor's arguments, as plain hashable values."""
        self._parameters, self._own_formula = parameters, formula
        # A subclass that computes its own values must not be bypassed.
        self._formula = formula if type(self)._compute is BuiltInKernel._compute else None

    def _compute(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        return gram_matrix(self._own_formula, X, Y)

    def __eq__(self, other: object) -> bool:
        if self._formula is None or not isinstance(other, BuiltInKernel):
            return self is other
        return type(self) is type(other) and self._parameters == other._parameters

    def __hash__(self) -> int:
        return hash(tuple(self._parameters.values()))

    def __reduce_ex__(self, protocol: Any) -> Any:
        if type(self).__module__.startswith("fastmmd."):
            return type(self), tuple(self._parameters.values())
        return super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        arguments = (f"{name}={_shown(value)}" for name, value in self._parameters.items())
        return f"{type(self).__name__}({', '.join(arguments)})"


class RadialKernel(BuiltInKernel):
    """A kernel that falls from 1 with the distance in units of sigma."""

    @property
    def sigma(self) -> Any:
        """The bandwidth: a float, or an array with one for each column."""
        sigma = self._parameters["sigma"]
        if not isinstance(sigma, tuple):
            return sigma
        values = np.array(sigma)
        values.flags.writeable = False
        return values


def as_sigma(sigma: ArrayLike) -> Sigma:
    if np.ndim(sigma) == 0:
        return as_number(sigma.item() if hasattr(sigma, "item") else sigma, "sigma")
    column, _ = as_rows(sigma, "sigma")
    if column.shape[1] != 1:
        raise ValueError(f"sigma must be a number or one for each column, got shape {column.shape}")
    if column.min() <= 0:
        raise ValueError(f"sigma must be above 0, got {column.min()} for column {column.argmin()}")
    return tuple(column[:, 0].astype(float).tolist())


def _shown(value: Any) -> str:
    if not isinstance(value, tuple):
        return repr(value)
    if len(value) <= 6:
        return repr(list(value))
    return f"[{', '.join(f'{each:.4g}' for each in value[:3])}, ... {len(value)} columns]"
