"""Samples whose rows stay on the cluster."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed

from fastmmd._engine import Sample, common_dtype
from fastmmd._input import Columns, Schema, as_rows, check_finite, check_row_count, is_dask
from fastmmd._input.rounding import rows_looked_at
from fastmmd._streams.sources import dask_array

Result = TypeVar("Result")

WANTED_BLOCKS, BLOCK_VALUES = 8, 1 << 21
FEWEST_BLOCK_ROWS, MOST_BLOCK_ROWS = 2048, 32768


def task(function: Callable[..., Any], name: str) -> Callable[..., Delayed]:
    """Never pure, whatever Dask's settings: keys made from the name alone would collide."""
    return partial(dask.delayed(function, name=name, pure=False), pure=False)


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
        if like and not like.all_numbers():
            raise TypeError(
                f"{name} is a table with more than numbers, which fastmmd.dask does not take; use "
                "the plain function"
            )
        return da.from_array(rows), like
    array = dask_array(data, name)
    if array.ndim:
        check_row_count(len(array), name, least)
    row, like = as_rows(
        np.zeros((1, *array.shape[1:]) if array.ndim else (), array.dtype), name, like
    )
    if array.ndim > 2:
        array = array.rechunk(dict.fromkeys(range(1, array.ndim), -1))
    return array.reshape(len(array), math.prod(array.shape[1:])).astype(row.dtype), like


def fit_schema(arrays: Sequence[da.Array], columns: Columns, ignore_rounding: bool) -> Schema:
    """As in memory, from the few rows that this looks at. A gap is an error when it is read."""
    if not ignore_rounding:
        return Schema(columns)
    few = dask.compute(*(array[rows_looked_at(len(array))] for array in arrays))
    return Schema.fit(
        [np.nan_to_num(np.asarray(rows)) for rows in few], columns, ignore_rounding=True
    )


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


def _encoded(schema: Schema, columns: Columns | None, block: Any) -> np.ndarray:
    return schema.encode(np.asarray(block), columns)


def _applied(
    function: Callable[[np.ndarray], Result], dtype: np.dtype, picks: Any, block: Any
) -> Result:
    return function(picked(block, picks, dtype))


class ClusterRows(Sample):
    """Blocks of rows. `starts` has the first row of each and then their total."""

    def __init__(
        self,
        blocks: Sequence[Delayed],
        starts: np.ndarray,
        n_features: int,
        dtype: np.dtype,
        order: np.ndarray | None = None,
    ) -> None:
        self.blocks, self.starts, self.order = blocks, starts, order
        self.count = int(starts[-1]) if order is None else len(order)
        self.n_features, self.dtype = n_features, dtype
        self._pieces: list[Piece] | None = None

    @classmethod
    def checked(
        cls,
        array: da.Array,
        name: str,
        schema: Schema | None = None,
        columns: Columns | None = None,
    ) -> "ClusterRows":
        count, n_features = array.shape
        rows = min(max(-(-count // WANTED_BLOCKS), FEWEST_BLOCK_ROWS), MOST_BLOCK_ROWS)
        rows = max(1, min(rows, BLOCK_VALUES // n_features))
        blocks = row_blocks(array, rows) if count else []
        starts, dtype = np.append(np.arange(0, count, rows), count), array.dtype
        checks = [task(_fault, "check")(block, name, i * rows) for i, block in enumerate(blocks)]
        for fault in filter(None, dask.compute(*checks)):
            raise fault
        if schema is not None and schema.rounding is not None:
            blocks = list(map(task(partial(_encoded, schema, columns), "encode"), blocks))
            dtype = schema.rounding.dtype_after(dtype)
        return cls(blocks, starts, n_features, dtype)

    def pieces(self) -> list[Piece]:
        if self._pieces is None:
            self._pieces = self._find_pieces()
        return self._pieces

    def take(self, indices: np.ndarray) -> np.ndarray:
        chosen, rows = self.subset(indices), np.empty((len(indices), self.n_features), self.dtype)
        for piece, part in zip(chosen.pieces(), chosen.collect(np.asarray), strict=True):
            rows[piece.positions] = part
        return rows

    def subset(self, indices: np.ndarray) -> "ClusterRows":
        order = indices if self.order is None else self.order[indices]
        return ClusterRows(self.blocks, self.starts, self.n_features, self.dtype, order)

    def stacked(self, other: "ClusterRows") -> "ClusterRows":
        assert self.order is None and other.order is None
        starts = np.append(self.starts[:-1], other.starts + self.count)
        dtype = common_dtype([self.dtype, other.dtype])
        return ClusterRows([*self.blocks, *other.blocks], starts, self.n_features, dtype)

    def collect(self, function: Callable[[np.ndarray], Result]) -> list[Result]:
        tasks = [
            task(partial(_applied, function, self.dtype, p.picks), "rows")(p.block)
            for p in self.pieces()
        ]
        return list(dask.compute(*tasks))

    def _find_pieces(self) -> list[Piece]:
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
