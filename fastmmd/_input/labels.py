"""Labels of classes and groups."""

import datetime
from typing import Any

import numpy as np

from fastmmd._input.cells import is_missing
from fastmmd._input.tables import cells_of, is_table

# In attoseconds, NumPy's finest unit. Python's integers hold any time in them exactly.
TIME_UNITS = {"W": 604800 * 10**18, "D": 86400 * 10**18, "h": 3600 * 10**18, "m": 60 * 10**18}
TIME_UNITS |= {
    unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])
}
TIMES = np.datetime64, np.timedelta64, datetime.date, datetime.timedelta


def as_labels(values: Any, name: str, count: int) -> np.ndarray:
    """A copy with one entry for each row, and None where a label is masked."""
    if is_table(values) and type(values).__module__.startswith("pyarrow."):
        labels = cells_of(values)  # NumPy would get a level in the place of a null
    else:
        labels = np.asanyarray(values).copy()
    if isinstance(values, list | tuple):
        masked = [cell is np.ma.masked for cell in values]
        # NumPy would turn 1, NaN and "a" into "1", "nan" and "a".
        if labels.dtype.kind == "U" or any(masked):
            cells = np.array(values, object)
            labels = labels if all(isinstance(cell, str) for cell in cells.flat) else cells
        labels = np.ma.array(labels, mask=masked) if any(masked) else labels
    if np.ma.is_masked(labels):
        labels = np.where(np.ma.getmaskarray(labels), np.array(None), np.ma.getdata(labels))
    if labels.shape[:1] != (count,):
        raise ValueError(
            f"{name} must have one label for each of the {count} rows, got shape {labels.shape}"
        )
    return np.asarray(labels).reshape(count) if labels.size == count else np.asarray(labels)


def number_labels(**labelled: np.ndarray) -> np.ndarray:
    """Number the labels of all arrays together from 0, by first appearance."""
    numbers: dict[Any, int] = {}
    codes = []
    for name, labels in labelled.items():
        if labels.size != len(labels):
            raise ValueError(f"{name} must have a single label a row, got shape {labels.shape}")
        if labels.dtype.kind == "O":
            distinct, of_row = labels.tolist(), np.arange(len(labels))
            first_rows = of_row
        else:
            values, first_rows, of_row = np.unique(labels, return_index=True, return_inverse=True)
            distinct = list(values) if labels.dtype.kind in "Mm" else values.tolist()
        own = np.empty(len(distinct), np.int64)
        for position in np.argsort(first_rows, kind="stable").tolist():
            label = distinct[position]
            if is_missing(label):
                row = first_rows[position]
                raise ValueError(f"{name} has a missing label in row {row}; label every row")
            key = _time_key(label) if isinstance(label, TIMES) else label
            own[position] = numbers.setdefault(key, len(numbers))
        codes.append(own[of_row])
    return np.concatenate(codes)


def _time_key(label: Any) -> tuple[str, int]:
    """The same for equal dates or durations, whatever their type and unit."""
    if hasattr(label, "to_numpy"):  # pandas keeps nanoseconds
        label = label.to_numpy()
    if getattr(label, "tzinfo", None) is not None:
        label = label.astimezone(datetime.UTC).replace(tzinfo=None)
    is_date = isinstance(label, np.datetime64 | datetime.date)
    time = np.datetime64(label) if is_date else np.timedelta64(label)
    if np.datetime_data(time.dtype)[0] in ("Y", "M"):
        time = time.astype("M8[D]" if is_date else "m8[s]")
    unit, multiple = np.datetime_data(time.dtype)
    return time.dtype.kind, int(time.astype(np.int64)) * multiple * TIME_UNITS.get(unit, 1)
