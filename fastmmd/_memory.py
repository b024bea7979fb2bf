"""A series' memory: over how many rows it stays like its own past.

Each row is described by its kernel values with 32 landmarks. With f those features standardised,
h_t = f_t · (f_t-1 + ... + f_t-lag) has mean 0 given the past if the rows are independent. So
Σh / √Σh² is about standard normal, and no few rows can make it large, however heavy their tails.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastmmd._engine import Formula, Rows, Sample, gram, magnitude, working_dtype
from fastmmd._engine.routines import N_SERIES_FEATURES, lagged_products
from fastmmd._input import Kind, Schema, as_choice
from fastmmd._input.rounding import spreads

# Sums over many lags show dependence that is too weak to see at any single one.
WINDOWS = 1, 4, 16, 64, 256, 1024
# Independent rows pass this score in one of the windows of one of two samples once in 300 calls.
DEPENDENT_SCORE = 3.3
# Bands of lags count while the next has the first score, or one of the next few has the second.
LIKELY_SCORE, CLEAR_SCORE, BRIDGED_BANDS = 1.0, 2.7, 4
# The memory ends where the rest of the autocovariance is within noise, or below this share.
TAIL_SCORE, TAIL_SHARE = 2.0, 0.05
# A series is short for a memory above the first share of its length. At the second, one that
# has kept the third share of its autocovariance is a trend.
SHORT_SHARE, TREND_SHARE, TREND_LEFT = 1 / 40, 1 / 8, 0.3
FEWEST_ROWS = 16  # in which any dependence can show
MOST_ROWS, MOST_VALUES, MOST_COLUMNS = 1 << 15, 1 << 22, 96  # that are looked at
UNEQUAL_SPREADS = 3  # a ratio from which raw distances see other things than standardised ones
FARTHEST = 1e6  # in spreads; beyond it a value is just an outlier, and must not overflow


class Memory(NamedTuple):
    rows: int = 0  # 0 for independent rows
    is_trend: bool = False  # it does not end within the series: a sort or a trend


def as_order(order: Any) -> str:
    return as_choice(order, "order", ["auto", "time", "none"])


def memory_of(sample: Sample, schema: Schema, start: int = 0, stop: int | None = None) -> Memory:
    """Of the rows start..stop. Of a long series it sees the beginning, and a thinned whole."""
    count = (len(sample) if stop is None else stop) - start
    most = max(min(MOST_ROWS, MOST_VALUES // sample.n_features), MOST_ROWS // 16)
    if count <= most and isinstance(sample, Rows):
        return memory_of_rows(sample.span(start, start + count), schema)
    memory = memory_of_rows(sample.take(start + np.arange(min(count, most))), schema)
    if count <= most:
        return memory
    stride = -(-count // most)
    thinned = memory_of_rows(sample.take(np.arange(start, start + count, stride)), schema)
    return Memory(max(memory.rows, stride * thinned.rows), thinned.is_trend)


def memory_of_rows(rows: np.ndarray, schema: Schema) -> Memory:
    memory = _measured(rows, schema.n_categories)
    if memory.rows <= SHORT_SHARE * len(rows):
        return memory
    # A clock rises through any series, and would hide how long the other columns remember.
    clocks = _clocks(rows, schema)
    if 0 < len(clocks) < rows.shape[1]:
        without = _measured(np.delete(rows, clocks, axis=1), schema.n_categories)
        return without if without.rows else memory
    return memory


def series_features(rows: np.ndarray, n_categories: int) -> np.ndarray:
    """[row, landmark]. The kernel has heavy tails, so a rough bandwidth does."""
    places = np.arange(N_SERIES_FEATURES) * len(rows) // N_SERIES_FEATURES
    n_numbers = rows.shape[1] - n_categories
    numbers = rows[:, :n_numbers]
    centres, units = spreads(numbers[places])
    if n_numbers > MOST_COLUMNS:  # half the widest, which rule raw distances, and half of any kind
        widest = np.argsort(-units, kind="stable")[: MOST_COLUMNS // 2]
        kept = np.union1d(widest, np.arange(MOST_COLUMNS // 2) * n_numbers // (MOST_COLUMNS // 2))
        numbers, centres, units = numbers.take(kept, axis=1), centres[kept], units[kept]
    with np.errstate(over="ignore", invalid="ignore"):
        dtype = working_dtype([rows.dtype])
        values = numbers - centres.astype(dtype)
        if not units.all():  # rare values, which the landmarks missed
            largest = np.abs(values[:, units == 0]).max(axis=0).astype(float)
            units[units == 0] = np.where((largest > 0) & (largest < np.inf), largest, np.inf)
        values /= units.astype(dtype)
        values = values.astype(np.float32, copy=False)
    if n_numbers and not magnitude(values) < FARTHEST:
        values = np.nan_to_num(values).clip(-FARTHEST, FARTHEST)
    varied = units[units < np.inf].tolist()
    if n_categories:
        codes = (rows[:, n_numbers:] % 2**24).astype(np.float32)  # whole numbers that float32 holds
        return _with_landmarks(np.hstack([values, codes]), places, n_categories)
    if not varied or max(varied) < UNEQUAL_SPREADS * min(varied):
        return _with_landmarks(values, places, 0)
    raw = values * np.where(units < np.inf, units / max(varied), 0).astype(np.float32)
    return np.hstack(
        [_with_landmarks(values, places[::2], 0), _with_landmarks(raw, places[1::2], 0)]
    )


def window_sums(
    features: np.ndarray, starts: Sequence[int] | np.ndarray, longest: float
) -> np.ndarray:
    """[stretch, (Σh, Σh²), window] for stretches of rows; zeros for windows above `longest`."""
    windows = [window for window in WINDOWS if window <= longest]
    h = lagged_products(features, starts, windows)
    sums = np.zeros((len(starts) - 1, 2, len(WINDOWS)))
    sums[:, 0, : len(windows)] = np.add.reduceat(h, starts[:-1], axis=1).T
    sums[:, 1, : len(windows)] = np.add.reduceat(h * h, starts[:-1], axis=1).T
    return sums


def score(total: float, squares: float) -> float:
    return total / math.sqrt(squares) if squares > 0 else 0.0


def _with_landmarks(values: np.ndarray, places: np.ndarray, n_categories: int) -> np.ndarray:
    # Normal rows lie about 2 √features spreads apart.
    kernel = Formula("inverse_root", math.sqrt(2 * values.shape[1]), n_categories=n_categories)
    return gram(Rows(values), (kernel,), Rows(values[places])).matrix()[0]


def _measured(rows: np.ndarray, n_categories: int) -> Memory:
    count = len(rows)
    if count < FEWEST_ROWS:
        return Memory()
    longest = int(TREND_SHARE * count)
    totals, squares = window_sums(series_features(rows, n_categories), [0, count], longest)[
        0
    ].tolist()
    window_scores = list(map(score, totals, squares))
    if max(window_scores) < DEPENDENT_SCORE:
        return Memory()
    # Bands of lags, each √2 times as far as the last.
    lags = np.unique(np.geomspace(1, longest, 2 * longest.bit_length()).round().astype(int))
    h = lagged_products(series_features(rows, n_categories), [0, count], lags.tolist()).astype(
        float
    )
    bands = np.diff(h, axis=0, prepend=0)
    # Terms within one lag of each other are correlated now, so each such batch counts as one.
    batches = [
        np.add.reduceat(b, np.arange(0, count, lag)) for b, lag in zip(bands, lags, strict=True)
    ]
    squares_by_band = np.array([(each * each).sum() for each in batches])
    scores = np.array(list(map(score, bands.sum(axis=1), squares_by_band)))
    # From within the clearest window, so that no far band starts the chain by chance.
    window = WINDOWS[window_scores.index(max(window_scores))]
    last = int(np.searchsorted(lags, window // 4))
    while last + 1 < len(lags) and (
        scores[last + 1] >= LIKELY_SCORE or scores[last + 1 :][:BRIDGED_BANDS].max() >= CLEAR_SCORE
    ):
        last += 1
    by_lag = bands.sum(axis=1) / np.diff(lags, prepend=0)
    if last == len(lags) - 1 and by_lag[-1] >= TREND_LEFT * by_lag[:4].mean():
        return Memory(longest, True)
    sums, variances = h[: last + 1].sum(axis=1), squares_by_band[: last + 1].cumsum()
    # [end, later lag]: what the autocovariance gains after that end, and whether it matters.
    gains, noises = sums - sums[:, None], np.sqrt(np.maximum(variances - variances[:, None], 0))
    matters = np.triu(gains > np.maximum(TAIL_SCORE * noises, TAIL_SHARE * np.abs(sums[:, None])))
    return Memory(int(lags[matters.any(axis=1).argmin()]))


def _clocks(rows: np.ndarray, schema: Schema) -> np.ndarray:
    """The features that are dates, or numbers that never turn back."""
    numbers = rows[:, : rows.shape[1] - schema.n_categories]
    falls, rises = (
        (numbers[1:] < numbers[:-1]).any(axis=0),
        (numbers[1:] > numbers[:-1]).any(axis=0),
    )
    clocks = falls != rises
    if kinds := schema.columns.kinds:
        clocks |= (np.array(kinds) == Kind.DATE)[schema.feature_order()[: len(clocks)]]
    return np.flatnonzero(clocks)
