"""Statistics of the data and of its resamples, and the p-value that they give."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastmmd._core.driver import draw_subsets

BATCH, MASK_BYTES = 4096, 1 << 24
# How many roundings of its terms a statistic may be off.
TIE_ROUNDINGS = 128


class Resampled(NamedTuple):
    statistics: np.ndarray  # [kernel, the data and then each resample]
    mmd2: np.ndarray  # [kernel]
    term_size: np.ndarray  # [kernel]: what the rounding of the sums is proportional to


class Verdict(NamedTuple):
    statistics: np.ndarray  # of the data and then each resample
    pvalue: float
    strongest: int


def batches(count: int, population: int) -> Iterator[int]:
    """Sizes that add up to `count`, and keep a batch of masks small."""
    step = min(BATCH, max(64, 8 * MASK_BYTES // population))
    return (min(step, count - start) for start in range(0, count, step))


def random_masks(rng: np.random.Generator, count: int, population: int, size: int) -> np.ndarray:
    return draw_subsets(rng.integers(0, 2**64, count, np.uint64), population, size)


def as_mask(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, axis=-1, bitorder="little")


def as_flags(masks: np.ndarray, population: int) -> np.ndarray:
    return np.unpackbits(masks, axis=-1, count=population, bitorder="little").view(bool)


def judge(resampled: Resampled, precision: np.dtype) -> Verdict:
    """Take the largest standardised statistic. That treats data and resamples alike."""
    raw = resampled.statistics
    unit = np.maximum(np.abs(raw).max(axis=1), resampled.term_size)
    unit = np.where(unit > 0, unit, 1)[:, None]
    values = raw / unit
    spread = values.std(axis=1, keepdims=True)
    ties = resampled.term_size[:, None] / unit + spread + np.abs(values)
    ties *= TIE_ROUNDINGS * np.finfo(precision).eps / 2
    # A kernel whose statistics are all equal up to rounding says nothing.
    (alive,) = np.nonzero(np.ptp(values, axis=1) > 2 * ties.max(axis=1))
    if not len(alive):
        return Verdict(raw[0] if len(raw) == 1 else np.zeros(raw.shape[1]), 1.0, 0)
    scores = (values - values.mean(axis=1, keepdims=True))[alive] / spread[alive]
    slack = ties[alive] / spread[alive]
    as_large = (scores + slack).max(axis=0) >= (scores - slack)[:, 0].max()
    statistics = raw[0] if len(raw) == 1 else scores.max(axis=0)
    return Verdict(statistics, float(as_large.mean()), int(alive[scores[:, 0].argmax()]))
