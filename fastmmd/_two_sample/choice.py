"""Which way of resampling a test takes."""

import math
from typing import Any

import numpy as np

from fastmmd._memory import as_order
from fastmmd._pooled import Pooled
from fastmmd._two_sample.design import THINNED_ROWS, Design
from fastmmd._two_sample.permutations import BinPermutations, RowPermutations, bin_size
from fastmmd._two_sample.runs import RunPermutations, memory_for_test
from fastmmd._two_sample.wild import WildBootstrap, as_groups

METHODS = ["auto", "exact", "binned", "landmarks"]
FEW_UNITS = "bins, unless the rows depend on each other"
# From so many pooled rows on, default calls take linear time.
LANDMARK_ROWS = 20_000
# Up to here the exact test takes milliseconds. So it does if one sample has at most this share.
EXACT_ROWS, EXACT_SHARE = 500, 1 / 64
# Up to so many rows, a sample beside a large one is too small for bins that also serve the kernels.
TINY_SAMPLE = 200
# Where not all pairs are visited, a row meets about so many others.
PARTNERS = 1000


def choose_design(
    pooled: Pooled, method: str, groups: Any, order: str, rng: np.random.Generator
) -> tuple[Design, int]:
    """And the memory that it allows for. `method` is one of METHODS, or FEW_UNITS."""
    n, m = pooled.n, pooled.m
    as_order(order)
    if groups is not None:
        return WildBootstrap(as_groups(groups, n, m), n, rng), 0
    if method in ("auto", "landmarks", FEW_UNITS) and (memory := memory_for_test(pooled, order)):
        return RunPermutations(n, m, memory, rng), memory
    if method == "auto":
        cheap = n + m <= EXACT_ROWS or min(n, m) <= EXACT_SHARE * (n + m) or bin_size(n, m) == 1
        method = "exact" if cheap else "binned"
    if method == "exact":
        return RowPermutations(n, m, rng), 0
    if method == "landmarks" and min(n, m) <= min(TINY_SAMPLE, EXACT_SHARE * (n + m)):
        return RowPermutations(n, m, rng, THINNED_ROWS), 0
    return BinPermutations(n, m, rng), 0


def rows_for_all_pairs(count: int) -> int:
    """How many of the pooled rows have as many pairs as a linear-time call may visit."""
    return max(LANDMARK_ROWS, math.isqrt(2 * PARTNERS * count))
