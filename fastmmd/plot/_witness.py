"""Two samples and the witness between them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fastmmd import _distances
from fastmmd._bandwidth import some_rows
from fastmmd._engine import Rows
from fastmmd._input import as_samples
from fastmmd.kernels import Kernel
from fastmmd.plot._style import BLUE, MOST_POINTS, ORANGE, label_columns, legend_above, panel

CURVE_POINTS, MAP_SIDE = 400, 80


def witness(
    X: ArrayLike, Y: ArrayLike, kernel: Kernel | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw two samples of one or two columns, and their witness function.

    Parameters
    ----------
    X, Y : array_like
        Rows by features.
    kernel : Kernel, optional
        By default RBF at the median distance.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from fastmmd import plot
    >>> X, Y = np.random.default_rng(0).uniform(-1, 1, (2, 1000))
    >>> ax = plot.witness(X / 2, Y, fastmmd.RBFKernel(0.2))
    """
    (x, y), columns = as_samples(X=X, Y=Y)
    if columns.width > 2:
        raise ValueError(
            f"plot.witness draws 1 or 2 columns, got {columns.width}; pick two, or use "
            "plot.explanation"
        )
    kernel = _distances.kernel_or_median(kernel, Rows(x, y))
    pooled = np.vstack([x, y], dtype=float)
    low, high = pooled.min(axis=0), pooled.max(axis=0)
    margin = np.where(high > low, (high - low) / 8, 1)
    ax = panel(ax)
    draw = _draw_curve if columns.width == 1 else _draw_map
    draw(ax, x, y, kernel, low - margin, high + margin)
    label_columns(ax, columns)
    return ax


def _draw_curve(
    ax: Axes, x: np.ndarray, y: np.ndarray, kernel: Kernel, low: np.ndarray, high: np.ndarray
) -> None:
    bins = np.linspace(
        low[0], high[0], 10 * int(np.clip(min(len(x), len(y)) ** 0.5 / 10, 2, 5)) + 1
    )
    for rows, name, colour in (x, "X", BLUE), (y, "Y", ORANGE):
        density = np.histogram(rows[:, 0].astype(float), bins, density=True)[0]
        ax.stairs(density, bins, fill=True, color=colour, alpha=0.25, label=f"density of {name}")
        ax.stairs(density, bins, color=colour, linewidth=1.5)
    at = np.linspace(low[0], high[0], CURVE_POINTS)
    values = _distances.witness(x, y, at, kernel)
    right = ax.twinx()
    curve = right.plot(at, values, color="black", label="witness")
    right.axhline(0, color="black", linewidth=0.5)
    # The two scales share their zero.
    top, reach = ax.get_ylim()[1], 1.1 * np.abs(values).max() or 1
    depth = max(-1.1 * values.min() / reach, 0.05)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= top])
    ax.set(ylim=(-depth * top, top), ylabel="density")
    right.set(ylim=(-depth * reach, reach), ylabel="witness (above 0: more of X)")
    legend_above(ax, ax.get_legend_handles_labels()[0] + curve)


def _draw_map(
    ax: Axes, x: np.ndarray, y: np.ndarray, kernel: Kernel, low: np.ndarray, high: np.ndarray
) -> None:
    grid = np.stack(np.meshgrid(*np.linspace(low, high, MAP_SIDE).T), axis=-1)
    values = _distances.witness(x, y, grid.reshape(-1, 2), kernel).reshape(MAP_SIDE, MAP_SIDE)
    reach = np.abs(values).max() or 1
    filled = ax.contourf(
        grid[..., 0], grid[..., 1], values, 14, cmap="RdBu", vmin=-1.5 * reach, vmax=1.5 * reach
    )
    ax.figure.colorbar(filled, ax=ax, label="witness (above 0: more of X)")
    for rows, name, colour, marker in (x, "X", BLUE, "o"), (y, "Y", ORANGE, "^"):
        shown = some_rows(Rows(rows), MOST_POINTS // 6).T
        style: dict[str, Any] = {"marker": marker, "edgecolors": "white", "linewidths": 0.4}
        ax.scatter(shown[0], shown[1], s=16, color=colour, label=name, **style)
    legend_above(ax)
