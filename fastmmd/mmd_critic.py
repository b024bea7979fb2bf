"""Summaries of a data set by prototypes and criticisms."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import summary_kernel
from fastmmd._engine import Rows, Sample
from fastmmd._input import (
    Columns,
    as_choice,
    as_labels,
    as_rows,
    as_weights,
    as_whole_number,
    check_row_count,
    number_labels,
)
from fastmmd._summaries.advice import BandwidthWarning, check_bandwidth
from fastmmd._summaries.criticisms import select_criticisms
from fastmmd._summaries.matching import equal_rows, locate, nearest_rows
from fastmmd._summaries.population import Landscape, Population
from fastmmd._summaries.prototypes import Greedy
from fastmmd._summaries.selection import Selection
from fastmmd._summaries.weighted import WeightedGreedy, check_solver
from fastmmd.kernels import Kernel
from fastmmd.kernels.energy_kernel import check_positive_definite
from fastmmd.kernels.kernel import as_kernel

__all__ = ["BandwidthWarning", "MMDCritic", "Selection"]


class MMDCritic:
    """Picks prototypes, which represent a data set, and criticisms, which they represent worst.

    This is the method of Kim, Khanna and Koyejo (2016). The mean kernel value μ of each row
    takes one pass over all pairs, on first use. No Gram matrix is stored.

    Parameters
    ----------
    X : array_like
        Rows by features. They are not copied, so do not change them while the object is in use.
    prototype_kernel : Kernel, optional
        By default RBF at ``median_bandwidth(X) / 3``.
    criticism_kernel : Kernel, optional
        By default the prototype kernel.
    labels : array_like, optional
        One for each row. Selections carry those of their rows.
    per_class : bool
        Make the kernels zero between rows with different labels.
    sample_weight : array_like, optional
        A non-negative weight for each row in μ.
    target : array_like, optional
        Pick rows of X that represent these rows. Not with `per_class` or `sample_weight`.

    Attributes
    ----------
    X, labels, prototype_kernel, criticism_kernel
        As given, with X and labels as arrays and the default kernels filled in.

    Examples
    --------
    >>> critic = fastmmd.MMDCritic([0, 1, 2, 10, 11, 12, 30], fastmmd.RBFKernel(2))
    >>> prototypes = critic.select_prototypes(2)
    >>> prototypes.indices
    array([1, 4])
    >>> critic.select_criticisms(1, prototypes).rows
    array([[30]])
    """

    def __init__(
        self,
        X: ArrayLike,
        prototype_kernel: Kernel | None = None,
        criticism_kernel: Kernel | None = None,
        labels: ArrayLike | None = None,
        *,
        per_class: bool = False,
        sample_weight: ArrayLike | None = None,
        target: ArrayLike | None = None,
    ) -> None:
        if target is not None and (per_class or sample_weight is not None):
            other = "per_class" if per_class else "sample_weight"
            raise ValueError(f"target does not combine with {other}")
        self.X, self._sample, columns = self._read(X, "X", None, 1)
        self._columns = cast(Columns, columns)._replace(source="the data set")
        count = len(self._sample)
        self.labels = None if labels is None else as_labels(labels, "labels", count)
        classes = weights = None
        if per_class:
            if self.labels is None:
                raise ValueError("per_class=True needs labels")
            classes = number_labels(labels=self.labels)
        if sample_weight is not None:
            weights = as_weights(sample_weight, "sample_weight", count)
        represented = None if target is None else self._read(target, "target", self._columns, 1)[1]
        if prototype_kernel is None:
            prototype_kernel = summary_kernel(self._sample)
        self.prototype_kernel = as_kernel(prototype_kernel, "prototype_kernel")
        self.criticism_kernel = as_kernel(
            prototype_kernel if criticism_kernel is None else criticism_kernel, "criticism_kernel"
        )
        if per_class:
            check_positive_definite(self.prototype_kernel, "per_class")
            check_positive_definite(self.criticism_kernel, "per_class")
        self._population = Population(self._sample, classes, weights, represented)
        self._landscapes: list[Landscape] = []

    @property
    def sigma(self) -> Any:
        """The bandwidth of the prototype kernel, or None if it has none."""
        return getattr(self.prototype_kernel, "sigma", None)

    def select_prototypes(
        self,
        n: int,
        *,
        start: Selection | ArrayLike | None = None,
        refine: bool = False,
        weighted: bool = False,
        progress: bool = False,
    ) -> Selection:
        """Pick n rows greedily, each the one that lowers MMD² to the data the most.

        With s rows chosen in S, the next maximises 2μ_j - (2 Σ_S k(p, j) + k(j, j)) / (s + 1).
        The lowest index wins among equals.

        Parameters
        ----------
        n : int
            How many, including those of `start`.
        start : Selection or array_like, optional
            Rows of X to begin with.
        refine : bool
            Then swap prototypes, also those of `start`, while that lowers MMD², for up to 10
            passes.
        weighted : bool
            Fit non-negative weights, by ProtoDash. Needs the extra ``weighted``. Not with `refine`.
        progress : bool
            Show progress bars.

        Returns
        -------
        Selection
            With ``mmd2``, and ``weights`` if `weighted`.
        """
        n = as_whole_number(n, "n", 1, len(self._sample))
        if weighted:
            if refine:
                raise ValueError("refine does not combine with weighted")
            check_positive_definite(self.prototype_kernel, "weighted")
            check_solver()
        first = [] if start is None else self._indices(start, "start").tolist()
        if len(first) > n:
            raise ValueError(f"n counts the {len(first)} rows of start too, got n={n}")
        if len(set(first)) < len(first):
            raise ValueError("start holds a row more often than X does")
        landscape = self._landscape(self.prototype_kernel, self.criticism_kernel, progress)
        greedy = WeightedGreedy(landscape, n) if weighted else Greedy(landscape)
        mmd2 = greedy.extend(n, first, progress)
        if refine:
            first, greedy = greedy.swapped(progress), Greedy(landscape)
            mmd2 = greedy.extend(n, first, False)
        indices = np.array(greedy.indices, np.int64)
        check_bandwidth(landscape, indices, "prototype_kernel")
        weights = greedy.weights if isinstance(greedy, WeightedGreedy) else None
        return self._selection(indices, mmd2=mmd2, weights=weights)

    def select_criticisms(
        self,
        n: int,
        protos: Selection | ArrayLike,
        regularization: str | None = "logdet",
        *,
        progress: bool = False,
    ) -> Selection:
        """Pick n rows where the witness w_j = μ_j - mean_S k(p, j) is largest in size.

        Parameters
        ----------
        n : int
            How many. Rows equal to a prototype are no candidates.
        protos : Selection or array_like
            The prototypes, which must be rows of X.
        regularization : {"logdet", "iterative", None}
            How to keep the criticisms apart. "logdet" adds each row's gain in the log-determinant
            of their Gram matrix. "iterative" counts each criticism as a prototype from then on.
        progress : bool
            Show progress bars.

        Returns
        -------
        Selection
            With ``witness``.
        """
        n = as_whole_number(n, "n", 1, len(self._sample))
        as_choice(regularization, "regularization", ["logdet", "iterative", None])
        if regularization == "logdet":
            check_positive_definite(self.criticism_kernel, 'regularization="logdet"')
        prototypes = self._indices(protos, "protos")
        free = equal_rows(self._sample, self._sample.take(prototypes)) < 0
        if n > free.sum():
            raise ValueError(
                f"n must be at most {free.sum()}, the rows that differ from all prototypes, got {n}"
            )
        landscape = self._landscape(self.criticism_kernel, self.prototype_kernel, progress)
        weights = protos.weights if isinstance(protos, Selection) else None
        indices, witness = select_criticisms(
            landscape, n, prototypes, weights, free, regularization, progress
        )
        check_bandwidth(landscape, indices, "criticism_kernel")
        return self._selection(indices, witness=witness)

    def assign(self, protos: Selection | ArrayLike, X: ArrayLike | None = None) -> np.ndarray:
        """For each row, the position in `protos` of its nearest prototype.

        Distances are Euclidean, in units of σ if the prototype kernel has one for each column.

        Parameters
        ----------
        protos : Selection or array_like
            The prototypes, which must be rows of the data set.
        X : array_like, optional
            The rows to assign; by default the data set itself.

        Returns
        -------
        ndarray of int
        """
        sample = self._sample if X is None else self._read(X, "X", self._columns, 0)[1]
        prototypes = self._indices(protos, "protos")
        check_row_count(len(prototypes), "protos", 1)
        return nearest_rows(sample, self._sample.take(prototypes), self.prototype_kernel)

    def _landscape(self, kernel: Kernel, later: Kernel, progress: bool) -> Landscape:
        """Computed once. The kernel needed `later` shares the pass over the distances."""
        known = self._landscapes
        if not any(each.kernel == kernel for each in known):
            known = [each for each in known if each.kernel == later]
            kernels = [kernel] if known or later == kernel else [kernel, later]
            self._landscapes = known = known + self._population.survey(kernels, progress)
        return next(each for each in known if each.kernel == kernel)

    def _read(
        self, data: Any, name: str, like: Columns | None, least: int
    ) -> tuple[Any, Sample, Columns | None]:
        rows, columns = as_rows(data, name, like, least=least)
        return rows, Rows(rows, reused=like is None), columns

    def _indices(self, chosen: Selection | ArrayLike, name: str) -> np.ndarray:
        if isinstance(chosen, Selection):
            indices, chosen = chosen.indices, chosen.rows
            known = indices.max() < len(self._sample)
            if known and np.array_equal(self._sample.take(indices), chosen):
                return indices
        return locate(self._sample, as_rows(chosen, name, self._columns, least=0)[0], name)

    def _selection(self, indices: np.ndarray, **figures: np.ndarray | None) -> Selection:
        labels = None if self.labels is None else self.labels[indices]
        return Selection(self._sample.take(indices), labels, indices, **figures)
