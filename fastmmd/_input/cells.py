"""One column of a table as numbers, with NaN for its gaps."""

import datetime
from decimal import Decimal
from numbers import Complex, Real
from typing import Any

import numpy as np

from fastmmd._engine.routines import level_codes
from fastmmd._input.arrays import NUMERIC_KINDS
from fastmmd._input.columns import Kind

SECOND, EPOCH = np.timedelta64(1, "s"), datetime.datetime(1970, 1, 1)
NESTED = list, tuple, dict, set, frozenset, np.ndarray
NESTED_ADVICE = "nested values; give each part a column of its own, or drop it"


def read_column(values: np.ndarray, where: str) -> tuple[np.ndarray, Kind]:
    """For any dtype but objects."""
    kind = values.dtype.kind
    if kind in NUMERIC_KINDS:
        return values, Kind.NUMBER
    if kind == "M":
        return (values - np.datetime64(0, "s")) / SECOND, Kind.DATE
    if kind == "m":
        return values / SECOND, Kind.DURATION
    return read_cells(values.astype(object), np.zeros(len(values), bool), where)


def read_cells(
    cells: np.ndarray, missing: np.ndarray, where: str, as_levels: bool = False
) -> tuple[np.ndarray, Kind]:
    """For objects, whose types tell their kind unless they are known to be levels."""
    present = (cells[~missing] if missing.any() else cells).tolist()
    types = set(map(type, present))
    kinds = {_kind_of(each, where) for each in types}
    if as_levels and kinds:
        kinds = {Kind.CATEGORY}
    if len(kinds) > 1:
        raise TypeError(f"{where} mixes {' with '.join(sorted(kinds))}; convert it to one type")
    kind, values = next(iter(kinds), Kind.EMPTY), np.full(len(cells), np.nan)
    if kind is Kind.CATEGORY:
        values[~missing] = level_codes(
            present if types == {str} else list(map(level_text, present))
        )
    else:
        values[~missing] = present if kind is Kind.NUMBER else list(map(_seconds, present))
    return values, kind


def is_missing(cell: Any) -> bool:
    same = cell == cell  # not True for NaN, NaT and pandas.NA
    return cell is None or (same is not True and same is not np.True_ and np.ndim(same) == 0)


def level_text(cell: Any) -> str:
    """Levels match by this. A gap turns whole numbers into floats, which must still match."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell)


def _kind_of(cell_type: type, where: str) -> Kind:
    if issubclass(cell_type, datetime.timedelta | np.timedelta64):
        return Kind.DURATION
    if issubclass(cell_type, Real | Decimal | np.bool_):
        return Kind.NUMBER
    if issubclass(cell_type, datetime.date | np.datetime64) or hasattr(cell_type, "to_timestamp"):
        return Kind.DATE
    if issubclass(cell_type, datetime.time):
        return Kind.TIME
    if issubclass(cell_type, Complex):
        raise TypeError(f"{where} holds complex numbers; give each part a column of its own")
    if issubclass(cell_type, NESTED):
        raise TypeError(f"{where} holds {NESTED_ADVICE}")
    return Kind.CATEGORY


def _seconds(cell: Any) -> float:
    if hasattr(cell, "to_timestamp"):  # a period
        cell = cell.to_timestamp()
    if hasattr(cell, "to_numpy"):  # pandas keeps nanoseconds
        cell = cell.to_numpy()
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(EPOCH, cell.replace(tzinfo=None))
    if isinstance(cell, datetime.datetime) and cell.tzinfo is not None:
        return cell.timestamp()
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        return float(np.timedelta64(cell) / SECOND)
    return float((np.datetime64(cell) - np.datetime64(0, "s")) / SECOND)
