"""The back end that runs the core's tile loop on samples in memory."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, cast

import numpy as np

from fastmmd._core.driver import Pairs
from fastmmd._engine.blocks import block_moments
from fastmmd._engine.formula import Given, KernelLike, constant_diagonal
from fastmmd._engine.interface import Band, Weights
from fastmmd._engine.packing import Packing
from fastmmd._engine.passes import Pass, plan
from fastmmd._engine.reals import check_overflow
from fastmmd._engine.rows import Rows
from fastmmd._progress import progress_bar, tracked

Report = Callable[[int, int], None]

# A user's kernel may well broadcast its block to rows x rows x features.
GIVEN_BLOCK_VALUES, LARGEST_GIVEN_SIDE = 1 << 23, 480
# Fewer columns than this would leave most lanes of a vector idle.
FEWEST_COLUMNS = 16
# Rows that meet only landmarks are gathered so many values at a time, and never all copied.
GATHERED_VALUES = 1 << 21


class TileGram:
    """A `Gram`. A `task_side` above 0 overrides the size of the tasks."""

    def __init__(
        self,
        rows: Rows,
        kernels: Sequence[KernelLike],
        other: Rows | None = None,
        band: Band | None = None,
        progress: bool = False,
        task_side: int = 0,
    ) -> None:
        self.rows, self.kernels, self.other = rows, kernels, other
        self.band, self.progress, self.task_side = band, progress, task_side

    def sums(self, weights: Weights = None) -> np.ndarray:
        if self.other is not None:
            return self._sums(None, weights, of_other=False)[0]
        earlier, later = self._sums(weights, weights, of_other=True)
        earlier += later
        return earlier

    def both_sums(
        self, weights: Weights = None, other_weights: Weights = None
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._sums(weights, other_weights, of_other=True)

    def split_sums(self, n: int, weights: Weights = None) -> np.ndarray:
        return self._run(Pairs.split_sums, n, weights)

    def bin_sums(
        self,
        n_bins: int,
        bins: np.ndarray,
        weights: Weights = None,
        other_bins: np.ndarray | None = None,
        other_weights: Weights = None,
    ) -> np.ndarray:
        rows, bins, weights = _sorted(self.rows, bins, weights)
        if self.other is None or other_bins is None:
            other, other_bins, other_weights = self.other, bins, weights
        else:
            other, other_bins, other_weights = _sorted(self.other, other_bins, other_weights)
        if self.band and (rows is not self.rows or other is not self.other):
            raise ValueError("a band needs sorted bins, since sorting them would break it")
        arguments = n_bins, bins, other_bins, weights, other_weights
        return self._run(Pairs.bin_sums, *arguments, operands=(rows, other))

    def feature_sums(self, n_bins: int, bins: np.ndarray, weights: Weights = None) -> np.ndarray:
        rows, bins, weights = _sorted(self.rows, bins, weights)
        if rows.order is None:
            return self._run(Pairs.feature_sums, n_bins, bins, weights)
        sums = np.zeros((len(self.kernels), n_bins, cast(Rows, self.other).count))
        step = GATHERED_VALUES // rows.n_features + 1
        for start in tracked(range(0, rows.count, step), "rows", self.progress):
            part = slice(start, start + step)
            low, high = bins[start], bins[part][-1] + 1
            chunk = TileGram(Rows(rows.span(start, start + step)), self.kernels, self.other)
            chunk_weights = None if weights is None else weights[part]
            sums[:, low:high] += chunk.feature_sums(high - low, bins[part] - low, chunk_weights)
        return sums

    def quadratic_forms(self, unmarked: float, marked: float, masks: np.ndarray) -> np.ndarray:
        return self._run(Pairs.quadratic_forms, unmarked, marked, masks)

    def gradient(
        self, weights: Weights = None, skip_diagonal: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        rows, other = self.rows, cast(Rows, self.other)
        sums, gradients = np.zeros(rows.count), []
        for each in plan(self.kernels, (rows, other), allow_bytes=False):
            gradients.append(np.zeros((rows.count, rows.n_features), each.kernels.build.dtype))
            # The core differentiates by its columns.
            down, across = other.packed(each.packing), rows.packed(each.packing)
            pairs = Pairs(each.kernels, down, across, task_side=self.task_side)
            pairs.gradient(weights, skip_diagonal, sums, gradients[-1])
            if not each.bounded:
                check_overflow(sums)
        return sums, sum(gradients[1:], gradients[0])

    def block_moments(self, block: int) -> np.ndarray:
        x, y = (rows.span(0, rows.count) for rows in (self.rows, cast(Rows, self.other)))
        return block_moments(self.kernels, x, y, block)

    def diagonal(self) -> np.ndarray:
        constants = constant_diagonal(self.kernels)
        if constants is not None:
            return np.array(constants).repeat(self.rows.count).reshape(len(constants), -1)
        own = np.arange(self.rows.count)
        return TileGram(self.rows, self.kernels, self.rows, (own, own + 1)).sums()

    def matrix(self) -> np.ndarray:
        if self.other is None:
            square = self._run(Pairs.matrix, may_overflow=True)
            square.reshape(len(square), -1)[:, :: self.rows.count + 1] = self.diagonal()
            return square
        if self.other.count < min(FEWEST_COLUMNS, self.rows.count):
            swapped = self._run(Pairs.matrix, operands=(self.other, self.rows), may_overflow=True)
            return swapped.transpose(0, 2, 1)
        return self._run(Pairs.matrix, may_overflow=True)

    def condensed(self) -> np.ndarray:
        return self._run(Pairs.condensed, may_overflow=True)

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        # The core finds the nearest row to each of its columns.
        other = cast(Rows, self.other)
        (each,) = plan(self.kernels, (other, self.rows))
        return self._pairs(each, other, self.rows, None).nearest()

    def _sums(self, weights: Weights, other_weights: Weights, of_other: bool) -> Any:
        """The longer sample goes across, where it fills the lanes of the vectors."""
        if self.band is None and self.other is not None and self.other.count < self.rows.count:
            arguments = other_weights, weights, of_other, True
            return self._run(Pairs.sums, *arguments, operands=(self.other, self.rows))[::-1]
        return self._run(Pairs.sums, weights, other_weights, True, of_other)

    def _run(
        self,
        reduction: Callable[..., Any],
        *arguments: Any,
        operands: tuple[Rows, Rows | None] | None = None,
        may_overflow: bool = False,
    ) -> Any:
        """Run a method of `Pairs` for each pass, and put the kernels back in their order."""
        rows, columns = operands or (self.rows, self.other)
        passes = plan(self.kernels, (rows,) if columns is None else (rows, columns))
        if len(passes) == 1 and (passes[0].bounded or may_overflow) and not self.progress:
            return reduction(self._pairs(passes[0], rows, columns, None), *arguments)
        results: list[Any] = []
        with progress_bar("pairs", total=100, unit="%") if self.progress else nullcontext() as bar:

            def report(done: int, tasks: int) -> None:
                assert bar is not None
                bar.update(100 * (len(results) * tasks + done) // (len(passes) * tasks) - bar.n)

            for each in passes:
                pairs = self._pairs(each, rows, columns, report if self.progress else None)
                results.append(result := reduction(pairs, *arguments))
                if not (each.bounded or may_overflow):
                    check_overflow(*(result if isinstance(result, tuple) else [result]))
        return results[0] if len(results) == 1 else _joined(results, passes)

    def _pairs(self, each: Pass, rows: Rows, columns: Rows | None, report: Report | None) -> Pairs:
        kernels, packing, positions, _ = each
        if columns is None:
            down, across = rows.packed(packing), None
        else:
            down = rows.operand(columns.count, packing)
            across = columns.operand(rows.count, packing)
        first, stop = self.band or (None, None)
        if packing is not Packing.COUNT_ONLY:
            return Pairs(kernels, down, across, first, stop, report, None, self.task_side)
        kernel = cast(Given, self.kernels[positions[0]])
        right = rows if columns is None else columns

        def given(top: int, bottom: int, start: int, end: int) -> np.ndarray:
            return kernel.block(rows.span(top, bottom), right.span(start, end))

        side = min(math.isqrt(GIVEN_BLOCK_VALUES // rows.n_features) + 1, LARGEST_GIVEN_SIDE)
        # A band would waste most of a large block.
        side = self.task_side or (1 if self.band else side)
        return Pairs(kernels, down, across, first, stop, report, given, side)


def _joined(results: Sequence[Any], passes: Sequence[Pass]) -> Any:
    if isinstance(results[0], tuple):
        return tuple(_joined(side, passes) for side in zip(*results, strict=True))
    if results[0] is None:
        return None
    positions = [position for each in passes for position in each.positions]
    joined = np.concatenate(results)
    return joined if positions == sorted(positions) else joined[np.argsort(positions)]


def _sorted(rows: Rows, bins: np.ndarray, weights: Weights) -> tuple[Rows, np.ndarray, Weights]:
    if (bins[:-1] <= bins[1:]).all():
        return rows, bins, weights
    order = np.argsort(bins, kind="stable")
    return rows.subset(order), bins[order], None if weights is None else weights[order]
