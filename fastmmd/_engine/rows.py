"""Samples, and their packed copies."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from fastmmd._core import DOUBLE, SINGLE, WORDS
from fastmmd._core.driver import PANEL_ROWS, Build, LooseRows, PackedRows
from fastmmd._input import common_dtype, working_dtype

CHUNK_VALUES = 1 << 19
# A large sample that meets at most so many rows, once, is not worth a packed copy.
FEW_ROWS, LOOSE_VALUES = 400, 1 << 16
BUILDS = {"single": SINGLE, "double": DOUBLE}
# Fewer columns gain nothing as bytes; with more, a sum of products could overflow 32 bits.
BYTE_WIDTHS = range(12, 32769)

# How rows are packed: as "single" or "double" reals, as bytes less that offset, or, for
# kernels that are computed in Python, not at all.
Layout = str | int | None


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

    def __init__(
        self, *parts: np.ndarray, order: np.ndarray | None = None, reused: bool = False
    ) -> None:
        self.parts, self.order, self.reused = parts, order, reused
        self.count = sum(map(len, parts)) if order is None else len(order)
        first = parts[0]
        self.width = first.shape[1]
        self.dtype = first.dtype if len(parts) == 1 else common_dtype([p.dtype for p in parts])
        self._packed: dict[Layout, PackedRows] = {}
        self._range: tuple[float, float] | None = None
        self._longest: float | None = None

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

    def value_range(self) -> tuple[float, float]:
        if self._range is None:
            ends = [(float(c.min()), float(c.max())) for c in self.chunks() if len(c)] or [(0, 0)]
            self._range = min(low for low, _ in ends), max(high for _, high in ends)
        return self._range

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
        low, high = self.value_range()
        return {offset for offset in (0, -128) if offset <= low and high <= offset + 255}

    def packed(self, layout: Layout, meets: float = math.inf) -> PackedRows:
        """For a sweep in which each of these rows `meets` so many others."""
        packed = self._packed.get(layout)
        if packed is None:
            if layout is None:
                packed = PackedRows(DOUBLE, self.count, 0)
            elif isinstance(layout, int):
                packed = self._pack_bytes(layout)
            elif meets <= min(FEW_ROWS, self.count) and self._can_stay_loose(BUILDS[layout]):
                return LooseRows(BUILDS[layout], self.parts, self.width)
            else:
                packed = self._pack_reals(BUILDS[layout])
            self._packed[layout] = packed
        return packed

    def _can_stay_loose(self, build: Build) -> bool:
        return self.count * self.width >= LOOSE_VALUES and not self.reused and self._holds(build)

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
