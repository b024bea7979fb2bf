"""Reductions of the kernel matrix between samples in memory."""

import math
from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, cast

import numpy as np

from fastmmd._core import DOUBLE
from fastmmd._core.driver import KernelSet, PackedRows, Pairs
from fastmmd._engine.formula import Computed, KernelLike, computed_block, constant_diagonal
from fastmmd._engine.passes import Pass, plan
from fastmmd._engine.rows import Rows, Sample
from fastmmd._progress import progress_bar

Weights = np.ndarray | None
Band = tuple[np.ndarray | None, np.ndarray | None]

# A user's kernel may well broadcast its block to rows x rows x columns.
GIVEN_BLOCK_VALUES, LARGEST_GIVEN_SIDE = 1 << 23, 480
# Fewer columns than this would leave most lanes of a vector idle.
NARROW = 16
IDENTITY = KernelSet(DOUBLE, "given", [("linear", 1.0, 0.0, 1.0, 1, False)])


class Gram:
    """K[k, i, j] = kernels[k](rows[i], other[j]). Results have the kernels as their first axis.

    Without `other`, it stands for the pairs j < i of `rows`. With `band`, row i meets only
    band[0][i] <= j < band[1][i]; neither bound may fall, and each may be None. Weights of None
    are ones.
    """

    def __init__(
        self,
        rows: Rows,
        kernels: Sequence[KernelLike],
        other: Rows | None = None,
        *,
        band: Band | None = None,
        progress: bool = False,
    ) -> None:
        self.rows, self.kernels, self.other = rows, kernels, other
        self.band, self.progress = band, progress
        self.passes = plan(kernels, (rows,) if other is None else (rows, other))

    def sums(self, weights: Weights = None) -> np.ndarray:
        """For each row, the weighted sum over `other`, or else over all the other rows."""
        if self.other is not None:
            return self.both_sums(None, weights, of_other=False)[0]
        earlier, later = self.both_sums(weights, weights)
        earlier += later
        return earlier

    def both_sums(
        self, weights: Weights = None, other_weights: Weights = None, of_other: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sums over j for each i, and over i for each j."""
        swap = self.band is None and self.other is not None and self.other.count < self.rows.count
        if swap:
            parts = self._run(Pairs.sums, other_weights, weights, of_other, True, swap=True)
            parts = [part[::-1] for part in parts]
        else:
            parts = self._run(Pairs.sums, weights, other_weights, True, of_other)
        if len(parts) == 1:
            return parts[0]
        own, others = zip(*parts, strict=True)
        return self._joined(own), self._joined(others) if of_other else others[0]

    def bin_sums(
        self,
        size: int,
        bins: np.ndarray,
        weights: Weights = None,
        other_bins: np.ndarray | None = None,
        other_weights: Weights = None,
        *,
        ordered: bool = False,
    ) -> np.ndarray:
        """Weighted sums, shaped [kernel, bins[i], other_bins[j]]. `ordered` bins never fall.

        Each pair is counted once: without `other`, add the transpose to count it both ways.
        """
        if not ordered:
            rows, bins, weights = _sorted(self.rows, bins, weights)
            other = None
            if self.other is not None and other_bins is not None:
                other, other_bins, other_weights = _sorted(self.other, other_bins, other_weights)
            by_bin = Gram(rows, self.kernels, other, progress=self.progress)
            return by_bin.bin_sums(size, bins, weights, other_bins, other_weights, ordered=True)
        if other_bins is None:
            other_bins, other_weights = bins, weights
        return self._joined(self._run(Pairs.bins, weights, other_weights, bins, other_bins, size))

    def forms(
        self, clear: np.ndarray | float, set_: np.ndarray | float, masks: np.ndarray
    ) -> np.ndarray:
        """For each mask, the sum of v[i] v[j] K[i, j], where bit i picks v[i] from the two."""
        return self._joined(self._run(Pairs.forms, clear, set_, masks))

    def diagonal(self) -> np.ndarray:
        """k(x, x) of each row."""
        constants = self.constant_diagonal()
        if constants is not None:
            return np.array(constants).repeat(self.rows.count).reshape(len(constants), -1)
        own = np.arange(self.rows.count)
        return Gram(self.rows, self.kernels, self.rows, band=(own, own + 1)).sums()

    def constant_diagonal(self) -> list[float] | None:
        return constant_diagonal(self.kernels)

    def matrix(self) -> np.ndarray:
        """All the values, at the working precision. Without `other`, the whole square."""
        if self.other is None:
            square = self._joined(self._run(Pairs.store))
            square.reshape(len(square), -1)[:, :: self.rows.count + 1] = self.diagonal()
            return square
        swap = self.other.count < min(NARROW, self.rows.count)
        values = self._joined(self._run(Pairs.store, swap=swap))
        return values.transpose(0, 2, 1) if swap else values

    def condensed(self) -> np.ndarray:
        """The first kernel's values for j < i, in one line."""
        return self._run(Pairs.store, True)[0][0]

    def least(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the first j with the least value of the one kernel, and that value."""
        return self._run(Pairs.nearest, swap=True)[0]

    def _run(self, reduction: Callable[..., Any], *arguments: Any, swap: bool = False) -> list[Any]:
        rows, columns = (cast(Rows, self.other), self.rows) if swap else (self.rows, self.other)
        results: list[Any] = []
        if not self.progress:
            for each in self.passes:
                results.append(reduction(self._pairs(each, rows, columns), *arguments))
            return results
        with progress_bar("pairs", total=100, unit="%") as bar:

            def report(done: int, tasks: int) -> None:
                bar.update(
                    100 * (len(results) * tasks + done) // (len(self.passes) * tasks) - bar.n
                )

            for each in self.passes:
                results.append(reduction(self._pairs(each, rows, columns, report), *arguments))
        return results

    def _pairs(
        self,
        each: Pass,
        rows: Rows,
        columns: Rows | None,
        report: Callable[[int, int], None] | None = None,
    ) -> Pairs:
        kernels, layout, positions = each
        if columns is None:
            down, across = rows.packed(layout), None
        else:
            down, across = rows.facing(columns.count, layout), columns.facing(rows.count, layout)
        first, stop = self.band or (None, None)
        if layout is not None:
            return Pairs(kernels, down, across, first, stop, report)
        kernel = cast(Computed, self.kernels[positions[0]])
        right = rows if columns is None else columns

        def given(top: int, bottom: int, start: int, end: int) -> np.ndarray:
            x, y = rows.take(slice(top, bottom)), right.take(slice(start, end))
            return computed_block(kernel, x, y)

        side = min(math.isqrt(GIVEN_BLOCK_VALUES // rows.width) + 1, LARGEST_GIVEN_SIDE)
        return Pairs(kernels, down, across, first, stop, report, given, 1 if self.band else side)

    def _joined(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        if len(parts) == 1:
            return parts[0]
        positions = [position for each in self.passes for position in each.positions]
        return np.concatenate(parts)[np.argsort(positions)]


@singledispatch
def gram(
    rows: Sample, kernels: Sequence[KernelLike], other: Sample | None = None, **options: Any
) -> Gram:
    """The engine for this kind of sample. Others register one with the same reductions."""
    return Gram(cast(Rows, rows), kernels, cast(Rows, other), **options)


def matrix_forms(
    matrices: np.ndarray, clear: np.ndarray | float, set_: np.ndarray | float, masks: np.ndarray
) -> np.ndarray:
    """`Gram.forms` for the strict lower triangles of stored matrices."""
    size = matrices.shape[1]

    def forms_of(matrix: np.ndarray) -> np.ndarray:
        def given(top: int, bottom: int, start: int, end: int) -> np.ndarray:
            return matrix[top:bottom, start:end].copy()

        rows = PackedRows(DOUBLE, size, 0)
        return Pairs(IDENTITY, rows, None, given=given, given_side=size).forms(clear, set_, masks)

    return np.concatenate([forms_of(matrix) for matrix in matrices])


def _sorted(rows: Rows, bins: np.ndarray, weights: Weights) -> tuple[Rows, np.ndarray, Weights]:
    if (bins[:-1] <= bins[1:]).all():
        return rows, bins, weights
    order = np.argsort(bins, kind="stable")
    return rows.subset(order), bins[order], None if weights is None else weights[order]
