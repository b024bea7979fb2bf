"""One picture for each kind of result."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fastmmd._summaries.selection import Selection
from fastmmd._two_sample.columns import chance_score
from fastmmd._two_sample.explanation import Explanation
from fastmmd._two_sample.testing import MMDTestResult
from fastmmd.plot._style import BLUE, GREY, ORANGE, VERBATIM, legend_above, panel

MOST_BARS, LONGEST_NAME = 15, 40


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
    legend_above(ax)
    return ax


def explanation(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """Draw the scores of the columns that differ most.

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
    top = np.argsort(-why.feature_scores, kind="stable")[:MOST_BARS]
    scores, chance = why.feature_scores[top], chance_score(width)
    places = -np.arange(len(top))
    ax.barh(places, scores, color=[ORANGE if score > chance else GREY for score in scores])
    names = (why.feature_names[j] for j in top)
    short = [
        name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…" for name in names
    ]
    ax.set_yticks(places, short, **VERBATIM)
    ax.axvline(chance, color="black", linestyle="--", linewidth=1, label="limit of chance")
    ax.set_xlabel("difference in the column alone (about 1 by chance)")
    ax.set_ylabel("column" if len(top) == width else f"top {len(top)} of {width} columns")
    legend_above(ax)
    return ax
