"""The candidates, what they should represent, and how a kernel sees the two."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fastmmd._engine import Rows, Sample, gram
from fastmmd._input import working_dtype
from fastmmd.kernels import Kernel

Members = np.ndarray | slice
MOST_SUSPECTS = 16


class Population:
    """Candidate rows, which stand for `target` or else for themselves, weighted.

    With `classes`, a number for each row, kernels are zero between classes.
    """

    def __init__(
        self,
        sample: Sample,
        classes: np.ndarray | None = None,
        weights: np.ndarray | None = None,
        target: Sample | None = None,
    ) -> None:
        if target is not None and target.dtype != sample.dtype:
            both, count = sample.stacked(target), len(sample)  # for one precision
            sample, target = both.subset(np.arange(count)), both.subset(np.arange(count, len(both)))
        self.sample, self.classes, self.weights, self.target = sample, classes, weights, target
        self.dtype = working_dtype([sample.dtype])
        self.parts: list[tuple[Members, Sample]] = [(slice(None), sample)]
        if classes is not None:
            ends = np.bincount(classes).cumsum()[:-1]
            by_class = np.split(np.argsort(classes, kind="stable"), ends)
            self.parts = [(members, sample.subset(members)) for members in by_class]
        self.mass = len(sample) if weights is None else float(weights.sum())

    def survey(self, kernels: Sequence[Kernel], progress: bool) -> list["Landscape"]:
        others, diagonals = np.empty((2, len(kernels), len(self.sample)))
        for members, part in self.parts:
            pairs = gram(part, kernels, progress=progress)
            diagonals[:, members] = pairs.diagonal()
            if self.target is None:
                weights = None if self.weights is None else self.weights[members]
                others[:, members] = pairs.sums(weights) / self.mass
        if self.target is not None:
            others = gram(self.sample, kernels, self.target, progress=progress).sums()
            others /= len(self.target)
        return [Landscape(self, *each) for each in zip(kernels, others, diagonals, strict=True)]

    def shares(self) -> np.ndarray:
        """Each row's share of the whole weight."""
        return (np.ones(len(self.sample)) if self.weights is None else self.weights) / self.mass

    def part_of(self, index: int) -> tuple[Members, Sample]:
        return self.parts[0 if self.classes is None else self.classes[index]]


class Landscape:
    """A population under one kernel. `means` is μ, and `others` is μ without the row's own term."""

    def __init__(
        self, population: Population, kernel: Kernel, others: np.ndarray, diagonal: np.ndarray
    ) -> None:
        self.population, self.kernel = population, kernel
        self.others, self.diagonal = others, diagonal
        self.means = others
        if population.target is None:
            self.means = others + diagonal * population.shares()
        # Gains closer than this are equal. Sums of doubles gather more roundings.
        self.resolution = 2.0**-24 if population.dtype.itemsize == 4 else 2.0**-48
        self.tolerance = self.resolution * float(np.abs(self.means).max())

    @cached_property
    def own_term(self) -> float:
        """The mean kernel value within what is represented."""
        target = self.population.target
        if target is None:
            return float((self.means * self.population.shares()).sum())
        pairs = gram(target, [self.kernel])
        return float((pairs.sums() + pairs.diagonal()).sum()) / len(target) ** 2

    def row(self, index: int) -> np.ndarray:
        """The kernel between one candidate and all."""
        members, part = self.population.part_of(index)
        point = Rows(self.population.sample.take(np.array([index])))
        values = gram(part, (self.kernel,), point).matrix()[0, :, 0]
        if self.population.classes is None:
            return values
        row = np.zeros(len(self.means), values.dtype)
        row[members] = values
        return row

    def combination(self, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of several candidates' rows."""
        population, total = self.population, np.zeros(len(self.means))
        classes = (
            np.zeros_like(indices) if population.classes is None else population.classes[indices]
        )
        for label in np.unique(classes):
            members, part = population.parts[label]
            points = Rows(population.sample.take(indices[classes == label]))
            total[members] = gram(part, (self.kernel,), points).sums(weights[classes == label])[0]
        return total

    def first_twin(self, index: int, suspects: np.ndarray) -> int:
        """The first of `suspects` that equals this row: rounding must not choose among twins."""
        (alike,), classes = suspects[:index].nonzero(), self.population.classes
        if classes is not None:
            alike = alike[classes[alike] == classes[index]]
        if not len(alike):
            return index
        indices = np.append(alike[:MOST_SUSPECTS], index)
        rows = self.population.sample.take(indices)
        return int(indices[(rows == rows[-1]).all(axis=1).argmax()])
