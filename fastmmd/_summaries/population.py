"""The candidates for a summary, and what they should represent."""

from collections.abc import Iterator, Sequence

import numpy as np

from fastmmd._engine import (
    KernelLike,
    Rows,
    Sample,
    Weights,
    gram,
    kernel_row,
    runs_in_linear_time,
    working_dtype,
)
from fastmmd._mmd2 import total_within
from fastmmd._summaries.embedding import MeanEmbedding
from fastmmd._summaries.interpolation import EXACT_ROWS, Sums, interpolate

Members = np.ndarray | slice

METHODS = ["auto", "exact", "landmarks"]
AUTO_LANDMARK_ROWS = 50_000
# A class with fewer rows keeps no packed copy, whose padding would outweigh it.
SMALL_CLASS = 192
SMALL_CLASS_VALUES = 1 << 19  # that are summed together


class Population:
    """Candidate rows, which stand for `target` or else for themselves, weighted.

    With `classes`, a number for each row, kernels are zero between classes.
    """

    def __init__(
        self,
        sample: Sample,
        classes: np.ndarray | None,
        weights: Weights,
        target: Sample | None,
        method: str,
    ) -> None:
        if target is not None and target.dtype != sample.dtype:
            both, count = sample.stacked(target), len(sample)  # for one precision
            sample, target = both.subset(np.arange(count)), both.subset(np.arange(count, len(both)))
        self.sample, self.classes, self.weights, self.target = sample, classes, weights, target
        self.dtype = working_dtype([sample.dtype])
        self.mass = len(sample) if weights is None else float(weights.sum())
        rows = max(len(sample), len(target or ()))
        self.uses_landmarks = method == "landmarks" or (
            method == "auto" and rows >= AUTO_LANDMARK_ROWS
        )
        self._large_parts: dict[int, tuple[Members, Sample]] = {0: (slice(None), sample)}
        if classes is not None:
            self._by_class, self._sizes = np.argsort(classes, kind="stable"), np.bincount(classes)
            self._starts, self._large_parts = self._sizes.cumsum() - self._sizes, {}
            large = np.flatnonzero(self._sizes >= SMALL_CLASS).tolist()
            self._large_parts = {label: self._part(label) for label in large}

    def embed(self, kernels: Sequence[KernelLike], progress: bool) -> list[MeanEmbedding]:
        """Of the first kernel, and of the others if they can share its exact pass."""
        if self._estimates(kernels[0], self.sample) and len(kernels) > 1:
            return self.embed(kernels[:1], progress)
        if any(self._estimates(kernel, self.sample) for kernel in kernels[1:]):
            kernels = kernels[:1]
        diagonals = gram(self.sample, kernels).diagonal()
        sums, errors, offset = np.empty(diagonals.shape), None, 0.0
        for members, part in self._large_parts.values():
            exact = self._sums(members, part, kernels[0], diagonals[0])
            estimate = interpolate(exact, progress) if self._estimates(kernels[0], part) else None
            if estimate is None:
                sums[:, members] = gram(part, kernels, self.target, progress=progress).sums(
                    exact.weights
                )
                continue
            errors = np.zeros(len(self.sample)) if errors is None else errors
            sums[0, members], errors[members] = estimate.sums, estimate.errors / self._total
            offset += estimate.missing_total / self._total**2
        for members, within in self._small_class_sums(kernels):
            sums[:, members] = within
        sums /= self._total
        return [
            MeanEmbedding(self, kernel, others, diagonal, errors, offset)
            for kernel, others, diagonal in zip(kernels, sums, diagonals, strict=True)
        ]

    def shares(self) -> np.ndarray | float:
        """Each row's share of the whole weight."""
        return (1.0 if self.weights is None else self.weights) / self.mass

    def row(self, kernel: KernelLike, index: int) -> np.ndarray:
        """The kernel between one candidate and all."""
        members, part = self._part(0 if self.classes is None else self.classes[index])
        (values,) = kernel_row(part, (kernel,), self.sample.take(np.array([index])))
        if self.classes is None:
            return values
        row = np.zeros(len(self.sample), values.dtype)
        row[members] = values
        return row

    def combination(
        self, kernel: KernelLike, indices: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """The weighted sum of several candidates' rows."""
        total = np.zeros(len(self.sample))
        for chosen, members, part in self._parts_of(indices):
            points = Rows(self.sample.take(indices[chosen]))
            total[members] = gram(part, (kernel,), points).sums(weights[chosen])[0]
        return total

    def exact_others(
        self, kernel: KernelLike, diagonal: np.ndarray, indices: np.ndarray
    ) -> np.ndarray:
        """μ at these rows, without their own terms."""
        others = np.empty(len(indices))
        for chosen, members, part in self._parts_of(indices):
            within = (
                indices if isinstance(members, slice) else np.searchsorted(members, indices[chosen])
            )
            others[chosen] = self._sums(members, part, kernel, diagonal).at(within)
        return others / self._total

    def target_term(self, kernel: KernelLike) -> float:
        """The mean kernel value within the target."""
        assert self.target is not None
        if self.uses_landmarks and len(self.target) > EXACT_ROWS:
            itself = Population(self.target, None, None, None, "landmarks")
            return itself.embed([kernel], False)[0].own_term()
        return total_within(self.target, [kernel]) / len(self.target) ** 2

    @property
    def _total(self) -> float:
        return self.mass if self.target is None else len(self.target)

    def _estimates(self, kernel: KernelLike, part: Sample) -> bool:
        if not self.uses_landmarks or runs_in_linear_time(part, kernel):
            return False
        # An exact pass visits half the pairs within a sample, but all pairs with a target.
        return (
            len(part) if self.target is None else 2 * min(len(part), len(self.target))
        ) > EXACT_ROWS

    def _sums(
        self, members: Members, part: Sample, kernel: KernelLike, diagonal: np.ndarray
    ) -> Sums:
        weights = None if self.weights is None else self.weights[members]
        return Sums(part, kernel, self.target, weights, diagonal[members])

    def _part(self, label: int) -> tuple[Members, Sample]:
        if label in self._large_parts:
            return self._large_parts[label]
        members = self._by_class[self._starts[label] :][: self._sizes[label]]
        return members, self.sample.subset(members)

    def _parts_of(self, indices: np.ndarray) -> Iterator[tuple[Members, Members, Sample]]:
        """For each class among these rows: which of them are in it, and its part."""
        if self.classes is None:
            yield slice(None), *self._part(0)
            return
        for label in np.unique(self.classes[indices]).tolist():
            yield self.classes[indices] == label, *self._part(label)

    def _small_class_sums(
        self, kernels: Sequence[KernelLike]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Many classes at a time, by a band that keeps each row to earlier rows of its class."""
        if self.classes is None:
            return
        rows = self._by_class[self._sizes[self.classes[self._by_class]] < SMALL_CLASS]
        labels, step = self.classes[rows], SMALL_CLASS_VALUES // self.sample.n_features + 1
        cuts = np.unique(np.searchsorted(labels, labels[step::step]))
        for members in filter(len, np.split(rows, cuts)):
            own, part = self.classes[members], Rows(self.sample.take(members))
            weights = None if self.weights is None else self.weights[members]
            band = np.searchsorted(own, own), np.arange(len(own))
            yield members, np.add(*gram(part, kernels, part, band=band).both_sums(weights, weights))
