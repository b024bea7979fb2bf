"""From a user's columns to the features that kernels see."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastmmd._engine import magnitude
from fastmmd._input.columns import Columns, Kind
from fastmmd._input.rounding import Rounding

MISSING_LEVEL = -(2.0**49)  # no code of a level, and an unlikely number
MISSING_SUFFIX = " (missing)"


class Schema(NamedTuple):
    """Fitted once, on all samples together, so it never depends on which sample a row is in.

    The features are the numbers with their gaps filled, then the codes of the categories, then
    a flag for each column that may have gaps. Codes and flags count 1 where they differ.
    """

    columns: Columns
    categories: tuple[int, ...] = ()  # with those that were empty, and so may hold anything
    gaps: tuple[int, ...] = ()
    fills: tuple[float, ...] = ()  # for each of `gaps`
    rounding: Rounding | None = None
    open_ended: bool = False  # rows that it was not fitted on will follow

    @classmethod
    def fit(
        cls,
        samples: Sequence[np.ndarray],
        columns: Columns,
        *,
        ignore_rounding: bool = False,
        open_ended: bool = False,
        flag_all: bool = False,
    ) -> "Schema":
        """With `flag_all`, each column of numbers in a table gets a flag, for gaps to come."""
        if columns.kinds is None and not ignore_rounding:
            return cls(columns, (), (), (), None, open_ended)
        categories, gaps, fills, numbers = [], [], [], None
        if columns.kinds is not None:
            numbers = np.array([kind not in (Kind.CATEGORY, Kind.EMPTY) for kind in columns.kinds])
            flagged = np.full(columns.width, flag_all)
            for rows in filter(_has_gaps, samples):
                flagged |= np.isnan(rows).any(axis=0)
            categories = np.flatnonzero(~numbers).tolist()
            gaps = np.flatnonzero(numbers & flagged).tolist()
            fills = [_median(np.concatenate([rows[:, j] for rows in samples])) for j in gaps]
        rounding = Rounding.fit(samples, columns.float_bytes, numbers) if ignore_rounding else None
        return cls(columns, tuple(categories), tuple(gaps), tuple(fills), rounding, open_ended)

    @property
    def is_table(self) -> bool:
        return self.columns.kinds is not None

    @property
    def n_categories(self) -> int:
        """The features that count 1 where they differ."""
        return len(self.categories) + len(self.gaps)

    @property
    def n_features(self) -> int:
        return self.columns.width + len(self.gaps)

    def feature_order(self) -> np.ndarray:
        """For each feature, its place among the user's columns followed by the flags."""
        places = np.arange(self.n_features)
        if not self.categories:
            return places
        width = self.columns.width
        numbers = np.delete(places[:width], self.categories)
        return np.concatenate([numbers, self.categories, places[width:]])

    def names_with_flags(self) -> list[str]:
        labels = self.columns.labels()
        return labels + [labels[j] + MISSING_SUFFIX for j in self.gaps]

    def encode(self, rows: np.ndarray, columns: Columns | None = None) -> np.ndarray:
        """`columns` are those known after reading later rows. A gap without a flag stays NaN."""
        if self.rounding is not None:
            rows = self.rounding.mended(rows, (columns or self.columns).float_bytes)
        if not (self.categories or self.gaps):
            return rows
        width, n_numbers = self.columns.width, self.columns.width - len(self.categories)
        order = self.feature_order()[:width]
        # A feature at a time, which is how tables lie in memory.
        features = np.empty((self.n_features, len(rows)))
        for feature, column in enumerate(order):
            features[feature] = rows[:, column]
        if not _has_gaps(rows):
            features[width:] = 0
            return features.T
        codes = features[n_numbers:width]
        codes[np.isnan(codes)] = MISSING_LEVEL
        filled = np.searchsorted(order[:n_numbers], self.gaps)
        for flags, feature, fill in zip(features[width:], filled, self.fills, strict=True):
            flags[:] = missing = np.isnan(features[feature])
            features[feature, missing] = fill
        return features.T

    def decode(self, features: np.ndarray) -> np.ndarray:
        """The rows as `as_rows` gave them."""
        if not self.n_categories:
            return features
        width = self.columns.width
        rows = features[:, np.argsort(self.feature_order()[:width])]
        missing = np.zeros(rows.shape, bool)
        missing[:, self.categories] = rows[:, self.categories] == MISSING_LEVEL
        missing[:, self.gaps] = features[:, width:] == 1
        return np.where(missing, np.nan, rows)


def _has_gaps(rows: np.ndarray) -> bool:
    return rows.dtype.kind == "f" and not magnitude(rows) < math.inf


def _median(values: np.ndarray) -> float:
    present = values[~np.isnan(values)].astype(float)
    if not len(present):
        return 0.0
    middle = [(len(present) - 1) // 2, len(present) // 2]
    present.partition(middle)
    return float((present[middle] / 2).sum())
