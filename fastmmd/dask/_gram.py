"""The engine's reductions, as tasks on pairs of blocks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import product
from typing import Any

import dask
import numpy as np

from fastmmd._core.threads import single_thread
from fastmmd._engine import Gram, KernelLike, Rows, Sample, gram
from fastmmd._engine.formula import constant_diagonal
from fastmmd._engine.gram import Weights
from fastmmd._input import common_dtype
from fastmmd._progress import tracked
from fastmmd.dask._rows import ClusterRows, Piece, picked

# Pairs of blocks go out in squares of this side, which bounds what the cluster holds.
WAVE_SIDE = 16
Arguments = Callable[[Piece, Piece | None], tuple[Any, ...]]


def _reduce(
    reduction: Callable[[Gram], Any],
    kernels: Sequence[KernelLike],
    dtype: np.dtype,
    picks: list[Any],
    *blocks: Any,
) -> Any:
    rows, *other = (Rows(picked(*each, dtype)) for each in zip(blocks, picks, strict=True))
    with single_thread():  # Dask runs a task on each core already
        return reduction(Gram(rows, kernels, *other))


def _call(method: str, arguments: tuple[Any, ...], pairs: Gram) -> Any:
    return getattr(pairs, method)(*arguments)


def _by_piece(values: Weights) -> Callable[[Piece | None], Weights]:
    """Cuts out each piece's values once, so that the graph holds them once."""
    parts: dict[int, np.ndarray] = {}

    def part(piece: Piece | None) -> Weights:
        if values is None or piece is None:
            return None
        if id(piece) not in parts:
            parts[id(piece)] = values[piece.positions]
        return parts[id(piece)]

    return part


class ClusterGram:
    """As `Gram`. `matrix` and `least` take a few rows in memory as `other`."""

    def __init__(
        self,
        rows: ClusterRows,
        kernels: Sequence[KernelLike],
        other: Sample | None = None,
        *,
        progress: bool = False,
    ) -> None:
        self.rows, self.kernels, self.other, self.progress = rows, kernels, other, progress
        self.dtype = common_dtype([rows.dtype, rows.dtype if other is None else other.dtype])

    def sums(self, weights: Weights = None) -> np.ndarray:
        totals, weights_of = np.zeros((len(self.kernels), len(self.rows))), _by_piece(weights)
        if self.other is not None:
            for left, _, part in self._results("sums", lambda _, right: (weights_of(right),)):
                totals[:, left.positions] += part
            return totals

        def arguments(left: Piece, right: Piece | None) -> tuple[Weights, Weights]:
            return weights_of(left), weights_of(right or left)

        for left, right, (of_left, of_right) in self._results("both_sums", arguments):
            totals[:, left.positions] += of_left
            totals[:, (right or left).positions] += of_right
        return totals

    def bin_sums(
        self, size: int, bins: np.ndarray, weights: Weights = None, *, ordered: bool = False
    ) -> np.ndarray:
        cutters = _by_piece(bins), _by_piece(weights)

        def arguments(*pieces: Piece | None) -> tuple[Any, ...]:
            return size, *(cut(piece) for piece in pieces for cut in cutters)

        return reduce(np.add, (part for _, _, part in self._results("bin_sums", arguments)))

    def constant_diagonal(self) -> list[float] | None:
        return constant_diagonal(self.kernels)

    def diagonal(self) -> np.ndarray:
        values = np.empty((len(self.kernels), len(self.rows)))
        if constants := self.constant_diagonal():
            values.T[:] = constants
            return values
        alone = [[(piece, None) for piece in self.rows.pieces]]
        for piece, _, part in self._results("diagonal", waves=alone):
            values[:, piece.positions] = part
        return values

    def matrix(self) -> np.ndarray:
        values = np.empty((len(self.kernels), len(self.rows), len(self.other or ())))
        for piece, _, part in self._results("matrix"):
            values[:, piece.positions] = part
        return values

    def least(self) -> tuple[np.ndarray, np.ndarray]:
        nearest, least = np.empty(len(self.rows), np.int64), np.empty(len(self.rows))
        for piece, _, part in self._results("least"):
            nearest[piece.positions], least[piece.positions] = part
        return nearest, least

    def _waves(self) -> Iterator[list[tuple[Piece, Piece | None]]]:
        """A piece that meets itself is paired with None."""
        lefts, other = self.rows.pieces, self.other
        if other is not None and not isinstance(other, ClusterRows):
            few = Piece(other.take(np.arange(len(other))), slice(None), slice(None))
            yield [(left, few) for left in lefts]
            return
        rights = lefts if other is None else other.pieces
        for top, start in product(
            range(0, len(lefts), WAVE_SIDE), range(0, len(rights), WAVE_SIDE)
        ):
            down = range(top, min(top + WAVE_SIDE, len(lefts)))
            across = range(start, min(start + WAVE_SIDE, len(rights)))
            if other is not None:
                yield [(lefts[i], rights[j]) for i, j in product(down, across)]
            elif start <= top:
                pairs = product(down, across)
                yield [(lefts[i], rights[j] if j < i else None) for i, j in pairs if j <= i]

    def _results(
        self,
        method: str,
        arguments: Arguments = lambda *_: (),
        waves: Sequence[Sequence[tuple[Piece, Piece | None]]] | None = None,
    ) -> Iterator[tuple[Piece, Piece | None, Any]]:
        """In a fixed order, so that the sums do not depend on the cluster."""
        for wave in tracked(waves or list(self._waves()), "pairs", self.progress):
            tasks = []
            for pair in wave:
                pieces = [piece for piece in pair if piece is not None]
                reduction = partial(_call, method, arguments(*pair))
                task = partial(
                    _reduce, reduction, self.kernels, self.dtype, [p.picks for p in pieces]
                )
                tasks.append(dask.delayed(task, name=method)(*(piece.block for piece in pieces)))
            for (left, right), result in zip(wave, dask.compute(*tasks), strict=True):
                yield left, right, result


gram.register(ClusterRows, ClusterGram)  # type: ignore[arg-type]
