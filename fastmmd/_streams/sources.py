"""Reading arrays, files and iterables in chunks."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fastmmd._input import Columns, as_rows, is_dask, is_table, take_rows
from fastmmd._input.tables import are_named_rows

CHUNK_VALUES = 1 << 23
# A test that may stop looks after every so many rows, or after this part of the rows so far.
LOOK, GROWTH = 1024, 8
CHUNK_MULTIPLE = 2048


class Source:
    """One stream. `length` is None unless it can be sliced."""

    def __init__(self, data: Any, name: str) -> None:
        self.name = name
        self.length: int | None = None
        if is_dask(data):
            data = dask_array(data, name)
        if is_table(data) and not hasattr(type(data), "collect"):
            self.length = len(data)
        elif hasattr(data, "shape") and not isinstance(data, Iterator):
            if not len(data.shape) or hasattr(data, "todense"):
                as_rows(data, name)  # raises the usual error
            self.length = int(data.shape[0])
        elif are_named_rows(data):
            self.length = len(data)
        elif not _holds_chunks(data):
            rows, columns = as_rows(data, name, least=0, check=False)
            data = rows.reshape(len(rows), *columns.item_shape) if columns else rows
            self.length = len(data)
        self.data = data

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self.data, np.ndarray | list | tuple) or is_table(self.data)

    def slice(self, start: int, stop: int) -> Any:
        rows = getattr(self.data, "iloc", self.data)[start:stop]
        return rows.compute() if is_dask(rows) else rows

    def every(self, stride: int) -> Any:
        if is_table(self.data):
            return take_rows(self.data, np.arange(0, len(self.data), stride))
        rows = self.data[::stride]
        return rows.compute() if is_dask(rows) else rows

    def chunks(self, size: int | None, growing: bool, most: float) -> Iterator[Any]:
        """`growing` chunks start small, so that an early stop reads little."""
        if self.length is None:
            yield from map(self._checked, self.data)
            return
        start, stop = 0, int(min(self.length, most))
        width = max(1, math.prod(getattr(self.data, "shape", (0,))[1:]))
        largest = size or CHUNK_MULTIPLE * math.ceil(CHUNK_VALUES / CHUNK_MULTIPLE / width)
        while start < stop:
            step = (
                min(largest, LOOK * (1 + start // (GROWTH * LOOK)))
                if growing and not size
                else largest
            )
            yield self.slice(start, min(start + step, stop))
            start += step

    def _checked(self, chunk: Any) -> Any:
        named = are_named_rows(chunk) or isinstance(chunk, str | Mapping)
        if not named and _depth(chunk) < 2 and np.size(chunk):
            raise ValueError(
                f"{self.name} yields an item of shape {np.shape(chunk)}, which may be one row or "
                "a chunk of scalars and so is ambiguous; yield 2-D chunks, with row[None] for "
                "one row or values[:, None] for scalars"
            )
        return chunk


def dask_array(data: Any, name: str) -> Any:
    """The Dask array that holds a collection's numbers, with its length known."""
    if hasattr(data, "iloc"):
        raise TypeError(
            f"{name} is a Dask DataFrame. If it holds only numbers, pass "
            f"{name}.to_dask_array(lengths=True). Else pass {name}.compute() to the plain "
            f"function, or (part.compute() for part in {name}.partitions) to stream_test"
        )
    array = (
        data.data if hasattr(data, "dims") and hasattr(data, "dtype") else data
    )  # xarray wraps one
    if not hasattr(array, "chunks") or not hasattr(array, "shape"):
        raise TypeError(f"{name} must be a Dask array, got {type(data).__name__}")
    if any(size != size for size in array.shape):
        raise ValueError(f"{name} has unknown chunk sizes; call {name}.compute_chunk_sizes() first")
    return array


def _depth(item: Any) -> int:
    if isinstance(item, list | tuple):
        return 1 + (_depth(item[0]) if item else 0)
    return len(getattr(item, "shape", ()))


def _holds_chunks(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return _depth(data) > 2
    if hasattr(type(data), "collect"):  # a lazy frame, which `as_rows` refuses
        return False
    if isinstance(data, str | bytes | Mapping | set | range) or hasattr(data, "__array__"):
        return False
    return isinstance(data, Iterable)


def paired(
    x_source: Source, y_source: Source, size: int | None, growing: bool, most: float
) -> Iterator[tuple[np.ndarray, np.ndarray, Columns | None]]:
    """Equally long, unchecked chunks of both, until the shorter ends or `most` rows are out."""
    sources = x_source, y_source
    most = min(most, *(math.inf if each.length is None else each.length for each in sources))
    readers = [source.chunks(size, growing, most) for source in sources]
    held, columns = [np.empty((0, 1))] * 2, None
    while most > 0:
        for side, reader in enumerate(readers):
            while not len(held[side]):
                chunk = next(reader, None)
                if chunk is None:
                    return
                name = sources[side].name
                held[side], columns = as_rows(chunk, name, columns, least=0, check=False)
        count = int(min(len(held[0]), len(held[1]), most, size or most))
        yield held[0][:count], held[1][:count], columns
        held, most = [rows[count:] for rows in held], most - count
