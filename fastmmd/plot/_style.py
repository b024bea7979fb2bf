"""What the pictures share."""

from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter, MaxNLocator

from fastmmd._input import Columns, Kind
from fastmmd._two_sample.changes import shown

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#999999"
# Users' text is never read as a formula.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}
MOST_POINTS = 3000
LEGEND_BAND = 0.12  # of the height of the data


def panel(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def label_columns(ax: Axes, columns: Columns) -> None:
    kinds = columns.kinds or (Kind.NUMBER,) * columns.width
    for name, kind, axis in zip(columns.labels(), kinds, (ax.xaxis, ax.yaxis), strict=False):
        axis.set_label_text(name, **VERBATIM)
        if kind is not Kind.NUMBER:  # the axis is in seconds
            axis.set_major_locator(MaxNLocator(4))
            axis.set_major_formatter(_Times(kind))


class _Times(Formatter):
    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def __call__(self, value: float, pos: int | None = None) -> str:
        return shown([value], self.kind)[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        return shown(list(map(float, values)), self.kind)


def legend_on_top(ax: Axes, handles: list[Any] | None = None, twin: Axes | None = None) -> None:
    """In a band added at the top of the axes, where it hides neither data nor a title."""
    for each in filter(None, (ax, twin)):
        low, high = each.get_ylim()
        each.set_ylim(low, high + LEGEND_BAND * (high - low))
    handles = handles or ax.get_legend_handles_labels()[0]
    ax.legend(handles=handles, loc="upper center", ncols=3, frameon=False, borderaxespad=0.2)
