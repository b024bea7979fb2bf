"""Reading arrays, files and iterables in chunks."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fastmmd._input import Columns, as_rows, is_dask

CHUNK_VALUES = 1 << 23
FIRST_LOOK = 2048


class Source:
    """One stream. `length` is None unless it can be sliced."""

    def __init__(self, data: Any, name: str) -> None:
        self.name = name
        self.length: int | None = None
        if hasattr(data, "shape") and not isinstance(data, Iterator):
            if len(data.shape) not in (1, 2) or hasattr(data, "todense"):
                # Raises the usual error, without reading a file for it.
                as_rows(data if hasattr(data, "todense") else np.broadcast_to(0, data.shape), name)
            self.length = known_length(data, name)
        elif not _holds_chunks(data):
            data = as_rows(data, name, least=0, check=False)[0]
            self.length = len(data)
        self.data = data

    def slice(self, start: int, stop: int) -> Any:
        rows = getattr(self.data, "iloc", self.data)[start:stop]
        return rows.compute() if is_dask(rows) else rows

    def chunks(self, size: int | None, growing: bool, most: float) -> Iterator[Any]:
        """`growing` chunks start small, so that an early stop reads little."""
        if self.length is None:
            yield from map(self._checked, self.data)
            return
        start, stop = 0, int(min(self.length, most))
        width = max((1, *self.data.shape[1:]))
        largest = size or FIRST_LOOK * math.ceil(CHUNK_VALUES / FIRST_LOOK / width)
        while start < stop:
            step = min(largest, max(FIRST_LOOK, start)) if growing and not size else largest
            yield self.slice(start, min(start + step, stop))
            start += step

    def _checked(self, chunk: Any) -> Any:
        if not isinstance(chunk, str | Mapping) and _depth(chunk) < 2 and np.size(chunk):
            raise ValueError(
                f"{self.name} yields an item of shape {np.shape(chunk)}, which may be one row or "
                "a chunk of scalars and so is ambiguous; yield 2-D chunks, with row[None] for "
                "one row or values[:, None] for scalars"
            )
        return chunk


def known_length(data: Any, name: str) -> int:
    if is_dask(data) and hasattr(data, "iloc"):
        raise TypeError(f"{name} is a Dask DataFrame; pass {name}.to_dask_array(lengths=True)")
    if any(size != size for size in data.shape):
        raise ValueError(f"{name} has unknown chunk sizes; call {name}.compute_chunk_sizes() first")
    return int(data.shape[0])


def _depth(item: Any) -> int:
    if isinstance(item, list | tuple):
        return 1 + (_depth(item[0]) if item else 0)
    return len(getattr(item, "shape", ()))


def _holds_chunks(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return _depth(data) > 2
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
