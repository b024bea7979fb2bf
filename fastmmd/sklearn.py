"""A scikit-learn classifier that predicts by the nearest prototype. Needs the extra ``sklearn``."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Rows
from fastmmd._extras import needs_extra
from fastmmd._input import as_rows, as_whole_number, is_dask, is_table
from fastmmd._input.arrays import may_hold_masks
from fastmmd._input.tables import are_named_rows
from fastmmd._summaries.matching import nearest_rows, with_gaps_filled
from fastmmd._summaries.population import Population
from fastmmd._summaries.prototypes import Greedy
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import bind
from fastmmd.mmd_critic import MMDCritic, data_set_of

with needs_extra("sklearn", "fastmmd.sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

__all__ = ["PrototypeClassifier"]


class PrototypeClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the label of the nearest of a few training rows, picked by per-class MMD-Critic.

    Parameters
    ----------
    n_prototypes : int
        How many in all. Each class gets at least one, and no row is taken twice.
    kernel : Kernel, optional
        By default RBF at a third of the median distance, with a table's columns each measured in
        their own spread.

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

    Notes
    -----
    This is the nearest-prototype classifier of [1]_, with a kernel that is 0 between classes.

    References
    ----------
    .. [1] Kim, Khanna and Koyejo, "Examples are not enough, learn to criticize! Criticism for
       Interpretability", NIPS 2016.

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
        X : array_like or table
            Rows by features.
        y : array_like
            A label for each row.

        Returns
        -------
        PrototypeClassifier
            This object.
        """
        wanted = as_whole_number(self.n_prototypes, "n_prototypes")
        if _is_for_scikit_learn(X):
            X, y = validate_data(self, X, _unmasked(y), allow_nd=True)
        else:
            validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(_unmasked(y), warn=True)
        y = np.asarray(y)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        critic = MMDCritic(X, self.kernel, labels=classes, per_class=True)
        data, self.kernel_ = data_set_of(critic), critic.prototype_kernel
        self._schema, self._bound = data.schema, bind(self.kernel_, data.schema)
        indices = critic.select_prototypes(min(max(wanted, len(self.classes_)), len(y))).indices
        for missing in np.setdiff1d(classes, classes[indices]):
            # The last pick of a class that has several makes way.
            (spare,) = np.nonzero(np.bincount(classes[indices])[classes[indices]] > 1)
            (members,) = np.nonzero(classes == missing)
            alone = Population(data.sample.subset(members), None, None, None, "auto")
            indices[spare[-1]] = members[Greedy(*alone.embed([self._bound], False)).best()]
        self.prototype_indices_, self._features = indices, data.sample.take(indices)
        self.prototypes_, self.prototype_labels_ = data.selection(indices, None).rows, y[indices]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of each row's nearest prototype.

        Parameters
        ----------
        X : array_like or table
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
        X : array_like or table
            Rows by features.

        Returns
        -------
        ndarray of int
        """
        positions = self._positions(X)
        return self.prototype_indices_[positions]

    def _positions(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        columns = self._schema.columns
        if _is_for_scikit_learn(X) and columns.all_numbers():
            X = validate_data(self, X, reset=False, allow_nd=True)
        rows, columns_after = as_rows(X, "X", columns)
        features = with_gaps_filled(self._schema.encode(rows, columns_after), self._features)
        return nearest_rows(Rows(features), self._features, self._bound)


def _is_for_scikit_learn(X: Any) -> bool:
    """It would refuse a mixed table, and drop names or a mask, or gather Dask, without a word."""
    if isinstance(X, list | tuple):
        return not (are_named_rows(X) or may_hold_masks(X))
    if is_table(X) or is_dask(X):
        return False
    return hasattr(X, "todense") or not np.ma.isMaskedArray(np.asanyarray(X))


def _unmasked(y: Any) -> Any:
    if np.ma.is_masked(y):
        raise ValueError("y has a masked label; label every row")
    return y
