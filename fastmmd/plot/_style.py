"""What the pictures share."""

from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes

from fastmmd._input import Columns

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#999999"
# Users' text is never read as a formula.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
MOST_POINTS = 3000


def panel(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def label_columns(ax: Axes, columns: Columns) -> None:
    names = columns.names or [f"x{j}" for j in range(columns.width)]
    for name, axis in zip(names, (ax.xaxis, ax.yaxis), strict=False):
        axis.set_label_text(name, **VERBATIM)


def legend_above(ax: Axes, handles: list[Any] | None = None) -> None:
    """There it hides no data."""
    handles = handles or ax.get_legend_handles_labels()[0]
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
