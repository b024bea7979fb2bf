"""Scoring each block of two streams against all earlier ones.

A block's d is the sum of X's features less that of Y's. Its f is the whitened sum of the earlier
d, scaled so that f · d has unit variance for each row. Swapping the streams within the block
would turn d into -d, so given the past, h = f · d is symmetric about 0 if they do not differ.
"""

from typing import NamedTuple

import numpy as np

from fastmmd._engine.linalg import eigenpairs, inner_products
from fastmmd._engine.reals import check_overflow
from fastmmd._landmarks import Whitening
from fastmmd.kernels._checks import breaks_cauchy_schwarz

RANKS = 2, 12, 48
# Blocks are half as long before the first row, since a short stream needs many to gather
# evidence, and twice as long from the second on, which saves time.
SHORT_BLOCKS_UP_TO, LONG_BLOCKS_FROM = 4**6, 4**8
# Of the landmarks' largest eigenvalue: smaller ones would magnify the rounding of float32 features.
LEAST_EIGENVALUE = 1e-6


def block_size(position: int, least: int) -> int:
    """Of the block that holds this row: a power of 2 near its root, and at least `least`."""
    root = 1 << max(position.bit_length() - 1, 0) // 2
    return max(
        root // 2 if position < SHORT_BLOCKS_UP_TO else root << (position >= LONG_BLOCKS_FROM),
        least,
        1,
    )


def block_bounds(start: int, stop: int, least: int) -> np.ndarray:
    """`start`, the first rows of the blocks that begin after it and before `stop`, and `stop`."""
    bounds, at = [np.array([start], np.int64)], start
    while at < stop:
        size = block_size(at, least)
        same_size_until = min(4 ** ((at.bit_length() + 1) // 2), stop - 1)
        bounds.append(np.arange(at - at % size + size, same_size_until + 1, size, dtype=np.int64))
        at = same_size_until if same_size_until < stop - 1 else stop
    return np.concatenate([*bounds, [stop]])


class BlockScores(NamedTuple):
    whitening: Whitening
    # Sums of d, each [kernel, landmark]: of the block that is not finished, and of all that are.
    unfinished: np.ndarray
    finished: np.ndarray
    # The same along the whitening's directions: of the last finished block, and of all before it.
    last: np.ndarray
    earlier: np.ndarray
    totals: np.ndarray  # Σh, as [kernel, rank]
    squares: np.ndarray  # Σh²
    scatter: np.ndarray  # Σ d dᵀ, as [kernel, landmark, landmark]
    position: int = 0  # with the rows of the unfinished block
    n_rows: int = 0
    n_blocks: int = 0
    size_squares: float = 0.0  # Σ (rows of a block)²

    @classmethod
    def empty(cls, whitening: Whitening) -> "BlockScores":
        sums, by_rank = (
            np.zeros(whitening.eigenvalues.shape),
            np.zeros(whitening.weights(RANKS).shape[:2]),
        )
        return cls(
            whitening, sums, sums, sums, sums, by_rank, by_rank, np.zeros(whitening.rotations.shape)
        )

    def plus(self, sizes: np.ndarray, d: np.ndarray, least_block: int) -> "BlockScores":
        """With the next parts of blocks, as `block_bounds` cuts them."""
        position, d, sizes = self.position + int(sizes.sum()), d.copy(), sizes.copy()
        d[:, 0] += self.unfinished
        sizes[0] += self.position - self.n_rows
        unfinished = np.zeros(self.unfinished.shape)
        if position % block_size(position - 1, least_block):
            unfinished, d, sizes = d[:, -1].copy(), d[:, :-1], sizes[:-1]
        if not len(sizes):
            return self._replace(unfinished=unfinished, position=position)
        rotated = self.whitening.rotated(d)
        # f leaves out the block just before, whose last rows may resemble this block's first.
        before = np.concatenate(
            [self.earlier[:, None], self.last[:, None], rotated[:, :-1]], axis=1
        )
        np.cumsum(before, axis=1, out=before)
        h = self._scores(before[:, :-1], rotated)
        scatter = self.scatter + np.array([inner_products(lines.T) for lines in d])
        check_overflow(scatter)
        return BlockScores(
            self.whitening,
            unfinished,
            self.finished + d.sum(axis=1),
            rotated[:, -1].copy(),
            before[:, -1].copy(),
            self.totals + h.sum(axis=2),
            self.squares + (h * h).sum(axis=2),
            scatter,
            position,
            self.n_rows + int(sizes.sum()),
            self.n_blocks + len(sizes),
            self.size_squares + float((sizes * sizes).sum()),
        )

    def mmd2(self, kernel: int, matrix: np.ndarray) -> tuple[float, float]:
        """An estimate of MMD² within the span of the landmarks, and its variance.

        `matrix` is the kernel between the landmarks. In their orthonormal basis, the estimate is
        the mean product of the d of two different blocks, for each row.
        """
        if breaks_cauchy_schwarz(matrix):  # such a kernel is definite on differences alone
            matrix = matrix - matrix.mean(axis=0) - matrix.mean(axis=0)[:, None] + matrix.mean()
        (values,), (vectors,) = eigenpairs(matrix[None])
        kept = values > LEAST_EIGENVALUE * max(values[0], 0)
        if not kept.any():
            return 0.0, 0.0
        basis, count = vectors[kept] / np.sqrt(values[kept, None]), self.n_rows
        mean = np.einsum("il,l->i", basis, self.finished[kernel]) / count
        scatter = inner_products(basis, inner_products(basis, self.scatter[kernel]))
        estimate = ((mean * mean).sum() * count**2 - scatter.trace()) / (
            count**2 - self.size_squares
        )
        covariance = (scatter - mean * mean[:, None] * self.size_squares) / count**2  # of the mean
        without_difference = 2 * (covariance * covariance).sum()
        with_difference = 4 * np.einsum("i,ij,j", mean, covariance, mean) - 2 * without_difference
        return float(estimate), float(without_difference + max(with_difference, 0))

    def _scores(self, earlier: np.ndarray, d: np.ndarray) -> np.ndarray:
        """h as [kernel, rank, block], from two arrays [kernel, block, direction]."""
        weights = self.whitening.weights(RANKS)
        # A row of d is a difference of two rows, so its variance is twice the eigenvalue.
        variances = 2 * weights * weights * self.whitening.eigenvalues[:, None]
        products = np.einsum("krl,kbl->krb", weights, earlier * d)
        lengths = np.sqrt(np.einsum("krl,kbl->krb", variances, earlier * earlier))
        return np.divide(products, lengths, out=np.zeros(products.shape), where=lengths > 0)
