"""What a monitor keeps of the rows that it has seen."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from fastmmd._input import Columns, Kind, Schema, level_names
from fastmmd._streams.buffer import RowBuffer
from fastmmd._streams.dependence import STRETCH_ROWS, Dependence, is_examined
from fastmmd._streams.window import Window

Levels = dict[float, str]  # the text behind each code


class Guard(NamedTuple):
    """The search for dependence in the monitored rows. A reset does not restart it."""

    dependence: Dependence = Dependence()
    position: int = 0  # all rows so far
    waiting: RowBuffer = RowBuffer()  # those of the unfinished stretch, if it is to be examined

    def plus(self, rows: np.ndarray, n_categories: int) -> "Guard":
        dependence, waiting, end = self.dependence, self.waiting, self.position + len(rows)
        if dependence.found:
            return self
        if self.position // STRETCH_ROWS == end // STRETCH_ROWS and self.position % STRETCH_ROWS:
            return Guard(dependence, end, waiting.plus(rows) if waiting.size else waiting)
        finished = end - end % STRETCH_ROWS - self.position
        if finished > 0:
            whole = waiting.plus(rows[:finished]).rows if waiting.size else rows[:finished]
            dependence = dependence.plus(
                Dependence.of(whole, self.position - waiting.size, n_categories)
            )
            dependence = dependence._replace(found=dependence.is_clear())
            rows, waiting = rows[finished:], RowBuffer()
        if is_examined(end // STRETCH_ROWS, rows.shape[1]):
            waiting = waiting.plus(rows)
        return Guard(dependence, end, waiting)


class Watch(NamedTuple):
    """Replaced as a whole, so that a failed update changes nothing."""

    window: Window
    columns: Columns
    levels: Levels  # of the window's rows
    guard: Guard
    resets: int
    last_statistics: np.ndarray


def levels_of(data: Any, features: np.ndarray, schema: Schema, count: int) -> Levels:
    """Of the last `count` rows of `data`, which has these features."""
    if not schema.categories:
        return {}
    last = np.arange(max(len(features) - count, 0), len(features))
    return levels_in(features[last], level_names(data, last), schema)


def levels_in(features: np.ndarray, levels: Levels, schema: Schema) -> Levels:
    """Those that these rows use."""
    codes = features[:, schema.columns.width - len(schema.categories) : schema.columns.width]
    return {code: levels[code] for code in np.unique(codes).tolist() if code in levels}


def as_cells(rows: np.ndarray, columns: Columns, levels: Levels) -> np.ndarray:
    """Decoded rows as the user would write them: objects, unless they are all numbers."""
    if columns.kinds is None or columns.all_numbers():
        return rows.reshape(len(rows), *columns.item_shape) if len(columns.item_shape) > 1 else rows
    cells, epoch = rows.astype(object), datetime.datetime(1970, 1, 1)
    readers = {
        Kind.CATEGORY: levels.get,
        Kind.DATE: lambda seconds: epoch + datetime.timedelta(seconds=seconds),
        Kind.DURATION: lambda seconds: datetime.timedelta(seconds=seconds),
        Kind.TIME: lambda seconds: (epoch + datetime.timedelta(seconds=seconds)).time(),
    }
    for j, kind in enumerate(columns.kinds):
        read: Any = readers.get(kind, float)
        cells[:, j] = [None if np.isnan(value) else read(value) for value in rows[:, j].tolist()]
    return cells
