"""MMD² from sums of kernel values."""

from typing import TypeVar

import numpy as np

Value = TypeVar("Value", float, np.ndarray)


def mmd2_of_sums(xx: Value, yy: Value, xy: Value, n: float, m: float, unbiased: bool) -> Value:
    """From the sums over the ordered pairs within each sample, and over the pairs between them.

    The unbiased estimate has no pair of a row with itself, in the sums or in their counts.
    """
    x_pairs, y_pairs, between = pair_counts(n, m, unbiased)
    return xx / x_pairs + yy / y_pairs - 2 * xy / between


def pair_counts(n: float, m: float, unbiased: bool) -> tuple[float, float, float]:
    """Within X, within Y, and between them."""
    return n * (n - unbiased), m * (m - unbiased), n * m
