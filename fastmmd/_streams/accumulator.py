"""The linear-time test as an accumulator."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import LADDER_ROWS, kernel_ladder
from fastmmd._engine import Rows
from fastmmd._engine.blocks import NotFinite, require_finite
from fastmmd._input import Columns, as_rows, as_whole_number, check_finite
from fastmmd._streams import saving
from fastmmd._streams.dependence import FRAME
from fastmmd._streams.evidence import StreamResult
from fastmmd._streams.tally import Tally, too_few_rows
from fastmmd._streams.waiting import Waiting
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import Kernels, as_kernels, check_width, same_kernels

LARGEST_BLOCK = 65536
MOST_UNPAIRED_VALUES = 1 << 24
# Rows are tallied in batches of at least so many, and of at most about so many values.
BATCH_ROWS, BATCH_VALUES = 512, 1 << 23
KERNEL_ROWS = LADDER_ROWS // 2


def as_block(block: Any) -> int:
    size = as_whole_number(block, "block", 2, LARGEST_BLOCK)
    if size % 2:
        raise ValueError(f"block must be even, got {size}")
    return size


def batch_rows(block: int) -> int:
    """Whole blocks, and whole frames of the guard."""
    unit = math.lcm(block, FRAME)
    return unit * math.ceil(BATCH_ROWS / unit)


def first_kernels(x: np.ndarray, y: np.ndarray) -> list[Kernel]:
    count = min(len(x), len(y), KERNEL_ROWS)
    return kernel_ladder(Rows(x[:count], y[:count]))


class _Progress(NamedTuple):
    """Replaced as a whole, so that a failed update changes nothing."""

    tally: Tally | None  # None until the data has chosen the kernels
    position: int = 0
    columns: Columns | None = None
    x: Waiting = Waiting()
    y: Waiting = Waiting()


class LinearTimeMMD(saving.Saveable):
    """The linear-time MMD test of two streams, in constant memory.

    Each block of rows gives h = k(x1, x2) + k(y1, y2) - k(x1, y2) - k(x2, y1), averaged over all
    pairs with one row in each half of the block. Threads may share an accumulator.

    Parameters
    ----------
    kernel : Kernel, list of Kernel, or None
        None takes the default list of `mmd_test` from the first 500 rows of each stream.
    block : int
        Even, and at most 65,536. Power and cost grow with it; 2 is the classical test.

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 2000, 3))
    >>> test = fastmmd.LinearTimeMMD(fastmmd.RBFKernel(2), block=16)
    >>> test.update(X[:999], Y[:500] + 1)
    >>> test.update(X[999:], Y[500:] + 1)
    >>> test.result().n_rows, test.result().anytime_pvalue < 0.001
    (2000, True)
    """

    _saved_as = "LinearTimeMMD"

    def __init__(self, kernel: Kernels | None, *, block: int = 2) -> None:
        self._block = as_block(block)
        self._batch = batch_rows(self._block)
        self._lock = threading.Lock()
        tally = None if kernel is None else Tally.empty(as_kernels(kernel), self._block)
        self._now = _Progress(tally)

    @property
    def block(self) -> int:
        """The rows of each stream in a block."""
        return self._block

    def update(self, x_chunk: ArrayLike, y_chunk: ArrayLike) -> None:
        """Take the next rows of both streams. A chunk that is refused changes nothing.

        Parameters
        ----------
        x_chunk, y_chunk : array_like
            Rows by features, of any lengths. Rows without a partner are copied and wait, up to
            2**24 values.
        """
        with self._lock:
            x, columns = as_rows(x_chunk, "x_chunk", self._now.columns, least=0, check=False)
            y, columns = as_rows(y_chunk, "y_chunk", columns, least=0, check=False)
            self._take(x, y, columns, ("x_chunk", "y_chunk"), 0)

    def merge(self, other: "LinearTimeMMD") -> None:
        """Add the finished blocks of an accumulator that saw other rows.

        Parameters
        ----------
        other : LinearTimeMMD
            With the same kernels, block and columns. It is not changed.
        """
        if not isinstance(other, LinearTimeMMD):
            raise TypeError(f"other must be a LinearTimeMMD, got {type(other).__name__}")
        if other is self:
            raise ValueError("merging an accumulator with itself would count each row twice")
        if other.block != self.block:
            raise ValueError(f"cannot merge block={other.block} into block={self.block}")
        with self._lock:
            ours, theirs = self._now, other._now
            if ours.tally is None or theirs.tally is None:
                raise ValueError("cannot merge with kernel=None; give both the same kernel")
            if not same_kernels(ours.tally.kernels, theirs.tally.kernels):
                raise ValueError(
                    f"cannot merge kernel {theirs.tally.kernels} into kernel {ours.tally.kernels}"
                )
            columns = _shared_columns(ours.columns, theirs.columns)
            tally = ours.tally.plus(other._tally().moments)
            self._now = ours._replace(tally=tally, columns=columns)

    def result(self) -> StreamResult:
        """The test of all finished blocks. More rows may follow.

        Returns
        -------
        StreamResult

        Raises
        ------
        ValueError
            With fewer than two blocks, or if a stream's rows depend on their neighbours.
        """
        return self._tally().result()

    def _tally(self) -> Tally:
        """Of all finished blocks, those among the waiting rows too."""
        now = self._now
        count = min(now.x.size, now.y.size)
        if count < self._block:
            if now.tally is None:
                raise too_few_rows(self._block)
            return now.tally
        x, y = now.x.rows[:count], now.y.rows[:count]
        tally = now.tally or Tally.empty(first_kernels(x, y), self._block)
        return tally.plus_rows(x, y, now.position)

    def _take(
        self,
        x: np.ndarray,
        y: np.ndarray,
        columns: Columns | None,
        names: tuple[str, str],
        first_row: int,
    ) -> None:
        now = self._now
        x_size, y_size = now.x.size + len(x), now.y.size + len(y)
        if columns and abs(x_size - y_size) * columns.width > MOST_UNPAIRED_VALUES:
            raise ValueError(
                f"{abs(x_size - y_size):,} rows of {names[x_size < y_size]} would wait for a "
                f"partner, but at most {MOST_UNPAIRED_VALUES // columns.width:,} may; "
                "feed the two streams more evenly"
            )
        if columns is not now.columns:
            if columns and now.tally:
                check_width(now.tally.kernels, columns.width)
            now = now._replace(columns=columns and columns._replace(source="the stream so far"))

        def check() -> None:
            check_finite(x, names[0], first_row)
            check_finite(y, names[1], first_row)

        ready = min(x_size, y_size) // self._batch * self._batch
        if not ready:
            check()
            self._now = _Progress(*now[:3], now.x.plus(x), now.y.plus(y))
            return
        try:
            self._now = self._advanced(now, x, y, ready)
        except NotFinite:
            check()
            raise

    def _advanced(self, now: _Progress, x: np.ndarray, y: np.ndarray, ready: int) -> _Progress:
        """Tally `ready` rows. Only those that complete the waiting ones' batch are copied."""
        batch = self._batch
        head = min(ready, math.ceil(max(now.x.size, now.y.size) / batch) * batch)
        queues, middles, rests = [], [], []
        for queue, rows in (now.x, x), (now.y, y):
            low, high = max(0, head - queue.size), max(0, ready - queue.size)
            queues.append(queue.plus(rows[:low]))
            middles.append(rows[low:high])
            rests.append(rows[high:])
        require_finite(*rests)
        tally, position = now.tally, now.position
        step = batch * math.ceil(BATCH_VALUES / batch / (x if len(x) else y).shape[1])
        for x_rows, y_rows in [queue.rows[:head] for queue in queues], middles:
            for start in range(0, len(x_rows), step):
                x_part, y_part = x_rows[start : start + step], y_rows[start : start + step]
                if tally is None:
                    require_finite(x_part[:KERNEL_ROWS], y_part[:KERNEL_ROWS])
                    tally = Tally.empty(first_kernels(x_part, y_part), self._block)
                tally = tally.plus_rows(x_part, y_part, position)
                position += len(x_part)
        x_queue, y_queue = (q.after(head).plus(r) for q, r in zip(queues, rests, strict=True))
        return _Progress(tally, position, now.columns, x_queue, y_queue)

    def _save(self) -> tuple[saving.State, Sequence[Kernel]]:
        now = self._now
        fields = {
            "block": self._block,
            "position": now.position,
            "columns": saving.save_columns(now.columns),
            "moments": now.tally and saving.save_array(now.tally.moments),
            "waiting": [saving.save_array(queue.rows) for queue in (now.x, now.y)],
        }
        return fields, now.tally.kernels if now.tally else []

    def _load(self, state: Mapping[str, Any], kernels: list[Kernel]) -> None:
        LinearTimeMMD.__init__(self, None, block=state["block"])
        self._now = _Progress(
            Tally(kernels, self._block, saving.load_array(state["moments"])) if kernels else None,
            int(state["position"]),
            state["columns"] and saving.load_columns(state["columns"], "the stream so far"),
            *(Waiting().plus(saving.load_array(rows)) for rows in state["waiting"]),
        )


def _shared_columns(ours: Columns | None, theirs: Columns | None) -> Columns | None:
    if ours is None or theirs is None:
        return ours or theirs
    if ours.width != theirs.width:
        raise ValueError(f"cannot merge rows of {theirs.width} columns into rows of {ours.width}")
    if ours.names and theirs.names and ours.names != theirs.names:
        raise ValueError(f"cannot merge columns {theirs.names} into columns {ours.names}")
    return ours if ours.names else theirs
