"""Samples whose rows stay on the cluster."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed

from fastmmd._engine import Sample
from fastmmd._input import Columns, as_rows, check_finite, check_row_count, common_dtype, is_dask
from fastmmd._streams.sources import known_length

WANTED_BLOCKS, BLOCK_VALUES = 8, 1 << 21
FEWEST_BLOCK_ROWS, MOST_BLOCK_ROWS = 2048, 32768


class Piece(NamedTuple):
    """Those rows of a sample that lie in one block."""

    block: Any
    picks: np.ndarray | slice  # within the block
    positions: np.ndarray | slice  # within the sample


def as_dask_rows(
    data: Any, name: str, like: Columns | None, least: int
) -> tuple[da.Array, Columns | None]:
    """Check all that can be checked without computing."""
    if not is_dask(data):
        rows, like = as_rows(data, name, like, least=least, check=False)
        return da.from_array(rows), like
    count = known_length(data, name)
    check_row_count(count, name, least)
    stand_in = np.zeros((1, *data.shape[1:]) if data.ndim else (), data.dtype)
    row, like = as_rows(stand_in, name, like)
    return (data[:, None] if data.ndim == 1 else data).astype(row.dtype), like


def row_blocks(array: da.Array, rows: int) -> list[Delayed]:
    return list(array.rechunk((rows, -1), method="tasks").to_delayed(optimize_graph=False)[:, 0])


def block_rows(block: Any, name: str, first_row: int) -> np.ndarray:
    rows, _ = as_rows(block, name, least=0, check=False)
    check_finite(rows, name, first_row)
    return rows


def _fault(block: Any, name: str, first_row: int) -> Exception | None:
    """Returned, so that the client can raise the earliest."""
    try:
        block_rows(block, name, first_row)
    except ValueError as error:
        return error
    return None


def picked(block: Any, picks: np.ndarray | slice, dtype: np.dtype) -> np.ndarray:
    return np.asarray(block)[picks].astype(dtype, copy=False)


class ClusterRows(Sample):
    """Blocks of rows. `starts` has the first row of each and then their total."""

    def __init__(
        self,
        blocks: Sequence[Delayed],
        starts: np.ndarray,
        width: int,
        dtype: np.dtype,
        order: np.ndarray | None = None,
    ) -> None:
        self.blocks, self.starts, self.order = blocks, starts, order
        self.count = int(starts[-1]) if order is None else len(order)
        self.width, self.dtype = width, dtype

    @classmethod
    def checked(cls, array: da.Array, name: str) -> "ClusterRows":
        count, width = array.shape
        rows = min(max(-(-count // WANTED_BLOCKS), FEWEST_BLOCK_ROWS), MOST_BLOCK_ROWS)
        rows = max(1, min(rows, BLOCK_VALUES // width))
        blocks = row_blocks(array, rows) if count else []
        starts = np.append(np.arange(0, count, rows), count)
        checks = [dask.delayed(_fault)(block, name, i * rows) for i, block in enumerate(blocks)]
        for fault in filter(None, dask.compute(*checks)):
            raise fault
        return cls(blocks, starts, width, array.dtype)

    @cached_property
    def pieces(self) -> list[Piece]:
        if self.order is None:
            spans = map(slice, self.starts[:-1], self.starts[1:])
            return [Piece(b, slice(None), span) for b, span in zip(self.blocks, spans, strict=True)]
        by_row = np.argsort(self.order, kind="stable")
        groups = np.split(by_row, np.searchsorted(self.order[by_row], self.starts[1:-1]))
        return [
            Piece(block, self.order[positions] - start, positions)
            for block, start, positions in zip(self.blocks, self.starts, groups, strict=False)
            if len(positions)
        ]

    def take(self, indices: np.ndarray) -> np.ndarray:
        pieces = self.subset(indices).pieces
        tasks = [dask.delayed(picked)(piece.block, piece.picks, self.dtype) for piece in pieces]
        rows = np.empty((len(indices), self.width), self.dtype)
        for piece, part in zip(pieces, dask.compute(*tasks), strict=True):
            rows[piece.positions] = part
        return rows

    def subset(self, indices: np.ndarray) -> "ClusterRows":
        order = indices if self.order is None else self.order[indices]
        return ClusterRows(self.blocks, self.starts, self.width, self.dtype, order)

    def stacked(self, other: "ClusterRows") -> "ClusterRows":
        assert self.order is None and other.order is None
        starts = np.append(self.starts[:-1], other.starts + self.count)
        dtype = common_dtype([self.dtype, other.dtype])
        return ClusterRows([*self.blocks, *other.blocks], starts, self.width, dtype)
