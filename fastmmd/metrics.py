"""Scores of generative models, from embeddings of real and of generated items."""

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._distances import mmd2
from fastmmd._input import Seed, as_generator, as_samples, as_whole_number, check_finite
from fastmmd.kernels import PolynomialKernel, RBFKernel

__all__ = ["cmmd", "kid"]

CMMD_SIGMA, CMMD_SCALE = 10.0, 1000


def kid(
    real: ArrayLike,
    generated: ArrayLike,
    *,
    n_subsets: int = 100,
    subset_size: int = 1000,
    rng: Seed = None,
) -> tuple[float, float]:
    """The Kernel Inception Distance, from embeddings such as Inception's.

    Parameters
    ----------
    real, generated : array_like
        An embedding for each item.
    n_subsets : int
        How many random subsets to average over.
    subset_size : int
        The rows that a subset takes from each sample, without replacement, or all if it has fewer.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    mean, deviation : float
        Over the subsets. The deviation is no standard error, since the subsets overlap.

    Notes
    -----
    A subset's value is the unbiased MMD² under (x·y / d + 1)³, for d features [1]_.

    References
    ----------
    .. [1] Bińkowski, Sutherland, Arbel and Gretton, "Demystifying MMD GANs", ICLR 2018.

    Examples
    --------
    >>> from fastmmd.metrics import kid
    >>> kid([[0], [1]], [[1], [2]])
    (9.5, 0.0)
    """
    n_subsets = as_whole_number(n_subsets, "n_subsets")
    size, generator = as_whole_number(subset_size, "subset_size", 2), as_generator(rng)
    samples, kernel = _embeddings(real, generated, 2), PolynomialKernel()

    def subset(rows: np.ndarray) -> np.ndarray:
        return rows if len(rows) <= size else rows[generator.choice(len(rows), size, replace=False)]

    if max(map(len, samples)) <= size:
        n_subsets = 1  # all would be the same
    x, y = samples
    values = [mmd2(subset(x), subset(y), kernel, unbiased=True) for _ in range(n_subsets)]
    return float(np.mean(values)), float(np.std(values))


def cmmd(real: ArrayLike, generated: ArrayLike) -> float:
    """The CLIP maximum mean discrepancy, from embeddings such as CLIP's.

    Parameters
    ----------
    real, generated : array_like
        An embedding for each item. Their lengths do not matter.

    Returns
    -------
    float

    Notes
    -----
    It is 1000 times the biased MMD² under an RBF kernel with σ = 10, on rows scaled to length
    1 [1]_. All values of that kernel lie above 0.98, so it is computed in float64.

    References
    ----------
    .. [1] Jayasumana, Ramalingam, Veit, Glasner, Chakrabarti and Kumar, "Rethinking FID: Towards
       a Better Evaluation Metric for Image Generation", CVPR 2024.

    Examples
    --------
    >>> from fastmmd.metrics import cmmd
    >>> round(cmmd([[1, 0]], [[0, 5]]), 2)
    19.9
    """
    x, y = map(_unit_rows, _embeddings(real, generated, 1), ("real", "generated"))
    return CMMD_SCALE * mmd2(x, y, RBFKernel(CMMD_SIGMA))


def _embeddings(real: ArrayLike, generated: ArrayLike, least: int) -> list[np.ndarray]:
    samples, columns = as_samples(real=real, generated=generated, least=least)
    if not columns.all_numbers():
        raise TypeError("real and generated must be embeddings, which hold numbers alone")
    if columns.kinds:
        for rows, name in zip(samples, ("real", "generated"), strict=True):
            check_finite(rows, name, 0, columns)
    return samples


def _unit_rows(rows: np.ndarray, name: str) -> np.ndarray:
    rows = rows.astype(float)
    largest = np.maximum(rows.max(axis=1), -rows.min(axis=1))
    if not largest.all():
        raise ValueError(f"row {largest.argmin()} of {name} is all zeros, and so has no direction")
    rows /= largest[:, None]  # first, so that no square overflows
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows
