"""How much each column, taken alone, differs between two samples, and how surely.

A column's values are sorted into a few cells, from the pooled rows alone. The shares of the
cells are then features like any other, so each resample costs only a product.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fastmmd._engine.routines import rank_columns
from fastmmd._input import Columns, Kind
from fastmmd._input.rounding import relative_rounding
from fastmmd._two_sample.changes import (
    describe_gaps,
    describe_levels,
    describe_numbers,
    share_score,
)
from fastmmd._two_sample.design import Design
from fastmmd._two_sample.max_t import step_down_pvalues
from fastmmd._two_sample.whitened import FEATURE_ROUNDING

N_RESAMPLES = 999
NUMBER_CELLS = 16
# The commonest levels have a cell each, and all others share the rest, by their codes.
LEVEL_CELLS, SHARED_CELLS = 48, 16
RANKED_AT_ONCE, MOST_COLUMNS_AT_ONCE = 1 << 19, 64
# Gaps are described beside the values if they differ by so many standard errors.
CLEAR_GAPS = 3

# From rows of the pooled sample to the text of each code among them.
LevelNames = Callable[[np.ndarray], dict[float, str]]


class Comparison(NamedTuple):
    scores: np.ndarray
    pvalues: np.ndarray
    changes: list[str]


class _Part(NamedTuple):
    """Of one column: its values, or its gaps."""

    column: int
    score: float
    text: str


def compare_columns(
    x: np.ndarray, y: np.ndarray, columns: Columns, design: Design, level_names: LevelNames
) -> Comparison:
    """x and y have NaN for gaps, and codes for levels."""
    parts: list[_Part] = []
    statistics, masks = [], np.concatenate(list(design.masks(N_RESAMPLES)))
    for some, sums in _Cells(x, y, columns, design, level_names).parts():
        contrasts = design.contrasts(sums).transpose(0, 2, 1)

        def mean_square(squares: np.ndarray, count: int = len(some)) -> np.ndarray:
            return squares.reshape(count, -1, squares.shape[1]).sum(axis=1)

        of = design.squared_differences(contrasts.reshape(-1, design.n_units), mean_square)
        parts += some
        statistics.append(of(masks))
    # The root brings the tails of columns with few and with many cells close to each other.
    of_parts = step_down_pvalues(
        np.sqrt(np.maximum(np.concatenate(statistics), 0)), FEATURE_ROUNDING
    )
    scores, pvalues = np.zeros(columns.width), np.ones(columns.width)
    texts: list[list[str]] = [[] for _ in range(columns.width)]
    for place in sorted(range(len(parts)), key=lambda i: (of_parts[i], -parts[i].score)):
        column, score, text = parts[place]
        if not texts[column] or (score > CLEAR_GAPS**2 and of_parts[place] < 0.5):
            texts[column].append(text)
        scores[column], pvalues[column] = (
            max(scores[column], score),
            min(pvalues[column], of_parts[place]),
        )
    return Comparison(scores, pvalues, ["; ".join(each) for each in texts])


class _Cells:
    """Yields parts, with the standardised features' sums as [part, slot, feature]."""

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        columns: Columns,
        design: Design,
        level_names: LevelNames,
    ) -> None:
        self.x, self.y, self.level_names = x, y, level_names
        self.kinds = columns.kinds or (Kind.NUMBER,) * columns.width
        self.may_have_gaps = columns.kinds is not None
        self.roundings = relative_rounding(columns.float_bytes, columns.width)
        self.n_slots = len(design.sizes)
        self.slots = np.full(
            len(x) + len(y), self.n_slots
        )  # the last is for rows that take no part
        self.slots[design.rows] = design.slots()

    def parts(self) -> Iterator[tuple[list[_Part], np.ndarray]]:
        whole, n = [], len(self.x)
        for column, kind in enumerate(self.kinds):
            if not self.may_have_gaps:
                whole.append(column)
                continue
            values = np.concatenate([self.x[:, column], self.y[:, column]])
            missing = np.isnan(values)
            if kind is Kind.CATEGORY:
                yield self._levels(column, values)
            elif not missing.any():
                whole.append(column)
            else:
                yield self._gaps(column, missing)
                if not (missing[:n].all() or missing[n:].all()):
                    present = values[~missing][None]
                    yield self._numbers(
                        [column], present, n - missing[:n].sum(), self.slots[~missing]
                    )
        step = min(RANKED_AT_ONCE // len(self.slots) + 1, MOST_COLUMNS_AT_ONCE)
        for some in (whole[start : start + step] for start in range(0, len(whole), step)):
            values = np.empty((len(some), len(self.slots)))
            values[:, :n], values[:, n:] = self.x[:, some].T, self.y[:, some].T
            yield self._numbers(some, values, n, self.slots)

    def _numbers(
        self, columns: list[int], values: np.ndarray, n: int, slots: np.ndarray
    ) -> tuple[list[_Part], np.ndarray]:
        """A feature says whether the value is at most a cut, as in the Anderson-Darling test."""
        x, y = np.sort(values[:, :n]), np.sort(values[:, n:])
        scores, cuts = rank_columns(x, y, self.roundings[columns], NUMBER_CELLS)
        cells = np.zeros(values.shape, np.uint8)
        for cut in cuts.T[: np.isfinite(cuts).sum(axis=1).max()]:
            cells += values > cut[:, None]
        at_most = self._counts(cells, slots, NUMBER_CELLS).cumsum(axis=2)
        texts = describe_numbers(x, y, cuts, [self.kinds[column] for column in columns])
        parts = list(map(_Part, columns, scores.tolist(), texts))
        return parts, _standardised(at_most[:, :, :-1], at_most[:, :, -1:])

    def _gaps(self, column: int, missing: np.ndarray) -> tuple[list[_Part], np.ndarray]:
        n, m = len(self.x), len(self.y)
        shares = missing[:n].mean(), missing[n:].mean()
        part = _Part(column, float(share_score(*shares, n, m)) ** 2, describe_gaps(*shares))
        counts = self._counts(missing[None], self.slots, 2)
        return [part], _standardised(counts[:, :, 1:], counts.sum(axis=2, keepdims=True))

    def _levels(self, column: int, values: np.ndarray) -> tuple[list[_Part], np.ndarray]:
        """A feature says whether the row has one level, as in Pearson's test. A gap is a level."""
        n, m = len(self.x), len(self.y)
        codes, of_row, totals = np.unique(
            np.nan_to_num(values), return_inverse=True, return_counts=True
        )
        common = np.argsort(-totals, kind="stable")[:LEVEL_CELLS]
        common = common[totals[common] > 1] if totals.max() > 1 else common[:0]
        cell_of_level = (LEVEL_CELLS + codes // 2 % SHARED_CELLS).astype(np.uint8)  # codes are odd
        cell_of_level[common] = np.arange(len(common))
        cells, size = cell_of_level[of_row], LEVEL_CELLS + SHARED_CELLS
        x_shares, y_shares = (
            np.bincount(c, minlength=size) / len(c) for c in (cells[:n], cells[n:])
        )
        pooled = (n * x_shares + m * y_shares) / (n + m)
        pearson = (share_score(x_shares, y_shares, n, m) ** 2 * (1 - pooled)).sum()

        def name_of(cell: int) -> str | None:
            code = codes[common[cell]]
            row = np.array([(cells == cell).argmax()])
            return self.level_names(row).get(code, "?") if code else None

        text = describe_levels(x_shares[: len(common)], y_shares[: len(common)], n, m, name_of)
        part = _Part(column, float(pearson / max(np.count_nonzero(pooled) - 1, 1)), text)
        counts = self._counts(cells[None], self.slots, size)
        return [part], _standardised(counts, counts.sum(axis=2, keepdims=True))

    def _counts(self, cells: np.ndarray, slots: np.ndarray, n_cells: int) -> np.ndarray:
        """[column, slot, cell] from cells[column, row]."""
        size = (self.n_slots + 1) * n_cells
        places = slots * n_cells + cells
        if len(cells) > 1:
            places += np.arange(len(cells))[:, None] * size
        counts = np.bincount(places.ravel(), minlength=len(cells) * size)
        return counts.reshape(len(cells), -1, n_cells)[:, :-1]


def _standardised(counts: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Sums of (indicator - its share) / its deviation, over the rows that have a value."""
    shares = counts.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    deviations = np.sqrt(shares * (1 - shares))
    return (counts - present * shares) / np.where(deviations > 0, deviations, np.inf)
