"""Refusing kernels that would give a wrong answer in silence."""

import numpy as np

from fastmmd._engine import Given, Sample
from fastmmd._input import Schema

TRIED_ROWS = 24
# Of the largest value. A kernel that computes in float32 stays well within it.
TOLERANCE = 1e-3


def check_numbers_only(name: str, schema: Schema) -> None:
    if schema.n_categories:
        column = (*schema.categories, *schema.gaps)[0]
        what = "has gaps" if column in schema.gaps else "holds no numbers"
        raise TypeError(
            f"{schema.columns.called(column)} {what}, which {name} cannot take; encode it as "
            "numbers, or use a built-in kernel of distances, such as RBFKernel"
        )


def check_blocks(kernel: Given, sample: Sample) -> None:
    """The engine asks for blocks of any size and on either side, so all must agree."""
    rows = sample.some(TRIED_ROWS)
    if len(rows) < 4:
        return
    x, y = rows[::2], rows[1::2]
    try:
        whole = kernel.block(x, y)
    except Exception as error:
        error.add_note(
            f"As a kernel, {kernel.name} must take two arrays of rows and return their Gram matrix."
        )
        raise
    tolerance = TOLERANCE * np.abs(whole).max()
    row, column = np.unravel_index(np.abs(whole).argmax(), whole.shape)
    # Two rows of each: those of the largest value, where a change shows best, and any others.
    down, across = [row, row - 1], [column, column - 1]
    pairs = [
        (kernel.block(x[down], y[across]), whole[np.ix_(down, across)]),
        (kernel.block(x[len(x) // 2 - 1 :], y[:2]), whole[len(x) // 2 - 1 :, :2]),
        (kernel.block(y, x).T, whole),
    ]
    if any(np.abs(part - expected).max() > tolerance for part, expected in pairs):
        raise ValueError(
            f"{kernel.name} gives other values for the same rows in another block, or in the "
            "other order. fastmmd calls it block by block, so each value must depend on its two "
            "rows alone; fix its bandwidth and scaling beforehand"
        )


def breaks_cauchy_schwarz(matrix: np.ndarray) -> bool:
    """A sure sign that a Gram matrix is not positive definite."""
    lengths = np.sqrt(np.maximum(matrix.diagonal(), 0))
    excess = np.abs(matrix) - lengths * lengths[:, None]
    return bool(excess.max() > TOLERANCE * np.abs(matrix).max())
