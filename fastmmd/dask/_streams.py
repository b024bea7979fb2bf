"""The streaming test, with a summary of each chunk from the workers."""

import math
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import numpy as np

from fastmmd._engine.routines import single_thread
from fastmmd._input import Columns
from fastmmd._progress import tracked
from fastmmd._streams.evidence import StreamResult
from fastmmd._streams.progress import Progress, Tally
from fastmmd._streams.sources import Source
from fastmmd._streams.testing import DEFAULT_BLOCK, FEWEST_BLOCKS, Options
from fastmmd.dask._rows import BLOCK_VALUES, as_dask_rows, block_rows, row_blocks, task
from fastmmd.kernels.kernel import Kernels

WAVE_CHUNKS, FIRST_WAVE_CHUNKS = 256, 4


def stream_test(
    X: Any,
    Y: Any,
    kernel: Kernels | None = None,
    *,
    block: int | None = None,
    chunk_size: int | None = None,
    max_rows: int | None = None,
    stop_at: float | None = None,
    order: str = "auto",
    progress: bool = False,
) -> StreamResult:
    """`fastmmd.stream_test` for Dask arrays, with the chunks tested on the workers.

    The parameters are the same. `chunk_size` is rounded up to whole batches of blocks.

    Returns
    -------
    StreamResult

    Examples
    --------
    >>> import dask.array as da, fastmmd.dask
    >>> X, Y = da.random.default_rng(0).standard_normal((2, 5000, 3))
    >>> fastmmd.dask.stream_test(X, Y + 1).pvalue < 0.001
    True
    """
    options = Options.checked(kernel, block, chunk_size, max_rows, stop_at, order)
    x, columns = as_dask_rows(X, "X", None, 0)
    y, columns = as_dask_rows(Y, "Y", columns, 0)
    # The sources are read as rows already, whatever the shape of their items.
    columns = columns and columns._replace(item_shape=(columns.width,))
    sources, count = (Source(x, "X"), Source(y, "Y")), int(min(len(x), len(y), options.max_rows))

    def fetched(start: int, stop: int) -> tuple[np.ndarray, np.ndarray, Columns | None]:
        x_part, y_part = dask.compute(x[start : min(stop, count)], y[start : min(stop, count)])
        return block_rows(x_part, "X", start), block_rows(y_part, "Y", start), columns

    # The first rows settle the kernels, the landmarks and the memory, on the client.
    first = fetched(0, DEFAULT_BLOCK * FEWEST_BLOCKS)
    now, seen = Progress(options.tally(sources, [first])).after(*first, ("X", "Y")), len(first[0])
    while seen < count and not now.tally.is_settled and not options.says_stop(now.tally):
        now, seen = now.after(*fetched(seen, 2 * seen), ("X", "Y")), min(2 * seen, count)
    if seen == count or options.says_stop(now.tally):
        return now.flushed().result()
    tally = now.tally
    size = tally.batch * math.ceil((options.chunk_size or BLOCK_VALUES / x.shape[1]) / tally.batch)
    summarise = task(partial(_summary, tally), "summary")
    growing = options.stop_at is not None
    for start, stop in tracked(
        list(pairwise(_wave_bounds(now.position, count, size, growing))), "waves", progress
    ):
        pairs = zip(row_blocks(x[start:stop], size), row_blocks(y[start:stop], size), strict=True)
        for summary in dask.compute(
            *(summarise(*pair, start + i * size) for i, pair in enumerate(pairs))
        ):
            if isinstance(summary, Exception):
                raise summary
            tally = tally.plus(summary)
            if options.says_stop(tally):
                return tally.result()
        tally.check_order()
    return tally.result()


def _wave_bounds(start: int, stop: int, size: int, growing: bool) -> list[int]:
    """`growing` waves start small, so that an early stop reads little."""
    bounds = [start]
    while bounds[-1] < stop:
        chunks = max(FIRST_WAVE_CHUNKS, bounds[-1] // size) if growing else WAVE_CHUNKS
        bounds.append(min(bounds[-1] + size * min(chunks, WAVE_CHUNKS), stop))
    return bounds


def _summary(tally: Tally, x: Any, y: Any, position: int) -> Any:
    """A fault in the rows is returned, so that the client can raise the earliest."""
    assert tally.schema is not None
    try:
        x, y = block_rows(x, "X", position), block_rows(y, "Y", position)
    except ValueError as error:
        return error
    with single_thread():
        return tally.summary(tally.schema.encode(x), tally.schema.encode(y), position)
