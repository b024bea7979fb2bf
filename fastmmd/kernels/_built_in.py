"""What the built-in kernels share: they are immutable values with a formula."""

from typing import Any

import numpy as np

from fastmmd._engine import Formula
from fastmmd._input import Columns, Schema
from fastmmd.kernels._sigma import Sigma, sigma_of_features
from fastmmd.kernels.kernel import Kernel, gram_matrix

SHOWN_BANDWIDTHS = 6


class BuiltInKernel(Kernel):
    _parameters: dict[str, Any]
    _own_formula: Formula

    def _define(self, formula: Formula, **parameters: Any) -> None:
        """`parameters` are the constructor's arguments, as plain values."""
        self._parameters, self._own_formula = parameters, formula
        # A subclass that computes its own values must not be bypassed.
        own_type = type(self)
        inherits = (
            own_type._compute is BuiltInKernel._compute and own_type.__call__ is Kernel.__call__
        )
        self._formula = formula if inherits else None

    def _compute(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        sigma, width = self._own_formula.sigma, X.shape[1]
        if isinstance(sigma, tuple):
            sigma = sigma_of_features(sigma, None, Schema(Columns(width, "X", (width,))))
        return gram_matrix(self._own_formula._replace(sigma=sigma), X, Y)

    def __eq__(self, other: object) -> bool:
        if self._formula is None or not isinstance(other, BuiltInKernel):
            return self is other
        return type(self) is type(other) and self._parameters == other._parameters

    def __hash__(self) -> int:
        return hash(
            tuple(
                frozenset(v.items()) if isinstance(v, dict) else v
                for v in self._parameters.values()
            )
        )

    def __reduce_ex__(self, protocol: Any) -> Any:
        if type(self).__module__.startswith("fastmmd."):
            return type(self), tuple(self._parameters.values())
        return super().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        arguments = (f"{name}={_shown(value)}" for name, value in self._parameters.items())
        return f"{type(self).__name__}({', '.join(arguments)})"


class RadialKernel(BuiltInKernel):
    """A kernel that falls from 1 with the distance in units of sigma."""

    def _define_radial(self, shape: str, sigma: Sigma, gain: float, **parameters: Any) -> None:
        values = tuple(sigma.values()) if isinstance(sigma, dict) else sigma
        self._define(Formula(shape, values, gain), sigma=sigma, **parameters)
        if isinstance(sigma, dict):
            self._sigma_names = tuple(sigma)

    @property
    def sigma(self) -> Any:
        """The bandwidth: a float, or an array with one for each column in the order given."""
        sigma = self._own_formula.sigma
        if not isinstance(sigma, tuple):
            return sigma
        values = np.array(sigma)
        values.flags.writeable = False
        return values


def parameters_of(kernel: BuiltInKernel) -> dict[str, Any]:
    return dict(kernel._parameters)


def _shown(value: Any) -> str:
    if not isinstance(value, tuple | dict):
        return repr(value)
    if len(value) <= SHOWN_BANDWIDTHS:
        return repr(list(value) if isinstance(value, tuple) else value)
    if isinstance(value, dict):
        first = (f"{name!r}: {each:.4g}" for name, each in list(value.items())[:2])
        return f"{{{', '.join(first)}, ... {len(value)} values}}"
    return f"[{', '.join(f'{each:.4g}' for each in value[:3])}, ... {len(value)} columns]"
