"""Sums of a Gaussian kernel on up to three features, in linear time.

Space is cut into cells a little wider than sigma. Between two cells the kernel is smooth, so a
short Chebyshev series in each row's position within its cell gives it to full accuracy, as in
the fast Gauss transform. Three steps follow: sum each cell's terms over its rows (its moments),
turn the neighbours' moments into each cell's series, one axis at a time, and evaluate that.
Rows in thinly filled cells are summed pair by pair with the rows near them.

"The grid" in docs/accuracy.md derives the constants.
"""

import math
from typing import NamedTuple

import numpy as np

from fastmmd._core import DOUBLE, driver
from fastmmd._engine.cells import Cells
from fastmmd._engine.formula import Formula
from fastmmd._engine.interface import Weights
from fastmmd._engine.rows import Rows
from fastmmd._engine.tiles import TileGram


class Resolution(NamedTuple):
    n_terms: int  # on each axis
    width: float  # of a cell, in sigmas
    reach: int  # cells beyond which the kernel counts as 0


RESOLUTIONS = {4: Resolution(8, 1.3, 4), 8: Resolution(16, 1.55, 5)}  # by the bytes of a value
WIDTH_BITS = 8  # so that the centres of cells are exact
OPERATIONS_PER_PAIR = 20  # multiply-adds of a series that take as long as one pair
CELL_OVERHEAD_PAIRS = 2000
# The moments of all cells may take the first, plus the second for each row.
SERIES_BYTES, SERIES_BYTES_PER_ROW = 1 << 24, 32
TASK_ROWS = 1 << 14


class GaussianGrid:
    """One or two samples, which the methods name by their position. Sums include i = j."""

    def __init__(self, kernel: Formula, sigmas: np.ndarray, samples: list[np.ndarray]) -> None:
        self.kernel, self.samples = kernel, samples
        self.n_terms, width, reach = RESOLUTIONS[samples[0].itemsize]
        widths = [_rounded_down(width * sigma) for sigma in sigmas]
        self.matrices = [
            _translations(w / s, self.n_terms, reach) for w, s in zip(widths, sigmas, strict=True)
        ]
        self.cells = Cells([driver.GridRows(rows, widths) for rows in samples], len(widths), reach)
        self.series_size = self.n_terms ** len(widths)
        self.cost_in_pairs = math.inf
        if self.cells.have_keys:
            self._choose_crowded_cells()

    def sums(self, target: int, source: int, weights: Weights) -> np.ndarray:
        """For each row of one sample, the weighted sum over the other, or over itself."""
        sums = np.zeros(len(self.samples[target]))
        self._visit(target, self._translated(self._moments(source, weights)), None, sums)
        for rows, values in self._pair_sums(target, source, weights):
            sums[rows] += values
        return sums

    def totals(self, x_weights: Weights, y_weights: Weights) -> tuple[float, float, float]:
        """Over the ordered pairs within the first sample, within the second, and between."""
        weights = x_weights, y_weights
        moments = [self._moments(sample, weights[sample]) for sample in (0, 1)]

        def total(target: int, source: int, series: np.ndarray) -> float:
            result, own = np.einsum("ij,ij->i", moments[target], series).sum(), weights[target]
            for rows, values in self._pair_sums(target, source, weights[source]):
                result += (values if own is None else values * own[rows]).sum()
            return float(result)

        xx = total(0, 0, self._translated(moments[0]))
        of_y = self._translated(moments[1])
        return xx, total(1, 1, of_y), total(0, 1, of_y)

    def _choose_crowded_cells(self) -> None:
        """Those for which a series is cheaper than their pairs, as far as memory allows."""
        cells, n_axes = self.cells, len(self.matrices)
        pairs = cells.counts * cells.around(cells.counts)
        operations = n_axes * (2 * cells.reach + 1) * self.n_terms * self.series_size
        cell_cost = CELL_OVERHEAD_PAIRS + operations / OPERATIONS_PER_PAIR
        self.crowded = (pairs > cell_cost) & ~cells.are_farthest
        most = (
            int(SERIES_BYTES + SERIES_BYTES_PER_ROW * cells.counts.sum()) // 8 // self.series_size
        )
        if self.crowded.sum() > most:
            self.crowded[np.argsort(-pairs * self.crowded, kind="stable")[most:]] = False
        row_cost = self.series_size / OPERATIONS_PER_PAIR
        costs = np.where(self.crowded, cell_cost + row_cost * cells.counts, pairs)
        self.cost_in_pairs = float(costs.sum())
        self.near_thin = cells.around(~self.crowded) > 0
        self.steps = cells.translation_steps(cells.keys[self.crowded]) if self.crowded.any() else []

    def _moments(self, sample: int, weights: Weights) -> np.ndarray:
        moments = np.zeros((np.count_nonzero(self.crowded), self.series_size))
        self._visit(
            sample, moments, None if weights is None else np.ascontiguousarray(weights, float), None
        )
        return moments

    def _translated(self, series: np.ndarray) -> np.ndarray:
        for sources, matrices in zip(self.steps, self.matrices, strict=False):
            series = driver.translate_cells(DOUBLE, series, sources, matrices)
        return series

    def _visit(self, sample: int, series: np.ndarray, weights: Weights, out: Weights) -> None:
        """Add the moments of the rows in crowded cells to `series`, or its values to `out`."""
        grid, of_run = self.cells.samples[sample], self.cells.of_runs[sample]
        (runs,) = np.nonzero(self.crowded[of_run])
        runs = runs[np.argsort(of_run[runs], kind="stable")]
        cells = (self.crowded.cumsum() - 1)[of_run[runs]]
        # A task ends with its cell, or when it has enough rows.
        (starts,) = np.nonzero(
            np.diff(cells + grid.runs[runs, 4].cumsum() // TASK_ROWS, prepend=-1)
        )
        bounds = np.append(starts, len(runs))
        driver.visit_cells(
            DOUBLE, grid, runs, bounds, cells[starts], self.n_terms, series, weights, out
        )

    def _pair_sums(
        self, target: int, source: int, weights: Weights
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Rows of the target and their sums, over the pairs that have a row in a thin cell."""
        cells, thin, results = self.cells, ~self.crowded, []
        if not thin.any():
            return []
        for targets, sources in (thin, self.near_thin), (self.near_thin & self.crowded, thin):
            rows, keys = cells.rows_in(target, targets)
            others, other_keys = cells.rows_in(source, sources)
            if not len(rows) or not len(others):
                continue
            down = Rows(self.samples[target], order=rows)
            across = Rows(self.samples[source], order=others)
            sums = np.zeros(len(rows))
            # In each adjoining column of boxes, a row's neighbours are consecutive.
            for step in cells.steps_to_boxes(len(self.matrices) - 1):
                first = np.searchsorted(other_keys, keys + (step - cells.reach))
                stop = np.searchsorted(other_keys, keys + (step + cells.reach), "right")
                band = TileGram(down, [self.kernel], across, (first, stop))
                sums += band.sums(None if weights is None else weights[others])[0]
            results.append((rows, sums))
        return results


def _rounded_down(width: float) -> float:
    mantissa, exponent = math.frexp(width)
    return math.ldexp(math.floor(mantissa * 2**WIDTH_BITS), exponent - WIDTH_BITS)


def _translations(width: float, n_terms: int, reach: int) -> np.ndarray:
    """[offset, p, q]: the kernel's coefficient of T_p(source) T_q(target) on one axis.

    The target's cell lies `offset` cells after the source's, and `width` is in sigmas.
    """
    angles = (np.arange(2 * n_terms) + 0.5) * (np.pi / (2 * n_terms))
    nodes, offsets = np.cos(angles) / 2, np.arange(-reach, reach + 1)[:, None, None]
    values = np.exp(-0.5 * (width * (offsets + nodes - nodes[:, None])) ** 2)
    transform = np.cos(np.arange(n_terms)[:, None] * angles) / n_terms
    transform[0] /= 2
    halfway = np.einsum("ps,ost->opt", transform, values)
    return np.ascontiguousarray(np.einsum("opt,qt->opq", halfway, transform))
