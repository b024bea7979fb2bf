"""The monitor's threshold, from a long stream of shuffled reference rows."""

import math

import numpy as np

from fastmmd._engine import Rows
from fastmmd._streams.window import Window
from fastmmd.kernels import Kernel

# The stream is long enough for so many false alarms; fewer where that would pass LONG_STREAM.
WANTED_ALARMS, FEWEST_ALARMS = 500, 100
SHORT_STREAM, LONG_STREAM = 100_000, 5_000_000
# Statistics of discrete data that equal the threshold must not pass it by rounding.
TIE_ROUNDINGS = 32


def calibrate(
    reference: Rows,
    kernel: Kernel,
    row_sums: np.ndarray,
    size: int,
    ert: float,
    rng: np.random.Generator,
    precision: np.dtype,
) -> float:
    """The lowest threshold at which the mean run length is at least `ert`."""
    length = max(SHORT_STREAM, FEWEST_ALARMS * ert, min(WANTED_ALARMS * ert, LONG_STREAM))
    rounds = range(math.ceil(length / len(reference)))
    statistics = np.concatenate([_round(reference, kernel, row_sums, size, rng) for _ in rounds])
    levels = np.sort(statistics)
    low, high = 0, len(levels) - 1
    while low < high:
        middle = (low + high) // 2
        if _run_length(statistics > levels[middle]) >= ert:
            high = middle
        else:
            low = middle + 1
    term_size = np.abs(row_sums).mean() / len(reference) + abs(levels[low])
    return float(levels[low] + TIE_ROUNDINGS * np.finfo(precision).eps * term_size)


def _round(
    reference: Rows, kernel: Kernel, row_sums: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """MMD² between the window and the other rows, as it goes once round a shuffled ring."""
    order, rest = rng.permutation(len(reference)), len(reference) - size
    within, beyond, between = 1 / (size * (size - 1)), 1 / (rest * (rest - 1)), 1 / (size * rest)
    pair_weight = 2 * (within + beyond + 2 * between)
    scores = row_sums[order] * (-2 * (beyond + between) / pair_weight)
    rows = reference.take(order)
    _, totals = Window.of(rows[-size:], scores[-size:], kernel).slid(Rows(rows), scores, kernel)
    return pair_weight * totals + beyond * row_sums.sum()


def _run_length(alarms: np.ndarray) -> float:
    """The mean number of rows from a moment without alarm to the next alarm, on a ring."""
    (times,) = np.nonzero(alarms)
    if not len(times):
        return math.inf
    quiet = np.diff(times, append=times[0] + len(alarms)) - 1.0
    return (quiet * (quiet + 1)).sum() / 2 / max(quiet.sum(), 1)
