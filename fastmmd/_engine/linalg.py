"""The little linear algebra that landmarks need, with equal bits at any thread count.

BLAS and LAPACK promise no such thing, so products run on the tile loop. Small sums use einsum,
which has no threads.
"""

import numpy as np

from fastmmd._core import DOUBLE, driver
from fastmmd._engine.formula import Formula
from fastmmd._engine.rows import Rows
from fastmmd._engine.tiles import TileGram

INNER_PRODUCT = (Formula("linear", metric="inner_product"),)
CHOLESKY_BLOCK = 48  # a tile's side


def inner_products(a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
    """a @ b.T, or a @ a.T, in float32 if they are."""
    return TileGram(Rows(a), INNER_PRODUCT, None if b is None else Rows(b)).matrix()[0]


def eigenpairs(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of symmetric matrices[k]: falling eigenvalues[k, i], and their vectors[k, i, :]."""
    largest = np.abs(matrices).max(axis=(1, 2)).astype(float)
    largest[largest == 0] = 1
    scaled = np.ascontiguousarray(matrices / largest[:, None, None])
    values, vectors = driver.diagonalise(DOUBLE, scaled)
    order = np.arange(len(values))[:, None], np.argsort(-values, axis=1, kind="stable")
    return values[order] * largest[:, None], vectors[order]


def solve_definite(matrix: np.ndarray, target: np.ndarray, floor: float) -> np.ndarray:
    """Solve matrix @ x = target by Cholesky's method, overwriting the float64 matrix.

    An unknown whose pivot is at most `floor` adds nothing to the earlier ones, and gets 0.
    """
    size, factor = len(matrix), matrix
    inverse_pivots, solution = np.zeros(size), target.astype(float)
    for start in range(0, size, CHOLESKY_BLOCK):
        block = slice(start, start + CHOLESKY_BLOCK)
        lines = factor[block, start:]  # of the upper factor
        if start:
            lines -= inner_products(factor[:start, block].T, factor[:start, start:].T)
        for i, line in enumerate(lines):
            line -= np.einsum("i,ij->j", lines[:i, i], lines[:i])
            inverse_pivots[start + i] = line[i] ** -0.5 if line[i] > floor else 0
            line *= inverse_pivots[start + i]
    for i in range(size):
        solution[i] *= inverse_pivots[i]
        solution[i + 1 :] -= solution[i] * factor[i, i + 1 :]
    for i in reversed(range(size)):
        solution[i] -= np.einsum("i,i", factor[i, i + 1 :], solution[i + 1 :])
        solution[i] *= inverse_pivots[i]
    return solution


def stored_quadratic_forms(
    matrices: np.ndarray, unmarked: float, marked: float, masks: np.ndarray
) -> np.ndarray:
    """`Gram.quadratic_forms` for the strict lower triangles of stored matrices."""
    stored = np.ascontiguousarray(matrices, float)
    return driver.stored_quadratic_forms(DOUBLE, stored, unmarked, marked, masks)
