"""Reading tables through narwhals, which is imported at the first of them."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fastmmd._engine import common_dtype, magnitude
from fastmmd._engine.routines import level_codes
from fastmmd._input.arrays import NUMERIC_KINDS
from fastmmd._input.cells import NESTED_ADVICE, is_missing, level_text, read_cells, read_column
from fastmmd._input.columns import Columns, Kind, Names, are_positions


def is_table(data: Any) -> bool:
    """A frame or series of pandas or Polars, or a table, batch or array of PyArrow."""
    kind = type(data)
    if hasattr(kind, "iloc"):
        return True
    # Their readers of batches are no tables.
    return kind.__module__.startswith(("polars.", "pyarrow.")) and (
        hasattr(kind, "__len__") or hasattr(kind, "collect")
    )


def read_table(data: Any, name: str) -> tuple[np.ndarray, Columns]:
    """A matrix with NaN for gaps, seconds for times and codes for levels."""
    names, flat = _names(data, name)
    width = len(names) if names is not None else 1
    columns = Columns(width, name, () if flat else (width,), names)
    if _is_plain_frame(data):
        rows = data.to_numpy().reshape(len(data), width)
        return _described(rows, columns, [Kind.NUMBER] * width, float_bytes(rows.dtype))
    read = [
        _read_series(series, f"{columns.called(j)} of {name}")
        for j, series in enumerate(_series_of(data))
    ]
    return _stacked(read, columns)


def are_named_rows(data: Any) -> bool:
    """A list of a frame's rows, or of mappings from names to cells."""
    if not isinstance(data, list | tuple) or not data:
        return False
    return isinstance(data[0], Mapping) or (hasattr(data[0], "iloc") and data[0].ndim == 1)


def read_named_rows(
    data: Sequence[Any], name: str, like: Columns | None
) -> tuple[np.ndarray, Columns]:
    names = tuple(map(str, data[0].keys()))
    cells = np.empty((len(data), len(names)), object)
    for number, row in enumerate(data):
        if not hasattr(row, "items"):
            raise TypeError(f"{name} mixes rows with names and rows without; pass a table")
        own = [(str(key), cell) for key, cell in row.items()]
        if tuple(key for key, _ in own) != names:
            by_name = dict(own)
            if by_name.keys() != set(names) or not len(by_name) == len(own) == len(names):
                raise ValueError(f"row {number} of {name} has other column names than row 0")
            own = [(key, by_name[key]) for key in names]
        for j, (_, cell) in enumerate(own):
            cells[number, j] = cell
    unnamed = like is not None and set(like.names or ()) != set(names) and are_positions(names)
    return read_objects(cells, name, None if unnamed else names, like)


def read_objects(
    cells: np.ndarray, name: str, names: Names, like: Columns | None
) -> tuple[np.ndarray, Columns]:
    """Rows that were taken out of a table. They have lost its types, which `like` may know."""
    columns = Columns(cells.shape[1], name, cells.shape[1:], names)
    known: dict[str | int, Kind] = {}
    if like is not None and like.kinds:
        known = dict(
            zip(like.names if names and like.names else range(like.width), like.kinds, strict=True)
        )
    read = []
    for j, column in enumerate(cells.T):
        missing = np.array([is_missing(cell) for cell in column], bool)
        as_levels = known.get(names[j] if names and names[j] in known else j) is Kind.CATEGORY
        read.append(read_cells(column, missing, f"{columns.called(j)} of {name}", as_levels))
    return _stacked(read, columns)


def take_rows(table: Any, indices: np.ndarray) -> Any:
    """As a table of the same library, with its index and types."""
    if hasattr(table, "iloc"):
        return table.iloc[indices]
    return table.take(indices) if hasattr(table, "take") else table[indices]


def cells_of(table: Any) -> np.ndarray:
    """The table's own values, as an array of objects."""
    columns = [series.to_list() for series in _series_of(table)]
    cells = np.empty((len(table), len(columns)), object)
    for j, column in enumerate(columns):
        cells[:, j] = column
    return cells


def level_names(data: Any, indices: np.ndarray) -> dict[float, str]:
    """The text behind each code that these rows of a sample may have."""
    if is_table(data):
        cells = cells_of(take_rows(data, indices)).ravel().tolist()
    else:
        rows = (data[i] for i in indices)
        cells = [
            c
            for row in rows
            for c in (
                row.values() if isinstance(row, Mapping) else np.ravel(np.asarray(row, object))
            )
        ]
    texts = list({level_text(cell) for cell in cells})
    return dict(zip(level_codes(list(texts)).tolist(), texts, strict=True))


