"""Two samples and the witness between them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fastmmd._bandwidth import default_bandwidth, rbf
from fastmmd._engine import Rows
from fastmmd._input import Kind, Schema, as_samples, check_row_count
from fastmmd._mmd2 import witness_of
from fastmmd._pooled import Pooled
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import as_kernel, bind
from fastmmd.plot._style import BLUE, MOST_POINTS, ORANGE, label_columns, legend_on_top, panel

CURVE_POINTS, MAP_SIDE = 400, 80
Witness = Callable[[np.ndarray], np.ndarray]


def witness(
    X: ArrayLike, Y: ArrayLike, kernel: Kernel | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw two samples of one or two columns, and their witness function.

    Parameters
    ----------
    X, Y : array_like or table
        Rows by features, without categories. Rows with gaps have no place, and are left out.
    kernel : Kernel, optional
        By default that of `mmd2`.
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
    for column, kind in enumerate(columns.kinds or ()):
        if kind in (Kind.CATEGORY, Kind.EMPTY):
            raise TypeError(
                f"{columns.called(column)} holds {kind}, which has no axis; use plot.explanation"
            )
    x, y = (rows[~np.isnan(rows).any(axis=1)] for rows in (x, y))
    check_row_count(len(x), "X without its gaps", 1)
    check_row_count(len(y), "Y without its gaps", 1)
    schema, sample = Schema(columns), Rows(x, y)
    kernel = rbf(default_bandwidth(sample, schema), schema) if kernel is None else as_kernel(kernel)
    bound = bind(kernel, schema, sample)

    def values_at(points: np.ndarray) -> np.ndarray:
        return witness_of(Pooled(sample, len(x), schema), Rows(points), [bound], False)

    pooled = np.vstack([x, y], dtype=float)
    low, high = pooled.min(axis=0), pooled.max(axis=0)
    margin = np.where(high > low, (high - low) / 8, 1)
    ax = panel(ax)
    draw = _draw_curve if columns.width == 1 else _draw_map
    draw(ax, x, y, values_at, low - margin, high + margin)
    label_columns(ax, columns)
    return ax


def _draw_curve(
    ax: Axes, x: np.ndarray, y: np.ndarray, values_at: Witness, low: np.ndarray, high: np.ndarray
) -> None:
    bins = np.linspace(
        low[0], high[0], 10 * int(np.clip(min(len(x), len(y)) ** 0.5 / 10, 2, 5)) + 1
    )
    for rows, name, colour in (x, "X", BLUE), (y, "Y", ORANGE):
        density = np.histogram(rows[:, 0].astype(float), bins, density=True)[0]
        ax.stairs(density, bins, fill=True, color=colour, alpha=0.25, label=f"density of {name}")
        ax.stairs(density, bins, color=colour, linewidth=1.5)
    at = np.linspace(low[0], high[0], CURVE_POINTS)
    values = values_at(at[:, None])
    right = ax.twinx()
    curve = right.plot(at, values, color="black", label="witness")
    right.axhline(0, color="black", linewidth=0.5)
    # The two scales share their zero.
    top, reach = ax.get_ylim()[1], 1.1 * np.abs(values).max() or 1
    depth = max(-1.1 * values.min() / reach, 0.05)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= top])
    ax.set(ylim=(-depth * top, top), ylabel="density")
    right.set(ylim=(-depth * reach, reach), ylabel="witness (above 0: more of X)")
    legend_on_top(ax, ax.get_legend_handles_labels()[0] + curve, right)


def _draw_map(
    ax: Axes, x: np.ndarray, y: np.ndarray, values_at: Witness, low: np.ndarray, high: np.ndarray
) -> None:
    grid = np.stack(np.meshgrid(*np.linspace(low, high, MAP_SIDE).T), axis=-1)
    values = values_at(grid.reshape(-1, 2)).reshape(MAP_SIDE, MAP_SIDE)
    reach = np.abs(values).max() or 1
    filled = ax.contourf(
        grid[..., 0], grid[..., 1], values, 14, cmap="RdBu", vmin=-1.5 * reach, vmax=1.5 * reach
    )
    ax.figure.colorbar(filled, ax=ax, label="witness (above 0: more of X)")
    for rows, name, colour, marker in (x, "X", BLUE, "o"), (y, "Y", ORANGE, "^"):
        shown = Rows(rows).some(MOST_POINTS // 6).T
        style: dict[str, Any] = {"marker": marker, "edgecolors": "white", "linewidths": 0.4}
        ax.scatter(shown[0], shown[1], s=16, color=colour, label=name, **style)
    legend_on_top(ax)
