"""P-values from the largest of several standardised statistics (Westfall and Young's max-T).

Each statistic is standardised over the data and the resamples together. That treats them all
alike, so the level is exact.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastmmd._progress import tracked
from fastmmd._two_sample.design import Design, Statistics

# Up to so many values are kept between the two passes. Beyond, they are computed again.
KEPT_VALUES = 1 << 22


class MaxT(NamedTuple):
    statistics: np.ndarray  # the largest, of the data and then each resample; a lone one as it is
    pvalue: float
    strongest: int  # the statistic that is largest in the data
    observed: np.ndarray  # each statistic of the data


class Standardiser:
    """Of statistics[statistic, mask], which it reads once, in batches."""

    def __init__(
        self, batches: Iterable[np.ndarray], term_sizes: np.ndarray, roundings: np.ndarray
    ) -> None:
        count = 0
        for values in batches:
            if (
                not count
            ):  # in this unit and about this origin, no square leaves the range of floats
                unit = np.maximum(np.abs(values).max(axis=1), term_sizes)
                self.unit, self.origin = np.where(unit > 0, unit, 1)[:, None], values[:, -1:].copy()
                total = squares = low = high = np.zeros(len(values))
            values = (values - self.origin) / self.unit
            count, total = count + values.shape[1], total + values.sum(axis=1)
            squares = squares + np.einsum("ij,ij->i", values, values)
            low, high = np.minimum(low, values.min(axis=1)), np.maximum(high, values.max(axis=1))
        mean = total / count
        spread = np.sqrt(np.maximum(squares / count - mean * mean, 0))
        largest = np.abs(self.origin / self.unit)[:, 0] + np.maximum(high, -low)
        ties = roundings * (term_sizes / self.unit[:, 0] + spread + largest)
        # A statistic whose values are all equal up to rounding says nothing.
        self.alive = (high - low > 2 * ties) & (spread > 0)
        spread[~self.alive] = 1
        self.origin += mean[:, None] * self.unit
        self.unit *= spread[:, None]
        self.slack = (ties / spread)[:, None]

    def scores(self, values: np.ndarray) -> np.ndarray:
        """-inf for a statistic that says nothing."""
        scores = (values - self.origin) / self.unit
        scores[~self.alive] = -np.inf
        return scores


def max_t(design: Design, families: Sequence[Statistics], n_resamples: int, progress: bool) -> MaxT:
    term_sizes = np.concatenate([family.term_sizes for family in families])
    roundings = np.concatenate([np.full(len(f.term_sizes), f.rounding) for f in families])

    def computed() -> Iterator[np.ndarray]:
        for masks in tracked(design.masks(n_resamples), "resamples", progress):
            yield np.concatenate([family.of(masks) for family in families])

    batches: Callable[[], Iterable[np.ndarray]] = computed
    if len(term_sizes) == 1 or len(term_sizes) * n_resamples <= KEPT_VALUES:
        batches = list(computed()).__iter__
    standardiser = Standardiser(batches(), term_sizes, roundings)
    statistics, at, as_large = np.zeros(n_resamples + 1), 0, 0
    for values in batches():
        scores = standardiser.scores(values)
        if not at:
            observed, strongest = values[:, 0], int(scores[:, 0].argmax())
            to_beat = (scores[:, :1] - standardiser.slack).max()
        if len(values) == 1 or standardiser.alive.any():
            statistics[at : at + values.shape[1]] = (
                values[0] if len(values) == 1 else scores.max(axis=0)
            )
        scores += standardiser.slack
        as_large += int(np.count_nonzero(scores.max(axis=0) >= to_beat))
        at += values.shape[1]
    return MaxT(statistics, as_large / at, strongest, observed)


def step_down_pvalues(values: np.ndarray, rounding: float) -> np.ndarray:
    """For values[statistic, the data and then each resample], a p-value adjusted for all of them.

    Each statistic is compared with the largest of those that are no larger in the data.
    """
    standardiser = Standardiser(
        [values], np.full(len(values), rounding), np.full(len(values), rounding)
    )
    scores, slack = standardiser.scores(values), standardiser.slack
    order = np.argsort(scores[:, 0], kind="stable")
    rivals = np.maximum.accumulate((scores + slack)[order], axis=0)
    rising = (rivals >= (scores[:, :1] - slack)[order]).mean(axis=1)
    pvalues = np.empty(len(values))
    pvalues[order] = np.maximum.accumulate(rising[::-1])[::-1]
    return pvalues
