"""The back end for up to three features, where some sums take linear time."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from fastmmd._engine.formula import Formula, KernelLike
from fastmmd._engine.grid import GaussianGrid
from fastmmd._engine.interface import Band, Gram, Weights
from fastmmd._engine.line import SortedLine
from fastmmd._engine.reals import as_reals, check_overflow, working_dtype
from fastmmd._engine.rows import Rows, Sample
from fastmmd._engine.tiles import TileGram

MOST_FEATURES = 3
# Below these the tile loop is as quick: a grid takes about a millisecond to set up, and a row
# costs it as much as a few hundred pairs.
FEWEST_PAIRS, FEWEST_ROWS = 1 << 25, 400
GRID_SIGMAS = 1e-280, 1e280  # for which a cell's width and its inverse are in range


def in_memory_gram(
    rows: Rows,
    kernels: Sequence[KernelLike],
    other: Rows | None,
    band: Band | None,
    progress: bool,
) -> Gram:
    if rows.n_features <= MOST_FEATURES and band is None:
        others = rows.count // 2 if other is None else other.count
        many = rows.count * others >= FEWEST_PAIRS and min(rows.count, others) >= FEWEST_ROWS
        if many and all(runs_in_linear_time(rows, kernel) for kernel in kernels):
            return NarrowGram(rows, kernels, other, None, progress)
    return TileGram(rows, kernels, other, band, progress)


def runs_in_linear_time(rows: Sample, kernel: KernelLike) -> bool:
    """Whether exact sums of this kernel over these rows need not visit the pairs."""
    if not isinstance(rows, Rows) or not isinstance(kernel, Formula) or kernel.n_categories:
        return False
    if kernel.shape == "negative_root":
        return rows.n_features == 1 and not kernel.squared
    if kernel.shape not in ("gaussian", "halved_gaussian") or rows.n_features > MOST_FEATURES:
        return False
    sigmas = np.ravel(cast(float, kernel.sigma))
    return bool(GRID_SIGMAS[0] < sigmas.min() and sigmas.max() < GRID_SIGMAS[1])


class NarrowGram(TileGram):
    """Its other reductions are the tile loop's, and so are these where pairs are cheaper."""

    def sums(self, weights: Weights = None) -> np.ndarray:
        arrays = [rows.span(0, rows.count) for rows in (self.rows, self.other) if rows is not None]
        sums = []
        for kernel in cast(Sequence[Formula], self.kernels):
            method = self._method(kernel, arrays)
            if method is None:
                alone = TileGram(self.rows, [kernel], self.other, None, self.progress)
                sums.append(alone.sums(weights)[0])
                continue
            sums.append(method.sums(0, len(arrays) - 1, weights))
            if self.other is None and kernel.value_at_zero:
                sums[-1] -= 1 if weights is None else weights
        return sums[0][None] if len(sums) == 1 else np.array(sums)

    def split_sums(self, n: int, weights: Weights = None) -> np.ndarray:
        arrays = [self.rows.span(0, n), self.rows.span(n, self.rows.count)]
        halves: list[Weights] = [None, None] if weights is None else [weights[:n], weights[n:]]
        own = [len(a) if w is None else (w * w).sum() for a, w in zip(arrays, halves, strict=True)]
        sums = np.empty((len(self.kernels), 3))
        for line, kernel in zip(sums, cast(Sequence[Formula], self.kernels), strict=True):
            method = self._method(kernel, arrays)
            if method is None:
                alone = TileGram(self.rows, [kernel], None, None, self.progress)
                line[:] = alone.split_sums(n, weights)[0]
                continue
            line[:] = method.totals(*halves)
            line[:2] = (line[:2] - np.multiply(own, kernel.value_at_zero or 0)) / 2
        check_overflow(sums)
        return sums

    def _method(
        self, kernel: Formula, arrays: list[np.ndarray]
    ) -> GaussianGrid | SortedLine | None:
        dtype = working_dtype([rows.dtype for rows in arrays])
        arrays = [as_reals(rows, dtype) for rows in arrays]
        if kernel.shape == "negative_root":
            return SortedLine([rows[:, 0] for rows in arrays])
        # The kernel is exp(-gain r² / sigma²), and its square has twice the gain.
        stretch = math.sqrt(2 * cast(float, kernel.gain) * (1 + kernel.squared))
        sigmas = np.broadcast_to(cast(float, kernel.sigma), self.rows.n_features) / stretch
        grid = GaussianGrid(kernel, sigmas, arrays)
        others = self.rows.count / 2 if self.other is None else self.other.count
        return grid if grid.cost_in_pairs < self.rows.count * others else None
