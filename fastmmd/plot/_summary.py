"""Prototypes and criticisms, among the data or as images."""

import math
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from fastmmd._bandwidth import some_rows
from fastmmd.mmd_critic import MMDCritic, Selection
from fastmmd.plot._style import (
    BLUE,
    GREY,
    MOST_POINTS,
    ORANGE,
    VERBATIM,
    label_columns,
    legend_above,
    panel,
)

GRID_COLUMNS, CELL_INCHES = 10, 0.8
MARKS = {"prototypes": (BLUE, "o"), "criticisms": (ORANGE, "X")}


def summary(
    critic: MMDCritic,
    protos: Selection | ArrayLike,
    crits: Selection | ArrayLike | None = None,
    image_shape: tuple[int, ...] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes | Figure:
    """Draw prototypes and criticisms: among the data, or as two grids of images.

    Data of more than two columns is shown by its first two principal components.

    Parameters
    ----------
    critic : MMDCritic
        The object that made the selections.
    protos, crits : Selection or array_like
        The prototypes and, optionally, the criticisms.
    image_shape : tuple of int, optional
        (height, width) or (height, width, 3 or 4 channels), to show each row as an image.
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
    chosen = {"prototypes": critic._selection(critic._indices(protos, "protos"))}
    if crits is not None:
        chosen["criticisms"] = critic._selection(critic._indices(crits, "crits"))
    background = some_rows(critic._sample, MOST_POINTS).astype(float)
    if image_shape is None:
        return _draw_scatter(panel(ax), critic, background, chosen)
    shape, width = tuple(image_shape), background.shape[1]
    if math.prod(shape) != width or len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(
            f"image_shape must be (height, width) or (height, width, channels) with {width} "
            f"values in all and 1, 3 or 4 channels, got {image_shape}"
        )
    if ax is not None:
        raise ValueError("ax does not combine with image_shape, which draws many panels")
    return _draw_grids(chosen, shape, background.min(), np.ptp(background) or 1)


def _draw_scatter(
    ax: Axes, critic: MMDCritic, background: np.ndarray, chosen: dict[str, Selection]
) -> Axes:
    width = background.shape[1]
    centre, directions = np.zeros(width), np.eye(2, width)
    if width > 2:
        centre = background.mean(axis=0)
        _, spreads, principal = np.linalg.svd(background - centre, full_matrices=False)
        directions[: len(principal)] = principal[:2]
        shares = np.append(spreads, 0) ** 2 / ((spreads**2).sum() or 1)
        ax.set_xlabel(f"first principal component ({shares[0]:.0%} of the variance)")
        ax.set_ylabel(f"second principal component ({shares[1]:.0%})")
    else:
        label_columns(ax, critic._columns)
    points = directions @ (background - centre).T
    if width == 1:
        ax.hist(points[0], 40, density=True, color=GREY, alpha=0.5, label="data")
        ax.set_ylabel("density")
    else:
        ax.scatter(points[0], points[1], s=8, color=GREY, alpha=0.5, linewidths=0, label="data")
    for name, selection in chosen.items():
        colour, marker = MARKS[name]
        style: dict[str, Any] = {"color": colour, "marker": marker, "edgecolors": "white"}
        points = directions @ (selection.rows - centre).T
        ax.scatter(points[0], points[1], s=110, label=name, zorder=3, clip_on=False, **style)
    legend_above(ax)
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
        part.suptitle(name.capitalize(), color=MARKS[name][0], fontweight="bold")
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
