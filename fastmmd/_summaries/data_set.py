"""The rows that a summary picks from: as the user gave them, and as features."""

from typing import Any, cast

import numpy as np

from fastmmd._engine import KernelLike, Rows, Sample
from fastmmd._input import Columns, Schema, as_rows, cells_of, check_finite, is_table, take_rows
from fastmmd._summaries.matching import locate, nearest_rows, with_gaps_filled
from fastmmd._summaries.selection import Selection


class DataSet:
    """In memory. fastmmd.dask overrides how it reads and encodes a sample."""

    def __init__(self, X: Any, target: Any, ignore_rounding: bool) -> None:
        self.rows, columns = self.read(X, "X", None, 1)
        samples = [self.rows]
        self.has_only_numbers = cast(Columns, columns).all_numbers()
        if target is not None:
            represented, columns = self.read(target, "target", columns, 1)
            samples.append(represented)
        columns = cast(Columns, columns)._replace(source="the data set")
        self.schema = self.fit(samples, columns, ignore_rounding)
        self.sample = self.encode(self.rows, "X", columns, reused=True)
        self.target = None if target is None else self.encode(samples[1], "target", columns)
        self.table = X if is_table(X) else None
        # Rows that came with names but in no table have no other way back to their cells.
        self.given = X if not self.has_only_numbers else None
        self.shown = self._shaped(self.rows) if self.has_only_numbers else X

    def read(
        self, data: Any, name: str, like: Columns | None, least: int
    ) -> tuple[Any, Columns | None]:
        return as_rows(data, name, like, least=least)

    def fit(self, samples: list[Any], columns: Columns, ignore_rounding: bool) -> Schema:
        return Schema.fit(samples, columns, ignore_rounding=ignore_rounding)

    def encode(self, rows: Any, name: str, columns: Columns | None, reused: bool = False) -> Sample:
        return Rows(self.schema.encode(rows, columns), reused=reused)

    def original_rows(self, indices: np.ndarray) -> np.ndarray:
        return self.rows[indices]

    def selection(
        self, indices: np.ndarray, labels: np.ndarray | None, **figures: np.ndarray | None
    ) -> Selection:
        table = None if self.table is None else take_rows(self.table, indices)
        if self.has_only_numbers:
            rows = self._shaped(self.original_rows(indices))
        elif table is not None:
            rows = cells_of(table)
        else:
            assert self.given is not None
            names = self.schema.columns.labels()
            by_name = [{str(key): cell for key, cell in self.given[i].items()} for i in indices]
            rows = np.array([[row[name] for name in names] for row in by_name], object)
        chosen_labels = None if labels is None else labels[indices]
        return Selection(rows, chosen_labels, indices, table=table, **figures)

    def indices_of(self, chosen: Any, name: str) -> np.ndarray:
        """Where a selection, or some rows, stand in the data set."""
        indices = None
        if isinstance(chosen, Selection):
            indices, chosen = chosen.indices, chosen.rows if chosen.table is None else chosen.table
        # An array of a table's rows may hold its gaps.
        rows, columns = as_rows(chosen, name, self.schema.columns, least=0, check=False)
        features = self.schema.encode(rows, columns)
        check_finite(features, name)
        if (
            indices is not None
            and indices.max() < len(self.sample)
            and np.array_equal(self.sample.take(indices), features)
        ):
            return indices
        return locate(self.sample, features, name)

    def nearest(self, X: Any, prototypes: np.ndarray, kernel: KernelLike) -> np.ndarray:
        """For each row of X, or else of the data set, the position of its nearest prototype."""
        sample, points = self.sample, self.sample.take(prototypes)
        if X is not None:
            rows, columns = self.read(X, "X", self.schema.columns, 0)
            sample = self.encode(rows, "X", columns)
            if columns and columns.kinds and isinstance(sample, Rows):
                sample = Rows(with_gaps_filled(sample.parts[0], points))
        return nearest_rows(sample, points, kernel)

    def _shaped(self, rows: Any) -> Any:
        shape = self.schema.columns.item_shape
        return rows.reshape(len(rows), *shape) if len(shape) > 1 else rows
