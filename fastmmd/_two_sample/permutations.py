"""The unbiased MMD² under permutations of rows, or of bins of rows."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from fastmmd._engine import (
    KernelLike,
    Rows,
    Sample,
    constant_diagonal,
    gram,
    kernel_row,
    working_dtype,
)
from fastmmd._engine.linalg import inner_products, stored_quadratic_forms
from fastmmd._engine.routines import draw_subsets
from fastmmd._estimators import mmd2_of_sums, pair_counts
from fastmmd._two_sample.design import (
    Design,
    KernelStatistics,
    Statistics,
    as_flags,
    as_mask,
    tie_rounding,
)

# Σ v_i v_j K_ij over i ≠ j for each mask, given v at unmarked and at marked units.
QuadraticForms = Callable[[float, float, np.ndarray], np.ndarray]

WANTED_BINS, FEWEST_BINS = 128, 8  # in all, and in the smaller sample
MOST_BINS = 256  # of the larger sample. Its other rows stay where they are.
# With a smaller sample of at most this share, it is cheaper to visit each resample's own pairs.
LOPSIDED = 1 / 8
GATHERED_VALUES = 1 << 19
# An outlier's row sum has roundings that all go one way: at most 8, of a tie's 128.
COHERENT_SHARE = 1 / 16


class Permutations(Design):
    """Each unit is a slot. A mask marks those of the smaller sample, and the first `movable` move.

    Units are numbered at random, so the data's statistic is rounded just as a resample's is.
    """

    def __init__(
        self,
        rows: np.ndarray,
        sizes: np.ndarray,
        marked: np.ndarray,
        movable: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(rows, sizes, marked, rng)
        self.marked, self.movable = marked, movable

    def contrasts(self, sums: np.ndarray) -> np.ndarray:
        return self._centred(sums)

    def coefficients(self, masks: np.ndarray) -> np.ndarray:
        return as_flags(masks, self.n_units).astype(np.float32)

    def _draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        size = int(np.count_nonzero(self.marked[: self.movable]))
        drawn = draw_subsets(rng.integers(0, 2**64, count, np.uint64), self.movable, size)
        if self.movable == self.n_units:
            return drawn
        masks = np.tile(
            as_mask(self.marked & (np.arange(self.n_units) >= self.movable)), (count, 1)
        )
        masks[:, : drawn.shape[1]] |= drawn
        return masks

    def _by_forms(
        self, forms: QuadraticForms, total: np.ndarray, n: int, m: int
    ) -> Callable[[np.ndarray], np.ndarray]:
        """MMD² of n marked and m other rows, from one quadratic form and the sum of all values.

        MMD² weights a pair by a = 1/n(n - 1) within the marked rows, by b = 1/m(m - 1) within the
        others, and by -c = -1/nm between them. With g = a + b + 2c, these three are v_i v_j / g + s
        for v = a + c at marked rows, v = -(b + c) at the others, and s = (ab - c²) / g.
        """
        a, b, c = (1 / count for count in pair_counts(n, m, True))
        g = a + b + 2 * c
        s = a * b * c * (n + m - 1) / g  # the same, without cancellation
        # The form takes v / (b + c), which is of a size that float32 can square.
        return lambda masks: (
            forms(-1.0, (a + c) / (b + c), masks) * ((b + c) ** 2 / g) + s * total[:, None]
        )

    def _by_table(self, table: np.ndarray, n: int, m: int) -> Callable[[np.ndarray], np.ndarray]:
        """`table` has the sums between units over ordered pairs, and within them as diagonal."""
        within = np.einsum("kuu->ku", table).copy()

        def forms(unmarked: float, marked: float, masks: np.ndarray) -> np.ndarray:
            values = 2 * stored_quadratic_forms(table, unmarked, marked, masks)
            values += unmarked**2 * within.sum(axis=1, keepdims=True)
            if marked**2 != unmarked**2:
                flags = as_flags(masks, self.n_units).astype(float)
                values += (marked**2 - unmarked**2) * inner_products(within, flags)
            return values

        return self._by_forms(forms, table.sum(axis=(1, 2)), n, m)

    def _finished(
        self,
        of: Callable[[np.ndarray], np.ndarray],
        total: np.ndarray,
        counts: tuple[int, int],
        pooled: Sample,
        kernels: Sequence[KernelLike],
    ) -> KernelStatistics:
        n, m = counts
        # Roundings of different rows mostly cancel. Doubles have the digits to assume the worst.
        single = working_dtype([pooled.dtype]).itemsize == 4
        coherent = _largest_row_sum(pooled, kernels, n + m) if single else np.abs(total)
        term_sizes = np.maximum(np.abs(total) / (n + m), coherent * COHERENT_SHARE) / (n * m)
        statistics = Statistics(of, term_sizes, tie_rounding(pooled))
        return KernelStatistics(statistics, None, total / ((n + m) * (n + m - 1)))


class RowPermutations(Permutations):
    """Each row is a unit. With `most`, the larger sample takes part with that many random rows."""

    method = "exact"

    def __init__(self, n: int, m: int, rng: np.random.Generator, most: int | None = None) -> None:
        small, large = smaller_first(n, m)
        if most is not None and len(large) > most:
            large = rng.choice(large, most, replace=False)
        order = rng.permutation(len(small) + len(large))
        rows = np.concatenate([small, large])[order]
        super().__init__(rows, np.ones(len(rows), np.int64), order < len(small), len(rows), rng)

    def kernel_statistics(
        self, pooled: Sample, kernels: Sequence[KernelLike], most_rows: int | None, progress: bool
    ) -> KernelStatistics:
        rows, n = pooled.subset(self.rows), int(np.count_nonzero(self.marked))
        pairs, m = gram(rows, kernels, progress=progress), len(rows) - n
        row_sums = pairs.sums()
        total = row_sums.sum(axis=1)
        of: Callable[[np.ndarray], np.ndarray]
        if n <= LOPSIDED * (n + m):
            of = _Gathering(rows, kernels, row_sums, n).statistics
        else:
            of = self._by_forms(lambda *values: 2 * pairs.quadratic_forms(*values), total, n, m)
        return self._finished(of, total, (n, m), pooled, kernels)


class BinPermutations(Permutations):
    """Random bins of equally many rows move (Domingo-Enrich, Dwivedi and Mackey, 2025).

    The rows that are left over in each sample make a last unit, which stays.
    """

    method = "binned"

    def __init__(self, n: int, m: int, rng: np.random.Generator) -> None:
        (small, large), size = map(rng.permutation, smaller_first(n, m)), bin_size(n, m)
        own, others = len(small) // size, min(len(large) // size, MOST_BINS)
        order = rng.permutation(own + others)
        bins = np.concatenate([small[: own * size], large[: others * size]]).reshape(-1, size)
        left = small[own * size :], large[others * size :]
        sizes = np.append(np.full(len(bins), size), list(map(len, left)))
        marked, rows = (
            np.append(order < own, [True, False]),
            np.concatenate([bins[order].ravel(), *left]),
        )
        super().__init__(rows, sizes[sizes > 0], marked[sizes > 0], len(bins), rng)

    def kernel_statistics(
        self, pooled: Sample, kernels: Sequence[KernelLike], most_rows: int | None, progress: bool
    ) -> KernelStatistics:
        kept = self.sizes
        if most_rows is not None and len(self.rows) > most_rows:
            kept = np.minimum(kept, max(most_rows // self.movable, 1))
        table = self._slot_sums(pooled, kernels, kept, progress)
        counts = int(kept[self.marked].sum()), int(kept[~self.marked].sum())
        total = table.sum(axis=(1, 2))
        return self._finished(self._by_table(table, *counts), total, counts, pooled, kernels)


def smaller_first(n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
    """The pooled rows of the two samples."""
    x, y = np.arange(n), np.arange(n, n + m)
    return (x, y) if n <= m else (y, x)


def bin_size(n: int, m: int) -> int:
    return max(1, min(math.ceil((n + m) / WANTED_BINS), min(n, m) // FEWEST_BINS))


class _Gathering:
    """MMD² from the pairs within the n marked rows, and every row's sum over all others."""

    def __init__(
        self, rows: Sample, kernels: Sequence[KernelLike], row_sums: np.ndarray, n: int
    ) -> None:
        self.rows, self.kernels, self.row_sums, self.n = rows, kernels, row_sums, n
        self.total = row_sums.sum(axis=1, keepdims=True)

    def statistics(self, masks: np.ndarray) -> np.ndarray:
        values = max(len(self.rows) // 8, self.n * (self.rows.n_features + 4 * len(self.kernels)))
        step = GATHERED_VALUES // values + 1
        return np.hstack([self._of_few(masks[at : at + step]) for at in range(0, len(masks), step)])

    def _of_few(self, masks: np.ndarray) -> np.ndarray:
        n, count = self.n, len(self.rows)
        subsets = (np.flatnonzero(as_flags(masks, count)) % count).reshape(-1, n)
        rows, own = Rows(self.rows.take(subsets.ravel())), np.arange(subsets.size)
        band = gram(rows, self.kernels, rows, band=(own // n * n, own))
        within = 2 * band.sums().reshape(len(self.kernels), -1, n).sum(axis=2)
        between = self.row_sums[:, subsets].sum(axis=2) - within
        return mmd2_of_sums(within, self.total - within - 2 * between, between, n, count - n, True)


def _largest_row_sum(
    pooled: Sample, kernels: Sequence[KernelLike], count: int
) -> np.ndarray | float:
    """Roughly, for kernels under which one row can outweigh all others; else 0."""
    if constant_diagonal(kernels) == [1.0] * len(kernels):
        return 0.0
    values = kernel_row(pooled, kernels, pooled.take(np.array([0])))[:, 1:]
    return np.abs(values).max(axis=1).astype(float) * count
