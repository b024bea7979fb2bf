"""Samples: rows that may lie in several arrays, or in other processes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Self, TypeVar

import numpy as np

from fastmmd._core.driver import PANEL_ROWS, OnTheFlyRows, PackedRows
from fastmmd._engine.packing import LEAST_BYTES, REAL_BUILDS, Packing, pack
from fastmmd._engine.reals import common_dtype, magnitude, working_dtype

Result = TypeVar("Result")

CHUNK_VALUES = 1 << 19
# A packed copy does not pay for rows that meet so few others once, nor for so few values.
FEW_ROWS, FEW_VALUES = 400, 4096
# Fewer features gain nothing as bytes; with more, a sum of products could overflow 32 bits.
BYTE_FEATURES = range(12, 32769)


class Sample(ABC):
    """Rows that may lie elsewhere than in this process."""

    count: int
    n_features: int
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

    @abstractmethod
    def collect(self, function: Callable[[np.ndarray], Result]) -> list[Result]:
        """The function's result on each of some chunks that make up the rows."""

    def some(self, most: int) -> np.ndarray:
        """All rows, or a fixed random subset of `most`."""
        return self.take(fixed_subset(self.count, most))


@lru_cache(maxsize=16)
def fixed_subset(count: int, most: int) -> np.ndarray:
    """Rising indices, the same in every call."""
    indices = np.arange(min(count, most))
    if count > most:
        indices = np.sort(np.random.default_rng(0).choice(count, most, replace=False))
    indices.flags.writeable = False
    return indices


class Rows(Sample):
    """Checked arrays, read as one sample without copying them.

    `order` picks and sorts rows. `reused` says that a packed copy will pay for itself.
    """

    _is_uniform = True  # all parts have one dtype
    # Found on first use.
    _magnitude: float | None = None
    _byte_packings: set[Packing] | None = None
    _longest: float | None = None

    def __init__(
        self, *parts: np.ndarray, order: np.ndarray | None = None, reused: bool = False
    ) -> None:
        self.parts, self.order, self.reused = parts, order, reused
        (count, self.n_features), dtype = parts[0].shape, parts[0].dtype
        for part in parts[1:]:
            count += len(part)
            if part.dtype != dtype:
                dtype, self._is_uniform = common_dtype([each.dtype for each in parts]), False
        self.count, self.dtype = count if order is None else len(order), dtype
        self._packed: dict[Packing, PackedRows] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_packed": {}}

    def take(self, indices: np.ndarray) -> np.ndarray:
        if self.order is not None:
            indices = self.order[indices]
        if len(self.parts) == 1:
            return _gather(self.parts[0], indices)
        if self.count * self.n_features <= FEW_VALUES and self.order is None:
            return self.span(0, self.count).take(indices, axis=0)
        rows, start = np.empty((len(indices), self.n_features), self.dtype), 0
        for part in self.parts:
            (inside,) = np.nonzero((start <= indices) & (indices < start + len(part)))
            if len(inside) == len(indices):
                return _gather(part, indices - start).astype(self.dtype, copy=False)
            rows[inside] = _gather(part, indices[inside] - start)
            start += len(part)
        return rows

    def span(self, start: int, stop: int) -> np.ndarray:
        """Consecutive rows, as a view where that is possible."""
        if self.order is not None:
            return self.take(np.arange(start, min(stop, self.count)))
        pieces = []
        for part in self.parts:
            if start < len(part) and stop > 0:
                pieces.append(part[max(start, 0) : stop])
            start, stop = start - len(part), stop - len(part)
        if len(pieces) == 1:
            return pieces[0].astype(self.dtype, copy=False)
        return np.concatenate(pieces or [self.parts[0][:0]], dtype=self.dtype)

    def subset(self, indices: np.ndarray) -> "Rows":
        return Rows(*self.parts, order=indices if self.order is None else self.order[indices])

    def stacked(self, other: "Rows") -> "Rows":
        assert self.order is None and other.order is None
        return Rows(*self.parts, *other.parts)

    def collect(self, function: Callable[[np.ndarray], Result]) -> list[Result]:
        return [function(chunk) for chunk in self.chunks() if len(chunk)]

    def chunks(self) -> Iterator[np.ndarray]:
        step = (CHUNK_VALUES // self.n_features // PANEL_ROWS + 1) * PANEL_ROWS
        if self.order is not None:
            return (self.span(at, at + step) for at in range(0, self.count, step))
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
            reals = (chunk.astype(dtype, copy=False) for chunk in self.chunks())
            self._longest = max(
                (float(np.einsum("ij,ij->i", c, c).max(initial=0)) for c in reals), default=0
            )
        return self._longest

    def byte_packings(self) -> set[Packing]:
        """Those that can hold all values."""
        if self.dtype.kind == "f" or self.n_features not in BYTE_FEATURES:
            return set()
        if self.dtype.itemsize == 1:
            return {Packing.SIGNED_BYTES if self.dtype.kind == "i" else Packing.UNSIGNED_BYTES}
        if self._byte_packings is None:
            low = min(self.collect(lambda chunk: int(chunk.min())), default=0)
            high = max(self.collect(lambda chunk: int(chunk.max())), default=0)
            self._byte_packings = {
                each for each, least in LEAST_BYTES.items() if least <= low and high < least + 256
            }
        return self._byte_packings

    def packed(self, packing: Packing) -> PackedRows:
        packed = self._packed.get(packing)
        if packed is None:
            chunks = self.parts if self._lie_as(packing) else self.chunks()
            packed = self._packed[packing] = pack(chunks, self.count, self.n_features, packing)
        return packed

    def operand(self, others: int, packing: Packing) -> PackedRows:
        """For a sweep against so many other rows: packed now, or on the fly by its tasks."""
        if not self.reused and packing not in self._packed:
            few = self.count * self.n_features <= FEW_VALUES or others <= min(FEW_ROWS, self.count)
            if few and self._lie_as(packing):
                return OnTheFlyRows(REAL_BUILDS[packing], self.parts, self.n_features)
        return self.packed(packing)

    def _lie_as(self, packing: Packing) -> bool:
        """Whether the core can read the parts as they are."""
        build = REAL_BUILDS.get(packing)
        if build is None or self.order is not None:
            return False
        return self._is_uniform and self.dtype == build.dtype


def _gather(rows: np.ndarray, indices: np.ndarray) -> np.ndarray:
    # take() is faster than indexing, but would first copy a whole array that has other strides.
    if not (rows.flags.c_contiguous and rows.flags.aligned):
        return rows[indices]
    return rows.take(indices, axis=0)
