"""ProtoDash (Gurumoorthy et al., 2019): greedy selection with fitted, non-negative weights."""

import numpy as np

from fastmmd._extras import needs_extra
from fastmmd._summaries.lines import Lines
from fastmmd._summaries.population import Landscape
from fastmmd._summaries.prototypes import Greedy

# Relative to the resolution: keeps the Gram matrix definite in spite of its rounding.
RIDGE = 128


def check_solver() -> None:
    with needs_extra("weighted", "weighted=True"):
        import scipy.optimize  # noqa: F401


class WeightedGreedy(Greedy):
    """`sums` holds the weighted sum of the chosen rows, and the best row has the most left of μ."""

    def __init__(self, landscape: Landscape, n: int) -> None:
        super().__init__(landscape)
        self.penalties[:] = 0
        self.rows = Lines(len(self.free), landscape.population.dtype)
        self.factor = np.zeros((n, n))  # lower Cholesky factor L of the chosen rows' Gram matrix
        self.projected = np.zeros(n)  # L⁻¹ μ
        self.weights = np.zeros(0)

    def best(self) -> int:
        return self._best_of(1)

    def enter(self, index: int, row: np.ndarray) -> float:
        self._extend_factor(index, row)
        self.indices.append(index)
        self.rows.append(row)
        self._occupy(index, row)
        self.weights = self._fit()
        self.sums = self.rows.combination(self.weights)
        terms = self.sums[self.indices] - 2 * self.landscape.means[self.indices]
        return float((self.weights * terms).sum())

    def _extend_factor(self, index: int, row: np.ndarray) -> None:
        from scipy.linalg import solve_triangular

        size, own = len(self.indices), self.landscape.diagonal[index]
        line = solve_triangular(self.factor[:size, :size], row[self.indices], lower=True)
        ridge = RIDGE * self.landscape.resolution * (own or 1)
        pivot = np.sqrt(max(own - (line * line).sum(), 0) + ridge)
        self.factor[size, : size + 1] = *line, pivot
        left = self.landscape.means[index] - (line * self.projected[:size]).sum()
        self.projected[size] = left / pivot

    def _fit(self) -> np.ndarray:
        """Minimise w·Kw - 2 w·μ, which is |Lᵀw - L⁻¹μ|² up to a constant."""
        from scipy.linalg import solve_triangular
        from scipy.optimize import nnls

        size = len(self.indices)
        upper, projected = self.factor[:size, :size].T, self.projected[:size]
        weights = solve_triangular(upper, projected)
        return weights if weights.min() >= 0 else nnls(upper, projected, maxiter=30 * size)[0]
