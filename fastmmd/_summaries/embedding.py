"""The kernel mean embedding μ of a population, at each of its candidates."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fastmmd._engine import KernelLike

if TYPE_CHECKING:
    from fastmmd._summaries.population import Population

Among = np.ndarray | slice

# Gains closer than this share of the largest μ are equal. See "Ties" in docs/accuracy.md.
RESOLUTIONS = {4: 2.0**-24, 8: 2.0**-48}  # by the bytes of a value
MOST_DUPLICATES_TRIED = 16
EXACT_BATCH = 48  # a tile's side: fewer rows would cost as much
# A selection may make one batch exact for each pick, and has some spare. That keeps its time
# linear where thousands of gains lie within the error of each other.
SPARE_BATCHES, MOST_BATCHES_A_PICK = 8, 4
SCORED_AT_ONCE = 1 << 15  # rows, whose several passes then stay in the cache


class MeanEmbedding:
    """`means` is μ, and `others` is μ without the row's own term.

    With `errors`, they are estimates, within so much of the truth, wherever that is above 0.
    """

    def __init__(
        self,
        population: "Population",
        kernel: KernelLike,
        others: np.ndarray,
        diagonal: np.ndarray,
        errors: np.ndarray | None,
        missing_mean: float,
    ) -> None:
        self.population, self.kernel, self.diagonal = population, kernel, diagonal
        self.means, self.errors = others, errors
        self._own_term: list[float] = []  # found on first use, and shared with the copies
        if population.target is None:
            self.means = others + diagonal * population.shares()
            self._own_term.append(float((self.means * population.shares()).sum()) + missing_mean)
        self.others = others
        self.resolution = RESOLUTIONS[population.dtype.itemsize]
        self.tolerance = self.resolution * max(float(self.means.max()), -float(self.means.min()))
        self._batches_left = SPARE_BATCHES
        self._exact = None if errors is None else np.flatnonzero(errors == 0)

    def for_selection(self) -> "MeanEmbedding":
        """Rows that one selection makes exact must not change the picks of the next."""
        if self.errors is None:
            return self
        own = copy.copy(self)
        own.means, own.errors = self.means.copy(), self.errors.copy()
        return own

    def own_term(self) -> float:
        """The mean kernel value within what is represented."""
        if not self._own_term:
            self._own_term.append(self.population.target_term(self.kernel))
        return self._own_term[0]

    def row(self, index: int) -> np.ndarray:
        return self.population.row(self.kernel, index)

    def make_exact(self, indices: np.ndarray) -> None:
        if self.errors is None or self._exact is None:
            return
        indices = indices[self.errors[indices] > 0]
        if len(indices):
            others = self.population.exact_others(self.kernel, self.diagonal, indices)
            self.means[indices] += others - self.others[indices]
            self.errors[indices], self._exact = 0, np.sort(np.append(self._exact, indices))

    def contenders(self, highest_scores: Callable[[Among], np.ndarray]) -> Among:
        """The rows among which to pick, in their order. μ is exact at all of them.

        `highest_scores` gives the most that rows can score, given the errors of their μ.
        """
        if self._exact is None:
            return slice(None)
        self._batches_left += 1
        best, count = highest_scores(self._exact).max(initial=-np.inf), len(self.means)
        found = []
        for start in range(0, count, SCORED_AT_ONCE):
            some = highest_scores(slice(start, start + SCORED_AT_ONCE))
            (above,) = np.nonzero(some > best)
            found.append((start + above, some[above]))
        hopeful, scores = map(np.concatenate, zip(*found, strict=True))
        most = EXACT_BATCH * min(self._batches_left, MOST_BATCHES_A_PICK)
        if len(hopeful) < EXACT_BATCH and self._batches_left > SPARE_BATCHES:
            # An error can pass its bound, so a batch that no later pick needs takes the next best.
            scores, most, best = highest_scores(slice(None)), EXACT_BATCH, -np.inf
            scores[self._exact] = -np.inf
            hopeful = np.flatnonzero(scores > -np.inf)
            scores = scores[hopeful]
        if len(hopeful) > most:
            (highest,) = np.nonzero(scores >= np.partition(scores, -most)[-most])
            hopeful, scores = hopeful[highest], scores[highest]
        # Duplicates have equal scores, and only the first of them can win.
        order = np.unique(-scores, return_index=True)[1]
        for batch in (order[at : at + EXACT_BATCH] for at in range(0, len(order), EXACT_BATCH)):
            if scores[batch[0]] <= best:
                break
            self.make_exact(hopeful[batch])
            self._batches_left -= 1
            best = max(best, highest_scores(hopeful[batch]).max())
        return self._exact

    def first_duplicate(self, index: int, candidates: np.ndarray) -> int:
        """The first of these earlier rows that equals this one: rounding must not choose."""
        classes = self.population.classes
        if classes is not None:
            candidates = candidates[classes[candidates] == classes[index]]
        if not len(candidates):
            return index
        indices = np.append(candidates[:MOST_DUPLICATES_TRIED], index)
        rows = self.population.sample.take(indices)
        return int(indices[(rows == rows[-1]).all(axis=1).argmax()])
