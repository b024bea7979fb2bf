"""Selection of the rows that the prototypes represent worst."""

import numpy as np

from fastmmd._progress import tracked
from fastmmd._summaries.lines import Lines
from fastmmd._summaries.population import Landscape

# In resolutions: a smaller share of k(x, x) that is left unexplained may be mere rounding.
LOST_RESIDUAL = 128
# In tolerances: how far rounding may set the scores of equal rows apart.
TWIN_GAP = 1024


class LogDeterminant:
    """What each row would add to log det K of the criticisms, by a growing Cholesky factor."""

    def __init__(self, landscape: Landscape) -> None:
        self.residuals = landscape.diagonal.copy()
        self.floor = LOST_RESIDUAL * landscape.resolution * np.abs(landscape.diagonal)
        self.factor = Lines(len(self.residuals), landscape.population.dtype)
        self.gains = np.empty(len(self.residuals))  # -inf once lost in rounding
        self._update(True)

    def add(self, index: int, row: np.ndarray) -> None:
        line = row - self.factor.combination(self.factor.column(index))
        line /= np.sqrt(self.residuals[index])
        self.factor.append(line)
        self.residuals -= line * line
        self._update(line != 0)

    def _update(self, moved: np.ndarray | bool) -> None:
        usable = self.residuals > self.floor
        np.log(self.residuals, out=self.gains, where=usable & moved)
        self.gains[~usable] = -np.inf


def select_criticisms(
    landscape: Landscape,
    n: int,
    prototypes: np.ndarray,
    weights: np.ndarray | None,
    free: np.ndarray,
    regularization: str | None,
    progress: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return n of the `free` rows, and the witness of the prototypes at them."""
    size = len(prototypes)
    if weights is None:
        covered, mass = landscape.combination(prototypes, np.ones(size)) / max(size, 1), 1.0
    else:
        covered, mass = landscape.combination(prototypes, weights), weights.sum()
    witness = landscape.means - covered
    misfit = np.where(free, np.abs(witness), -np.inf)
    determinant = LogDeterminant(landscape) if regularization == "logdet" else None
    indices = np.empty(n, np.int64)
    for step in tracked(range(n), "criticisms", progress):
        scores = misfit if determinant is None else misfit + determinant.gains
        best = scores.max()
        if best == -np.inf:
            determinant, scores, best = None, misfit, misfit.max()
        index = int((scores >= best - landscape.tolerance).argmax())
        rivals = scores[:index] >= best - TWIN_GAP * landscape.tolerance
        indices[step] = index = landscape.first_twin(index, rivals)
        free[index], misfit[index] = False, -np.inf
        if determinant is not None:
            determinant.add(index, landscape.row(index))
        elif regularization == "iterative":
            covered += (mass * landscape.row(index) - covered) / (size + step + 1)
            misfit = np.where(free, np.abs(landscape.means - covered), -np.inf)
    return indices, witness[indices]
