"""Greedy selection of equally weighted prototypes, and its refinement by swaps."""

from collections.abc import Sequence

import numpy as np

from fastmmd._engine.routines import best_gain
from fastmmd._progress import tracked
from fastmmd._summaries.embedding import Among, MeanEmbedding

MOST_PASSES = 10


class Greedy:
    """A set of prototypes that rows can enter and leave.

    As the last of s prototypes, row j gains 2 μ_j - (2 Σ_p k(p, j) + k(j, j)) / s. Here `sums`
    holds Σ_p k(p, j), and `penalties` k(j, j), or infinity for a row that is taken.
    """

    def __init__(self, embedding: MeanEmbedding) -> None:
        self.embedding = embedding
        self.indices: list[int] = []
        self.sums = np.zeros(len(embedding.means))
        # A constant changes no pick, but would drown small gains.
        self.penalties = embedding.diagonal - embedding.diagonal[0]
        self.total = 0.0  # of the kernel over all pairs of chosen rows
        self.mean_sum = 0.0

    def extend(self, n: int, start: Sequence[int], progress: bool) -> np.ndarray:
        """Take `start`, then the best rows up to n. Return the MMD² of each prefix."""
        mmd2 = np.empty(n)
        if start:
            self.embedding.make_exact(np.array(start))
        for step in tracked(range(n), "prototypes", progress):
            index = int(start[step]) if step < len(start) else self.best()
            row = self.embedding.row(index)
            if step >= len(start):
                index = self._first_duplicate(index, row)
            mmd2[step] = self.enter(index, row)
        return np.maximum(mmd2 + self.embedding.own_term(), 0)

    def best(self) -> int:
        return self._best_of(len(self.indices) + 1)

    def enter(self, index: int, row: np.ndarray) -> float:
        """Return MMD² afterwards, less the data's own term."""
        self.total += 2 * self.sums[index] + self.embedding.diagonal[index]
        self.mean_sum += self.embedding.means[index]
        self.indices.append(index)
        self._occupy(index, row)
        size = len(self.indices)
        return self.total / size**2 - 2 * self.mean_sum / size

    def swapped(self, progress: bool) -> list[int]:
        """The prototypes after replacing each by the best row, while that lowers MMD²."""
        embedding, indices, size = self.embedding, self.indices, len(self.indices)
        settled = 0
        for step in tracked(range(MOST_PASSES * size), "refining", progress):
            old = indices[step % size]
            row = embedding.row(old)
            self.sums -= row
            self.penalties[old] = embedding.diagonal[old] - embedding.diagonal[0]
            new = self._best_of(size)
            new_gain, old_gain = self._highest_gains(np.array([new, old]), size)
            if new_gain > old_gain + embedding.tolerance:
                row = embedding.row(new)
                indices[step % size], settled = self._first_duplicate(new, row), 0
            self._occupy(indices[step % size], row)
            settled += 1
            if settled == size:
                break
        return indices

    def _first_duplicate(self, index: int, row: np.ndarray) -> int:
        (alike,) = (row[:index] == row[index]).nonzero()
        if not len(alike):
            return index
        first = self.embedding.first_duplicate(index, alike[self.penalties[alike] < np.inf])
        self.embedding.make_exact(np.array([first]))
        return first

    def _best_of(self, size: int) -> int:
        embedding = self.embedding
        among = embedding.contenders(lambda rows: self._highest_gains(rows, size))
        terms = embedding.means[among], self.sums[among], self.penalties[among]
        best = best_gain(*terms, 1 / size, embedding.tolerance)
        return best if isinstance(among, slice) else int(among[best])

    def _highest_gains(self, rows: Among, size: int) -> np.ndarray:
        errors = self.embedding.errors
        # In place, since there may be millions.
        gains = self.penalties[rows] * -0.5
        gains -= self.sums[rows]
        gains *= 1 / size
        gains += self.embedding.means[rows]
        if errors is not None:
            gains += errors[rows]
        gains *= 2
        return gains

    def _occupy(self, index: int, row: np.ndarray) -> None:
        self.sums += row
        self.penalties[index] = np.inf
