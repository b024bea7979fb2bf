"""Summaries of a data set by prototypes and criticisms."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import summary_kernel
from fastmmd._engine import KernelLike
from fastmmd._input import (
    as_choice,
    as_labels,
    as_weights,
    as_whole_number,
    check_row_count,
    number_labels,
)
from fastmmd._summaries.advice import check_bandwidth
from fastmmd._summaries.criticisms import REGULARIZATIONS, select_criticisms
from fastmmd._summaries.data_set import DataSet
from fastmmd._summaries.embedding import MeanEmbedding
from fastmmd._summaries.matching import equal_rows
from fastmmd._summaries.population import METHODS, Population
from fastmmd._summaries.prototypes import Greedy
from fastmmd._summaries.selection import Selection
from fastmmd._summaries.weighted import WeightedGreedy, check_solver
from fastmmd._warnings import BandwidthWarning
from fastmmd.kernels import Kernel
from fastmmd.kernels.energy_kernel import check_positive_definite
from fastmmd.kernels.kernel import as_kernel, bind

__all__ = ["BandwidthWarning", "MMDCritic", "Selection"]


class MMDCritic:
    """Picks prototypes, which represent a data set, and criticisms, which they represent worst.

    The mean kernel value μ of each row is computed on first use. No Gram matrix is stored.

    Parameters
    ----------
    X : array_like or table
        Rows by features. They are not copied, so do not change them while the object is in use.
    prototype_kernel : Kernel, optional
        By default RBF at a third of the median distance, with a table's columns each measured in
        their own spread.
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
    method : {"auto", "exact", "landmarks"}
        How to find μ. "exact" visits all pairs. "landmarks" estimates it in linear time, and makes
        it exact for the rows that could win a pick. "auto" takes landmarks from 50,000 rows.

    Attributes
    ----------
    X, labels, prototype_kernel, criticism_kernel
        As given, with X and labels as arrays and the default kernels filled in. A table that
        holds more than numbers stays a table.

    Notes
    -----
    With μ_j the mean of k(x_j, x) over the data, the MMD² of s prototypes to the data is a
    constant - 2/s Σ μ_p + 1/s² Σ k(p, q). Prototypes lower it greedily [1]_.

    References
    ----------
    .. [1] Kim, Khanna and Koyejo, "Examples are not enough, learn to criticize! Criticism for
       Interpretability", NIPS 2016.
    .. [2] Gurumoorthy, Dhurandhar, Cecchi and Aggarwal, "Efficient Data Representation by
       Selecting Prototypes with Importance Weights", ICDM 2019. The method of ``weighted=True``.

    Examples
    --------
    >>> critic = fastmmd.MMDCritic([0, 1, 2, 10, 11, 12, 30], fastmmd.RBFKernel(2))
    >>> prototypes = critic.select_prototypes(2)
    >>> prototypes.indices
    array([1, 4])
    >>> critic.select_criticisms(1, prototypes).rows
    array([[30]])
    """

    _data_set_type = DataSet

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
        method: str = "auto",
    ) -> None:
        if target is not None and (per_class or sample_weight is not None):
            other = "per_class" if per_class else "sample_weight"
            raise ValueError(f"target does not combine with {other}")
        as_choice(method, "method", METHODS)
        self._data = data = self._data_set_type(X, target, ignore_rounding=prototype_kernel is None)
        self.X, self._sample, count = data.shown, data.sample, len(data.sample)
        self.labels = None if labels is None else as_labels(labels, "labels", count)
        classes = weights = None
        if per_class:
            if self.labels is None:
                raise ValueError("per_class=True needs labels")
            classes = number_labels(labels=self.labels)
        if sample_weight is not None:
            weights = as_weights(sample_weight, "sample_weight", count)
        if prototype_kernel is None:
            prototype_kernel = summary_kernel(self._sample, data.schema)
        self.prototype_kernel = as_kernel(prototype_kernel, "prototype_kernel")
        self.criticism_kernel = as_kernel(
            prototype_kernel if criticism_kernel is None else criticism_kernel, "criticism_kernel"
        )
        self._bound: list[tuple[Kernel, KernelLike]] = []
        for kernel in self.prototype_kernel, self.criticism_kernel:
            self._bind(kernel)  # so that one that does not fit the data is refused now
            if per_class:
                check_positive_definite(kernel, "per_class", self._sample)
        self._population = Population(self._sample, classes, weights, data.target, method)
        self._embeddings: list[MeanEmbedding] = []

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
        start : Selection, array_like or table, optional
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
            check_positive_definite(self.prototype_kernel, "weighted", self._sample)
            check_solver()
        first = [] if start is None else self._data.indices_of(start, "start").tolist()
        if len(first) > n:
            raise ValueError(f"n counts the {len(first)} rows of start too, got n={n}")
        if len(set(first)) < len(first):
            raise ValueError("start holds a row more often than X does")
        embedding = self._embedding(self.prototype_kernel, self.criticism_kernel, progress)
        greedy = WeightedGreedy(embedding, n) if weighted else Greedy(embedding)
        mmd2 = greedy.extend(n, first, progress)
        if refine:
            first, greedy = greedy.swapped(progress), Greedy(embedding)
            mmd2 = greedy.extend(n, first, False)
        indices = np.array(greedy.indices, np.int64)
        check_bandwidth(
            "prototype_kernel", self.prototype_kernel, embedding, indices, self._data.schema
        )
        weights = greedy.weights if isinstance(greedy, WeightedGreedy) else None
        return self._data.selection(indices, self.labels, mmd2=mmd2, weights=weights)

    def select_criticisms(
        self,
        n: int,
        protos: Selection | ArrayLike,
        regularization: str | None = "coverage",
        *,
        progress: bool = False,
    ) -> Selection:
        """Pick n rows of the kinds that the prototypes miss.

        Parameters
        ----------
        n : int
            How many. Rows equal to a prototype are no candidates.
        protos : Selection, array_like or table
            The prototypes, which must be rows of X.
        regularization : {"coverage", "logdet", "iterative", None}
            "coverage" takes the rows that the prototypes and earlier criticisms cover least. The
            others take the largest witness in size, as the paper does, which in more than a few
            columns lies right beside a prototype. "logdet" adds each row's gain in the
            log-determinant of the criticisms' Gram matrix, and "iterative" counts each criticism
            as a prototype from then on.
        progress : bool
            Show progress bars.

        Returns
        -------
        Selection
            With ``witness``.

        Notes
        -----
        The witness is μ_j less the mean of k(p, j) over the s prototypes. For "coverage", c_j is
        the sum of k(p, j) over the prototypes and the criticisms so far, divided by s. The next
        criticism has the largest Pearson residual (μ_j - c_j) / √μ_j, or the largest μ_j - c_j if
        the kernel can be negative.
        """
        n = as_whole_number(n, "n", 1, len(self._sample))
        as_choice(regularization, "regularization", REGULARIZATIONS)
        if regularization == "logdet":
            check_positive_definite(self.criticism_kernel, 'regularization="logdet"', self._sample)
        prototypes = self._data.indices_of(protos, "protos")
        free = equal_rows(self._sample, self._sample.take(prototypes)) < 0
        if n > free.sum():
            raise ValueError(
                f"n must be at most {free.sum()}, the rows that differ from all prototypes, got {n}"
            )
        embedding = self._embedding(self.criticism_kernel, self.prototype_kernel, progress)
        weights = protos.weights if isinstance(protos, Selection) else None
        indices, witness = select_criticisms(
            embedding, n, prototypes, weights, free, regularization, progress
        )
        check_bandwidth(
            "criticism_kernel", self.criticism_kernel, embedding, indices, self._data.schema
        )
        return self._data.selection(indices, self.labels, witness=witness)

    def assign(self, protos: Selection | ArrayLike, X: ArrayLike | None = None) -> np.ndarray:
        """For each row, the position in `protos` of its nearest prototype.

        Distances are Euclidean, in units of σ if the prototype kernel has one for each column.

        Parameters
        ----------
        protos : Selection, array_like or table
            The prototypes, which must be rows of the data set.
        X : array_like or table, optional
            The rows to assign; by default the data set itself.

        Returns
        -------
        ndarray of int
        """
        prototypes = self._data.indices_of(protos, "protos")
        check_row_count(len(prototypes), "protos", 1)
        return self._data.nearest(X, prototypes, self._bind(self.prototype_kernel))

    def _bind(self, kernel: Kernel) -> KernelLike:
        for known, bound in self._bound:
            if known is kernel:
                return bound
        bound = bind(as_kernel(kernel), self._data.schema, self._sample)
        self._bound = [*self._bound, (kernel, bound)]
        return bound

    def _embedding(self, kernel: Kernel, later: Kernel, progress: bool) -> MeanEmbedding:
        """For one selection. The kernel needed `later` may share the pass over the distances."""
        now, then, known = self._bind(kernel), self._bind(later), self._embeddings
        if not any(each.kernel == now for each in known):
            known = [each for each in known if each.kernel == then]
            kernels = [now] if known or then == now else [now, then]
            self._embeddings = known = known + self._population.embed(kernels, progress)
        return next(each for each in known if each.kernel == now).for_selection()


def data_set_of(critic: MMDCritic) -> DataSet:
    """For the parts of this package that show a critic's rows."""
    if not isinstance(critic, MMDCritic):
        raise TypeError(f"critic must be an MMDCritic, got {type(critic).__name__}")
    return critic._data
