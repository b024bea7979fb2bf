"""Numbers, options and weights."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from fastmmd._input.samples import as_rows, check_finite

Seed = int | np.random.Generator | None


def as_whole_number(value: Any, name: str, least: int = 1, most: float = math.inf) -> int:
    if type(value) is int and least <= value <= most:  # the checks below are slow
        return value
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a whole number, got {value!r}")
    if not isinstance(value, Integral) and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, got {value!r}")
    number = int(math.floor(value))  # noqa: RUF046 (NumPy scalars floor to their own type)
    if not least <= number <= most:
        bounds = f"at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be {bounds}, got {number}")
    return number


def as_number(value: Any, name: str, above: float = 0, below: float = math.inf) -> float:
    """A finite number strictly between the bounds."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    if not above < float(value) < below:
        bounds = f" above {above}" * (above > -math.inf) + f" and below {below}" * (
            below < math.inf
        )
        raise ValueError(f"{name} must be a finite number{bounds}, got {value}")
    return float(value)


def as_generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"rng must be a non-negative integer or a numpy.random.Generator, got {rng!r}"
        ) from error


def as_choice(value: Any, name: str, choices: Sequence[str | None]) -> Any:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return value


def as_weights(values: Any, name: str, count: int) -> np.ndarray:
    """Weights scaled so that the largest is 1, which keeps their sums in range."""
    column, columns = as_rows(values, name, least=0)
    if columns and not columns.all_numbers():
        raise TypeError(f"{name} must hold numbers")
    if column.shape != (count, 1):
        raise ValueError(
            f"{name} must have one value for each of the {count} rows, got shape {np.shape(values)}"
        )
    check_finite(column, name)  # a series may have gaps
    weights = column[:, 0].astype(np.float64)
    if weights.min() < 0:
        row = int((weights < 0).argmax())
        raise ValueError(f"{name} must not be negative, got {weights[row]} in row {row}")
    if not weights.any():
        raise ValueError(f"{name} is all zeros; at least one weight must be positive")
    return weights / weights.max()
