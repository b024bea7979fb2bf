"""What every back end offers, and the one way to get one."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from fastmmd._engine.formula import KernelLike
from fastmmd._engine.rows import Rows, Sample

Weights = np.ndarray | None  # None stands for ones
Band = tuple[np.ndarray, np.ndarray]


class Gram(Protocol):
    """K[k, i, j] = kernels[k](rows[i], other[j]). Results have the kernels as their first axis.

    Without `other`, it stands for the pairs j < i of `rows`. With `other` and a `band`, row i
    meets only band[0][i] <= j < band[1][i]; neither bound may fall.
    """

    def sums(self, weights: Weights = None) -> np.ndarray:
        """For each row, the weighted sum over `other`, or else over all the other rows."""

    def both_sums(
        self, weights: Weights = None, other_weights: Weights = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The sums over j for each i, and over i for each j."""

    def split_sums(self, n: int, weights: Weights = None) -> np.ndarray:
        """[kernel, 3]: over the pairs within the first n rows, within the rest, and between.

        Each pair is counted once. It takes no `other`.
        """

    def bin_sums(
        self,
        n_bins: int,
        bins: np.ndarray,
        weights: Weights = None,
        other_bins: np.ndarray | None = None,
        other_weights: Weights = None,
    ) -> np.ndarray:
        """Weighted sums, shaped [kernel, bins[i], other_bins[j]]. A band needs sorted bins.

        Without `other`, each pair is counted once, on either side: add the transpose.
        """

    def feature_sums(self, n_bins: int, bins: np.ndarray, weights: Weights = None) -> np.ndarray:
        """[kernel, bins[i], j]: weighted sums of the rows' values with each of `other`."""

    def quadratic_forms(self, unmarked: float, marked: float, masks: np.ndarray) -> np.ndarray:
        """For each mask, the sum of v[i] v[j] K[i, j] over j < i; bit i chooses v[i]."""

    def gradient(
        self, weights: Weights = None, skip_diagonal: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """`sums` over `other`, added over the kernels, and each one's derivative by its row."""

    def block_moments(self, block: int) -> np.ndarray:
        """[kernel, (count, mean, sum of squared deviations)] of h, with two streams as samples.

        The rows need not be checked: it raises `NotFinite`.
        """

    def diagonal(self) -> np.ndarray:
        """k(x, x) of each row."""

    def matrix(self) -> np.ndarray:
        """All the values, at the working precision. Without `other`, the whole square."""

    def condensed(self) -> np.ndarray:
        """[kernel, pair]: the values of just the pairs that meet, row after row."""

    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the first j with the least value of the one kernel, and that value."""


# The back end for each kind of sample. fastmmd.dask adds its own.
BACK_ENDS: dict[type[Sample], Callable[..., Gram]] = {}


def gram(
    rows: Sample,
    kernels: Sequence[KernelLike],
    other: Sample | None = None,
    *,
    band: Band | None = None,
    progress: bool = False,
) -> Gram:
    """The `Gram` of these samples, on the back end of the one that is not in memory, if any."""
    decides = other if other is not None and type(rows) is Rows else rows
    return BACK_ENDS[type(decides)](rows, kernels, other, band, progress)


def kernel_row(rows: Sample, kernels: Sequence[KernelLike], point: np.ndarray) -> np.ndarray:
    """[kernel, row]: the values between all rows and one point, given as a 2-D row."""
    return gram(rows, kernels, Rows(point)).matrix()[:, :, 0]
