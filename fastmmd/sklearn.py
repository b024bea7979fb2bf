"""A scikit-learn classifier that predicts by the nearest prototype. Needs the extra ``sklearn``."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Rows
from fastmmd._extras import needs_extra
from fastmmd._input import as_rows, as_whole_number, is_dask
from fastmmd._summaries.matching import nearest_rows
from fastmmd.kernels import Kernel
from fastmmd.mmd_critic import MMDCritic

with needs_extra("sklearn", "fastmmd.sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data

__all__ = ["PrototypeClassifier"]


class PrototypeClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the label of the nearest of a few training rows, picked by per-class MMD-Critic.

    Parameters
    ----------
    n_prototypes : int
        How many in all. Each class gets at least one, and no row is taken twice.
    kernel : Kernel, optional
        By default RBF at a third of the median distance.

    Attributes
    ----------
    classes_ : ndarray
        The labels seen.
    prototype_indices_ : ndarray of int
        The prototypes' positions in the training rows.
    prototypes_, prototype_labels_ : ndarray
        The prototypes, and their labels.
    kernel_ : Kernel
        The kernel that was used.

    Examples
    --------
    >>> from fastmmd.sklearn import PrototypeClassifier
    >>> model = PrototypeClassifier(2).fit([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> model.predict([[6]]).tolist(), model.nearest_prototype([[6]]).tolist()
    (['b'], [4])
    """

    def __init__(self, n_prototypes: int = 100, kernel: Kernel | None = None) -> None:
        self.n_prototypes = n_prototypes
        self.kernel = kernel

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Pick the prototypes.

        Parameters
        ----------
        X : array_like
            Rows by features.
        y : array_like
            A label for each row.

        Returns
        -------
        PrototypeClassifier
            This object.
        """
        wanted = as_whole_number(self.n_prototypes, "n_prototypes")
        rows, labels = validate_data(self, _guarded(X), y)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        critic = MMDCritic(rows, self.kernel, labels=classes, per_class=True)
        self.kernel_ = critic.prototype_kernel
        indices = critic.select_prototypes(min(max(wanted, len(self.classes_)), len(rows))).indices
        for missing in np.setdiff1d(classes, classes[indices]):
            # The last pick of a class that has several makes way.
            (spare,) = np.nonzero(np.bincount(classes[indices])[classes[indices]] > 1)
            (members,) = np.nonzero(classes == missing)
            best = MMDCritic(rows[members], self.kernel_).select_prototypes(1).indices[0]
            indices[spare[-1]] = members[best]
        self.prototype_indices_ = indices
        self.prototypes_, self.prototype_labels_ = rows[indices], labels[indices]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each row's nearest prototype.

        Parameters
        ----------
        X : array_like
            Rows by features.

        Returns
        -------
        ndarray
        """
        positions = self._positions(X)
        return self.prototype_labels_[positions]

    def nearest_prototype(self, X: ArrayLike) -> np.ndarray:
        """For each row, the index in the training rows of the prototype that decides its label.

        Parameters
        ----------
        X : array_like
            Rows by features.

        Returns
        -------
        ndarray of int
        """
        positions = self._positions(X)
        return self.prototype_indices_[positions]

    def _positions(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        names = list(getattr(self, "feature_names_in_", ()))
        if names and set(getattr(X, "columns", ())) == set(names):
            X = X[names]
        rows = validate_data(self, _guarded(X), reset=False)
        return nearest_rows(Rows(rows), self.prototypes_, self.kernel_)


def _guarded(X: Any) -> Any:
    """scikit-learn would drop a mask, and gather a Dask array, without a word."""
    return as_rows(X, "X")[0] if np.ma.isMaskedArray(X) or is_dask(X) else X
