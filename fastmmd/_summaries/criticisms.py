"""Selection of the rows that the prototypes represent worst."""

import math

import numpy as np

from fastmmd._engine import Formula, Rows, gram
from fastmmd._progress import tracked
from fastmmd._summaries.embedding import Among, MeanEmbedding
from fastmmd._summaries.growing_matrix import GrowingMatrix

# "Ties" in docs/accuracy.md derives these two.
# In resolutions: a smaller share of k(x, x) that is left unexplained may be mere rounding.
LOST_RESIDUAL = 128
# In tolerances: how far rounding may set the scores of equal rows apart.
DUPLICATE_GAP = 1024
SIGN_ROWS = 64  # on which a user's kernel shows whether it can be negative


class Witness:
    """Scores a row by the size of the witness μ - c, where c is the prototypes' embedding."""

    def __init__(
        self, embedding: MeanEmbedding, covered: np.ndarray, size: int, mass: float
    ) -> None:
        self.embedding, self.covered, self.size, self.mass = embedding, covered, size, mass
        self.tolerance = embedding.tolerance

    def highest_scores(self, rows: Among) -> np.ndarray:
        scores = np.abs(self.embedding.means[rows] - self.covered[rows])
        return scores if self.embedding.errors is None else scores + self.embedding.errors[rows]

    def add(self, index: int) -> None:
        """Take note of a new criticism."""


class IterativeWitness(Witness):
    """Each criticism joins the prototypes."""

    def add(self, index: int) -> None:
        self.size += 1
        self.covered += (self.mass * self.embedding.row(index) - self.covered) / self.size


class LogDeterminant(Witness):
    """Adds each row's gain in log det K of the criticisms, by a growing Cholesky factor."""

    def __init__(
        self, embedding: MeanEmbedding, covered: np.ndarray, size: int, mass: float
    ) -> None:
        super().__init__(embedding, covered, size, mass)
        self.residuals = embedding.diagonal.copy()
        self.floor = LOST_RESIDUAL * embedding.resolution * np.abs(embedding.diagonal)
        self.factor = GrowingMatrix(len(covered), embedding.population.dtype)
        self.gains = np.empty(len(covered))  # -inf once lost in rounding
        self._update(True)

    def highest_scores(self, rows: Among) -> np.ndarray:
        return super().highest_scores(rows) + self.gains[rows]

    def add(self, index: int) -> None:
        line = self.embedding.row(index) - self.factor.combination(self.factor.column(index))
        line /= np.sqrt(self.residuals[index])
        self.factor.append(line)
        self.residuals -= line * line
        self._update(line != 0)

    def _update(self, moved: np.ndarray | bool) -> None:
        usable = self.residuals > self.floor
        np.log(self.residuals, out=self.gains, where=usable & moved)
        self.gains[~usable] = -np.inf


class Coverage(Witness):
    """Scores a row by how far c falls short of μ, as a Pearson residual where that is defined.

    Dividing by √μ lets a rare kind of row outrank a slight shortfall in a common one.
    """

    def __init__(
        self, embedding: MeanEmbedding, covered: np.ndarray, size: int, mass: float
    ) -> None:
        super().__init__(embedding, covered, size, mass)
        self.as_residual = not _can_be_negative(embedding, covered)
        if self.as_residual:
            self.tolerance = math.sqrt(embedding.resolution * embedding.tolerance)

    def highest_scores(self, rows: Among) -> np.ndarray:
        means, errors = self.embedding.means[rows], self.embedding.errors
        means = means.copy() if errors is None else means + errors[rows]
        scores = means - self.covered[rows]
        if self.as_residual:
            # μ is 0 at a row that is far from all that is represented.
            np.maximum(means, np.finfo(float).tiny, out=means)
            scores /= np.sqrt(means, out=means)
        return scores

    def add(self, index: int) -> None:
        row = self.embedding.row(index)
        row *= self.mass / max(self.size, 1)
        self.covered += row


SCORERS = {
    "coverage": Coverage,
    "logdet": LogDeterminant,
    "iterative": IterativeWitness,
    None: Witness,
}
REGULARIZATIONS = list(SCORERS)


def select_criticisms(
    embedding: MeanEmbedding,
    n: int,
    prototypes: np.ndarray,
    weights: np.ndarray | None,
    free: np.ndarray,
    regularization: str | None,
    progress: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return n of the `free` rows, and the witness of the prototypes at them."""
    size, population = len(prototypes), embedding.population
    if weights is None:
        covered = population.combination(embedding.kernel, prototypes, np.ones(size)) / max(size, 1)
    else:
        covered = population.combination(embedding.kernel, prototypes, weights)
    mass = 1.0 if weights is None else float(weights.sum())
    scorer = SCORERS[regularization](embedding, covered.copy(), size, mass)
    indices = np.empty(n, np.int64)
    for step in tracked(range(n), "criticisms", progress):
        index = _best(scorer, free)
        if index < 0:  # the criticisms span all rows, so the determinant has no more to say
            scorer = Witness(embedding, covered, size, mass)
            index = _best(scorer, free)
        indices[step], free[index] = index, False
        if step + 1 < n:
            scorer.add(index)
    return indices, embedding.means[indices] - covered[indices]


def _best(scorer: Witness, free: np.ndarray) -> int:
    """The first free row with the highest score, or -1 if all score -inf."""

    def scores_of(rows: Among) -> np.ndarray:
        scores = scorer.highest_scores(rows)
        if not (is_free := free[rows]).all():  # in most stretches of a large data set, all are
            scores[~is_free] = -np.inf
        return scores

    among = scorer.embedding.contenders(scores_of)
    scores = scores_of(among)
    best = scores.max()
    if best == -np.inf:
        return -1
    place = int((scores >= best - scorer.tolerance).argmax())
    (rivals,) = (scores[:place] >= best - DUPLICATE_GAP * scorer.tolerance).nonzero()
    if isinstance(among, slice):
        return scorer.embedding.first_duplicate(place, rivals)
    return scorer.embedding.first_duplicate(int(among[place]), among[rivals])


def _can_be_negative(embedding: MeanEmbedding, covered: np.ndarray) -> bool:
    kernel = embedding.kernel
    if isinstance(kernel, Formula):
        return kernel.shape == "negative_root" or (
            kernel.shape == "power" and kernel.degree % 2 == 1
        )
    values = gram(Rows(embedding.population.sample.some(SIGN_ROWS)), (kernel,)).matrix()
    return bool(min(values.min(), covered.min()) < 0)
