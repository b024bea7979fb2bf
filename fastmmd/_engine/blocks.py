"""Running moments of the h-statistic over blocks of two streams."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from fastmmd._core import DOUBLE, driver
from fastmmd._engine.formula import Computed, KernelLike, computed_block, formula_of
from fastmmd._engine.gram import Gram
from fastmmd._engine.passes import plan
from fastmmd._engine.rows import Rows
from fastmmd._input import magnitude

# A user's kernel gets about this many rows a call, though only each block's own pairs count.
GIVEN_ROWS = 64
# From these on a block is cut into tasks itself, which bounds the memory and the wait for Ctrl-C.
LARGE_BLOCK, LARGE_WORK = 1024, 1 << 28


class NotFinite(Exception):
    """The rows hold NaN or infinity."""


def block_moments(
    kernels: Sequence[KernelLike],
    x: np.ndarray,
    y: np.ndarray,
    block: int,
    starts: np.ndarray | None = None,
) -> np.ndarray:
    """[kernel, (count, mean, sum of squared deviations)] of h. The rows need not be checked.

    Blocks begin at the rising `starts`, or else one after another.
    """
    large = block >= LARGE_BLOCK or block**2 * (x.shape[1] + 12 * len(kernels)) > LARGE_WORK
    # The compiled loop notices such values for free, but planning without a sigma reads the rows.
    if large or not all((formula := formula_of(kernel)) and formula.sigma for kernel in kernels):
        require_finite(x, y)
    moments = np.zeros((len(kernels), 3))
    if large:
        values = _swept_h(kernels, x, y, block, _listed(starts, x, block))
        for line, h in zip(moments, values, strict=True):
            driver.observe_values(DOUBLE, line, h)
        return moments
    for each in plan(kernels, (Rows(x), Rows(y)), allow_bytes=False):
        part = np.zeros((len(each.positions), 3))
        if each.layout is None:
            kernel = cast(Computed, kernels[each.positions[0]])
            h = _given_h(kernel, x, y, block, _listed(starts, x, block))
            driver.observe_values(DOUBLE, part, h)
        else:
            dtype = each.kernels.build.dtype
            x_reals, y_reals = as_reals(x, dtype), as_reals(y, dtype)
            if not driver.observe_blocks(each.kernels, part, x_reals, y_reals, block, starts):
                require_finite(x, y)
        moments[each.positions, :] = part
    return moments


def as_reals(rows: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """As the compiled loop reads them."""
    rows = np.ascontiguousarray(rows, dtype)
    return rows if rows.flags.aligned else rows.copy()


def merged(total: np.ndarray, part: np.ndarray) -> np.ndarray:
    total = total.copy()
    driver.merge_moments(total, part)
    return total


def require_finite(x: np.ndarray, y: np.ndarray) -> None:
    if not (magnitude(x) < math.inf and magnitude(y) < math.inf):
        raise NotFinite


def _listed(starts: np.ndarray | None, rows: np.ndarray, block: int) -> np.ndarray:
    return np.arange(len(rows) // block) * block if starts is None else starts


def _swept_h(
    kernels: Sequence[KernelLike], x: np.ndarray, y: np.ndarray, block: int, starts: np.ndarray
) -> np.ndarray:
    half, h = block // 2, np.empty((len(kernels), len(starts)))
    for number, start in enumerate(starts):
        x1, x2, y1, y2 = (Rows(z[at : at + half]) for z in (x, y) for at in (start, start + half))
        xx, yy, xy, yx = (
            Gram(a, kernels, b).sums().sum(axis=1)
            for a, b in ((x1, x2), (y1, y2), (x1, y2), (y1, x2))
        )
        h[:, number] = ((xx + yy) - (xy + yx)) / half**2
    return h


def _given_h(
    kernel: Computed, x: np.ndarray, y: np.ndarray, block: int, starts: np.ndarray
) -> np.ndarray:
    half = block // 2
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
