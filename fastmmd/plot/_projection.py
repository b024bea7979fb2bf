"""Rows as points in a plane."""

import numpy as np

from fastmmd._bandwidth import feature_units
from fastmmd._input import Schema

# Subspace iteration finds two components in a few passes, where a whole SVD takes a minute.
EXTRA_DIRECTIONS, PASSES = 10, 5
SHOWN_LEVELS = 20  # of each category


class Projection:
    """One or two columns of numbers as they are, and more by their first principal components."""

    def __init__(self, features: np.ndarray, schema: Schema) -> None:
        self.width, self.n_numbers = schema.columns.width, schema.n_features - schema.n_categories
        self.shares: np.ndarray | None = None  # of the variance
        if self.width <= 2 and not schema.categories:
            return
        self.units = (
            feature_units(None, schema, features) if schema.is_table else np.ones(self.width)
        )
        self.levels = [_commonest(codes) for codes in features.T[self.n_numbers :]]
        values = self._values(features)
        self.size = max(values.max(), -values.min()) or 1  # so that no square overflows
        values /= self.size
        self.centre = values.mean(axis=0)
        values -= self.centre
        directions = np.random.default_rng(0).standard_normal(
            (values.shape[1], 2 + EXTRA_DIRECTIONS)
        )
        for _ in range(PASSES):
            directions = np.linalg.qr(values.T @ (values @ directions))[0]
        _, spreads, turn = np.linalg.svd(values @ directions, full_matrices=False)
        self.directions = np.zeros((2, values.shape[1]))
        self.directions[: len(turn)] = turn[:2] @ directions.T
        self.shares = np.append(spreads, 0) ** 2 / (np.vdot(values, values) or 1)

    def points(self, features: np.ndarray) -> np.ndarray:
        """[axis, row]."""
        if self.shares is None:
            return np.eye(2, self.width) @ features[:, : self.width].T
        return self.directions @ (self._values(features) / self.size - self.centre).T * self.size

    def _values(self, features: np.ndarray) -> np.ndarray:
        numbers = features[:, : self.n_numbers] / self.units[: self.n_numbers]
        # Two rows of different levels differ in two of these.
        codes = zip(
            features.T[self.n_numbers :], self.levels, self.units[self.n_numbers :], strict=True
        )
        flags = [(column[:, None] == levels) / (unit * 2**0.5) for column, levels, unit in codes]
        return np.hstack([numbers, *flags]) if flags else numbers


def _commonest(codes: np.ndarray) -> np.ndarray:
    levels, counts = np.unique(codes, return_counts=True)
    return levels[np.argsort(-counts, kind="stable")[:SHOWN_LEVELS]]
