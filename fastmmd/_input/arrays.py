"""Getting a numeric array out of whatever holds it, without importing its library."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np

NUMERIC_KINDS = "fiub"
IN_A_TABLE = "an array must hold numbers, so pass a table, such as a pandas.DataFrame"
OTHER_KINDS = {
    "c": "complex numbers; pass the real and imaginary parts as columns",
    "M": f"dates; {IN_A_TABLE}",
    "m": f"durations; {IN_A_TABLE}",
    "V": f"records; {IN_A_TABLE}",
}
TEXT = f"text; {IN_A_TABLE}"


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__") and data.__dask_graph__() is not None


def as_array(data: Any, name: str) -> np.ndarray:
    """Of any dtype. Masked cells come out as NaN."""
    if hasattr(data, "todense"):
        raise TypeError(f"{name} is a sparse matrix; pass {name}.toarray()")
    if data is None or isinstance(data, str | Iterator | Mapping | Set):
        raise TypeError(
            f"{name} must be an array, a table or a list of rows, got {type(data).__name__}"
        )
    if hasattr(data, "detach"):
        return _from_tensor(data, name)
    if isinstance(data, list | tuple) and may_hold_masks(data):
        data = [as_array(item, name) for item in data]
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise ValueError(f"the rows of {name} must be equally long lists of numbers") from error
    # Only a subclass can be masked, and asking first spares the import of numpy.ma.
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        values = np.ma.getdata(array)
        values = values if values.dtype.kind in NUMERIC_KINDS else values.astype(object)
        return np.where(np.ma.getmaskarray(array), np.nan, values)
    return np.asarray(array)


def may_hold_masks(items: list[Any] | tuple[Any, ...]) -> bool:
    """NumPy drops the masks of a list's items. Those of single cells it turns into NaN."""
    types = set(map(type, items))
    if any(
        hasattr(each, "__array__") and each is not np.ndarray and not issubclass(each, np.generic)
        for each in types
    ):
        return True
    # Only the first row is looked into, unless that holds more than cells.
    first = items[0] if items else None
    nested = isinstance(first, list | tuple) and len(first) > 0 and np.ndim(first[0]) > 0
    return nested and any(isinstance(item, list | tuple) and may_hold_masks(item) for item in items)


def as_numbers(array: np.ndarray, name: str) -> np.ndarray:
    kind = array.dtype.kind
    if kind in NUMERIC_KINDS:
        return array.astype(np.float64) if array.itemsize > 8 else array
    if kind != "O":
        raise TypeError(f"{name} holds {OTHER_KINDS.get(kind, TEXT)}")
    for position, cell in enumerate(array.flat):
        # Asking for __float__ keeps text out that happens to spell a number.
        number = hasattr(cell, "__float__") and not isinstance(cell, str | bytes | np.ndarray)
        if cell is not None and (not number or isinstance(cell, np.complexfloating)):
            where = f"column {position % array.shape[1]} of {name}" if array.ndim == 2 else name
            what = TEXT if isinstance(cell, str | bytes) else f"{cell!r}, which is no real number"
            raise TypeError(f"{where} holds {what}")
    return array.astype(np.float64)


def _from_tensor(tensor: Any, name: str) -> np.ndarray:
    if not tensor.is_cpu:
        raise TypeError(
            f"{name} is a tensor on {tensor.device}, but fastmmd computes on the CPU and on no "
            f"GPU; pass {name}.cpu()"
        )
    tensor = tensor.detach()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()  # NumPy has no bfloat16
    return tensor.numpy()
