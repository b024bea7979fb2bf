"""Samples, and their packed copies."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from fastmmd._core import DOUBLE, SINGLE, WORDS
from fastmmd._core.driver import PANEL_ROWS, Build, LooseRows, PackedRows
from fastmmd._input import common_dtype, magnitude, working_dtype

CHUNK_VALUES = 1 << 19
# A packed copy does not pay for rows that meet so few others once, nor for so few values.
FEW_ROWS, FEW_VALUES = 400, 4096
# Fewer columns gain nothing as bytes; with more, a sum of products could overflow 32 bits.
BYTE_WIDTHS = range(12, 32769)

# How rows are packed: as "single" or "double" reals, as bytes less that offset, or, for
# kernels that are computed in Python, not at all.
Layout = str | int | None
BUILDS: dict[Layout, Build] = {"single": SINGLE, "double": DOUBLE}


class Sample(ABC):
    """Rows that may lie elsewhere than in this process."""

    count: int
    width: int
    dtype: np.dtype

    def __len__(self) -> int:
        return self.count

    @abstractmethod
    def take(self, indices: np.ndarray) -> np.ndarray:
        """These rows, as an array."""

    @abstractmethod
    def subset(self, indices: np.ndarray) -> Self:
        """These rows, left where they are."""

    @abstractmethod
    def stacked(self, other: Self) -> Self:
        """These rows followed by the other's."""


class Rows(Sample):
    """Checked arrays, read as one sample without copying them.

    `order` picks and sorts rows. `reused` says that a packed copy will pay for itself.
    """

    # Found on first use.
    _magnitude: float | None = None
    _offsets: set[int] | None = None
    _longest: float | None = None

    def __init__(
        self, *parts: np.ndarray, order: np.ndarray | None = None, reused: bool = False
    ) -> None:
        self.parts, self.order, self.reused = parts, order, reused
        self.count = sum(map(len, parts)) if order is None else len(order)
        first = parts[0]
        self.width = first.shape[1]
        self.dtype = first.dtype if len(parts) == 1 else common_dtype([p.dtype for p in parts])
        self._packed: dict[Layout, PackedRows] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_packed": {}}

    def take(self, indices: np.ndarray | slice) -> np.ndarray:
        if self.order is not None:
            indices = self.order[indices]
        if len(self.parts) == 1:
            return _gather(self.parts[0], indices)
        if isinstance(indices, slice):
            indices = np.arange(*indices.indices(self.count))
        rows, start = np.empty((len(indices), self.width), self.dtype), 0
        for part in self.parts:
            (inside,) = np.nonzero((start <= indices) & (indices < start + len(part)))
            rows[inside] = _gather(part, indices[inside] - start)
            start += len(part)
        return rows

    def subset(self, indices: np.ndarray) -> "Rows":
        return Rows(*self.parts, order=indices if self.order is None else self.order[indices])

    def stacked(self, other: "Rows") -> "Rows":
        assert self.order is None and other.order is None
        return Rows(*self.parts, *other.parts)

    def chunks(self) -> Iterator[np.ndarray]:
        step = (CHUNK_VALUES // self.width // PANEL_ROWS + 1) * PANEL_ROWS
        if self.order is not None:
            return (self.take(slice(at, at + step)) for at in range(0, self.count, step))
        if self.count <= step:
            return iter(self.parts)
        return (part[at : at + step] for part in self.parts for at in range(0, len(part), step))

    def magnitude(self) -> float:
        if self._magnitude is None:
            chunks = self.parts if self.order is None else self.chunks()
            self._magnitude = max(map(magnitude, chunks), default=0)
        return self._magnitude

    def largest_squared_norm(self) -> float:
        if self._longest is None:
            dtype = working_dtype([self.dtype])
            with np.errstate(all="ignore"):
                reals = (chunk.astype(dtype, copy=False) for chunk in self.chunks())
                self._longest = max(
                    (float(np.einsum("ij,ij->i", c, c).max(initial=0)) for c in reals), default=0
                )
        return self._longest

    def byte_offsets(self) -> set[int]:
        """The offsets that would bring all values between 0 and 255."""
        if self.dtype.kind == "f" or self.width not in BYTE_WIDTHS:
            return set()
        if self.dtype.itemsize == 1:
            return {-128 if self.dtype.kind == "i" else 0}
        if self._offsets is None:
            ends = [0, *(int(end) for c in self.chunks() if len(c) for end in (c.min(), c.max()))]
            self._offsets = {
                each for each in (0, -128) if each <= min(ends) <= max(ends) < each + 256
            }
        return self._offsets

    def packed(self, layout: Layout) -> PackedRows:
        packed = self._packed.get(layout)
        if packed is None:
            if layout is None:
                packed = PackedRows(DOUBLE, self.count, 0)
            elif isinstance(layout, int):
                packed = self._pack_bytes(layout)
            else:
                packed = self._pack_reals(BUILDS[layout])
            self._packed[layout] = packed
        return packed

    def facing(self, others: int, layout: Layout) -> PackedRows:
        """As `packed`, for a sweep against so many other rows."""
        if not self.reused and layout not in self._packed and (build := BUILDS.get(layout)):
            few = self.count * self.width <= FEW_VALUES or others <= min(FEW_ROWS, self.count)
            if few and self._holds(build):
                return LooseRows(build, self.parts, self.width)
        return self.packed(layout)

    def _holds(self, build: Build) -> bool:
        """Whether the core can read the parts as they are."""
        for part in self.parts:
            if part.dtype != build.dtype:
                return False
        return self.order is None

    def _pack_reals(self, build: Build) -> PackedRows:
        packed, at = PackedRows(build, self.count, self.width), 0
        for chunk in self.parts if self._holds(build) else self.chunks():
            packed.put(at, chunk.astype(build.dtype, copy=False))
            at += len(chunk)
        return packed

    def _pack_bytes(self, offset: int) -> PackedRows:
        each = WORDS.word_values
        depth = -(-self.width // each)
        packed, at = PackedRows(WORDS, self.count, depth), 0
        for chunk in self.chunks():
            values = np.zeros((len(chunk), depth * each), f"u{4 // each}")
            values[:, : self.width] = chunk.astype(np.int16) - offset if offset else chunk
            packed.put(at, values.view(WORDS.dtype))
            at += len(chunk)
        packed.measure_words()
        return packed


def _gather(rows: np.ndarray, indices: np.ndarray | slice) -> np.ndarray:
    # take() is faster than indexing, but would first copy a whole array that has other strides.
    if isinstance(indices, slice) or not (rows.flags.c_contiguous and rows.flags.aligned):
        return rows[indices]
    return rows.take(indices, axis=0)
