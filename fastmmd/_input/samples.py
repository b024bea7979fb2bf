"""The one way from a sample to rows."""

import math
from typing import Any

import numpy as np

from fastmmd._engine import magnitude
from fastmmd._input.arrays import NUMERIC_KINDS, as_array, as_numbers, is_dask
from fastmmd._input.columns import Columns, matched
from fastmmd._input.tables import (
    are_named_rows,
    float_bytes,
    is_table,
    read_named_rows,
    read_objects,
    read_table,
)

CHECKED_AT_ONCE = 1 << 18


def as_rows(
    data: Any, name: str, like: Columns | None = None, *, least: int = 1, check: bool = True
) -> tuple[np.ndarray, Columns | None]:
    """Return a numeric 2-D array, which may be `data` itself, and the columns known after it.

    A table's gaps are NaN. With `check` False, the caller must look for an array's NaN and
    infinity. The columns are None only for an empty list with nothing to go by.
    """
    if type(data) is np.ndarray and data.dtype.kind in NUMERIC_KINDS and data.itemsize <= 8:
        rows, own = data, None
    else:
        rows, own = _read(data, name, like)
    if not rows.ndim:
        raise ValueError(f"{name} must be a sample of rows, got a single number; put it in a list")
    if len(rows) < least:
        check_row_count(len(rows), name, least)
    if own is None:
        shape, size = rows.shape[1:], float_bytes(rows.dtype)
        if len(shape) != 1:
            if not shape and not len(rows):
                return rows.reshape(0, like.width if like else 1), like
            rows = rows.reshape(len(rows), math.prod(shape))
        if not rows.shape[1]:
            raise ValueError(f"{name} has no columns")
        as_before = like is not None and shape == like.item_shape and size == like.float_bytes
        if like is None:
            like = Columns(rows.shape[1], name, shape, None, None, size)
        elif not as_before or like.kinds:
            rows, like = matched(rows, Columns(rows.shape[1], name, shape, None, None, size), like)
        if check:
            check_finite(rows, name)
        return rows, like
    return (rows, own) if like is None else matched(rows, own, like)


def as_samples(*, least: int = 1, **samples: Any) -> tuple[list[np.ndarray], Columns]:
    """Rows of samples that must have the same columns."""
    arrays, columns = [], None
    for name, data in samples.items():
        rows, columns = as_rows(data, name, columns, least=least)
        arrays.append(rows)
    return arrays, columns or Columns(1, "", ())


def check_row_count(count: int, name: str, least: int) -> None:
    if count < least:
        raise ValueError(f"{name} has too few rows: got {count}, need at least {least}")


def check_finite(
    rows: np.ndarray, name: str, first_row: int = 0, columns: Columns | None = None
) -> None:
    if rows.dtype.kind != "f" or magnitude(rows) < math.inf:
        return
    step = max(1, CHECKED_AT_ONCE // rows.shape[1])
    for start in range(0, len(rows), step):
        finite = np.isfinite(rows[start : start + step])
        if not finite.all():
            row, column = divmod(int(finite.argmin()), rows.shape[1])
            found, advice = "infinity", "drop such rows or fill them in"
            if np.isnan(rows[start + row, column]):
                found = "NaN or a masked cell"
                advice = "gaps count as data in a table, such as a pandas.DataFrame, but not here"
            where = columns.called(column) if columns else f"column {column}"
            raise ValueError(
                f"{name} has {found} in row {first_row + start + row}, {where}; {advice}"
            )


def _read(data: Any, name: str, like: Columns | None) -> tuple[np.ndarray, Columns | None]:
    """The columns are None for an array."""
    if is_dask(data):
        raise TypeError(
            f"{name} is a Dask collection; use the functions in fastmmd.dask, "
            f"or pass {name}.compute() if it fits in memory"
        )
    if is_table(data):
        return read_table(data, name)
    if are_named_rows(data):
        return read_named_rows(data, name, like)
    if like is not None and not like.all_numbers() and isinstance(data, list | tuple) and data:
        data = np.array(data, object)  # NumPy would turn numbers beside text into text
    array = as_array(data, name)
    if like is not None and like.kinds and array.dtype.kind in "OUMm" and array.ndim == 2:
        return read_objects(array, name, None, like)
    return as_numbers(array, name), None
