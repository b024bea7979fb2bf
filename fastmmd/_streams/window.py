"""A sliding window of rows, with the kernel sums that its MMD² to a reference needs."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fastmmd._engine import Band, KernelLike, Rows, common_dtype, gram
from fastmmd._engine.routines import slide_terms

# Each new row has a value with each row of its window. So many are held at a time.
BAND_VALUES = 1 << 20
# A window of reference rows is above the threshold only now and then.
RESET_DRAWS = 100


@lru_cache(maxsize=4)
def _band(size: int, count: int) -> Band:
    """Each of the `count` rows after a window meets the size - 1 rows before it."""
    places = np.arange(size + count, dtype=np.int64)
    return places[1 : count + 1], places[size:]


class Window(NamedTuple):
    """Oldest row first. Nothing is a running total, so no error builds up."""

    rows: np.ndarray
    terms: np.ndarray  # each row's score with the reference, plus its sum over the later rows

    @classmethod
    def of(cls, rows: np.ndarray, scores: np.ndarray, kernel: KernelLike) -> "Window":
        return cls(rows, scores + gram(Rows(rows), (kernel,)).both_sums()[1][0])

    def slid(
        self, new: np.ndarray, scores: np.ndarray, kernel: KernelLike
    ) -> tuple["Window", np.ndarray]:
        """The window after the new rows, and after each of them the sum of its terms."""
        size, count = len(self.rows), len(new)
        if count > 1 and count * size > BAND_VALUES:
            window, first = self.slid(new[: count // 2], scores[: count // 2], kernel)
            window, second = window.slid(new[count // 2 :], scores[count // 2 :], kernel)
            return window, np.concatenate([first, second])
        line = np.concatenate((self.rows, new), dtype=common_dtype([self.rows.dtype, new.dtype]))
        band = gram(Rows(new), (kernel,), Rows(line), band=_band(size, count))
        terms, totals = slide_terms(self.terms, scores, band.condensed().astype(float, copy=False))
        return Window(line[count:].copy(), terms), totals


class Reference(NamedTuple):
    """The rows that a window of `size` is held against, under one kernel."""

    rows: Rows
    kernel: KernelLike
    size: int
    own_term: float  # the mean kernel value between two of the rows

    def sums(self, rows: np.ndarray) -> np.ndarray:
        return gram(Rows(rows), (self.kernel,), self.rows).sums()[0]

    def scores(self, sums: np.ndarray, count: int | np.ndarray) -> np.ndarray:
        """Rows' sums over `count` reference rows, in units of a pair within the window."""
        return sums * ((1 - self.size) / count)

    def mmd2(self, total: np.ndarray) -> np.ndarray:
        """Unbiased, from the sum of a window's terms."""
        return total * (2 / (self.size * (self.size - 1))) + self.own_term

    def quiet_window(self, rng: np.random.Generator, threshold: float) -> Window:
        """Of random reference rows that raise no alarm."""
        count = len(self.rows)
        for _ in range(RESET_DRAWS):
            rows = self.rows.take(rng.choice(count, self.size, replace=False))
            sums = self.sums(rows) - gram(Rows(rows), (self.kernel,)).diagonal()[0]
            window = Window.of(rows, self.scores(sums, count - 1), self.kernel)
            if self.mmd2(window.terms.sum()) <= threshold:
                break
        return window
