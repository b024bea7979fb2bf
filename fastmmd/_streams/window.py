"""A sliding window of rows, with the kernel sums that its MMD² needs."""

from typing import NamedTuple

import numpy as np

from fastmmd._engine import Gram, Rows
from fastmmd._input import common_dtype
from fastmmd.kernels import Kernel


class Window(NamedTuple):
    """Oldest row first. Nothing is a running total, so no error builds up."""

    rows: np.ndarray
    scores: np.ndarray  # each row's term with the reference
    onward: np.ndarray  # each row's kernel sum over the later rows

    @classmethod
    def of(cls, rows: np.ndarray, scores: np.ndarray, kernel: Kernel) -> "Window":
        return cls(rows, scores, Gram(Rows(rows), (kernel,)).both_sums()[1][0])

    def slid(
        self, rows: np.ndarray, scores: np.ndarray, kernel: Kernel
    ) -> tuple["Window", np.ndarray]:
        """The window after these rows, and after each the sum of its scores and pairs."""
        size, count = len(self.rows), len(rows)
        line = np.concatenate((self.rows, rows), dtype=common_dtype([self.rows.dtype, rows.dtype]))
        first = np.arange(1, count + 1)
        pairs = Gram(Rows(line[size:]), (kernel,), Rows(line), band=(first, first + (size - 1)))
        (backward,), (onward,) = pairs.both_sums()
        onward[:size] += self.onward
        scores = np.concatenate((self.scores, scores))
        steps = backward + scores[size:] - (onward[:count] + scores[:count])
        after = Window(line[count:].copy(), scores[count:].copy(), onward[count:].copy())
        return after, self.total + steps.cumsum()

    @property
    def total(self) -> float:
        return (self.scores + self.onward).sum()
