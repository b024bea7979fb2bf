"""ProtoDash (Gurumoorthy et al., 2019): greedy selection with fitted, non-negative weights."""

import numpy as np

from fastmmd._extras import needs_extra
from fastmmd._summaries.embedding import MeanEmbedding
from fastmmd._summaries.growing_matrix import GrowingMatrix
from fastmmd._summaries.nonnegative import NonNegativeFit
from fastmmd._summaries.prototypes import Greedy

# In resolutions: keeps the Gram matrix definite in spite of its rounding.
RIDGE = 128


def check_solver() -> None:
    with needs_extra("weighted", "weighted=True"):
        import scipy.linalg  # noqa: F401


class WeightedGreedy(Greedy):
    """`sums` holds the weighted sum of the chosen rows, and the best row has the most left of μ."""

    def __init__(self, embedding: MeanEmbedding, n: int) -> None:
        super().__init__(embedding)
        self.penalties[:] = 0
        self.rows = GrowingMatrix(len(self.sums), embedding.population.dtype)
        self.fit = NonNegativeFit(n, embedding.tolerance)
        self.weights = np.zeros(0)

    def best(self) -> int:
        return self._best_of(1)

    def enter(self, index: int, row: np.ndarray) -> float:
        embedding, own = self.embedding, self.embedding.diagonal[index]
        ridge = RIDGE * embedding.resolution * (own or 1)
        self.weights = self.fit.add(row[self.indices], own + ridge, ridge, embedding.means[index])
        self.indices.append(index)
        self.rows.append(row)
        self.penalties[index] = np.inf
        self.sums = self.rows.combination(self.weights)
        terms = self.sums[self.indices] - 2 * embedding.means[self.indices]
        return float((self.weights * terms).sum())
