"""Greedy selection of equally weighted prototypes, and its refinement by swaps."""

from collections.abc import Sequence

import numpy as np

from fastmmd._core import DOUBLE
from fastmmd._progress import tracked
from fastmmd._summaries.population import Landscape

MOST_PASSES = 10


class Greedy:
    """A set of prototypes that rows can enter and leave."""

    def __init__(self, landscape: Landscape) -> None:
        self.landscape = landscape
        self.indices: list[int] = []
        self.free = np.ones(len(landscape.means), bool)
        self.rewards = 2 * landscape.means  # -inf for those chosen
        self.sums = np.zeros(len(self.free))
        # A constant changes no pick, but would drown small gains.
        self.penalties = landscape.diagonal - landscape.diagonal[0]
        self.total = 0.0  # of the kernel over all pairs of chosen rows
        self.mean_sum = 0.0

    def extend(self, n: int, start: Sequence[int], progress: bool) -> np.ndarray:
        """Take `start`, then the best rows up to n. Return the MMD² of each prefix."""
        mmd2 = np.empty(n)
        for step in tracked(range(n), "prototypes", progress):
            index = int(start[step]) if step < len(start) else self.best()
            row = self.landscape.row(index)
            if step >= len(start):
                index = self._first_twin(index, row)
            mmd2[step] = self.enter(index, row)
        return np.maximum(mmd2 + self.landscape.own_term, 0)

    def best(self) -> int:
        return self._best_of(len(self.indices) + 1)

    def enter(self, index: int, row: np.ndarray) -> float:
        """Return MMD² afterwards, less the data's own term."""
        self.total += 2 * self.sums[index] + self.landscape.diagonal[index]
        self.mean_sum += self.landscape.means[index]
        self.indices.append(index)
        self._occupy(index, row)
        size = len(self.indices)
        return self.total / size**2 - 2 * self.mean_sum / size

    def swapped(self, progress: bool) -> list[int]:
        """The prototypes after replacing each by the best row, while that lowers MMD²."""
        landscape, indices, size = self.landscape, self.indices, len(self.indices)
        settled = 0
        for step in tracked(range(MOST_PASSES * size), "refining", progress):
            old = indices[step % size]
            row = landscape.row(old)
            self.sums -= row
            self.rewards[old], self.free[old] = 2 * landscape.means[old], True
            new = self._best_of(size)
            if self._gain(new, size) > self._gain(old, size) + landscape.tolerance:
                row = landscape.row(new)
                indices[step % size], settled = self._first_twin(new, row), 0
            self._occupy(indices[step % size], row)
            settled += 1
            if settled == size:
                break
        return indices

    def _first_twin(self, index: int, row: np.ndarray) -> int:
        return self.landscape.first_twin(index, (row[:index] == row[index]) & self.free[:index])

    def _best_of(self, size: int) -> int:
        tolerance = self.landscape.tolerance
        return DOUBLE.best_gain(self.rewards, self.sums, self.penalties, 1 / size, tolerance)

    def _gain(self, index: int, size: int) -> float:
        return self.rewards[index] - (2 * self.sums[index] + self.penalties[index]) / size

    def _occupy(self, index: int, row: np.ndarray) -> None:
        self.sums += row
        self.rewards[index], self.free[index] = -np.inf, False
