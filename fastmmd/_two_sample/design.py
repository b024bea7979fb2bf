"""What all ways of resampling share: units of rows, and masks that say what happens to each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastmmd._engine import KernelLike, Sample, gram, working_dtype
from fastmmd._engine.linalg import inner_products

# A batch of masks, and of what is computed from them, stays within about so many bits or values.
MOST_MASKS, MASK_BITS = 4096, 1 << 25
# How many roundings of its terms a statistic may be off. See "Ties" in docs/accuracy.md.
TIE_ROUNDINGS = 128
# The rows on which the full kernels run in a test that must take linear time: 100 in each of
# the usual 128 bins.
THINNED_ROWS = 12_800
PROJECTED_AT_ONCE = 1 << 19

OfColumns = Callable[[np.ndarray], np.ndarray]


class Statistics(NamedTuple):
    """Several statistics, as a function from masks to [statistic, mask]."""

    of: Callable[[np.ndarray], np.ndarray]
    term_sizes: np.ndarray  # what the rounding of each one's sums is proportional to
    rounding: float  # the share of that, and of the statistic itself, within which values tie


class KernelStatistics(NamedTuple):
    statistics: Statistics  # one for each kernel
    mmd2: np.ndarray | None  # unbiased; None if that is the statistic itself
    means: np.ndarray  # of each kernel, between two rows


class Design(ABC):
    """A mask has a bit for each unit. A slot is a unit's rows within one sample.

    `rows` are the pooled rows that take part, slot after slot, and `sizes` counts each slot's.
    """

    method: str

    def __init__(
        self, rows: np.ndarray, sizes: np.ndarray, observed: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.rows, self.sizes, self.n_units = rows, sizes, len(observed)
        self.observed = as_mask(observed)
        self._seed = int(rng.integers(2**63))

    def slots(self) -> np.ndarray:
        """Of each of `rows`."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def masks(self, n_resamples: int) -> Iterator[np.ndarray]:
        """In batches: that of the data, then those of the resamples. The same in every call."""
        rng, step = (
            np.random.default_rng(self._seed),
            min(MOST_MASKS, MASK_BITS // self.n_units + 1),
        )
        for start in range(0, n_resamples + 1, step):
            masks = self._draw(rng, min(step, n_resamples + 1 - start))
            if not start:
                masks[0] = self.observed
            yield masks

    @abstractmethod
    def kernel_statistics(
        self, pooled: Sample, kernels: Sequence[KernelLike], most_rows: int | None, progress: bool
    ) -> KernelStatistics:
        """From all pairs of about `most_rows` of the rows, or of all."""

    @abstractmethod
    def contrasts(self, sums: np.ndarray) -> np.ndarray:
        """From feature sums [..., slot, feature] to [..., unit, feature].

        Weighted by `coefficients`, they add up to a multiple of the difference of the samples'
        mean features.
        """

    @abstractmethod
    def coefficients(self, masks: np.ndarray) -> np.ndarray:
        """[mask, unit], in float32."""

    def squared_differences(self, contrasts: np.ndarray, reduce: OfColumns) -> OfColumns:
        """From masks to statistics, which `reduce` makes of squared differences [feature, mask].

        `contrasts` is [feature, unit] here, and `reduce` must be linear.
        """
        contrasts = np.ascontiguousarray(contrasts, np.float32)
        step = PROJECTED_AT_ONCE // max(contrasts.shape) + 1

        def of(masks: np.ndarray) -> np.ndarray:
            parts = []
            for start in range(0, len(masks), step):
                differences = inner_products(
                    contrasts, self.coefficients(masks[start : start + step])
                )
                parts.append(reduce(np.square(differences, out=differences)))
            return np.concatenate(parts, axis=1, dtype=float)

        return of

    @abstractmethod
    def _draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Random masks."""

    def _slot_sums(
        self,
        pooled: Sample,
        kernels: Sequence[KernelLike],
        kept: np.ndarray,
        progress: bool,
        spread: bool = False,
    ) -> np.ndarray:
        """[kernel, slot, slot]: over the ordered pairs of different rows, `kept` from each slot.

        Those are the slot's first, or else spread evenly through it.
        """
        slots, rows = np.arange(len(kept)).repeat(kept), self.rows
        if len(slots) < len(rows):
            places = np.arange(len(slots)) - (kept.cumsum() - kept)[slots]
            if spread:
                places = places * self.sizes[slots] // kept[slots]
            rows = rows[(self.sizes.cumsum() - self.sizes)[slots] + places]
        sums = gram(pooled.subset(rows), kernels, progress=progress).bin_sums(len(kept), slots)
        return sums + sums.transpose(0, 2, 1)

    def _centred(self, sums: np.ndarray) -> np.ndarray:
        mean = sums.sum(axis=-2, keepdims=True) / len(self.rows)
        return sums - self.sizes[:, None].astype(mean.dtype) * mean


def tie_rounding(pooled: Sample) -> float:
    return TIE_ROUNDINGS * 2.0 ** (-24 if working_dtype([pooled.dtype]).itemsize == 4 else -53)


def as_mask(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, axis=-1, bitorder="little")


def as_flags(masks: np.ndarray, n_units: int) -> np.ndarray:
    return np.unpackbits(masks, axis=-1, count=n_units, bitorder="little").view(bool)
