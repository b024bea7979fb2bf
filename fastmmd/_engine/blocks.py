"""Running moments of the h-statistic over blocks of two streams."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from fastmmd._core import driver
from fastmmd._engine.formula import Computed, KernelLike, computed_block, formula_of
from fastmmd._engine.gram import Gram
from fastmmd._engine.passes import plan
from fastmmd._engine.rows import Rows

# A user's kernel gets about this many rows a call, though only each block's own pairs count.
GIVEN_ROWS = 64
# From these on a block is cut into tasks itself, which bounds the memory and the wait for Ctrl-C.
LARGE_BLOCK, LARGE_WORK = 1024, 1 << 28


class NotFinite(Exception):
    """The rows hold NaN or infinity."""


def block_moments(
    kernels: Sequence[KernelLike], x: np.ndarray, y: np.ndarray, block: int
) -> np.ndarray:
    """[kernel, (count, mean, sum of squared deviations)] of h. The rows need not be checked."""
    large = block >= LARGE_BLOCK or block**2 * (x.shape[1] + 12 * len(kernels)) > LARGE_WORK
    # The compiled loop notices such values for free, but planning without a sigma reads the rows.
    if large or not all((formula := formula_of(kernel)) and formula.sigma for kernel in kernels):
        require_finite(x, y)
    moments = np.zeros((len(kernels), 3))
    if large:
        for line, h in zip(moments, _swept_h(kernels, x, y, block), strict=True):
            driver.observe_values(line, h)
        return moments
    for each in plan(kernels, (Rows(x), Rows(y)), allow_bytes=False):
        part = np.zeros((len(each.positions), 3))
        if each.layout is None:
            kernel = cast(Computed, kernels[each.positions[0]])
            driver.observe_values(part, _given_h(kernel, x, y, block))
        else:
            dtype = each.kernels.build.dtype
            x_reals, y_reals = (np.require(rows, dtype, ["C", "A"]) for rows in (x, y))
            if not driver.observe_blocks(each.kernels, part, x_reals, y_reals, block):
                require_finite(x, y)
        moments[each.positions, :] = part
    return moments


def merged(total: np.ndarray, part: np.ndarray) -> np.ndarray:
    total = total.copy()
    driver.merge_moments(total, part)
    return total


def require_finite(x: np.ndarray, y: np.ndarray) -> None:
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise NotFinite


def _swept_h(kernels: Sequence[KernelLike], x: np.ndarray, y: np.ndarray, block: int) -> np.ndarray:
    half, h = block // 2, np.empty((len(kernels), len(x) // block))
    for number in range(h.shape[1]):
        starts = number * block, number * block + half
        x1, x2, y1, y2 = (Rows(rows[at : at + half]) for rows in (x, y) for at in starts)
        xx, yy, xy, yx = (
            Gram(a, kernels, b).sums().sum(axis=1)
            for a, b in ((x1, x2), (y1, y2), (x1, y2), (y1, x2))
        )
        h[:, number] = ((xx + yy) - (xy + yx)) / half**2
    return h


def _given_h(kernel: Computed, x: np.ndarray, y: np.ndarray, block: int) -> np.ndarray:
    half = block // 2
    starts = np.arange(len(x) // block) * block
    h, step = np.empty(len(starts)), max(1, GIVEN_ROWS // half)
    for at in range(0, len(starts), step):
        first = (starts[at : at + step, None] + np.arange(half)).ravel()
        shape = (len(first) // half, half) * 2
        xx, yy, xy, yx = (
            np.einsum("aiaj->a", computed_block(kernel, a[first], b[first + half]).reshape(shape))
            for a, b in ((x, x), (y, y), (x, y), (y, x))
        )
        h[at : at + step] = ((xx + yy) - (xy + yx)) / half**2
    return h
