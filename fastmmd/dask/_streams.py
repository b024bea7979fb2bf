"""The streaming test, with a tally for each chunk."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np

from fastmmd._core.threads import single_thread
from fastmmd._progress import tracked
from fastmmd._streams.accumulator import KERNEL_ROWS, batch_rows, first_kernels
from fastmmd._streams.evidence import StreamResult
from fastmmd._streams.halves import check_halves
from fastmmd._streams.sources import Source
from fastmmd._streams.tally import Tally, too_few_rows
from fastmmd._streams.testing import default_block, stream_options
from fastmmd.dask._rows import BLOCK_VALUES, as_dask_rows, block_rows, row_blocks
from fastmmd.kernels.kernel import Kernels, as_kernels

WAVE_CHUNKS, FIRST_WAVE_CHUNKS = 1024, 4


def stream_test(
    X: Any,
    Y: Any,
    kernel: Kernels | None = None,
    *,
    block: int | None = None,
    chunk_size: int | None = None,
    max_rows: int | None = None,
    stop_at: float | None = None,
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
    kernels = None if kernel is None else as_kernels(kernel)
    block, size, most, level = stream_options(block, chunk_size, max_rows, stop_at)
    x, columns = as_dask_rows(X, "X", None, 0)
    y, columns = as_dask_rows(Y, "Y", columns, 0)
    count = int(min(len(x), len(y), most))
    block = block or default_block(count)
    if count < 2 * block:
        raise too_few_rows(block)
    if kernels is None:
        x_head, y_head = dask.compute(*(rows[: min(count, KERNEL_ROWS)] for rows in (x, y)))
        kernels = first_kernels(block_rows(x_head, "X", 0), block_rows(y_head, "Y", 0))
    for source in Source(x, "X"), Source(y, "Y"):
        check_halves(source, kernels, columns)
    batch = batch_rows(block)
    size = batch * math.ceil((size or BLOCK_VALUES / x.shape[1]) / batch)
    tally = empty = Tally.empty(kernels, block)
    for moments in _chunk_moments(empty, x[:count], y[:count], size, level is not None, progress):
        if isinstance(moments, Exception):
            raise moments
        tally = tally.plus(moments)
        if level is not None and tally.n_blocks > 1 and tally.result().anytime_pvalue <= level:
            break
    return tally.result()


def _chunk_moments(
    empty: Tally, x: da.Array, y: da.Array, size: int, growing: bool, progress: bool
) -> Iterator[np.ndarray | Exception]:
    """In order, in waves. `growing` ones start small, so that an early stop reads little."""
    ends = [0]
    while ends[-1] < len(x):
        chunks = max(FIRST_WAVE_CHUNKS, ends[-1] // size) if growing else WAVE_CHUNKS
        ends.append(ends[-1] + size * min(chunks, WAVE_CHUNKS))
    task = dask.delayed(_Tallier(empty), name="tally")
    for start, stop in tracked(list(pairwise(ends)), "waves", progress):
        pairs = zip(row_blocks(x[start:stop], size), row_blocks(y[start:stop], size), strict=True)
        yield from dask.compute(*(task(*pair, start + i * size) for i, pair in enumerate(pairs)))


class _Tallier:
    def __init__(self, empty: Tally) -> None:
        self.empty = empty

    def __call__(self, x: Any, y: Any, position: int) -> np.ndarray | Exception:
        """A fault in the rows is returned, so that the client can raise the earliest."""
        try:
            rows = block_rows(x, "X", position), block_rows(y, "Y", position)
        except ValueError as error:
            return error
        with single_thread():
            return self.empty.plus_rows(*rows, position).moments
