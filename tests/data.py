"""Generated data that several test files need."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def series(rng, count, width, correlation):
    """Standard normal rows, each correlated with the last."""
    noise = rng.standard_normal((count + 500, width))
    return lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], noise, axis=0)[500:]


def grouped(rng, sizes, share):
    """Rows of which a share of the variance belongs to their group, and their labels."""
    labels = np.arange(len(sizes)).repeat(sizes)
    effects = rng.standard_normal((len(sizes), 3))[labels]
    return share**0.5 * effects + (1 - share) ** 0.5 * rng.standard_normal(effects.shape), labels


def orders(rng, count):
    """A table with a column of each kind."""
    return pd.DataFrame(
        {
            "price": rng.lognormal(3, 1, count),
            "items": rng.poisson(2, count),
            "rating": np.where(rng.random(count) < 0.1, np.nan, rng.integers(1, 6, count)),
            "city": rng.choice(
                np.array(["Oslo", "Lima", "Pune", None]), count, p=[0.5, 0.3, 0.15, 0.05]
            ),
            "gift": rng.random(count) < 0.2,
            "placed": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(rng.integers(0, 10**6, count), "s"),
            "wait": pd.to_timedelta(rng.integers(0, 7200, count), "s"),
        }
    )
