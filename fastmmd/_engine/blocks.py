"""Running moments of the h-statistic over blocks of two streams.

With the halves x1, x2, y1, y2 of a block, h is the mean of the kernel over the pairs of
(x1, x2) and of (y1, y2), less that of (x1, y2) and of (y1, x2).
"""

from collections.abc import Sequence

import numpy as np

from fastmmd._core import DOUBLE, driver
from fastmmd._engine.formula import Formula, KernelLike
from fastmmd._engine.interface import gram
from fastmmd._engine.packing import Packing
from fastmmd._engine.passes import plan
from fastmmd._engine.reals import as_reals, check_overflow, require_finite
from fastmmd._engine.rows import Rows

# From these on a block is cut into tasks itself, which bounds the memory and the wait for Ctrl-C.
LARGE_BLOCK, LARGE_OPERATIONS = 1024, 1 << 28
OPERATIONS_PER_KERNEL = 12  # about what an exponential takes


def block_moments(
    kernels: Sequence[KernelLike], x: np.ndarray, y: np.ndarray, block: int
) -> np.ndarray:
    """As `Gram.block_moments`."""
    operations = block**2 * (x.shape[1] + OPERATIONS_PER_KERNEL * len(kernels))
    large = block >= LARGE_BLOCK or operations > LARGE_OPERATIONS
    # The compiled loop notices such values for free, but planning without a sigma reads the rows.
    if large or not all(isinstance(kernel, Formula) and kernel.sigma for kernel in kernels):
        require_finite(x, y)
    moments = np.zeros((len(kernels), 3))
    for each in plan(kernels, (Rows(x), Rows(y)), allow_bytes=False):
        part = np.zeros((len(each.positions), 3))
        if large or each.packing is Packing.COUNT_ONLY:
            sums = _sums_of_halves([kernels[i] for i in each.positions], x, y, block)
            for line, terms in zip(part, sums, strict=True):
                driver.observe_sums(DOUBLE, line, terms, block)
        else:
            dtype = each.kernels.build.dtype
            x_reals, y_reals = as_reals(x, dtype), as_reals(y, dtype)
            if not driver.observe_blocks(each.kernels, part, x_reals, y_reals, block):
                require_finite(x, y)
        if not each.bounded:
            check_overflow(part)
        moments[each.positions, :] = part
    return moments


def merged_moments(total: np.ndarray, part: np.ndarray) -> np.ndarray:
    total = total.copy()
    driver.merge_moments(total, part)
    return total


def _sums_of_halves(
    kernels: Sequence[KernelLike], x: np.ndarray, y: np.ndarray, block: int
) -> np.ndarray:
    """[kernel, block, term], by a band that keeps each first half to its own second half."""
    half, n_blocks = block // 2, min(len(x), len(y)) // block
    first_halves = (np.arange(n_blocks)[:, None] * block + np.arange(half)).ravel()
    starts = np.arange(len(first_halves)) // half * half
    sums = np.empty((len(kernels), n_blocks, 4))
    for term, (a, b) in enumerate([(x, x), (y, y), (x, y), (y, x)]):
        first, second = Rows(a[first_halves]), Rows(b[first_halves + half])
        by_row = gram(first, kernels, second, band=(starts, starts + half)).sums()
        sums[:, :, term] = by_row.reshape(len(kernels), n_blocks, half).sum(axis=2)
    return sums
