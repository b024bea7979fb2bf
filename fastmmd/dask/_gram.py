"""The back end that runs the engine's reductions as tasks on pairs of blocks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import product
from typing import Any, cast

import dask
import numpy as np

from fastmmd._engine import (
    Band,
    Gram,
    KernelLike,
    Rows,
    Sample,
    Weights,
    common_dtype,
    constant_diagonal,
    gram,
    working_dtype,
)
from fastmmd._engine.blocks import merged_moments
from fastmmd._engine.interface import BACK_ENDS
from fastmmd._engine.routines import single_thread
from fastmmd._progress import tracked
from fastmmd.dask._rows import BLOCK_VALUES, ClusterRows, Piece, picked, task

# Pairs of blocks go out in squares of this side, which bounds what the cluster holds.
WAVE_SIDE = 16
# A piece that meets itself is paired with None.
PiecePair = tuple[Piece, Piece | None]
Arguments = Callable[[Piece, Piece | None], tuple[Any, ...]]


def _reduce(
    method: str,
    arguments: tuple[Any, ...],
    kernels: Sequence[KernelLike],
    dtype: np.dtype,
    picks: list[Any],
    *blocks: Any,
) -> Any:
    rows, *other = (Rows(picked(*each, dtype)) for each in zip(blocks, picks, strict=True))
    with single_thread():  # Dask runs a task on each core already
        return getattr(gram(rows, kernels, *other), method)(*arguments)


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


def _pieces(sample: Sample) -> list[Piece]:
    if isinstance(sample, ClusterRows):
        return sample.pieces()
    return [Piece(sample.take(np.arange(len(sample))), slice(None), slice(None))]


def _fetched(sample: Sample, start: int = 0, stop: int | None = None) -> Rows:
    return Rows(sample.take(np.arange(start, len(sample) if stop is None else stop)))


def cluster_gram(
    rows: Sample,
    kernels: Sequence[KernelLike],
    other: Sample | None,
    band: Band | None,
    progress: bool,
) -> Gram:
    """A band follows the order of the rows, which blocks do not keep, so the client runs it."""
    pairs = ClusterGram(rows, kernels, other, progress)
    return pairs if band is None else pairs.on_client(band)


class ClusterGram:
    """A `Gram`. Either sample may be a few rows in memory.

    The reductions that serve only small samples fetch the rows, and run on the client.
    """

    def __init__(
        self, rows: Sample, kernels: Sequence[KernelLike], other: Sample | None, progress: bool
    ) -> None:
        self.rows, self.kernels, self.other, self.progress = rows, kernels, other, progress
        self.dtype = common_dtype([rows.dtype, rows.dtype if other is None else other.dtype])

    def on_client(self, band: Band | None = None) -> Gram:
        other = None if self.other is None else _fetched(self.other)
        return gram(_fetched(self.rows), self.kernels, other, band=band, progress=self.progress)

    def sums(self, weights: Weights = None) -> np.ndarray:
        totals, weights_of = np.zeros((len(self.kernels), len(self.rows))), _by_piece(weights)
        if self.other is None:
            return np.add(*self._both_sums(weights_of, weights_of))
        for left, _, part in self._results("sums", lambda _, right: (weights_of(right),)):
            totals[:, left.positions] += part
        return totals

    def both_sums(
        self, weights: Weights = None, other_weights: Weights = None
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.other is None and cast(ClusterRows, self.rows).order is not None:
            return self.on_client().both_sums(weights, other_weights)  # j < i follows the order
        return self._both_sums(_by_piece(weights), _by_piece(other_weights))

    def split_sums(self, n: int, weights: Weights = None) -> np.ndarray:
        sums = self.bin_sums(2, (np.arange(len(self.rows)) >= n).astype(np.int64), weights)
        return np.array([sums[:, 0, 0], sums[:, 1, 1], sums[:, 0, 1] + sums[:, 1, 0]]).T

    def bin_sums(
        self,
        n_bins: int,
        bins: np.ndarray,
        weights: Weights = None,
        other_bins: np.ndarray | None = None,
        other_weights: Weights = None,
    ) -> np.ndarray:
        down = across = _by_piece(bins), _by_piece(weights)
        if self.other is not None:
            across = _by_piece(other_bins), _by_piece(other_weights)

        def arguments(left: Piece, right: Piece | None) -> tuple[Any, ...]:
            return n_bins, *(cut(left) for cut in down), *(cut(right) for cut in across)

        return reduce(np.add, (part for _, _, part in self._results("bin_sums", arguments)))

    def feature_sums(self, n_bins: int, bins: np.ndarray, weights: Weights = None) -> np.ndarray:
        sums = np.zeros((len(self.kernels), n_bins, len(self.other or ())))
        bins_of, weights_of = _by_piece(bins), _by_piece(weights)
        for _, right, part in self._results(
            "feature_sums", lambda left, _: (n_bins, bins_of(left), weights_of(left))
        ):
            sums[:, :, cast(Piece, right).positions] += part
        return sums

    def quadratic_forms(self, unmarked: float, marked: float, masks: np.ndarray) -> np.ndarray:
        return self.on_client().quadratic_forms(unmarked, marked, masks)

    def gradient(
        self, weights: Weights = None, skip_diagonal: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.on_client().gradient(weights, skip_diagonal)

    def block_moments(self, block: int) -> np.ndarray:
        other, moments = cast(Sample, self.other), np.zeros((len(self.kernels), 3))
        count, step = (
            min(len(self.rows), len(other)),
            block * (BLOCK_VALUES // block // other.n_features + 1),
        )
        for start in range(0, count, step):
            x, y = (_fetched(rows, start, min(start + step, count)) for rows in (self.rows, other))
            moments = merged_moments(moments, gram(x, self.kernels, y).block_moments(block))
        return moments

    def diagonal(self) -> np.ndarray:
        values = np.empty((len(self.kernels), len(self.rows)))
        if constants := constant_diagonal(self.kernels):
            values.T[:] = constants
            return values
        for piece, _, part in self._results(
            "diagonal", waves=[[(p, None) for p in _pieces(self.rows)]]
        ):
            values[:, piece.positions] = part
        return values

    def matrix(self) -> np.ndarray:
        if not isinstance(self.other, Rows):
            return self.on_client().matrix()
        values = np.empty(
            (len(self.kernels), len(self.rows), len(self.other)), working_dtype([self.dtype])
        )
        for piece, _, part in self._results("matrix"):
            values = values.astype(np.result_type(values, part), copy=False)
            values[:, piece.positions] = part
        return values

    def condensed(self) -> np.ndarray:
        return self.on_client().condensed()

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        nearest, least = np.empty(len(self.rows), np.int64), np.empty(len(self.rows))
        pairs = ClusterGram(
            self.rows, self.kernels, _fetched(cast(Sample, self.other)), self.progress
        )
        for piece, _, part in pairs._results("nearest"):
            nearest[piece.positions], least[piece.positions] = part
        return nearest, least

    def _both_sums(
        self, weights_of: Callable[[Piece], Weights], other_weights_of: Callable[[Piece], Weights]
    ) -> tuple[np.ndarray, np.ndarray]:
        own, others = (
            np.zeros((len(self.kernels), len(s)))
            for s in (self.rows, self.rows if self.other is None else self.other)
        )

        def arguments(left: Piece, right: Piece | None) -> tuple[Weights, Weights]:
            return weights_of(left), other_weights_of(right or left)

        for left, right, (of_left, of_right) in self._results("both_sums", arguments):
            own[:, left.positions] += of_left
            others[:, (right or left).positions] += of_right
        return own, others

    def _waves(self) -> Iterator[list[PiecePair]]:
        lefts = _pieces(self.rows)
        rights = lefts if self.other is None else _pieces(self.other)
        for top, start in product(
            range(0, len(lefts), WAVE_SIDE), range(0, len(rights), WAVE_SIDE)
        ):
            pairs = product(
                range(top, min(top + WAVE_SIDE, len(lefts))),
                range(start, min(start + WAVE_SIDE, len(rights))),
            )
            if self.other is not None:
                yield [(lefts[i], rights[j]) for i, j in pairs]
            elif start <= top:
                yield [(lefts[i], rights[j] if j < i else None) for i, j in pairs if j <= i]

    def _results(
        self,
        method: str,
        arguments: Arguments = lambda *_: (),
        waves: Sequence[Sequence[PiecePair]] | None = None,
    ) -> Iterator[tuple[Piece, Piece | None, Any]]:
        """In a fixed order, so that the sums do not depend on the cluster."""
        for wave in tracked(waves or list(self._waves()), "pairs", self.progress):
            tasks = []
            for pair in wave:
                pieces = [piece for piece in pair if piece is not None]
                work = partial(
                    _reduce,
                    method,
                    arguments(*pair),
                    self.kernels,
                    self.dtype,
                    [p.picks for p in pieces],
                )
                tasks.append(task(work, method)(*(piece.block for piece in pieces)))
            for (left, right), result in zip(wave, dask.compute(*tasks), strict=True):
                yield left, right, result


BACK_ENDS[ClusterRows] = cluster_gram
