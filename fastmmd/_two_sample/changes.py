"""Short texts that say how a column changed from X to Y."""

import datetime
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastmmd._input import Kind

# The median tells the story if the shares differ there by this part of their largest difference.
MEDIAN_ENOUGH = 0.6
# So does the spread, if the other tail moves at least this much the other way.
OPPOSITE_ENOUGH = 0.5
# A second level is named if it differs at least this much as the first.
SECOND_LEVEL_ENOUGH = 0.6
LONGEST_LEVEL = 30
SECONDS_A_DAY = 86400
DURATION_UNITS = [(SECONDS_A_DAY, "d"), (3600, "h"), (60, "min"), (1, "s")]


def share_score(x_share: Any, y_share: Any, n: int, m: int) -> np.ndarray:
    """The rise of a share from X to Y, in standard errors."""
    pooled = (n * x_share + m * y_share) / (n + m)
    error = np.sqrt(np.maximum(pooled * (1 - pooled), 0) * (1 / n + 1 / m))
    return (y_share - x_share) / np.where(error > 0, error, np.inf)


def describe_gaps(x_share: float, y_share: float) -> str:
    return f"missing {_shares(x_share, y_share)}"


def describe_levels(
    x_shares: np.ndarray, y_shares: np.ndarray, n: int, m: int, name_of: Callable[[int], str | None]
) -> str:
    """`name_of` gives a level's text, or None for a gap."""
    if not len(x_shares):
        return "no level is repeated"
    scores = share_score(x_shares, y_shares, n, m)
    # Of two levels that differ alike, the one that grew is the news.
    order = np.lexsort((-scores, -np.abs(scores).round(9)))[: 2 if len(scores) > 2 else 1]
    texts = []
    for level in order[np.abs(scores[order]) >= SECOND_LEVEL_ENOUGH * np.abs(scores[order[0]])]:
        name = name_of(level)
        if name is not None and len(name) > LONGEST_LEVEL:
            name = name[: LONGEST_LEVEL - 1] + "…"
        texts.append(
            f"{'missing' if name is None else repr(name)} "
            + _shares(x_shares[level], y_shares[level])
        )
    return ", ".join(texts)


def describe_numbers(
    x: np.ndarray, y: np.ndarray, cuts: np.ndarray, kinds: Sequence[Kind]
) -> list[str]:
    """For sorted x[column, :] and y[column, :], by where their shares below a cut differ most."""
    n, m = x.shape[1], y.shape[1]
    x_below, y_below = (
        np.array([line.searchsorted(at, "right") for line, at in zip(z, cuts, strict=True)])
        / z.shape[1]
        for z in (x, y)
    )
    scores, pooled = share_score(x_below, y_below, n, m), (n * x_below + m * y_below) / (n + m)
    lines, best = np.arange(len(x)), np.abs(scores).argmax(axis=1)
    largest = scores[lines, best]
    at_median = np.abs(scores[lines, np.abs(pooled - 0.5).argmin(axis=1)])
    opposite = (-scores * np.sign(largest)[:, None]).max(axis=1)
    by_median = (at_median >= MEDIAN_ENOUGH * np.abs(largest)).tolist()
    by_spread = (opposite > OPPOSITE_ENOUGH * np.abs(largest)).tolist()
    two_values = (np.isfinite(cuts).sum(axis=1) == 1).tolist()
    x_marks, y_marks = _tenths_and_median(x), _tenths_and_median(y)
    texts = []
    for j, kind in enumerate(kinds):
        (x_low, x_median, x_high), (y_low, y_median, y_high) = x_marks[j], y_marks[j]
        constant = x[j, 0] == x[j, -1] and y[j, 0] == y[j, -1]
        if not largest[j] or (
            by_median[j] and x_median != y_median and (constant or not two_values[j])
        ):
            texts.append("median {} → {}".format(*shown([x_median, y_median], kind)))
        elif by_spread[j] and (x_low, x_high) != (y_low, y_high):
            ends = shown([x_low, x_high, y_low, y_high], kind)
            texts.append("middle 80% {} to {} → {} to {}".format(*ends))
        else:
            before, after = x_below[j, best[j]], y_below[j, best[j]]
            # The cut lies just above its value, to take in the rounding.
            below = [z[j, round(s * z.shape[1]) - 1] for z, s in ((x, before), (y, after)) if s]
            (cut,) = shown([max(below)], kind)
            if pooled[j, best[j]] < 0.5 and not two_values[j]:
                texts.append(f"up to {cut}: {_shares(before, after)}")
            else:
                texts.append(f"above {cut}: {_shares(1 - before, 1 - after)}")
    return texts


def _tenths_and_median(lines: np.ndarray) -> list[list[float]]:
    last = lines.shape[1] - 1
    medians = lines[:, last // 2] / 2 + lines[:, (last + 1) // 2] / 2
    return np.array([lines[:, last // 10], medians, lines[:, last - last // 10]]).T.tolist()


def _shares(before: float, after: float) -> str:
    """With enough digits to tell them apart, and neither from 0 nor from 1."""
    for digits in range(5):
        texts = [f"{share:.{digits}%}" for share in (before, after)]
        distinct = len({*texts, f"{0:.{digits}%}", f"{1:.{digits}%}"}) == len({before, after, 0, 1})
        # Else 1.4% → 1.6% would read as 1% → 2%.
        if distinct and (before == after or abs(after - before) >= 10.0 ** -(digits + 2)):
            break
    return " → ".join(texts)


def shown(values: list[float], kind: Kind) -> list[str]:
    """With enough digits to tell them apart."""
    if kind in (Kind.DATE, Kind.TIME) and all(
        -6e10 < value < 2.5e11 for value in values
    ):  # years 69 to 9892
        times = [
            datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=value) for value in values
        ]
        if kind is Kind.TIME:
            return [time.time().isoformat("seconds") for time in times]
        patterns = "%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S.%f"
        choices = ([time.strftime(pattern) for time in times] for pattern in patterns)
    else:
        size, unit = 1, ""
        if kind is Kind.DURATION:
            size, name = next(
                (u for u in DURATION_UNITS if max(map(abs, values)) >= 2 * u[0]), DURATION_UNITS[-1]
            )
            unit = f" {name}"
        # Whole digits are never hidden behind an exponent, up to a trillion.
        whole = len(f"{max(map(abs, values)) / size:.0f}")
        digits = range(whole if 3 < whole <= 12 else 3, 18)
        choices = ([f"{value / size + 0:.{count}g}{unit}" for value in values] for count in digits)
    for texts in choices:
        if len(set(texts)) == len(set(values)):
            break
    return texts
