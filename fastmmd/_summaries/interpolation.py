"""Each row's kernel sum over a large sample, interpolated from its values at landmarks.

The sums are a function in the kernel's own space, so K_xL K_LL⁻¹ s_L is their best linear
estimate from the exact sums s_L at the landmarks L. Other exact rows measure its error.
"""

from typing import NamedTuple

import numpy as np

from fastmmd._engine import KernelLike, Rows, Sample, Weights, gram, working_dtype
from fastmmd._engine.linalg import solve_definite
from fastmmd.kernels._checks import TRIED_ROWS, breaks_cauchy_schwarz

# Landmarks are drawn evenly, and then by how well those cover a row. Multiples of a tile's side.
EVEN_LANDMARKS, NEAR_LANDMARKS, FAR_LANDMARKS = 528, 768, 240
CHECKED_ROWS = 96  # of each of those kinds
NEAR_POWER = 3  # of its coverage, to which a row's chance as a near landmark is proportional
# Up to here all pairs cost no more than the landmarks and the exact rows of a selection.
EXACT_ROWS = 10_000
# Pivots below this many roundings of a kernel value belong to landmarks that add nothing.
PIVOT_ROUNDINGS = {4: 1e-5, 8: 1e-9}
# A row with no landmark near it is drawn this many times as often as a row of mean coverage.
FAR_PREFERENCE = 100
# A row's error bound is this many root mean squares of the errors at rows with like estimates.
ERROR_BOUND, ERROR_GROUPS = 2.5, 6
# The estimate is of no use if its error is above this share of the spread of the sums.
LARGEST_ERROR = 0.2


class Sums(NamedTuple):
    """For each row, the weighted kernel sum over `target`, or else over the other rows."""

    rows: Sample
    kernel: KernelLike
    target: Sample | None
    weights: Weights
    diagonal: np.ndarray

    def at(self, indices: np.ndarray, progress: bool = False) -> np.ndarray:
        points, sources = Rows(self.rows.take(indices)), self.target or self.rows
        (sums,) = gram(points, (self.kernel,), sources, progress=progress).sums(self.weights)
        return sums - self.own_terms(indices)

    def own_terms(self, indices: np.ndarray) -> np.ndarray | float:
        if self.target is not None:
            return 0.0
        return self.diagonal[indices] * (1 if self.weights is None else self.weights[indices])


class Estimate(NamedTuple):
    sums: np.ndarray
    errors: np.ndarray  # a bound for each row; 0 where the sum is exact
    missing_total: float  # what the weighted total of `sums` lacks, by the checked rows


def interpolate(exact: Sums, progress: bool) -> Estimate | None:
    """None if the estimate does not fit, as under a narrow kernel."""
    rows, kernels, rng = exact.rows, (exact.kernel,), np.random.default_rng(0)
    even = _draw(rng, EVEN_LANDMARKS + CHECKED_ROWS, len(rows), exact.weights)
    even, checked_even = np.unique(even[:EVEN_LANDMARKS]), even[EVEN_LANDMARKS:]
    pairs = gram(rows, kernels, Rows(rows.take(even)), progress=progress)
    if exact.target is None:  # one pass gives both
        (coverage,), (at_even,) = pairs.both_sums(exact.weights)
        at_even -= exact.own_terms(even)
    else:
        (coverage,), at_even = pairs.sums(), exact.at(even, progress)
    near, far = _draw_near_and_far(rng, coverage)
    del coverage
    later = np.setdiff1d(np.append(near[CHECKED_ROWS:], far[CHECKED_ROWS:]), even)
    checked = np.concatenate([checked_even, near[:CHECKED_ROWS], far[:CHECKED_ROWS]])
    at_later, at_checked = np.split(exact.at(np.append(later, checked), progress), [len(later)])
    landmarks, at_landmarks = np.append(even, later), np.append(at_even, at_later)

    sums = _interpolated(exact, landmarks, at_landmarks, progress)
    # Under a narrow kernel the interpolation falls short between the landmarks, by a like share.
    fresh = ~np.isin(checked, landmarks)
    estimates, truths = sums[checked[fresh]], at_checked[fresh]
    if len(truths) < ERROR_GROUPS or not (size := (estimates * estimates).sum()) > 0:
        return None
    sums *= (estimates * truths).sum() / size
    misses = truths - sums[checked[fresh]]
    if not np.sqrt((misses**2).mean()) <= LARGEST_ERROR * truths.std():
        return None
    errors = _error_bounds(sums, sums[checked[fresh]], misses)
    sums[landmarks], errors[landmarks] = at_landmarks, 0
    mass = len(rows) if exact.weights is None else exact.weights.sum()
    missing = mass * (at_checked - sums[checked])[:CHECKED_ROWS].mean()
    return Estimate(sums, errors, float(missing))


def _draw_near_and_far(
    rng: np.random.Generator, coverage: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Prototypes lie in dense places, and criticisms where a group may be too small to be drawn."""
    coverage -= min(coverage.min(), 0)
    coverage /= coverage.mean() or 1
    coverage += 1 / FAR_PREFERENCE
    near = _draw(rng, CHECKED_ROWS + NEAR_LANDMARKS, len(coverage), coverage**NEAR_POWER)
    return near, _draw(rng, CHECKED_ROWS + FAR_LANDMARKS, len(coverage), 1 / coverage)


def _draw(rng: np.random.Generator, size: int, count: int, weights: Weights) -> np.ndarray:
    if weights is None:
        return rng.integers(0, count, size)
    running = weights.cumsum()
    return np.minimum(np.searchsorted(running, rng.random(size) * running[-1], "right"), count - 1)


def _interpolated(
    exact: Sums, landmarks: np.ndarray, values: np.ndarray, progress: bool
) -> np.ndarray:
    rows, kernels = exact.rows, (exact.kernel,)
    points = Rows(rows.take(landmarks))
    matrix = gram(points, kernels).matrix()[0].astype(float)
    # Adding a constant makes a kernel such as the energy distance's positive definite.
    tried = matrix[:TRIED_ROWS, :TRIED_ROWS]
    constant = 4 * np.abs(matrix).max() if breaks_cauchy_schwarz(tried) else 0.0
    matrix += constant
    floor = PIVOT_ROUNDINGS[working_dtype([rows.dtype]).itemsize] * matrix.diagonal().max()
    matrix[np.diag_indices(len(matrix))] += floor
    coefficients = solve_definite(matrix, values, floor / 2)
    scale = np.abs(coefficients).max() or 1  # keeps them within float32's range
    (sums,) = gram(rows, kernels, points, progress=progress).sums(coefficients / scale)
    sums *= scale
    sums += constant * coefficients.sum()
    return sums


def _error_bounds(sums: np.ndarray, estimates: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """The error depends on the size of the sum, so it is measured in groups of like estimates."""
    groups = np.array_split(np.argsort(estimates, kind="stable"), ERROR_GROUPS)
    middles = [estimates[group].mean() for group in groups]
    bounds = [ERROR_BOUND * np.sqrt((misses[group] ** 2).mean()) for group in groups]
    # Above 0, which marks an exact row.
    return np.interp(sums, middles, np.maximum(bounds, 1e-15 * np.abs(estimates).max()))
