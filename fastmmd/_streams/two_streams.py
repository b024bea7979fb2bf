"""What the two streaming tests share as objects: feeding, asking and values."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from fastmmd._input import as_rows
from fastmmd._streams import values
from fastmmd._streams.buffer import RowBuffer
from fastmmd._streams.evidence import StreamResult
from fastmmd._streams.lock import ForkSafeLock
from fastmmd._streams.progress import SO_FAR, Progress, Tally
from fastmmd._streams.saving import Saveable


class TwoStreams(Saveable):
    def _begin(self, progress: Progress) -> None:
        self._guard, self._now = ForkSafeLock(), progress

    def update(self, x_chunk: ArrayLike, y_chunk: ArrayLike) -> None:
        """Take the next rows of both streams. A chunk that is refused changes nothing.

        Parameters
        ----------
        x_chunk, y_chunk : array_like or table
            Rows by features, of any lengths. Rows without a partner are copied and wait, up to
            2**24 values.
        """
        with self._guard.lock:
            x, columns = as_rows(x_chunk, "x_chunk", self._now.columns, least=0, check=False)
            y, columns = as_rows(y_chunk, "y_chunk", columns, least=0, check=False)
            self._now = self._now.after(x, y, columns, ("x_chunk", "y_chunk"))

    def result(self) -> StreamResult:
        """The test of all finished blocks. More rows may follow.

        Returns
        -------
        StreamResult

        Raises
        ------
        ValueError
            If there are too few rows, or their order would make the p-value wrong.
        """
        return self._now.flushed().result()

    @staticmethod
    def _save_progress(now: Progress) -> values.State:
        return {
            "position": now.position,
            "columns": values.save_columns(now.columns),
            "schema": values.save_schema(now.tally.schema),
            "waiting": [values.save_array(queue.rows) for queue in (now.x, now.y)],
        }

    def _load_progress(self, state: Mapping[str, Any], tally: Tally) -> None:
        columns = state["columns"] and values.load_columns(state["columns"], SO_FAR)
        x, y = (RowBuffer().plus(values.load_array(rows)) for rows in state["waiting"])
        self._begin(Progress(tally, int(state["position"]), columns, x, y))
