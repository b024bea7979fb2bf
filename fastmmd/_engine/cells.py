"""The occupied cells of a grid, and which of them are neighbours."""

import math
from itertools import product

import numpy as np

from fastmmd._core.driver import FARTHEST_CELL, GRID_CHUNK_ROWS, GridRows


class Cells:
    """The cells in which some samples have rows, numbered in the order of their keys.

    A key is a cell's coordinates as one integer, so that a step along an axis is an addition.
    Cells up to `reach` steps apart on every axis are neighbours. A box is `reach` cells wide,
    so a cell's neighbours all lie in the boxes around its own.
    """

    def __init__(self, samples: list[GridRows], n_axes: int, reach: int) -> None:
        self.samples, self.reach = samples, reach
        runs = np.concatenate([sample.runs for sample in samples])
        coordinates = [_squeezed(runs[:, axis], reach) for axis in range(n_axes)]
        sizes = [int(each.max()) + reach + 1 for each in coordinates]
        self.have_keys = math.prod(sizes) < 2**63
        if not self.have_keys:
            return
        self.strides = np.array([math.prod(sizes[axis + 1 :]) for axis in range(n_axes)], np.int64)
        keys = sum(each * stride for each, stride in zip(coordinates, self.strides, strict=True))
        self.keys, some_run, of_run = np.unique(keys, return_index=True, return_inverse=True)
        self.coordinates = np.array([each[some_run] for each in coordinates])
        self.counts = np.bincount(of_run, runs[:, 4])
        # The core lumps all that lies beyond into these, so they have no width.
        self.are_farthest = (np.abs(runs[some_run, :3]) >= FARTHEST_CELL).any(axis=1)
        self.of_runs = np.split(of_run, np.cumsum([len(each.runs) for each in samples])[:-1])

    def steps_to_boxes(self, n_axes: int) -> list[int]:
        """What to add to a key, to move by -1, 0 or 1 on each of the first axes."""
        moves = product((-1, 0, 1), repeat=n_axes)
        return [sum(map(int, self.strides[:n_axes] * move)) for move in moves]

    def around(self, values: np.ndarray) -> np.ndarray:
        """For each cell, the sum of the cells' values in the boxes around it."""
        keys = (self.coordinates // self.reach * self.strides[:, None]).sum(axis=0)
        boxes, of_cell = np.unique(keys, return_inverse=True)
        in_box = np.append(np.bincount(of_cell, values), 0)  # the last is for an empty box
        steps = np.array(self.steps_to_boxes(len(self.strides)))
        return in_box[positions_in(boxes, boxes[:, None] + steps)].sum(axis=1)[of_cell]

    def rows_in(self, sample: int, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A sample's rows in the chosen cells, and their sorted keys within columns of boxes.

        Such a key has the box on all axes but the last, and the cell on that.
        """
        (runs,) = np.nonzero(chosen[self.of_runs[sample]])
        coordinates = self.coordinates[:, self.of_runs[sample][runs]]
        coordinates[:-1] //= self.reach
        keys = (coordinates * self.strides[:, None]).sum(axis=0)
        order = np.argsort(keys, kind="stable")
        starts, counts = self.samples[sample].runs[runs[order], 3:].T
        places = np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)
        rows = places - places % GRID_CHUNK_ROWS + self.samples[sample].order[places]
        return rows, keys[order].repeat(counts)

    def translation_steps(self, keys: np.ndarray) -> list[np.ndarray]:
        """For each axis, [cell after the step, offset]: the cell before it, or -1.

        The steps lead from the given cells back to them, through just the cells on the way.
        """
        offsets = np.arange(-self.reach, self.reach + 1)
        needed = [keys]  # after each step
        for stride in self.strides[:0:-1]:
            needed.insert(0, np.unique(needed[0][:, None] + offsets * stride))
        steps = []
        for stride, after in zip(self.strides, needed, strict=True):
            sources = positions_in(keys, after[:, None] - offsets * stride)
            reached = sources.max(axis=1) >= 0
            steps.append(sources[reached])
            keys = after[reached]
        return steps


def positions_in(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted key stands among the sorted ones, or -1."""
    positions = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[positions] == wanted, positions, -1)


def _squeezed(coordinates: np.ndarray, reach: int) -> np.ndarray:
    """With gaps that no kernel bridges made small, and room for a step to either side."""
    distinct, positions = np.unique(coordinates, return_inverse=True)
    gaps = np.minimum(np.diff(distinct, prepend=distinct[0]), 2 * reach)
    return (gaps.cumsum() + reach)[positions]
