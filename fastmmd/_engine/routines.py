"""The core's loops that involve no kernel matrix, and its settings."""

from collections.abc import Sequence

import numpy as np

from fastmmd._core import DOUBLE, INSTRUCTION_SET, SINGLE, driver
from fastmmd._core.driver import (
    N_SERIES_FEATURES,
    draw_subsets,
    has_openmp,
    level_codes,
    rank_columns,
    slide_terms,
    thread_count,
)
from fastmmd._core.threads import single_thread

__all__ = [
    "INSTRUCTION_SET",
    "N_SERIES_FEATURES",
    "best_gain",
    "draw_subsets",
    "has_openmp",
    "lagged_products",
    "level_codes",
    "rank_columns",
    "single_thread",
    "slide_terms",
    "thread_count",
]

best_gain = DOUBLE.best_gain


def lagged_products(
    features: np.ndarray, starts: Sequence[int] | np.ndarray, lags: Sequence[int]
) -> np.ndarray:
    """[lag, t]: f_t · (f_t-1 + ... + f_t-lag), with f standardised in each stretch of rows.

    `starts` has the first row of each stretch, and then their total. Overwrites the features.
    """
    return driver.lagged_products(
        SINGLE, np.ascontiguousarray(features, SINGLE.dtype), starts, lags
    )
