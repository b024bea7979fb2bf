"""Two streams on their way into a test: pairing their rows, and batching them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from fastmmd._engine import NotFinite, require_finite
from fastmmd._input import Columns, Kind, Schema, check_finite
from fastmmd._streams.buffer import RowBuffer
from fastmmd._streams.evidence import StreamResult
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import bind, is_of_distances

MOST_UNPAIRED_VALUES = 1 << 24
# Rows are tallied in batches of at least so many, and of at most about so many values.
BATCH_ROWS, MOST_VALUES = 512, 1 << 23
FIRST_ROWS = 500  # of each stream, from which the schema and the default kernels come
SO_FAR = "the stream so far"


class Tally(Protocol):
    """What a test has learnt from its rows. It never changes: its methods return a new one."""

    @property
    def kernels(self) -> Sequence[Kernel] | None:
        """None until the data has chosen them."""

    @property
    def schema(self) -> Schema | None:
        """None until it has started."""

    @property
    def batch(self) -> int:
        """It takes rows in multiples of this, except for a last look."""

    @property
    def is_settled(self) -> bool:
        """From now on, `plus(summary(...))` is `plus_rows(...)`, and may run elsewhere."""

    @property
    def has_result(self) -> bool:
        """There are rows enough for one."""

    def started(self, x: np.ndarray, y: np.ndarray, schema: Schema) -> Self:
        """With the features of the first rows, which `plus_rows` gets again."""

    def plus_rows(self, x: np.ndarray, y: np.ndarray, position: int) -> Self:
        """Equally many rows, after `position` earlier ones. Raises `NotFinite`."""

    def summary(self, x: np.ndarray, y: np.ndarray, position: int) -> Any:
        """All that `plus` needs of these rows."""

    def plus(self, summary: Any) -> Self:
        """Summaries must come in their order."""

    def check_order(self) -> None:
        """Raise if the order of the rows so far rules out any result."""

    def anytime_pvalue(self) -> float:
        """That of `result`, without the rest."""

    def result(self) -> StreamResult:
        """Of all finished blocks."""


class Progress(NamedTuple):
    """Replaced as a whole, so that a failed update changes nothing."""

    tally: Tally
    position: int = 0  # the rows of each stream that are tallied
    columns: Columns | None = None
    x: RowBuffer = RowBuffer()
    y: RowBuffer = RowBuffer()

    def after(
        self,
        x: np.ndarray,
        y: np.ndarray,
        columns: Columns | None,
        names: tuple[str, str],
        first_row: int = 0,
    ) -> "Progress":
        """With the next rows, as `as_rows` gives them unchecked."""
        x_size, y_size = self.x.size + len(x), self.y.size + len(y)
        if columns and abs(x_size - y_size) * columns.width > MOST_UNPAIRED_VALUES:
            raise ValueError(
                f"{abs(x_size - y_size):,} rows of {names[x_size < y_size]} would wait for a "
                f"partner, but at most {MOST_UNPAIRED_VALUES // columns.width:,} may; "
                "feed the two streams more evenly"
            )
        now = self if columns is self.columns or columns is None else self._with_columns(columns)
        ready = min(x_size, y_size) // self.tally.batch * self.tally.batch
        try:
            if ready:
                return now._advanced(x, y, ready)
            now._check(x, y)
            return Progress(now.tally, now.position, now.columns, now.x.plus(x), now.y.plus(y))
        except NotFinite:
            named = columns if columns and columns.kinds else None
            check_finite(x, names[0], first_row, named)
            check_finite(y, names[1], first_row, named)
            raise

    def flushed(self) -> Tally:
        """The tally with the waiting rows too, as far as they have partners."""
        count = min(self.x.size, self.y.size)
        if not count:
            return self.tally
        return self._tallied(self.tally, self.x.rows[:count], self.y.rows[:count], self.position)

    def _with_columns(self, columns: Columns) -> "Progress":
        if self.tally.schema is None and self.tally.kernels:
            # Refuse now a kernel that would not fit when the rows are computed later.
            kinds = columns.kinds and tuple(
                Kind.NUMBER if k is Kind.EMPTY else k for k in columns.kinds
            )
            schema = self._schema(np.zeros((0, columns.width)), columns._replace(kinds=kinds))
            for kernel in self.tally.kernels:
                bind(kernel, schema)
        return self._replace(
            columns=columns if columns.source == SO_FAR else columns._replace(source=SO_FAR)
        )

    def _schema(self, rows: np.ndarray | Sequence[np.ndarray], columns: Columns) -> Schema:
        samples = [rows] if isinstance(rows, np.ndarray) else rows
        default = self.tally.kernels is None
        return Schema.fit(
            samples,
            columns,
            ignore_rounding=default,
            open_ended=True,
            flag_all=self._takes_gaps(columns),
        )

    def _takes_gaps(self, columns: Columns | None) -> bool:
        if self.tally.schema is not None:
            return self.tally.schema.n_categories > 0
        return bool(columns and columns.kinds) and all(
            map(is_of_distances, self.tally.kernels or ())
        )

    def _check(self, x: np.ndarray, y: np.ndarray) -> None:
        if not self._takes_gaps(self.columns):
            require_finite(x, y)

    def _tallied(self, tally: Tally, x: np.ndarray, y: np.ndarray, position: int) -> Tally:
        assert self.columns is not None
        schema = tally.schema
        if schema is None:
            first = x[:FIRST_ROWS], y[:FIRST_ROWS]
            self._check(*first)
            schema = self._schema(first, self.columns)
            tally = tally.started(schema.encode(first[0]), schema.encode(first[1]), schema)
        return tally.plus_rows(
            schema.encode(x, self.columns), schema.encode(y, self.columns), position
        )

    def _advanced(self, x: np.ndarray, y: np.ndarray, ready: int) -> "Progress":
        """Tally `ready` rows. Only those that complete the waiting ones' batch are copied."""
        assert self.columns is not None
        batch = self.tally.batch
        head = min(ready, math.ceil(max(self.x.size, self.y.size) / batch) * batch)
        queues, middles, rests = [], [], []
        for queue, rows in (self.x, x), (self.y, y):
            low, high = max(0, head - queue.size), max(0, ready - queue.size)
            queues.append(queue.plus(rows[:low]))
            middles.append(rows[low:high])
            rests.append(rows[high:])
        self._check(*rests)
        tally, position = self.tally, self.position
        step = batch * math.ceil(MOST_VALUES / batch / self.columns.width)
        for x_rows, y_rows in [queue.rows[:head] for queue in queues], middles:
            for start in range(0, len(x_rows), step):
                x_part, y_part = x_rows[start : start + step], y_rows[start : start + step]
                tally = self._tallied(tally, x_part, y_part, position)
                position += len(x_part)
        x_queue, y_queue = (q.after(head).plus(r) for q, r in zip(queues, rests, strict=True))
        return Progress(tally, position, self.columns, x_queue, y_queue)
