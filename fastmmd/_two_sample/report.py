"""What `explain` returns, and how it reads."""

from dataclasses import dataclass

import numpy as np

from fastmmd._display import Report, html_report, text_report

# Columns with an adjusted p-value up to this count as changed.
CHANGED_LEVEL = 0.05
LISTED_COLUMNS = 20
# Independent rows all but never score this high by chance, so a reader will ask about the column.
LARGE_SCORE, LISTED_LARGE = 30, 3


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """The result of `explain`.

    Attributes
    ----------
    x_rows, y_rows : ndarray of int
        Positions of varied rows of the kinds most over-represented in X, and in Y.
    feature_scores : ndarray
        How much each column differs, taken alone: about 1 by chance for independent rows, in any
        units. It is the Cramér-von Mises statistic over its mean, or for levels and gaps Pearson's.
    feature_names : list of str
        The column names, or "x0", "x1" and so on. A repeated name gets a number.
    feature_pvalues : ndarray
        For each column, adjusted so that any unchanged column is below α with chance α at most.
    changes : dict
        For each name, a short text with the direction and size of its difference from X to Y.
    """

    x_rows: np.ndarray
    y_rows: np.ndarray
    feature_scores: np.ndarray
    feature_names: list[str]
    feature_pvalues: np.ndarray
    changes: dict[str, str]

    def __repr__(self) -> str:
        return text_report(self._report())

    def _repr_html_(self) -> str:
        return html_report(self._report())

    def _report(self) -> Report:
        ranked, width = ranked_columns(self), len(self.feature_names)
        changed = [j for j in ranked if self.feature_pvalues[j] <= CHANGED_LEVEL]
        level = f"p ≤ {CHANGED_LEVEL}, adjusted for {width} column{'s' * (width > 1)}"
        title = f"{len(changed)} column{'s' * (len(changed) > 1)} changed from X to Y ({level})"
        lines = []
        for j in changed[:LISTED_COLUMNS]:
            name = self.feature_names[j]
            lines.append((name, f"p = {self.feature_pvalues[j]:.3f}", self.changes[name]))
        notes = [f"and {len(changed) - len(lines)} more"] if len(changed) > len(lines) else []
        if not changed:
            title = f"No column was found to change from X to Y ({level})"
            notes = ["Any difference is faint, or lies in how the columns vary together."]
        by_size = np.argsort(-self.feature_scores, kind="stable").tolist()
        large = [j for j in by_size if self.feature_scores[j] >= LARGE_SCORE and j not in changed]
        if large:
            notes += ["Large, but no more than rows that depend on each other differ by chance:"]
            names = [self.feature_names[j] for j in large[:LISTED_LARGE]]
            notes += [f"  {name}: {self.changes[name]}" for name in names]
        notes += [f"Rows more typical of X: {self.x_rows.tolist()}"]
        notes += [f"Rows more typical of Y: {self.y_rows.tolist()}"]
        return Report(title, lines, notes)


def ranked_columns(why: Explanation) -> list[int]:
    """The surest change first, and among equally sure ones the largest."""
    return np.lexsort((-why.feature_scores, why.feature_pvalues)).tolist()
