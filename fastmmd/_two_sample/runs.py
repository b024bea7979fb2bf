"""Permutations of contiguous runs, for rows that depend on their neighbours."""

from collections.abc import Sequence

import numpy as np

from fastmmd._engine import KernelLike, Sample
from fastmmd._engine.linalg import inner_products
from fastmmd._memory import FEWEST_ROWS, SHORT_SHARE, as_order, memory_of
from fastmmd._pooled import Pooled
from fastmmd._two_sample.design import KernelStatistics, OfColumns
from fastmmd._two_sample.permutations import MOST_BINS, Permutations, smaller_first
from fastmmd._warnings import OrderWarning, warn

# The smaller sample is cut into runs of ten memories, but into neither fewer nor more than these.
RUN_MEMORIES, FEWEST_RUNS, MOST_RUNS = 10, 8, 64
# Beside a much longer series, a short one can do with fewer runs, of at least so many memories,
# if the other then has so many.
LEAST_RUN_MEMORIES, RUNS_BESIDE_FEW = 2, 24
# With fewer runs than this in a sample, its pairs within a run are needed too.
FEWEST_FOR_UNBIASED = 4
CENTRING_ROUNDS = 6  # each leaves about 4 / runs of the error


def memory_for_test(pooled: Pooled, order: str) -> int:
    """The memory that resampling must allow for, or 0 to move single rows. It may warn."""
    if as_order(order) == "none":
        return 0
    shorter = min(pooled.n, pooled.m)
    if order == "time" and shorter < FEWEST_ROWS:
        raise ValueError(
            f'{"X" if pooled.n == shorter else "Y"} is too short for order="time": it has '
            f"{shorter} rows, and a series needs at least {FEWEST_ROWS} to be cut into runs"
        )
    spans = {"X": (0, pooled.n), "Y": (pooled.n, len(pooled.sample))}
    memories = {
        name: memory_of(pooled.sample, pooled.schema, *span) for name, span in spans.items()
    }
    trends = [name for name, memory in memories.items() if memory.is_trend]
    if trends and order == "auto":
        warn(
            f"the rows of {' and '.join(trends)} are sorted or follow a trend, and no test can "
            "tell which. They are taken as independent: "
            'pass order="none" if the order means nothing, '
            'or order="time" if they are a series',
            OrderWarning,
        )
        return 0
    rows = max(memory.rows for memory in memories.values())
    if rows > max(SHORT_SHARE * shorter, 1):
        warn(
            f"the series is short for its memory: rows depend on each other over about {rows:,} "
            f"rows, and a sample has only {shorter:,}, so the result is rough. Give it more "
            'rows, or pass order="none" if the order means nothing',
            OrderWarning,
        )
    return max(rows, 1) if order == "time" else rows


class RunPermutations(Permutations):
    """Equally long runs move. Half a memory is dropped between them, to keep them apart.

    Rows of one run are alike by their dependence, which is no sign of a difference, so their pairs
    are left out. So are those of two adjoining runs: what dependence is left between them would
    add up over the many directions of a statistic.
    """

    method = "runs"

    def __init__(
        self, n: int, m: int, memory: int, rng: np.random.Generator, fewest: int = 1
    ) -> None:
        small, large = smaller_first(n, m)
        own = min(max(len(small) // (RUN_MEMORIES * memory), FEWEST_RUNS), MOST_RUNS, len(small))
        fewer = max(len(small) // (LEAST_RUN_MEMORIES * memory), fewest)
        if fewer < own and len(large) * fewer >= RUNS_BESIDE_FEW * len(small):
            own = fewer
        period = len(small) // own
        gap = min(-(-memory // 2), period // 4) if own > 1 else 0
        others = min(len(large) // period, MOST_BINS)
        # The larger sample's runs are spread over all of it.
        starts = np.append(
            small[::period][:own],
            large[np.arange(others) * (len(large) // period) // others * period],
        )
        order = rng.permutation(len(starts))
        units = np.argsort(order)  # of the runs in their own order
        self.adjoining = np.delete([units[:-1], units[1:]], own - 1, axis=1)
        rows = starts[order, None] + np.arange(period - gap)
        super().__init__(
            rows.ravel(), np.full(len(starts), period - gap), order < own, len(starts), rng
        )

    def run_means(
        self, pooled: Sample, kernels: Sequence[KernelLike], most_rows: int | None, progress: bool
    ) -> tuple[np.ndarray, int]:
        """[kernel, run, run]: sums over ordered pairs by the square of the rows used of a run."""
        used = int(self.sizes[0])
        if most_rows is not None:
            used = min(used, max(most_rows // self.n_units, 2))
        table = self._slot_sums(pooled, kernels, np.full(self.n_units, used), progress, spread=True)
        return table / used**2, used

    def kernel_statistics(
        self, pooled: Sample, kernels: Sequence[KernelLike], most_rows: int | None, progress: bool
    ) -> KernelStatistics:
        table, used = self.run_means(pooled, kernels, most_rows, progress)
        n = int(np.count_nonzero(self.marked))
        counts = n, self.n_units - n
        if n < FEWEST_FOR_UNBIASED:
            table, counts = table * used**2, (n * used, counts[1] * used)
        else:
            table[:, np.arange(self.n_units), np.arange(self.n_units)] = 0
        total, mmd2 = (
            table.sum(axis=(1, 2)),
            self._by_table(table, *counts)(self.observed[None])[:, 0],
        )
        if n >= FEWEST_FOR_UNBIASED:
            first, second = self.adjoining
            table[:, first, second] -= self._excess(table[:, first, second], table.sum(axis=2))
            table[:, second, first] = table[:, first, second]
        statistics = self._finished(self._by_table(table, *counts), total, counts, pooled, kernels)
        return statistics._replace(mmd2=mmd2)

    def squared_differences(self, contrasts: np.ndarray, reduce: OfColumns) -> OfColumns:
        with_adjoining, (first, second) = (
            super().squared_differences(contrasts, reduce),
            self.adjoining,
        )
        if np.count_nonzero(self.marked) < FEWEST_FOR_UNBIASED:
            return with_adjoining
        # The contrasts add up to 0, so a unit's products with all others add up to -its square.
        excess = self._excess(
            reduce(contrasts[:, first] * contrasts[:, second]), -reduce(contrasts**2)
        )

        def of(masks: np.ndarray) -> np.ndarray:
            centred = self.coefficients(masks) - np.float32(self.marked.mean())
            return with_adjoining(masks) - 2 * inner_products(
                excess, centred[:, first] * centred[:, second]
            )

        return of

    def _excess(self, values: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """What the adjoining pairs have above the value that favours no mask.

        That value is 0 in the U-centred table, once the excess has been taken off. `sums` has each
        unit's sum over all others.
        """
        count, excess = self.n_units, np.zeros_like(values)
        for _ in range(CENTRING_ROUNDS):
            left = sums.copy()
            for units in self.adjoining:
                left[:, units] -= excess
            neutral = left[:, self.adjoining].sum(axis=1) - left.sum(axis=1, keepdims=True) / (
                count - 1
            )
            excess = values - neutral / (count - 2)
        return excess
