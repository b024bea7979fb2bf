"""Statistics that are weighted squares of the difference between the samples' mean features."""

from collections.abc import Sequence

import numpy as np

from fastmmd._engine import KernelLike, Rows, Sample, gram
from fastmmd._engine.linalg import inner_products
from fastmmd._landmarks import Whitening, landmark_features, with_halvings
from fastmmd._two_sample.design import Design, Statistics

RANKS = 2, 8, 32, 128
# Landmarks by the pooled rows, so that their eigenproblems cost less than the pairs do. There are
# four rows for each at least.
LANDMARKS = {0: 64, 600: 96, 3000: 144, 8000: 192}
ROWS_PER_LANDMARK, COVARIANCE_ROWS = 4, 2400
FEWEST_LANDMARKS = 4  # fewer have nothing to whiten
# Where each row is a unit, the landmarks are limited to so many values for a kernel, or so many.
UNIT_VALUES, LANDMARKS_ANYWAY = 1 << 16, 24
# These statistics are float32 sums of standardised features. See "Ties" in docs/accuracy.md.
FEATURE_ROUNDING = 1e-3


def whitened_statistics(
    pooled: Sample,
    design: Design,
    kernels: Sequence[KernelLike],
    rng: np.random.Generator,
    progress: bool,
) -> Statistics | None:
    """Equally many for each kernel, kernel after kernel. None if there are too few rows."""
    count = len(design.rows)
    n_landmarks = min(
        max(landmarks for rows, landmarks in LANDMARKS.items() if count >= rows),
        count // ROWS_PER_LANDMARK,
        max(UNIT_VALUES // len(design.sizes), LANDMARKS_ANYWAY),
    )
    if n_landmarks < FEWEST_LANDMARKS:
        return None
    kernels = with_halvings(kernels)
    whitening, sums = _whitening_and_sums(
        pooled.subset(design.rows), design, kernels, n_landmarks, rng, progress
    )
    contrasts = whitening.rotated(design.contrasts(sums))
    weights = whitening.weights(RANKS).astype(np.float32)

    def weighted(squares: np.ndarray) -> np.ndarray:
        by_kernel = squares.reshape(len(kernels), n_landmarks, -1)
        return np.concatenate(
            [inner_products(w, s.T) for w, s in zip(weights, by_kernel, strict=True)]
        )

    of = design.squared_differences(
        contrasts.transpose(0, 2, 1).reshape(-1, design.n_units), weighted
    )
    # One row's share of such a statistic is about 1; a thousandth of that is nothing.
    return Statistics(of, np.full(weights.shape[0] * weights.shape[1], 1e-3), FEATURE_ROUNDING)


def _whitening_and_sums(
    rows: Sample,
    design: Design,
    kernels: Sequence[KernelLike],
    n_landmarks: int,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[Whitening, np.ndarray]:
    """The sums of the features are [kernel, slot, landmark]."""
    count = len(rows)
    if count <= COVARIANCE_ROWS:  # the features of all rows are at hand
        features, _ = landmark_features(
            rows.take(np.arange(count)), rng.choice(count, n_landmarks, replace=False), kernels
        )
        whitening, sums = Whitening.fit(features, keep_constant=False), features
        if len(design.sizes) < count:
            sums = np.add.reduceat(sums, design.sizes.cumsum() - design.sizes, axis=2)
        return whitening, sums.transpose(0, 2, 1)
    places, own, slots = (
        rng.choice(count, COVARIANCE_ROWS, replace=False),
        np.arange(n_landmarks),
        design.slots(),
    )
    some = rows.take(places)
    features, excess = landmark_features(some, own, kernels)
    sums = gram(rows, kernels, Rows(some[own]), progress=progress).feature_sums(
        len(design.sizes), slots
    )
    sums[:, slots[places[own]], own] -= excess
    return Whitening.fit(features, keep_constant=False), sums
