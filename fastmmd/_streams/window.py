"""A sliding window of rows, with the kernel sums that its MMD² needs."""

from typing import NamedTuple

import numpy as np

from fastmmd._core.driver import slide_terms
from fastmmd._engine import Gram, Rows
from fastmmd._input import common_dtype
from fastmmd.kernels import Kernel


class Window(NamedTuple):
    """Oldest row first. Nothing is a running total, so no error builds up."""

    rows: np.ndarray
    terms: np.ndarray  # each row's score with the reference, plus its sum over the later rows

    @classmethod
    def of(cls, rows: np.ndarray, scores: np.ndarray, kernel: Kernel) -> "Window":
        return cls(rows, scores + Gram(Rows(rows), (kernel,)).both_sums()[1][0])

    def slid(self, new: Rows, scores: np.ndarray, kernel: Kernel) -> tuple["Window", np.ndarray]:
        """The window after the new rows, and after each of them the sum of its terms."""
        size, count = len(self.rows), new.count
        dtype = common_dtype([self.rows.dtype, new.dtype])
        line = np.concatenate((self.rows, *new.parts), dtype=dtype)
        places = np.arange(size + count)
        band = places[1 : count + 1], places[size:]
        sums = Gram(new, (kernel,), Rows(line), band=band).both_sums()
        terms, totals = slide_terms(self.terms, scores, *sums)
        return Window(line[count:].copy(), terms), totals

    @property
    def total(self) -> float:
        return self.terms.sum()
