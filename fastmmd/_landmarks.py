"""Whitened features: a row's kernel values with landmarks, turned so that faint directions count.

MMD weights each direction of feature space by its variance, so it overlooks a change in a faint
one. With e the eigenvalues of the features' covariance, and δ a difference of features along
its eigenvectors, Σ δ_i² / (e_i + e_r) counts the first r directions about alike (Harchaoui, Bach
and Moulines, 2007). Nothing here knows which sample a row is in.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastmmd._bandwidth import Bandwidth
from fastmmd._engine import Formula, KernelLike, Rows, gram
from fastmmd._engine.linalg import eigenpairs, inner_products

# Shares of a feature's size, and of the largest eigenvalue, below which float32 has only rounding.
LEAST_DEVIATION, LEAST_EIGENVALUE = 1e-5, 1e-5
# Standardised columns whose units are within this ratio see nothing that the raw ones do not.
ALIKE_UNITS = 2
# Each halving by a fourth power makes the exponential's error four times as large. Two keep the
# accuracy promise: see "Kernel values" in docs/accuracy.md.
MOST_HALVINGS = 2


class Whitening(NamedTuple):
    rotations: np.ndarray  # [kernel, direction, landmark]
    eigenvalues: np.ndarray  # [kernel, direction], falling

    @classmethod
    def fit(cls, features: np.ndarray, keep_constant: bool) -> "Whitening":
        """From features[kernel, landmark, row], which it centres in place.

        `keep_constant` is for later rows, in which a feature that is constant here may change.
        """
        sizes = np.maximum(features.max(axis=(1, 2)), -features.min(axis=(1, 2))).astype(float)
        sizes[sizes == 0] = 1
        features -= features.mean(axis=2, keepdims=True)
        covariances = np.empty((*features.shape[:2], features.shape[1]))
        for covariance, lines, size in zip(covariances, features, sizes.tolist(), strict=True):
            covariance[:] = inner_products((lines / size).astype(np.float32, copy=False))
        covariances /= features.shape[2]
        deviations = np.sqrt(np.einsum("kii->ki", covariances))
        scales = 1 / np.maximum(deviations, LEAST_DEVIATION)
        if not keep_constant:
            scales[deviations < LEAST_DEVIATION] = 0
        values, vectors = eigenpairs(covariances * scales[:, None] * scales[:, :, None])
        values = np.maximum(values, LEAST_EIGENVALUE * np.maximum(values[:, :1], 1))
        return cls(vectors * (scales / sizes[:, None])[:, None], values)

    def rotated(self, sums: np.ndarray) -> np.ndarray:
        """From [kernel, anything, landmark] to [kernel, anything, direction]."""
        rotations = self.rotations.astype(sums.dtype, copy=False)
        return np.array([inner_products(*pair) for pair in zip(sums, rotations, strict=True)])

    def weights(self, ranks: Sequence[int]) -> np.ndarray:
        """[kernel, rank, direction]: 1 / (e_i + e_r)."""
        values = self.eigenvalues
        places = sorted({min(rank, values.shape[1]) - 1 for rank in ranks})
        return 1 / (values[:, None] + values[:, places, None])


def landmark_features(
    rows: np.ndarray, places: np.ndarray, kernels: Sequence[KernelLike]
) -> tuple[np.ndarray, np.ndarray]:
    """[kernel, landmark, row] for the landmarks rows[places], and what was taken off their own.

    Under a narrow kernel, a landmark's value with itself would be nearly all of its feature's
    variance. So it is replaced by the landmark's largest other value.
    """
    features = np.ascontiguousarray(gram(Rows(rows[places]), kernels, Rows(rows)).matrix())
    own = slice(None), np.arange(len(places)), places
    excess = features[own].astype(float)
    features[own] = -np.inf
    features[own] = features.max(axis=2)
    return features, excess - features[own]


def distinct_bandwidths(bandwidths: list[Bandwidth]) -> list[Bandwidth]:
    """Without the standardised one, if it is nearly the raw one."""
    if len(bandwidths) > 1 and np.max(bandwidths[1]) < ALIKE_UNITS * np.min(bandwidths[1]):
        return bandwidths[:1]
    return bandwidths


def with_halvings(kernels: Sequence[KernelLike], most: int = MOST_HALVINGS) -> list[KernelLike]:
    """A Gaussian at half the last one's width is its fourth power, which spares an exponential."""
    chained, halvings = list(kernels), 0
    for position in range(1, len(kernels)):
        last, kernel = kernels[position - 1 : position + 1]
        halvings = halvings + 1 if halvings < most and _is_half(kernel, last) else 0
        if halvings and isinstance(kernel, Formula):
            chained[position] = kernel._replace(shape="halved_gaussian")
    return chained


def _is_half(kernel: KernelLike, last: KernelLike) -> bool:
    if not isinstance(kernel, Formula) or kernel.shape != "gaussian" or kernel.sigma is None:
        return False
    sigma = kernel.sigma
    return last == kernel._replace(
        sigma=tuple(2 * s for s in sigma) if isinstance(sigma, tuple) else 2 * sigma
    )
