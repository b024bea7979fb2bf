"""Sums of the energy kernel, -|x - y|, on one feature: they need only a sort."""

import numpy as np

from fastmmd._engine.interface import Weights
from fastmmd._engine.reals import check_overflow


class SortedLine:
    """One or two samples of numbers, which the methods name by their position."""

    def __init__(self, samples: list[np.ndarray]) -> None:
        self.samples = samples

    def sums(self, target: int, source: int, weights: Weights) -> np.ndarray:
        """For each value of one sample, the weighted sum over the other, or over itself."""
        order = np.argsort(self.samples[target])
        sums = np.empty(len(order))
        at = self.samples[target][order].astype(float, copy=False)
        with np.errstate(over="ignore", invalid="ignore"):
            sums[order] = _Distances(self.samples[source], weights).at(at)
        check_overflow(sums)
        return np.negative(sums, out=sums)

    def totals(self, x_weights: Weights, y_weights: Weights) -> tuple[float, float, float]:
        """Over the ordered pairs within the first sample, within the second, and between."""
        with np.errstate(over="ignore", invalid="ignore"):
            x, y = _Distances(self.samples[0], x_weights), _Distances(self.samples[1], y_weights)
            between = y.at(x.values)
            if x.weights is not None:
                between *= x.weights
            return -x.total(), -y.total(), -between.sum()


class _Distances:
    """Weighted distances to a sample.

    All sums are built from the gaps between neighbours, so that no offset costs digits.
    """

    def __init__(self, values: np.ndarray, weights: Weights) -> None:
        if weights is None:
            self.values, self.weights = np.sort(values).astype(float, copy=False), None
            self.up_to = np.arange(1.0, len(values) + 1)  # the weight up to and with each value
            self.from_on = self.up_to[::-1]
        else:
            order = np.argsort(values)
            self.values, self.weights = values[order].astype(float, copy=False), weights[order]
            self.up_to, self.from_on = self.weights.cumsum(), self.weights[::-1].cumsum()[::-1]
        gaps = np.diff(self.values)
        # A gap counts for the values above it with the weight below it, and the other way round.
        self.upward, self.downward = gaps * self.up_to[:-1], gaps * self.from_on[1:]

    def total(self) -> float:
        return 2 * float((self.upward * self.from_on[1:]).sum())

    def at(self, points: np.ndarray) -> np.ndarray:
        """The sum of the distances from each of the sorted points."""
        at_values = np.zeros(len(self.values))
        np.cumsum(self.upward, out=at_values[1:])
        at_values[:-1] += self.downward[::-1].cumsum()[::-1]
        # Between the values the sum is linear, and beyond them its slope is the whole weight.
        sums = np.interp(points, self.values, at_values)
        low, high = np.searchsorted(points, self.values[[0, -1]])
        sums[:low] += (self.values[0] - points[:low]) * self.up_to[-1]
        sums[high:] += (points[high:] - self.values[-1]) * self.up_to[-1]
        return sums
