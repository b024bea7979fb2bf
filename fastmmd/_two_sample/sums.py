"""Each row's kernel sums over the two samples, and what follows from them."""

from collections.abc import Sequence

import numpy as np

from fastmmd._engine import Sample, gram
from fastmmd.kernels import Kernel


def unbiased_mmd2(xx: np.ndarray, yy: np.ndarray, xy: np.ndarray, n: int, m: int) -> np.ndarray:
    """From sums over the ordered pairs within each sample, and over the pairs between them."""
    return xx / (n * (n - 1)) + yy / (m * (m - 1)) - 2 * xy / (n * m)


class SampleSums:
    """`to_x` and `to_y` are [kernel, pooled row], without the row itself. X is the first n rows."""

    def __init__(
        self, pooled: Sample, n: int, kernels: Sequence[Kernel], progress: bool = False
    ) -> None:
        self.n, self.m = n, len(pooled) - n
        x, y = pooled.subset(np.arange(n)), pooled.subset(np.arange(n, len(pooled)))
        x_to_y, y_to_x = gram(x, kernels, y, progress=progress).both_sums()
        self.to_x = np.hstack([gram(x, kernels, progress=progress).sums(), y_to_x])
        self.to_y = np.hstack([x_to_y, gram(y, kernels, progress=progress).sums()])
        self.to_all = self.to_x + self.to_y
        self.diagonal = gram(pooled, kernels).diagonal()

    def mmd2(self) -> np.ndarray:
        n = self.n
        parts = self.to_x[:, :n], self.to_y[:, n:], self.to_y[:, :n]
        xx, yy, xy = (part.sum(axis=1) for part in parts)
        return unbiased_mmd2(xx, yy, xy, n, self.m)

    def witness(self) -> np.ndarray:
        own = np.repeat([1 / self.n, -1 / self.m], [self.n, self.m])
        return self.to_x / self.n - self.to_y / self.m + own * self.diagonal


def centred_square(
    sample: Sample, kernels: Sequence[Kernel], row_sums: np.ndarray, progress: bool = False
) -> np.ndarray:
    """The mean square of the doubly centred off-diagonal values. Needs four rows."""
    count = len(sample)
    squares = gram(sample, kernels, squared=True, progress=progress).sums().sum(axis=1)
    squares -= 2 / (count - 2) * (row_sums**2).sum(axis=1)
    squares += row_sums.sum(axis=1) ** 2 / ((count - 1) * (count - 2))
    return np.maximum(squares, 0) / (count * (count - 3))
