"""Telling a change from rounding, in columns where rounding is all the spread there is.

A default bandwidth follows the spread of the data. In a column of 0.3 and 0.1 + 0.2, or of 0.3
and its float32 copy, it would make the rounding look like a clear difference. Such columns are
found from a few rows, and their values made equal. "Rounding in the data" in docs/accuracy.md
has the constants.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

# Values this many relative epsilons apart are the same up to the rounding of a short calculation.
ROUNDINGS = 4
# A spread below this many epsilons of the coarser sample would show its steps.
COARSE_STEPS = 4096
ROWS_LOOKED_AT = 32  # of each sample
MENDED_AT_ONCE = 1 << 18
EPSILONS = np.array([0, 0, 2.0**-10, 0, 2.0**-23, 0, 0, 0, 2.0**-52])  # by the bytes of a float


def relative_rounding(float_bytes: int | tuple[int, ...], width: int) -> np.ndarray:
    """For each column, the relative difference up to which two values are the same."""
    return np.full(width, ROUNDINGS * EPSILONS.take(float_bytes))


def spreads(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and its median non-zero deviation from that, or else 0.

    That spread is robust to stray values, and to mostly equal ones.
    """
    count, width = rows.shape
    columns = np.array(rows.T, np.float32 if rows.dtype == np.float32 else float, order="C")
    columns.sort()
    medians = columns[:, count // 2].copy()
    with np.errstate(over="ignore"):
        columns -= medians[:, None]
    np.abs(columns, out=columns).sort()
    zeros = (columns == 0).sum(axis=1)
    middle = columns[np.arange(width), np.minimum((zeros + count) // 2, count - 1)]
    return medians.astype(float), np.minimum(middle, np.finfo(columns.dtype).max).astype(float)


class Rounding(NamedTuple):
    """For each column in need: its place, its usual value, and the floats to round it to."""

    columns: tuple[int, ...]
    centres: tuple[float, ...]
    float_bytes: tuple[int, ...]

    @classmethod
    def fit(
        cls,
        samples: Sequence[np.ndarray],
        float_bytes: int | tuple[int, ...],
        numbers: np.ndarray | None,
    ) -> "Rounding | None":
        """`numbers` marks the columns that hold no codes, if there are others."""
        rows = np.concatenate([each[rows_looked_at(len(each))] for each in samples])
        if not len(rows):
            return None
        centres, spread = spreads(rows)
        sizes, epsilons = np.abs(centres), EPSILONS.take(float_bytes)
        needy = (spread <= COARSE_STEPS * epsilons * sizes) & (sizes > 0)
        if not needy.any():
            return None
        # Where the samples' precisions differ, the finer one gives way.
        coarsened = (
            needy & (spread > 0) & (epsilons > np.finfo(np.result_type(rows, np.float16)).eps)
        )
        needy &= coarsened | (spread <= ROUNDINGS * epsilons * sizes)
        (columns,) = np.nonzero(needy if numbers is None else needy & numbers)
        target = np.where(coarsened, float_bytes, 8)[columns]
        centres = _rounded(centres[None, columns], target)[0]
        return (
            cls(*(tuple(each.tolist()) for each in (columns, centres, target)))
            if len(columns)
            else None
        )

    def dtype_after(self, dtype: np.dtype) -> np.dtype:
        """One that holds the centres exactly."""
        centres = np.array(self.centres)
        with np.errstate(over="ignore"):
            holds = dtype.kind == "f" and (centres.astype(dtype) == centres).all()
        return dtype if holds else np.dtype(float)

    def mended(self, rows: np.ndarray, float_bytes: int | tuple[int, ...]) -> np.ndarray:
        """The rows themselves, unless a value has to change."""
        columns, centres = list(self.columns), np.array(self.centres)
        tolerances = relative_rounding(float_bytes, rows.shape[1])[columns] * np.abs(centres)
        mended, step = rows, MENDED_AT_ONCE // len(columns) + 1
        for part in (slice(start, start + step) for start in range(0, len(rows), step)):
            before = rows[part, columns]
            values = _rounded(before.astype(float), np.array(self.float_bytes))
            with np.errstate(over="ignore"):
                values = np.where(np.abs(values - centres) <= tolerances, centres, values)
            if np.array_equal(values, before, equal_nan=True):
                continue
            if mended is rows:
                mended = rows.astype(self.dtype_after(rows.dtype))
            mended[part, columns] = values
        return mended


@lru_cache(maxsize=16)
def rows_looked_at(count: int) -> np.ndarray:
    size = min(count, ROWS_LOOKED_AT)
    return np.arange(size, dtype=np.int64) * count // max(size, 1)


def _rounded(values: np.ndarray, float_bytes: np.ndarray) -> np.ndarray:
    """Each column to floats of its size, in place, as far as their range allows."""
    for size in set(float_bytes.tolist()) - {8}:
        exact = values[:, float_bytes == size]
        with np.errstate(over="ignore"):
            coarse = exact.astype(f"f{size}")
        values[:, float_bytes == size] = np.where(np.isfinite(coarse), coarse, exact)
    return values
