"""Getting a numeric array out of whatever holds the data, without importing its library."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np

Names = tuple[str, ...] | None

NUMERIC_KINDS = "fiub"
OTHER_KINDS = {
    "c": "complex numbers; pass the real and imaginary parts as columns",
    "M": "dates; convert them to numbers, such as seconds",
    "m": "durations; convert them to numbers, such as seconds",
    "V": "records; convert them with pandas.DataFrame",
}
TEXT = "text or categories; drop it, or encode it as numbers"


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__") and data.__dask_graph__() is not None


def unwrap(data: Any, name: str) -> tuple[np.ndarray, Names]:
    """Return the numbers, with NaN in missing cells, and the column names if there are any."""
    if is_dask(data):
        raise TypeError(
            f"{name} is a Dask collection; use the functions in fastmmd.dask, "
            f"or pass {name}.compute() if it fits in memory"
        )
    names = _column_names(data)
    if hasattr(data, "iloc"):
        return _from_pandas(data, name), names
    if hasattr(data, "todense"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if data is None or isinstance(data, str | Iterator | Mapping | Set):
        raise TypeError(
            f"{name} must be an array, a DataFrame or a list of rows, got {type(data).__name__}"
        )
    if hasattr(data, "detach"):
        data = data.detach()
        if data.is_floating_point() and data.element_size() < 4:
            data = data.float()  # NumPy has no bfloat16
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"the rows of {name} must be equally long lists of numbers") from error
    array = _numeric(array, name, names)
    if isinstance(data, np.ma.MaskedArray) and data.mask.any():
        array = np.where(data.mask, np.nan, array)
    return array, names


def _column_names(data: Any) -> Names:
    # A pandas frame would take "column_names" for the name of a column.
    for attribute in ("column_names", "columns"):
        if hasattr(type(data), attribute):
            columns = getattr(data, attribute)
            return tuple(map(str, columns.tolist() if hasattr(columns, "tolist") else columns))
    return None


def _from_pandas(data: Any, name: str) -> np.ndarray:
    frame = data.to_frame() if data.ndim == 1 else data
    dtypes = set(frame.dtypes.tolist())
    if any(dtype.kind not in NUMERIC_KINDS for dtype in dtypes):
        for label, column in frame.items():
            where = f"column {label!r} of {name}"
            if column.dtype.name == "category":
                raise TypeError(f"{where} holds {TEXT}")
            if column.dtype.kind in OTHER_KINDS:
                raise TypeError(f"{where} holds {OTHER_KINDS[column.dtype.kind]}")
            _numeric(column.dropna().to_numpy(), where, None)
    if len(dtypes) == 1 and all(isinstance(d, np.dtype) and d.kind != "O" for d in dtypes):
        return data.to_numpy()
    single = all(dtype.kind == "f" and getattr(dtype, "itemsize", 8) <= 4 for dtype in dtypes)
    if any(dtype.kind == "O" for dtype in dtypes):
        data = data.mask(data.isna(), np.nan)
    return data.to_numpy(np.float32 if single else np.float64, na_value=np.nan)


def _numeric(array: np.ndarray, where: str, names: Names) -> np.ndarray:
    kind = array.dtype.kind
    if kind in NUMERIC_KINDS:
        return array
    if kind != "O":
        raise TypeError(f"{where} holds {OTHER_KINDS.get(kind, TEXT)}")
    for position, cell in enumerate(array.flat):
        # Asking for __float__ keeps text out that happens to spell a number.
        number = hasattr(cell, "__float__") and not isinstance(cell, str | bytes | np.ndarray)
        if cell is not None and (not number or isinstance(cell, np.complexfloating)):
            if array.ndim == 2:
                column = position % array.shape[1]
                where = f"column {names[column] if names else column!r} of {where}"
            what = TEXT if isinstance(cell, str | bytes) else f"{cell!r}, which is no real number"
            raise TypeError(f"{where} holds {what}")
    return array.astype(np.float64)
