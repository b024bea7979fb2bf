"""The monitor's threshold, from a replay of its reference."""

import bisect
import math
from collections.abc import Callable

import numpy as np

from fastmmd._engine import gram, working_dtype
from fastmmd._estimators import pair_counts
from fastmmd._streams.window import Reference, Window

# The stream is long enough for so many false alarms; fewer where that would pass LONG_STREAM.
WANTED_ALARMS, FEWEST_ALARMS = 500, 100
SHORT_STREAM, LONG_STREAM = 100_000, 5_000_000
# Statistics of discrete data that equal the threshold must not pass it by rounding.
# See "Ties" in docs/accuracy.md.
TIE_ROUNDINGS = 32
# A row is held against the rows beyond its window and memory, but at least against this share.
FAR_SHARE = 3 / 4


def calibrate(
    reference: Reference, row_sums: np.ndarray, ert: float, memory: int, rng: np.random.Generator
) -> float:
    """The lowest threshold at which the mean run length is at least `ert`.

    `row_sums` has each reference row's sum over the others.
    """
    count = len(reference.rows)
    length = max(SHORT_STREAM, FEWEST_ALARMS * ert, min(WANTED_ALARMS * ert, LONG_STREAM))
    statistics = np.concatenate(
        [_shuffled_round(reference, row_sums, rng) for _ in range(math.ceil(length / count))]
    )
    threshold = _lowest(np.sort(statistics), lambda level: _run_length(statistics > level) >= ert)
    if memory:
        threshold = _Replay(reference, row_sums, ert, memory, threshold, rng).threshold()
    term_size = np.abs(row_sums).mean() / count + abs(threshold)
    return float(
        threshold + TIE_ROUNDINGS * np.finfo(working_dtype([reference.rows.dtype])).eps * term_size
    )


def _lowest(levels: np.ndarray, suffices: Callable[[float], bool]) -> float:
    """Of rising levels, the first that suffices, or else the last."""
    return float(levels[bisect.bisect_left(levels, True, hi=len(levels) - 1, key=suffices)])


def _shuffled_round(
    reference: Reference, row_sums: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """MMD² between the window and the other rows, as it goes once round a shuffled ring.

    With W the sum over the window's pairs, R that of its rows' sums and T that of all rows' sums,
    the pairs between it and the rest sum to R - 2W, and those within the rest to T - 2R + 2W.
    """
    size, kernel = reference.size, reference.kernel
    order = rng.permutation(len(row_sums))
    within, beyond, between = (1 / pairs for pairs in pair_counts(size, len(order) - size, True))
    pair_weight = 2 * (within + beyond + 2 * between)
    scores, rows = (
        row_sums[order] * (-2 * (beyond + between) / pair_weight),
        reference.rows.take(order),
    )
    _, totals = Window.of(rows[-size:], scores[-size:], kernel).slid(rows, scores, kernel)
    return pair_weight * totals + beyond * row_sums.sum()


def _run_length(alarms: np.ndarray) -> float:
    """The mean number of rows from a moment without alarm to the next alarm, on a ring."""
    (times,) = np.nonzero(alarms)
    if not len(times):
        return math.inf
    quiet = np.diff(times, append=times[0] + len(alarms)) - 1.0
    return (quiet * (quiet + 1)).sum() / 2 / max(quiet.sum(), 1)


class _Replay:
    """The reference in its own order, as a user who resets after each alarm would see it."""

    def __init__(
        self,
        reference: Reference,
        row_sums: np.ndarray,
        ert: float,
        memory: int,
        least: float,
        rng: np.random.Generator,
    ) -> None:
        self.reference, self.least, count = reference, least, len(row_sums)
        # A new row has no neighbours in the reference, so a replayed one must not count its own.
        places, reach = (
            np.arange(count),
            min(reference.size + memory, int(count * (1 - FAR_SHARE) / 2)),
        )
        near = np.maximum(places - reach, 0), places
        before, after = gram(
            reference.rows, (reference.kernel,), reference.rows, band=near
        ).both_sums()
        n_near = np.minimum(places, reach) + np.minimum(count - 1 - places, reach)
        self.scores = reference.scores(row_sums - before[0] - after[0], count - 1 - n_near)
        self.rows, self.after_reset = (
            reference.rows.span(0, count),
            reference.quiet_window(rng, least),
        )
        self.statistics = self._from_reset(0, count)
        self.most_alarms = count / ert
        self.refills: dict[int, np.ndarray] = {}

    def threshold(self) -> float:
        # A new series passes the kth highest peak of this one about k times, though this one has
        # only k - 1 above it.
        levels = np.append(self.least, np.sort(self.statistics[self.statistics > self.least]))
        return _lowest(levels, lambda level: self._has_fewer_alarms(level, round(self.most_alarms)))

    def _from_reset(self, start: int, stop: int) -> np.ndarray:
        _, totals = self.after_reset.slid(
            self.rows[start:stop], self.scores[start:stop], self.reference.kernel
        )
        return self.reference.mmd2(totals)

    def _has_fewer_alarms(self, level: float, most: int) -> bool:
        (high,), size, at = np.nonzero(self.statistics > level), self.reference.size, 0
        for _ in range(most):
            if at >= len(self.rows):
                return True
            # Until the window has filled again, the statistics are not those of the plain replay.
            if at not in self.refills:
                self.refills[at] = self._from_reset(at, at + size - 1)
            early, later = self.refills[at] > level, np.searchsorted(high, at + size - 1)
            if not early.any() and later == len(high):
                return True
            at = 1 + (at + int(early.argmax()) if early.any() else int(high[later]))
        return False
