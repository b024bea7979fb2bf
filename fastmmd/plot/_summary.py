"""Prototypes and criticisms, among the data or as images."""

import math
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fastmmd._summaries.data_set import DataSet
from fastmmd.mmd_critic import MMDCritic, Selection, data_set_of
from fastmmd.plot._projection import Projection
from fastmmd.plot._style import (
    BLUE,
    GREY,
    MOST_POINTS,
    ORANGE,
    VERBATIM,
    label_columns,
    legend_on_top,
    panel,
)

GRID_COLUMNS, CELL_INCHES = 10, 0.8
COLOURS = {"prototypes": BLUE, "criticisms": ORANGE}
# A criticism is smaller and lies on top, so that each shows even on the other's very spot.
MARKS: dict[str, dict[str, Any]] = {
    "prototypes": {"marker": "o", "s": 170, "zorder": 3},
    "criticisms": {"marker": "X", "s": 60, "zorder": 4},
}


def summary(
    critic: MMDCritic,
    protos: Selection | ArrayLike,
    crits: Selection | ArrayLike | None = None,
    image_shape: tuple[int, ...] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes | Figure:
    """Draw prototypes and criticisms: among the data, or as two grids of images.

    Data of more than two columns is shown by its first two principal components. Those of a
    table are of its standardised numbers and its commonest levels.

    Parameters
    ----------
    critic : MMDCritic
        The object that made the selections.
    protos, crits : Selection, array_like or table
        The prototypes and, optionally, the criticisms.
    image_shape : tuple of int, optional
        (height, width) or (height, width, 3 or 4 channels), to show each row as an image. By
        default the shape of the items, if they are images and there is no `ax`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Not with `image_shape`.

    Returns
    -------
    matplotlib.axes.Axes or matplotlib.figure.Figure
        The figure for images.

    Examples
    --------
    >>> from fastmmd import plot
    >>> critic = fastmmd.MMDCritic(np.random.default_rng(0).standard_normal((500, 2)))
    >>> protos = critic.select_prototypes(5)
    >>> ax = plot.summary(critic, protos, critic.select_criticisms(3, protos))
    """
    data, given = (
        data_set_of(critic),
        {"prototypes": (protos, "protos"), "criticisms": (crits, "crits")},
    )
    chosen = {
        title: data.selection(data.indices_of(rows, name), critic.labels)
        for title, (rows, name) in given.items()
        if rows is not None
    }
    background, items = data.sample.some(MOST_POINTS), data.schema.columns.item_shape
    if image_shape is None and ax is None and _is_image(items):
        image_shape = items
    if image_shape is None:
        return _draw_scatter(panel(ax), data, background, chosen)
    shape, width = tuple(image_shape), data.schema.columns.width
    if math.prod(shape) != width or not _is_image(shape):
        raise ValueError(
            f"image_shape must be (height, width) or (height, width, channels) with {width} "
            f"values in all and 1, 3 or 4 channels, got {image_shape}"
        )
    if ax is not None:
        raise ValueError("ax does not combine with image_shape, which draws many panels")
    low = float(background.min())
    return _draw_grids(chosen, shape, low, float(background.max()) - low or 1)


def _is_image(shape: tuple[int, ...]) -> bool:
    return len(shape) >= 2 and shape[2:] in ((), (1,), (3,), (4,))


def _draw_scatter(
    ax: Axes, data: DataSet, background: np.ndarray, chosen: dict[str, Selection]
) -> Axes:
    projection = Projection(background, data.schema)
    if projection.shares is None:
        label_columns(ax, data.schema.columns)
    else:
        ax.set_xlabel(f"first principal component ({projection.shares[0]:.0%} of the variance)")
        ax.set_ylabel(f"second principal component ({projection.shares[1]:.0%})")
    points = projection.points(background)
    if projection.shares is None and data.schema.columns.width == 1:
        ax.hist(points[0], 40, density=True, color=GREY, alpha=0.5, label="data")
        ax.set_ylabel("density")
    else:
        ax.scatter(points[0], points[1], s=8, color=GREY, alpha=0.5, linewidths=0, label="data")
    for name, selection in chosen.items():
        points = projection.points(data.sample.take(selection.indices))
        style = {"color": COLOURS[name], "edgecolors": "white", "linewidths": 0.7, **MARKS[name]}
        ax.scatter(points[0], points[1], label=name, clip_on=False, **style)
    legend_on_top(ax)
    return ax


def _draw_grids(
    chosen: dict[str, Selection], shape: tuple[int, ...], low: float, span: float
) -> Figure:
    across = min(GRID_COLUMNS, max(3, *(len(each.rows) for each in chosen.values())))
    downs = [max(1, math.ceil(len(each.rows) / across)) for each in chosen.values()]
    heights = [0.4 + 1.2 * CELL_INCHES * down for down in downs]
    figure = pyplot.figure(figsize=(CELL_INCHES * across, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(chosen), squeeze=False, height_ratios=heights)[:, 0]
    for part, down, (name, selection) in zip(parts, downs, chosen.items(), strict=True):
        part.suptitle(name.capitalize(), color=COLOURS[name], fontweight="bold")
        cells = part.subplots(down, across, squeeze=False).ravel()
        for position, cell in enumerate(cells):
            cell.set(xticks=[], yticks=[], frame_on=position < len(selection.rows))
        for position, row in enumerate(selection.rows):
            image = np.clip((row.reshape(shape).astype(float) - low) / span, 0, 1)
            cells[position].imshow(image, cmap="gray_r", vmin=0, vmax=1)
            labels, index = selection.labels, selection.indices[position]
            title = f"row {index}" if labels is None else str(labels[position])
            cells[position].set_title(title, fontsize=9, pad=2, **VERBATIM)
    return figure
