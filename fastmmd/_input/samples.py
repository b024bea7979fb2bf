"""The one way from a sample to rows."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from fastmmd._core import DOUBLE, SINGLE
from fastmmd._input.containers import NUMERIC_KINDS, Names, unwrap

FLOAT32, FLOAT64 = SINGLE.dtype, DOUBLE.dtype
CHECKED_AT_ONCE = 1 << 18


class Columns(NamedTuple):
    """What later samples must match."""

    width: int
    names: Names
    source: str


def working_dtype(dtypes: Iterable[np.dtype]) -> np.dtype:
    for dtype in dtypes:
        if dtype.kind != "f" or dtype.itemsize > 4:
            return FLOAT64
    return FLOAT32


def common_dtype(dtypes: list[np.dtype]) -> np.dtype:
    return dtypes[0] if dtypes.count(dtypes[0]) == len(dtypes) else working_dtype(dtypes)


def as_rows(
    data: Any, name: str, like: Columns | None = None, *, least: int = 1, check: bool = True
) -> tuple[np.ndarray, Columns | None]:
    """Return a numeric 2-D array, which may be `data` itself, and the columns known after it.

    With `check` False, the caller must look for values that are not finite.
    """
    if type(data) is np.ndarray and data.dtype.kind in NUMERIC_KINDS:
        rows, names = data, None
    else:
        rows, names = unwrap(data, name)
    flat = rows.ndim == 1
    if not flat and rows.ndim != 2:
        advice = f"flatten each item with {name}.reshape(len({name}), -1)"
        raise ValueError(
            f"{name} must be 1-D or 2-D (rows by features), got a {rows.ndim}-D array of "
            f"shape {rows.shape}; {advice if rows.ndim else 'put it in a list'}"
        )
    if len(rows) < least:
        check_row_count(len(rows), name, least)
    if flat:
        if not len(rows):
            return rows.reshape(0, like.width if like else 1), like
        rows = rows[:, None]
    width = rows.shape[1]
    if not width:
        raise ValueError(f"{name} has no columns")
    if like is None:
        like = Columns(width, names, name)
    elif width != like.width or names is not None:
        rows, like = _matched(rows, Columns(width, names, name), like, flat)
    if rows.dtype.itemsize > 8:
        rows = rows.astype(FLOAT64)
    if check:
        check_finite(rows, name)
    return rows, like


def as_samples(*, least: int = 1, **samples: Any) -> tuple[list[np.ndarray], Columns]:
    """Rows of samples that must have the same columns."""
    arrays, columns = [], None
    for name, data in samples.items():
        rows, columns = as_rows(data, name, columns, least=least)
        arrays.append(rows)
    return arrays, columns or Columns(1, None, "")


def check_row_count(count: int, name: str, least: int) -> None:
    if count < least:
        raise ValueError(f"{name} has too few rows: got {count}, need at least {least}")


def magnitude(rows: np.ndarray) -> float:
    """The largest absolute value. It is finite only if all values are."""
    build = DOUBLE if rows.dtype == FLOAT64 else SINGLE if rows.dtype == FLOAT32 else None
    flags = rows.flags
    if build and flags.forc:
        return build.magnitude(rows if flags.c_contiguous else rows.T)
    step = CHECKED_AT_ONCE // rows.shape[1] + 1
    parts = (rows[at : at + step].astype(FLOAT64, "C") for at in range(0, len(rows), step))
    return float(np.max([DOUBLE.magnitude(part) for part in parts], initial=0))


def check_finite(rows: np.ndarray, name: str, first_row: int = 0) -> None:
    if rows.dtype.kind != "f" or magnitude(rows) < math.inf:
        return
    step = max(1, CHECKED_AT_ONCE // rows.shape[1])
    for start in range(0, len(rows), step):
        finite = np.isfinite(rows[start : start + step])
        if not finite.all():
            row, column = divmod(int(finite.argmin()), rows.shape[1])
            found = "infinity" if np.isinf(rows[start + row, column]) else "NaN or a masked cell"
            raise ValueError(
                f"{name} has {found} in row {first_row + start + row}, column {column}; "
                "drop such rows or fill them in"
            )


def _matched(
    rows: np.ndarray, own: Columns, like: Columns, flat: bool
) -> tuple[np.ndarray, Columns]:
    if own.names is not None and like.names is not None and own.names != like.names:
        position = {label: j for j, label in enumerate(own.names)}
        only_own = sorted(position.keys() - set(like.names))
        only_like = sorted(set(like.names) - position.keys())
        if only_own or only_like:
            raise ValueError(
                f"{own.source} ({own.width} columns) and {like.source} ({like.width}) must have "
                f"the same column names; only {own.source} has {only_own[:10]}, and only "
                f"{like.source} has {only_like[:10]}"
            )
        if not len(position) == own.width == like.width:
            raise ValueError(
                f"the columns of {own.source} and {like.source} cannot be matched, because "
                "names are repeated; give each column its own name"
            )
        return rows[:, [position[label] for label in like.names]], like
    if own.width != like.width:
        hint = "; a 1-D array is a sample of scalars, so pass one row as [row]" if flat else ""
        raise ValueError(
            f"{own.source} has {own.width} columns, but {like.source} has {like.width}{hint}"
        )
    return rows, own if like.names is None else like
