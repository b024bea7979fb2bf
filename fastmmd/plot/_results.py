"""One picture for each kind of result."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from fastmmd._input import as_number, as_rows
from fastmmd._summaries.selection import Selection
from fastmmd._two_sample.report import CHANGED_LEVEL, Explanation, ranked_columns
from fastmmd._two_sample.testing import MMDTestResult
from fastmmd.plot._style import BLUE, GREY, ORANGE, VERBATIM, legend_on_top, panel

MOST_BARS, LONGEST_NAME, LONGEST_CHANGE = 15, 30, 48


def mmd2_curve(protos: Selection, *, ax: Axes | None = None) -> Axes:
    """Draw MMD² against the number of prototypes, to see how many are enough.

    Parameters
    ----------
    protos : Selection
        From `MMDCritic.select_prototypes`.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from fastmmd import plot
    >>> ax = plot.mmd2_curve(fastmmd.MMDCritic(np.arange(100)).select_prototypes(10))
    """
    if not isinstance(protos, Selection) or protos.mmd2 is None:
        raise TypeError("protos must be the Selection that select_prototypes returned")
    ax = panel(ax)
    ax.plot(np.arange(len(protos.mmd2)) + 1, protos.mmd2, color=BLUE, marker=".")
    scale = "log" if protos.mmd2.min() > 0 else "linear"
    ax.set(xlabel="number of prototypes", ylabel="MMD² to the data", yscale=scale)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def null_distribution(result: MMDTestResult, *, ax: Axes | None = None) -> Axes:
    """Draw a test's statistic against those of its resamples.

    Parameters
    ----------
    result : MMDTestResult
        From `mmd_test`.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from fastmmd import plot
    >>> ax = plot.null_distribution(fastmmd.mmd_test(np.arange(50), np.arange(9, 59), rng=0))
    """
    if not isinstance(result, MMDTestResult):
        raise TypeError(f"result must come from mmd_test, got {type(result).__name__}")
    ax, null = panel(ax), result.null_distribution
    # Statistics that differ only by rounding leave no room for bins.
    room = 1e-9 * np.abs(null).max()
    span = null.min() - room, null.max() + room
    ax.hist(null, 40, range=span, color=GREY, label="if there were no difference")
    label = f"observed, p = {result.pvalue:.3g}"
    ax.axvline(result.statistic, color=ORANGE, linewidth=2, label=label)
    ax.set(xlabel="statistic", ylabel="resamples")
    legend_on_top(ax)
    return ax


def explanation(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """Draw the scores of the columns that differ most, and say how those that changed did.

    Parameters
    ----------
    why : Explanation
        From `explain`.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from fastmmd import plot
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 300, 3))
    >>> ax = plot.explanation(fastmmd.explain(X, Y + [0, 1, 0]))
    """
    if not isinstance(why, Explanation):
        raise TypeError(f"why must come from explain, got {type(why).__name__}")
    ax, width = panel(ax), len(why.feature_scores)
    top = ranked_columns(why)[:MOST_BARS]
    scores, changed = why.feature_scores[top], why.feature_pvalues[top] <= CHANGED_LEVEL
    places, names = -np.arange(len(top)), [why.feature_names[j] for j in top]
    kinds = (changed, ORANGE, f"changed (p ≤ {CHANGED_LEVEL})"), (~changed, GREY, "within chance")
    for chosen, colour, label in kinds:
        if chosen.any():
            ax.barh(places[chosen], scores[chosen], color=colour, alpha=0.7, label=label)
    ax.set_yticks(places, [_shortened(name, LONGEST_NAME) for name in names], **VERBATIM)
    for place, name in zip(places[changed].tolist(), np.array(names, object)[changed], strict=True):
        text = _shortened(why.changes[name], LONGEST_CHANGE)
        ax.text(
            0.01,
            place,
            text,
            transform=ax.get_yaxis_transform(),
            va="center",
            fontsize=9,
            **VERBATIM,
        )
    # One column that changed wholly would leave the others no length.
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set_xlim(0, 2 * max(scores.max(), 5))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_xlabel("difference (about 1 by chance, if rows are independent)")
    ax.set_ylabel("column" if len(top) == width else f"top {len(top)} of {width} columns")
    legend_on_top(ax)
    return ax


def drift(statistics: ArrayLike, threshold: float, *, ax: Axes | None = None) -> Axes:
    """Draw a monitor's statistic row by row, and mark where it is above the threshold.

    Parameters
    ----------
    statistics : array_like
        `DriftMonitor.last_statistics`, or several of them joined. A pandas Series is drawn
        against its index, such as the rows' times.
    threshold : float
        `DriftMonitor.threshold`.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from fastmmd import plot
    >>> reference, rows = np.random.default_rng(0).standard_normal((2, 2000, 3))
    >>> monitor = fastmmd.DriftMonitor(reference, rng=0)
    >>> alarms = monitor.update(rows + np.linspace(0, 1, 2000)[:, None])
    >>> ax = plot.drift(monitor.last_statistics, monitor.threshold)
    """
    column, columns = as_rows(statistics, "statistics")
    if column.shape[1] != 1 or not (columns and columns.all_numbers()):
        raise ValueError(f"statistics must have one number for each row, got shape {column.shape}")
    values, threshold = column[:, 0], as_number(threshold, "threshold", -math.inf)
    index: Any = getattr(statistics, "index", None) if hasattr(statistics, "iloc") else None
    rows, ax = np.arange(len(values)) if index is None else index, panel(ax)
    ax.plot(rows, values, color=BLUE, linewidth=1, label="statistic")
    ax.axhline(threshold, color="black", linestyle="--", linewidth=1, label="threshold")
    alarms = values > threshold
    ax.scatter(
        rows[alarms], values[alarms], s=9, color=ORANGE, linewidths=0, zorder=3, label="alarm"
    )
    ax.set_xlabel("row" if index is None else str(index.name or ""), **VERBATIM)
    ax.set_ylabel("MMD² between the window and the reference")
    legend_on_top(ax)
    return ax


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