def float_bytes(dtype: np.dtype) -> int:
    return min(dtype.itemsize, 8) if dtype.kind == "f" else 8


def _names(data: Any, name: str) -> tuple[Names, bool]:
    """The names of the columns, and whether it is a series."""
    if hasattr(type(data), "collect") and not hasattr(type(data), "shape"):
        raise TypeError(f"{name} is a lazy frame; pass {name}.collect()")
    # A pandas frame would take "column_names" for the name of a column.
    for attribute in "column_names", "columns":
        if hasattr(type(data), attribute):
            names = getattr(data, attribute)
            return tuple(map(str, names.tolist() if hasattr(names, "tolist") else names)), False
    title = getattr(data, "name", None)
    return None if title in (None, "") else (str(title),), True


def _is_plain_frame(data: Any) -> bool:
    """pandas holds such a frame as one matrix already, which is far quicker than its columns."""
    if not hasattr(data, "iloc"):
        return False
    dtypes = set(data.dtypes.tolist()) if data.ndim == 2 else {data.dtype}
    return len(dtypes) == 1 and all(
        isinstance(dtype, np.dtype) and dtype.kind in NUMERIC_KINDS and dtype.itemsize <= 8
        for dtype in dtypes
    )


def _series_of(data: Any) -> Iterator[Any]:
    import narwhals.stable.v2 as narwhals

    # narwhals takes neither repeated names nor PyArrow's batches and plain arrays.
    if hasattr(data, "iloc"):
        data = data.to_frame() if data.ndim == 1 else data.copy(deep=False)
        data.columns = range(data.shape[1])
    elif type(data).__module__.startswith("pyarrow."):
        arrays = data.columns if hasattr(data, "columns") else [data]
        data = sys.modules["pyarrow"].table(arrays, names=list(map(str, range(len(arrays)))))
    table = narwhals.from_native(data, eager_only=True, allow_series=True)
    return iter([table]) if isinstance(table, narwhals.Series) else table.iter_columns()


def _read_series(series: Any, where: str) -> tuple[np.ndarray, Kind]:
    import narwhals.stable.v2 as narwhals

    dtype = series.dtype
    if dtype.is_nested():
        raise TypeError(f"{where} holds {NESTED_ADVICE}")
    values, as_levels = series.to_numpy(), dtype in (narwhals.Categorical, narwhals.Enum)
    if values.dtype.kind != "O" and not as_levels:
        return read_column(values, where)
    # PyArrow fills the gaps of a dictionary with one of its levels, so the table must be asked.
    return read_cells(values, np.asarray(series.is_null().to_numpy(), bool), where, as_levels)


def _stacked(read: list[tuple[np.ndarray, Kind]], columns: Columns) -> tuple[np.ndarray, Columns]:
    if not read:
        raise ValueError(f"{columns.source} has no columns")
    dtypes = [values.dtype for values, _ in read]
    dtype = common_dtype(dtypes) if max(each.itemsize for each in dtypes) <= 8 else np.dtype(float)
    rows = np.array([values for values, _ in read], dtype).T
    sizes = tuple(map(float_bytes, dtypes))
    kinds = [kind for _, kind in read]
    return _described(rows, columns, kinds, sizes[0] if len(set(sizes)) == 1 else sizes)


def _described(
    rows: np.ndarray, columns: Columns, kinds: list[Kind], sizes: int | tuple[int, ...]
) -> tuple[np.ndarray, Columns]:
    if not len(rows):
        kinds = [Kind.EMPTY] * columns.width
    elif rows.dtype.kind == "f" and not magnitude(rows) < math.inf:
        if np.isinf(rows).any():
            row, column = np.argwhere(np.isinf(rows))[0]
            raise ValueError(
                f"{columns.source} has infinity in row {row}, {columns.called(column)}; "
                "replace it by a number or by a gap"
            )
        # Libraries give a column without values any type that they like.
        for column in np.flatnonzero(np.isnan(rows).all(axis=0)):
            kinds[column] = Kind.EMPTY
    return rows, columns._replace(kinds=tuple(kinds), float_bytes=sizes)
