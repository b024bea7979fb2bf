"""Numbers, options, weights and labels."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from fastmmd._input.samples import as_rows

Seed = int | np.random.Generator | None


def as_whole_number(value: Any, name: str, least: int = 1, most: float = math.inf) -> int:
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
    column, _ = as_rows(values, name, least=0)
    if column.shape != (count, 1):
        raise ValueError(
            f"{name} must have one value for each of the {count} rows, got shape {np.shape(values)}"
        )
    weights = column[:, 0].astype(np.float64)
    if weights.min() < 0:
        row = int((weights < 0).argmax())
        raise ValueError(f"{name} must not be negative, got {weights[row]} in row {row}")
    if not weights.any():
        raise ValueError(f"{name} is all zeros; at least one weight must be positive")
    return weights / weights.max()


def as_labels(values: Any, name: str, count: int) -> np.ndarray:
    labels = np.array(values, copy=True) if isinstance(values, np.ndarray) else np.asarray(values)
    if labels.dtype.kind == "U" and isinstance(values, list | tuple):
        # NumPy would turn 1, NaN and "a" into "1", "nan" and "a".
        cells = np.array(values, object)
        labels = labels if all(isinstance(cell, str) for cell in cells.flat) else cells
    if labels.size == count:  # a column, too
        return labels.reshape(count)
    if labels.shape[:1] != (count,):
        raise ValueError(
            f"{name} must have one label for each of the {count} rows, got shape {labels.shape}"
        )
    return labels


def number_labels(**labelled: np.ndarray) -> np.ndarray:
    """Number the labels of all arrays together from 0, by first appearance."""
    numbers: dict[Any, int] = {}
    codes = []
    for name, labels in labelled.items():
        if labels.size != len(labels):
            raise ValueError(f"{name} must have a single label a row, got shape {labels.shape}")
        # Dates of any unit must compare equal, which their integers would not.
        cells = labels.astype("M8[us]") if labels.dtype.kind == "M" else labels
        for row, label in enumerate(cells.ravel().tolist()):
            if label not in numbers and _is_missing(label):
                raise ValueError(f"{name} has a missing label in row {row}; label every row")
            codes.append(numbers.setdefault(label, len(numbers)))
    return np.array(codes, np.int64)


def _is_missing(label: Any) -> bool:
    same = label == label  # not True for NaN, NaT and pandas.NA
    return label is None or (same is not True and same is not np.True_)
