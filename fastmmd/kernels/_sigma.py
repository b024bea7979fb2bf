"""Bandwidths: one number, one for each column, or one for each column's name."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._input import Schema, as_number, as_rows, check_finite
from fastmmd._input.columns import are_positions
from fastmmd._input.schema import MISSING_SUFFIX

SigmaLike = ArrayLike | Mapping[Any, float]
Sigma = float | tuple[float, ...] | dict[str, float]


def as_sigma(sigma: Any) -> Sigma:
    if isinstance(sigma, float):
        return as_number(sigma, "sigma")
    names = list(map(str, sigma.keys())) if hasattr(sigma, "keys") else []
    if isinstance(sigma, Mapping):
        sigma = list(sigma.values())
    if np.ndim(sigma) == 0:
        return as_number(sigma.item() if hasattr(sigma, "item") else sigma, "sigma")
    column, columns = as_rows(sigma, "sigma", check=False)
    if column.shape[1] != 1 or (columns and not columns.all_numbers()):
        raise ValueError(f"sigma must be a number or one for each column, got {sigma!r}")
    if not column.min() > 0:
        place = int((column > 0).argmin())
        where = repr(names[place]) if names else place
        raise ValueError(f"sigma must be above 0, got {column[place, 0]} for column {where}")
    check_finite(column, "sigma")
    values = column[:, 0].astype(float).tolist()
    by_name = len(set(names)) == len(values)
    return dict(zip(names, values, strict=True)) if by_name else tuple(values)


def sigma_of_features(
    values: tuple[float, ...], names: tuple[str, ...] | None, schema: Schema
) -> tuple[float, ...]:
    """A flag for gaps has its column's bandwidth, unless it is given its own."""
    columns = schema.columns
    if names and columns.names:
        by_name = dict(zip(names, values, strict=True))
        lacking = [name for name in columns.names if name not in by_name]
        if not lacking:
            flags = schema.names_with_flags()[columns.width :]
            values = tuple(by_name[name] for name in columns.names)
            values += tuple(
                by_name.get(f, values[j]) for f, j in zip(flags, schema.gaps, strict=True)
            )
        elif not are_positions(names):
            raise ValueError(f"sigma has no value for the columns {lacking[:10]}")
    elif names and len(values) > columns.width:  # flags of a table's kernel, here on arrays
        values = tuple(
            v for v, name in zip(values, names, strict=True) if not name.endswith(MISSING_SUFFIX)
        )
    if len(values) == columns.width:
        values += tuple(values[j] for j in schema.gaps)
    if len(values) != schema.n_features:
        raise ValueError(
            f"sigma has {len(values)} values, but the rows have {columns.width} columns"
        )
    return tuple(values[j] for j in schema.feature_order()) if schema.categories else values


def sigma_of_columns(sigma: float | np.ndarray, schema: Schema) -> SigmaLike:
    """From a bandwidth for each feature back to the user's columns, by name if they have any."""
    if not isinstance(sigma, np.ndarray):
        return sigma
    values = sigma[np.argsort(schema.feature_order())] if schema.categories else sigma
    if not schema.columns.names or len(set(names := schema.names_with_flags())) < len(values):
        return values
    return dict(zip(names, values.tolist(), strict=True))
