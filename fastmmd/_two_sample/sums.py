"""Each row's kernel sums over the two samples, and what follows from them."""

from collections.abc import Sequence

import numpy as np

from fastmmd._engine import Gram, KernelLike, Rows


def unbiased_mmd2(xx: np.ndarray, yy: np.ndarray, xy: np.ndarray, n: int, m: int) -> np.ndarray:
    """From sums over the ordered pairs within each sample, and over the pairs between them."""
    return xx / (n * (n - 1)) + yy / (m * (m - 1)) - 2 * xy / (n * m)


class SampleSums:
    """`to_x` and `to_y` are [kernel, pooled row], without the row itself. The parts are X and Y."""

    def __init__(self, pooled: Rows, kernels: Sequence[KernelLike], progress: bool) -> None:
        x, y = (Rows(part.astype(pooled.dtype, copy=False)) for part in pooled.parts)
        self.n, self.m = len(x), len(y)
        x_to_x, y_to_y = (Gram(rows, kernels, progress=progress).sums() for rows in (x, y))
        x_to_y, y_to_x = Gram(x, kernels, y, progress=progress).both_sums()
        self.to_x = np.concatenate([x_to_x, y_to_x], axis=1)
        self.to_y = np.concatenate([x_to_y, y_to_y], axis=1)
        self.to_all = self.to_x + self.to_y
        self.diagonal = Gram(pooled, kernels).diagonal()

    def mmd2(self) -> np.ndarray:
        n = self.n
        parts = self.to_x[:, :n], self.to_y[:, n:], self.to_y[:, :n]
        xx, yy, xy = (part.sum(axis=1) for part in parts)
        return unbiased_mmd2(xx, yy, xy, n, self.m)

    def witness(self) -> np.ndarray:
        own = np.repeat([1 / self.n, -1 / self.m], [self.n, self.m])
        return self.to_x / self.n - self.to_y / self.m + own * self.diagonal


def centred_square(row_sums: np.ndarray, square_sums: np.ndarray) -> np.ndarray:
    """The mean square of the doubly centred off-diagonal values. Needs four rows.

    The arguments are each row's sums of the kernel and of its square, on their last axis.
    """
    count = row_sums.shape[-1]
    squares = (square_sums - 2 / (count - 2) * row_sums**2).sum(axis=-1)
    squares += row_sums.sum(axis=-1) ** 2 / ((count - 1) * (count - 2))
    return np.maximum(squares, 0) / (count * (count - 3))
