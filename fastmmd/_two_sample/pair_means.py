"""Each row's mean kernel value with its own sample and with the other, and what follows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastmmd._engine import KernelLike, Rows, gram


class Side(NamedTuple):
    """One sample's rows. The means are [kernel, row], and leave out the row itself."""

    own: np.ndarray
    other: np.ndarray
    diagonal: np.ndarray
    # How many rows went into a row's two means.
    own_partners: float
    other_partners: float

    @property
    def size(self) -> int:
        return self.own.shape[1]

    def witness(self) -> np.ndarray:
        """Positive where this sample is denser."""
        return (self.own * self.own_partners + self.diagonal) / (self.own_partners + 1) - self.other


class PairMeans(NamedTuple):
    x: Side
    y: Side

    @classmethod
    def of_rows(
        cls,
        x: Rows,
        y: Rows,
        kernels: Sequence[KernelLike],
        progress: bool,
        partners: int | None = None,
    ) -> "PairMeans":
        """With `partners`, rows are cut into parts of about so many, and meet only in those."""
        n_parts = 1 if partners is None else max(min(len(x), len(y)) // partners, 1)
        between = _means_between(x, y, kernels, n_parts, progress)
        sides = []
        for rows, others, other in zip((x, y), (y, x), between, strict=True):
            own_parts = 1 if partners is None else max(len(rows) // partners, 1)
            own, diagonal = (
                _means_within(rows, kernels, own_parts, progress),
                gram(rows, kernels).diagonal(),
            )
            sides.append(
                Side(own, other, diagonal, len(rows) / own_parts - 1, len(others) / n_parts)
            )
        return cls(*sides)

    @classmethod
    def of_matrices(cls, matrices: np.ndarray, in_x: np.ndarray) -> "PairMeans":
        """From the kernel's values themselves, [kernel, row, row]."""
        sides, diagonals = [], np.einsum("kii->ki", matrices)
        for own in in_x, ~in_x:
            rows, size = matrices[:, own], int(own.sum())
            within = (rows[:, :, own].sum(axis=2) - diagonals[:, own]) / (size - 1)
            sides.append(
                Side(
                    within,
                    rows[:, :, ~own].mean(axis=2),
                    diagonals[:, own],
                    size - 1,
                    len(own) - size,
                )
            )
        return cls(*sides)

    def mmd2(self) -> np.ndarray:
        """Unbiased. Each side brings its own term, and half of the term between them."""
        of_x, of_y = ((side.own - side.other).sum(axis=1) / side.size for side in self)
        return of_x + of_y

    def pooled_sums(self) -> np.ndarray:
        """[kernel, pooled row]: the sum over all other rows."""
        x, y = self
        return np.concatenate(
            [x.own * (x.size - 1) + x.other * y.size, y.own * (y.size - 1) + y.other * x.size],
            axis=1,
        )

    def null_variance(self, centred_square: np.ndarray) -> np.ndarray:
        """Of `mmd2` for equal distributions, where each pair adds to it on its own."""
        inverse_pairs = sum(
            1 / (s.size * s.own_partners) + 1 / (s.size * s.other_partners) for s in self
        )
        return 2 * centred_square * inverse_pairs


def centred_square(row_sums: np.ndarray, square_sums: np.ndarray) -> np.ndarray:
    """The mean square of the doubly centred off-diagonal values. Needs four rows.

    The arguments are each row's sums of the kernel and of its square, on their last axis.
    """
    count = row_sums.shape[-1]
    squares = (square_sums - 2 / (count - 2) * row_sums**2).sum(axis=-1)
    squares += row_sums.sum(axis=-1) ** 2 / ((count - 1) * (count - 2))
    return np.maximum(squares, 0) / (count * (count - 3))


def _means_within(
    rows: Rows, kernels: Sequence[KernelLike], n_parts: int, progress: bool
) -> np.ndarray:
    if n_parts == 1:
        return gram(rows, kernels, progress=progress).sums() / (len(rows) - 1)
    bounds, parts = _cut(len(rows), n_parts)
    band = bounds[parts], np.arange(len(rows))
    earlier, later = gram(rows, kernels, rows, band=band, progress=progress).both_sums()
    earlier += later
    earlier /= np.diff(bounds)[parts] - 1
    return earlier


def _means_between(
    x: Rows, y: Rows, kernels: Sequence[KernelLike], n_parts: int, progress: bool
) -> tuple[np.ndarray, np.ndarray]:
    if n_parts == 1:
        at_x, at_y = gram(x, kernels, y, progress=progress).both_sums()
        return at_x / len(y), at_y / len(x)
    (x_bounds, x_parts), (y_bounds, y_parts) = _cut(len(x), n_parts), _cut(len(y), n_parts)
    band = y_bounds[x_parts], y_bounds[x_parts + 1]
    at_x, at_y = gram(x, kernels, y, band=band, progress=progress).both_sums()
    at_x /= np.diff(y_bounds)[x_parts]
    at_y /= np.diff(x_bounds)[y_parts]
    return at_x, at_y


def _cut(count: int, n_parts: int) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of near-equal parts, and each row's part."""
    bounds = np.arange(n_parts + 1, dtype=np.int64) * count // n_parts
    return bounds, np.arange(n_parts).repeat(np.diff(bounds))
