"""The unbiased MMD² under permutations of rows, or of bins of rows."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from fastmmd._engine import Gram, Rows, Sample, gram, matrix_forms
from fastmmd._engine.formula import constant_diagonal
from fastmmd._input import working_dtype
from fastmmd._progress import tracked
from fastmmd._two_sample.resamples import Resampled, as_flags, as_mask, batches, random_masks
from fastmmd._two_sample.sums import unbiased_mmd2
from fastmmd.kernels import Kernel

WANTED_BINS, FEWEST_BINS = 128, 8
# Up to here the exact test takes milliseconds.
EXACT_ROWS = 500
# With a smaller sample of at most this share, it is cheaper to visit each resample's own pairs.
LOPSIDED = {"exact": 1 / 8, "binned": 1 / 64}
GATHERED_VALUES = 1 << 22
# Roundings that all go one way are fewer than those that a tie allows for.
COHERENT_SHARE = 1 / 16


def choose_method(n: int, m: int) -> str:
    exact = n + m <= EXACT_ROWS or min(n, m) <= LOPSIDED["binned"] * (n + m)
    return "exact" if exact else "binned"


class Permutations:
    """X is the first n of the pooled rows. A mask marks the units of the smaller sample."""

    def __init__(
        self,
        pooled: Sample,
        n: int,
        kernels: Sequence[Kernel],
        n_resamples: int,
        rng: np.random.Generator,
        progress: bool,
    ) -> None:
        self.pooled, self.kernels = pooled, kernels
        self.n_resamples, self.rng, self.progress = n_resamples, rng, progress
        x, y = np.arange(n), np.arange(n, len(pooled))
        self.small, self.large = (x, y) if len(x) <= len(y) else (y, x)

    def run(self, method: str) -> Resampled:
        n, m = len(self.small), len(self.large)
        size = 1
        if method == "binned":
            size = max(1, min(math.ceil((n + m) / WANTED_BINS), n // FEWEST_BINS))
        if n <= LOPSIDED[method] * (n + m):
            statistics, total = self._by_gathering(size)
        elif method == "binned":
            statistics, total = self._by_bins(size)
        else:
            statistics, total = self._by_rows()
        # Roundings of different rows mostly cancel. Doubles have the digits to assume the worst.
        single = working_dtype([self.pooled.dtype]).itemsize == 4
        coherent = self._outlier_sum() if single else np.abs(total)
        term_size = np.maximum(np.abs(total) / (n + m), coherent * COHERENT_SHARE) / (n * m)
        return Resampled(statistics, statistics[:, 0], term_size)

    def _outlier_sum(self) -> np.ndarray | float:
        """Roughly the largest row sum, for kernels under which one row can outweigh all others."""
        if constant_diagonal(self.kernels) == [1.0] * len(self.kernels):
            return 0.0
        first = Rows(self.pooled.take(np.array([0])))
        values = gram(self.pooled, self.kernels, first).matrix()[:, 1:, 0]
        return np.abs(values).max(axis=1).astype(float) * len(self.pooled)

    def _by_rows(self) -> tuple[np.ndarray, np.ndarray]:
        # In random order, the data's statistic is rounded just as a resample's is.
        order = self.rng.permutation(len(self.pooled))
        marked = np.zeros(len(order), bool)
        marked[self.small] = True
        pairs = gram(self.pooled.subset(order), self.kernels, progress=self.progress)
        return self._by_forms(lambda *values: 2 * pairs.forms(*values), marked[order], len(order))

    def _by_bins(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        own, others = len(self.small) // size, len(self.large) // size
        movable = own + others
        numbers = self.rng.permutation(movable)
        bins = np.empty(len(self.pooled), np.int64)
        dealt = (self.small, numbers[:own], movable), (self.large, numbers[own:], movable + 1)
        for rows, whole_bins, leftover_bin in dealt:
            hand = np.append(whole_bins.repeat(size), np.full(len(rows) % size, leftover_bin))
            bins[rows] = self.rng.permutation(hand)
        sums = gram(self.pooled, self.kernels, progress=self.progress).bin_sums(movable + 2, bins)
        marked = np.zeros(movable + 2, bool)
        marked[numbers[:own]] = marked[movable] = True
        return self._by_forms(partial(_bin_forms, sums), marked, movable)

    def _by_forms(
        self,
        forms: Callable[[float, float, np.ndarray], np.ndarray],
        marked: np.ndarray,
        movable: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """MMD² is Σ (v_i v_j + shift) K_ij over i ≠ j, where v takes one value in each sample."""
        n, m = len(self.small), len(self.large)
        within_small, within_large, between = 1 / (n * (n - 1)), 1 / (m * (m - 1)), 1 / (n * m)
        gap = within_small + within_large + 2 * between
        shift = within_small * within_large * (n + m - 1) * between / gap
        set_, clear = within_small + between, -(within_large + between)
        # Scaled so that `clear` is -1, whose mask of no units gives the plain total.
        observed = as_mask(marked)
        fixed = as_mask(marked & (np.arange(len(marked)) >= movable))
        parts, leading = [], [np.zeros_like(observed), observed]
        for count in batches(self.n_resamples, len(marked)):
            drawn = random_masks(self.rng, count, movable, int(marked[:movable].sum()))
            masks = np.tile(fixed, (count, 1))
            masks[:, : drawn.shape[1]] |= drawn
            parts.append(forms(-1.0, -set_ / clear, np.vstack([*leading, masks])))
            leading = []
        values = np.hstack(parts)
        return values[:, 1:] * (clear**2 / gap) + shift * values[:, :1], values[:, 0]

    def _by_gathering(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        n, m = len(self.small), len(self.large)
        small, large = self.rng.permutation(self.small), self.rng.permutation(self.large)
        units = np.append(small[n % size :], large[m % size :]).reshape(-1, size)
        row_sums = gram(self.pooled, self.kernels, progress=self.progress).sums()
        total = row_sums.sum(axis=1)

        def statistics(subsets: np.ndarray) -> np.ndarray:
            rows = Rows(self.pooled.take(subsets.ravel()))
            own = np.arange(len(rows))
            band = Gram(rows, self.kernels, rows, band=(own // n * n, own))
            within = 2 * band.sums().reshape(len(total), -1, n).sum(axis=2)
            between = row_sums[:, subsets].sum(axis=2) - within
            return unbiased_mmd2(within, total[:, None] - within - 2 * between, between, n, m)

        step = max(1, GATHERED_VALUES // max(len(units), n * (self.pooled.width + len(total))))
        parts = [statistics(small[None])]
        for start in tracked(range(0, self.n_resamples, step), "resamples", self.progress):
            count = min(step, self.n_resamples - start)
            flags = as_flags(random_masks(self.rng, count, len(units), n // size), len(units))
            drawn = units[np.flatnonzero(flags) % len(units)].reshape(count, -1)
            parts.append(statistics(np.hstack([drawn, np.tile(small[: n % size], (count, 1))])))
        return np.hstack(parts), total


def _bin_forms(sums: np.ndarray, clear: float, set_: float, masks: np.ndarray) -> np.ndarray:
    """Over the ordered pairs of rows, those within a bin too."""
    squares = np.where(as_flags(masks, sums.shape[1]), set_**2, clear**2)
    within = np.einsum("kb,rb->kr", np.einsum("kbb->kb", sums).copy(), squares)
    return 2 * (matrix_forms(sums + sums.transpose(0, 2, 1), clear, set_, masks) + within)
