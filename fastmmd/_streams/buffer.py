"""Rows that wait for their turn."""

from typing import NamedTuple

import numpy as np

from fastmmd._engine import common_dtype


class RowBuffer(NamedTuple):
    """A queue of copied rows. Changing it returns a new one and leaves this one valid."""

    buffer: np.ndarray = np.empty((0, 1))
    start: int = 0
    stop: int = 0

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def rows(self) -> np.ndarray:
        return self.buffer[self.start : self.stop]

    def plus(self, rows: np.ndarray) -> "RowBuffer":
        if not len(rows):
            return self
        buffer, start, stop = self
        size = stop - start
        dtype = rows.dtype
        if size and dtype != buffer.dtype:
            dtype = common_dtype([buffer.dtype, dtype])
        if stop + len(rows) > len(buffer) or dtype != buffer.dtype:
            buffer, start, stop = np.empty((2 * size + len(rows), rows.shape[1]), dtype), 0, size
            buffer[:size] = self.rows
        buffer[stop : stop + len(rows)] = rows
        return RowBuffer(buffer, start, stop + len(rows))

    def after(self, count: int) -> "RowBuffer":
        return self._replace(start=self.start + count) if count < self.size else RowBuffer()
