"""Minimising w·Kw - 2 w·μ over w ≥ 0, as unknowns are added one by one.

This is the active-set method of Lawson and Hanson. SciPy's nnls would start afresh each time, at
the cube of the unknowns; going on from the last solution costs only their square.
"""

import numpy as np

# Each new unknown frees a few others. The bound only guards against cycles through rounding.
MOST_RELEASES = 100


class NonNegativeFit:
    def __init__(self, capacity: int, tolerance: float) -> None:
        self.matrix, self.means = np.zeros((capacity, capacity)), np.zeros(capacity)
        self.ridges, self.tolerance = np.zeros(capacity), tolerance
        self.weights = np.zeros(0)
        self.free: list[int] = []  # the unknowns that are not held at 0
        self.factor = np.zeros((0, 0))  # upper Cholesky factor of their matrix

    def add(self, column: np.ndarray, diagonal: float, ridge: float, mean: float) -> np.ndarray:
        """Return the weights. `diagonal` includes the `ridge`, which no pivot can fall below."""
        new = len(self.weights)
        self.matrix[new, :new] = self.matrix[:new, new] = column
        self.matrix[new, new], self.ridges[new], self.means[new] = diagonal, ridge, mean
        self.weights = np.append(self.weights, 0)
        matrix, means = self.matrix[: new + 1, : new + 1], self.means[: new + 1]
        for _ in range(MOST_RELEASES):
            slopes = means - np.einsum("ij,j->i", matrix, self.weights)
            slopes[self.free] = -np.inf
            steepest = int(slopes.argmax())
            if slopes[steepest] <= self.tolerance:
                break
            self._release(steepest)
            self._descend()
            if steepest not in self.free:
                break
        return self.weights.copy()

    def _release(self, unknown: int) -> None:
        from scipy.linalg import solve_triangular

        size = len(self.free)
        factor = np.zeros((size + 1, size + 1))
        factor[:size, :size] = self.factor
        if size:
            factor[:size, size] = solve_triangular(
                self.factor, self.matrix[self.free, unknown], "T"
            )
        left = self.matrix[unknown, unknown] - (factor[:, size] ** 2).sum()
        factor[size, size] = np.sqrt(max(left, self.ridges[unknown]))
        self.factor = factor
        self.free.append(unknown)

    def _descend(self) -> None:
        """Move towards the free unknowns' optimum, holding each that reaches 0 on the way."""
        from scipy.linalg import qr_delete, solve_triangular

        while self.free:
            halfway = solve_triangular(self.factor, self.means[self.free], "T", check_finite=False)
            optimum = solve_triangular(self.factor, halfway, check_finite=False)
            if optimum.min() > 0:
                self.weights[self.free] = optimum
                return
            now = self.weights[self.free]
            steps = np.where(optimum > 0, np.inf, now / np.maximum(now - optimum, 1e-300))
            held = int(steps.argmin())
            self.weights[self.free] = np.maximum(now + steps[held] * (optimum - now), 0)
            self.weights[self.free.pop(held)] = 0
            identity = np.eye(len(self.factor))
            self.factor = qr_delete(identity, self.factor, held, which="col", check_finite=False)[
                1
            ][:-1]
