"""Endless streams of generated rows, for trying the tests."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from fastmmd._input import Seed, as_generator, as_number, as_whole_number

__all__ = ["gaussian_blobs", "mean_shift"]

CHUNK_ROWS, CHUNK_VALUES = 8192, 1 << 20


def mean_shift(shift: float, n_features: int, *, rng: Seed = None) -> Iterator[np.ndarray]:
    """Endless chunks of standard normal rows whose first column is moved.

    Parameters
    ----------
    shift : float
        The mean of the first column.
    n_features : int
        The number of columns.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    iterator of ndarray

    Examples
    --------
    >>> next(fastmmd.datasets.mean_shift(3, 2, rng=0)).mean(axis=0).round().astype(int)
    array([3, 0])
    """
    mean = np.zeros(as_whole_number(n_features, "n_features"))
    mean[0] = as_number(shift, "shift", -math.inf)
    generator = as_generator(rng)
    shape = min(CHUNK_ROWS, math.ceil(CHUNK_VALUES / len(mean))), len(mean)
    return (generator.standard_normal(shape) + mean for _ in count())


def gaussian_blobs(stretch: float, *, rng: Seed = None) -> Iterator[np.ndarray]:
    """Endless chunks from a 3×3 grid of Gaussians, 10 apart.

    Grids that differ in `stretch` look alike at the median bandwidth.

    Parameters
    ----------
    stretch : float
        Each Gaussian's variance along the diagonal. Across it, the variance is 1.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    iterator of ndarray

    Examples
    --------
    >>> next(fastmmd.datasets.gaussian_blobs(4, rng=0)).mean(axis=0).round()
    array([10., 10.])
    """
    along = math.sqrt(as_number(stretch, "stretch") / 2) * np.ones(2)
    across, generator = math.sqrt(1 / 2) * np.array([1, -1]), as_generator(rng)

    def chunk() -> np.ndarray:
        first, second = generator.standard_normal((2, CHUNK_ROWS, 1))
        return 10 * generator.integers(0, 3, (CHUNK_ROWS, 2)) + first * along + second * across

    return (chunk() for _ in count())
