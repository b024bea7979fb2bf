"""Watching a stream's memory in constant space, for the methods that cannot adapt to it."""

from typing import NamedTuple

import numpy as np

from fastmmd._memory import FEWEST_ROWS, TREND_SHARE, WINDOWS, score, series_features, window_sums

STRETCH_ROWS, LONGEST_STRETCH = 512, 8192
# All of the first values are examined, but at least so many rows. Then one stretch in a period
# is, which grows with the features and once more with the length: the measure costs a hundred
# times what a row of the classical test does.
FIRST_VALUES, FIRST_ROWS = 1 << 15, 2048
PERIOD, PERIOD_FEATURES, LATE_STRETCHES, LATE_FACTOR = 64, 8, 1024, 16
# Larger blocks cost more and are misled sooner, so they examine more, up to one stretch in so many.
CHEAP_BLOCK, FEWEST_BETWEEN = 16, 64
# Independent rows pass this score about once in 10,000 streams, however often one looks.
ALARM_SCORE = 4.7
# From so many stretches on the strongest is left out, so that one sudden change does not count.
TRIMMED_FROM = 3


class Dependence(NamedTuple):
    """Σh and Σh² of `fastmmd._memory`, each [window], over the stretches that were examined."""

    totals: np.ndarray = np.zeros((2, len(WINDOWS)))
    strongest: np.ndarray = np.zeros((2, len(WINDOWS)))  # of one stretch, for each window
    n_stretches: int = 0
    found: bool = False  # for good, whatever the sums say later

    @classmethod
    def of(cls, rows: np.ndarray, position: int, n_categories: int, block: int = 2) -> "Dependence":
        """For rows that follow `position` earlier ones, with windows up to the block's size."""
        size = min(max(STRETCH_ROWS, int(block / TREND_SHARE)), LONGEST_STRETCH)
        numbers = np.arange(position // size, (position + len(rows) - 1) // size + 1)
        starts = numbers[is_examined(numbers, rows.shape[1], size, block)] * size - position
        stretches = [rows[max(start, 0) : start + size] for start in starts.tolist()]
        stretches = [stretch for stretch in stretches if len(stretch) >= FEWEST_ROWS]
        if not stretches:
            return cls()
        lengths = list(map(len, stretches))
        first, total = max(int(starts[0]), 0), sum(lengths)
        # Stretches that follow each other need no copy, which on wide rows is most of the cost.
        adjoin = len(stretches) == len(starts) and (np.diff(starts) == size).all()
        examined = rows[first : first + total] if adjoin else np.concatenate(stretches)
        features = series_features(examined, n_categories)
        sums = window_sums(features, np.cumsum([0, *lengths]), TREND_SHARE * max(lengths))
        strongest = sums[sums[:, 0].argmax(axis=0), :, np.arange(len(WINDOWS))].T
        return cls(sums.sum(axis=0), strongest, len(stretches))

    def plus(self, other: "Dependence") -> "Dependence":
        if not (other.n_stretches or other.found):
            return self
        strongest = np.where(
            other.strongest[0] > self.strongest[0], other.strongest, self.strongest
        )
        count = self.n_stretches + other.n_stretches
        return Dependence(self.totals + other.totals, strongest, count, self.found or other.found)

    def beside(self, other: "Dependence") -> "Dependence":
        """The evidence of two streams together, each without its own strongest stretch."""
        return Dependence(self._trimmed() + other._trimmed(), n_stretches=min(self.n_stretches, 1))

    def _trimmed(self) -> np.ndarray:
        return self.totals - self.strongest if self.n_stretches >= TRIMMED_FROM else self.totals

    def is_clear(self) -> bool:
        if self.found or not self.n_stretches:
            return self.found
        return max(map(score, *self._trimmed().tolist())) > ALARM_SCORE


def is_examined(
    number: np.ndarray | int, n_features: int, size: int = STRETCH_ROWS, block: int = 2
) -> np.ndarray | bool:
    """Of a stretch, or of each of several."""
    effort = max(block // CHEAP_BLOCK, 1)
    first = max(max(effort * FIRST_VALUES // n_features, FIRST_ROWS) // size, TRIMMED_FROM + 1)
    period = max(PERIOD * max(n_features // PERIOD_FEATURES, 1) // effort, FEWEST_BETWEEN)
    return (number < first) | (
        number % (period * (1 + (LATE_FACTOR - 1) * (number >= LATE_STRETCHES))) == 0
    )
