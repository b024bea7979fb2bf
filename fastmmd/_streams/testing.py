"""The streaming test in one call."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from fastmmd._input import Columns, as_number, as_whole_number
from fastmmd._progress import progress_bar
from fastmmd._streams.accumulator import LinearTimeMMD, as_block, batch_rows
from fastmmd._streams.evidence import StreamResult
from fastmmd._streams.halves import check_halves
from fastmmd._streams.sources import Source, paired
from fastmmd.kernels.kernel import Kernels, as_kernels

DEFAULT_BLOCK, FEWEST_BLOCKS = 64, 32
Chunks = tuple[np.ndarray, np.ndarray, Columns | None]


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
    """Test in one pass, and in constant memory, whether two streams have the same distribution.

    The test ends with the shorter stream. Endless streams with neither `max_rows` nor `stop_at`
    run until Ctrl-C, and with `stop_at` alone they may if they do not differ.

    Parameters
    ----------
    X, Y : array_like or iterable
        Arrays, anything that is sliced by rows (memmap, HDF5, Zarr, Dask), or iterables of 2-D
        chunks. The rows must be independent.
    kernel : Kernel or list of Kernel, optional
        By default the list of `mmd_test`, from the first 500 rows of each stream.
    block : int, optional
        As for `LinearTimeMMD`. By default 64, halved until a short input has 32 blocks.
    chunk_size : int, optional
        The most rows to take at once.
    max_rows : int, optional
        Stop after this many rows of each stream.
    stop_at : float, optional
        Stop after the first chunk at which ``anytime_pvalue`` is at most this.
    progress : bool
        Show a progress bar.

    Returns
    -------
    StreamResult

    Raises
    ------
    ValueError
        If the rows of a stream depend on their neighbours, or an array is sorted.

    Examples
    --------
    >>> from fastmmd.datasets import mean_shift
    >>> X, Y = mean_shift(0, 5, rng=0), mean_shift(0.5, 5, rng=1)
    >>> fastmmd.stream_test(X, Y, stop_at=0.001).anytime_pvalue <= 0.001
    True
    """
    kernels = None if kernel is None else as_kernels(kernel)
    block, size, most, level = stream_options(block, chunk_size, max_rows, stop_at)
    sources = Source(X, "X"), Source(Y, "Y")
    chunks = paired(*sources, size, level is not None, most)
    if block is None:
        first = _look_ahead(chunks)
        block, chunks = default_block(sum(len(x) for x, _, _ in first)), chain(first, chunks)
    if progress:
        lengths = [most, *(each.length for each in sources if each.length is not None)]
        chunks = _with_bar(chunks, min(lengths))
    test = LinearTimeMMD(kernels, block=block)
    unchecked, seen, columns = list(sources), 0, None

    def checked_result() -> StreamResult:
        tally = test._tally()
        result = tally.result()
        while unchecked:
            check_halves(unchecked.pop(0), tally.kernels, columns)
        return result

    for x, y, columns in chunks:
        test._take(x, y, columns, ("X", "Y"), seen)
        blocks, seen = seen // block, seen + len(x)
        if seen // block <= max(blocks, 1):
            continue
        # A sorted array is refused early, once the kernels are settled.
        if level is not None or (unchecked and seen > batch_rows(block)):
            result = checked_result()
            if level is not None and result.anytime_pvalue <= level:
                return result
    return checked_result()


def stream_options(
    block: Any, chunk_size: Any, max_rows: Any, stop_at: Any
) -> tuple[int | None, int | None, float, float | None]:
    return (
        None if block is None else as_block(block),
        None if chunk_size is None else as_whole_number(chunk_size, "chunk_size"),
        math.inf if max_rows is None else as_whole_number(max_rows, "max_rows"),
        None if stop_at is None else as_number(stop_at, "stop_at", 0, 1),
    )


def default_block(rows: int) -> int:
    block = DEFAULT_BLOCK
    while block > 2 and rows < FEWEST_BLOCKS * block:
        block //= 2
    return block


def _look_ahead(chunks: Iterator[Chunks]) -> list[Chunks]:
    """Enough chunks to know the default block."""
    first: list[Chunks] = []
    rows = 0
    for x, y, columns in chunks:
        rows += len(x)
        if rows >= DEFAULT_BLOCK * FEWEST_BLOCKS:
            return [*first, (x, y, columns)]
        first.append((x.copy(), y.copy(), columns))  # the source may reuse its buffer
    return first


def _with_bar(chunks: Iterator[Chunks], total: float) -> Iterator[Chunks]:
    with progress_bar("rows", total=None if total == math.inf else total, unit_scale=True) as bar:
        for chunk in chunks:
            yield chunk
            bar.update(len(chunk[0]))
