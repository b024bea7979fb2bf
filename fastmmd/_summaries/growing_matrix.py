"""A matrix that grows row by row."""

import numpy as np

BLOCK_ROWS = 16


class GrowingMatrix:
    """Long rows, kept in blocks so that growing copies nothing."""

    def __init__(self, length: int, dtype: np.dtype) -> None:
        self.length, self.dtype, self.count = length, dtype, 0
        self.blocks: list[np.ndarray] = []

    def append(self, row: np.ndarray) -> None:
        if self.count % BLOCK_ROWS == 0:
            self.blocks.append(np.zeros((BLOCK_ROWS, self.length), self.dtype))
        self.blocks[-1][self.count % BLOCK_ROWS] = row
        self.count += 1

    def column(self, index: int) -> np.ndarray:
        return np.array([block[:, index] for block in self.blocks], float).ravel()[: self.count]

    def combination(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the rows."""
        total = np.zeros(self.length)
        for number, block in enumerate(self.blocks):
            part = weights[number * BLOCK_ROWS :][:BLOCK_ROWS].astype(self.dtype)
            if part.any():
                # Unlike BLAS, einsum gives the same bits at any thread count.
                total += np.einsum("i,ij->j", part, block[: len(part)])
        return total
