"""The streaming test in one call."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastmmd._input import Columns, as_number, as_whole_number
from fastmmd._memory import SHORT_SHARE, as_order
from fastmmd._progress import progress_bar
from fastmmd._streams.block_tally import BlockTally, as_block, dependence_error
from fastmmd._streams.evidence import StreamResult
from fastmmd._streams.progress import Progress, Tally
from fastmmd._streams.sequential_tally import SequentialTally
from fastmmd._streams.sorted_arrays import long_memory
from fastmmd._streams.sources import Source, paired
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import Kernels, as_kernels

DEFAULT_BLOCK, FEWEST_BLOCKS = 64, 32
LONG_MEMORY = 2048  # rows, which the first rows of a stream may not show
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
    order: str = "auto",
    progress: bool = False,
) -> StreamResult:
    """Test in one pass, and in constant memory, whether two streams have the same distribution.

    It runs `SequentialMMD`, or `LinearTimeMMD` if it is given a `kernel` or a `block`.
    The test ends with the shorter stream. Endless streams with neither `max_rows` nor `stop_at`
    run until Ctrl-C, and with `stop_at` alone they may if they do not differ.

    Parameters
    ----------
    X, Y : array_like, table or iterable
        Arrays, tables, anything that is sliced by rows (memmap, HDF5, Zarr, Dask), or
        iterables of chunks of rows.
    kernel : Kernel or list of Kernel, optional
        For the block test. With a `block` alone, the RBF widths of `mmd_test`, from the first
        500 rows of each stream.
    block : int, optional
        As for `LinearTimeMMD`. With a `kernel` alone it is 64,
        halved until a short input has 32 blocks.
    chunk_size : int, optional
        The most rows to take at once.
    max_rows : int, optional
        Stop after this many rows of each stream.
    stop_at : float, optional
        Stop after the first chunk at which ``anytime_pvalue`` is at most this.
    order : {"auto", "time", "none"}
        As for `SequentialMMD`. The block test cannot adapt to dependent rows: it refuses them,
        and "time", and does not look with "none".
    progress : bool
        Show a progress bar.

    Returns
    -------
    StreamResult

    Raises
    ------
    ValueError
        If the rows are sorted or follow a trend, or in the block test if they depend on their
        neighbours.

    Notes
    -----
    Each block gives a score h that is symmetric about 0 if the streams do not differ. `pvalue` is
    the normal tail of Σh / √Σh², and `anytime_pvalue` the inverse of a mean of
    exp(λΣh - λ²Σh²/2) over bets λ [1]_. The two classes define h.

    References
    ----------
    .. [1] de la Peña, "A General Class of Exponential Inequalities for Martingales and Ratios",
       Annals of Probability 27, 1999.

    Examples
    --------
    >>> from fastmmd.datasets import mean_shift
    >>> X, Y = mean_shift(0, 5, rng=0), mean_shift(0.5, 5, rng=1)
    >>> fastmmd.stream_test(X, Y, stop_at=0.001).anytime_pvalue <= 0.001
    True
    """
    options = Options.checked(kernel, block, chunk_size, max_rows, stop_at, order)
    sources = Source(X, "X"), Source(Y, "Y")
    chunks = paired(*sources, options.chunk_size, options.stop_at is not None, options.max_rows)
    first = _look_ahead(chunks)
    now, chunks, seen = Progress(options.tally(sources, first)), chain(first, chunks), 0
    if progress:
        lengths = [options.max_rows, *(each.length for each in sources if each.length is not None)]
        chunks = _with_bar(chunks, min(lengths))
    for x, y, columns in chunks:
        now, seen = now.after(x, y, columns, ("X", "Y"), seen), seen + len(x)
        if options.stop_at is not None and options.says_stop(tally := now.flushed()):
            return tally.result()
        now.tally.check_order()  # early, since the streams may be endless
    return now.flushed().result()


class Options(NamedTuple):
    """The checked arguments of `stream_test`."""

    kernels: list[Kernel] | None
    block: int | None
    chunk_size: int | None
    max_rows: float
    stop_at: float | None
    order: str

    @classmethod
    def checked(
        cls, kernel: Any, block: Any, chunk_size: Any, max_rows: Any, stop_at: Any, order: Any
    ) -> "Options":
        if as_order(order) == "time" and not (kernel is None and block is None):
            raise ValueError(
                'the block test needs independent rows, so order="time" does not combine with '
                "kernel or block; leave them out for the default test, or use SequentialMMD(kernel)"
            )
        return cls(
            None if kernel is None else as_kernels(kernel),
            None if block is None else as_block(block),
            None if chunk_size is None else as_whole_number(chunk_size, "chunk_size"),
            math.inf if max_rows is None else as_whole_number(max_rows, "max_rows"),
            None if stop_at is None else as_number(stop_at, "stop_at", 0, 1),
            order,
        )

    def tally(self, sources: tuple[Source, Source], first: list[Chunks]) -> Tally:
        """An empty one, for streams that begin with these chunks. It refuses a sorted array."""
        looks, columns = self.order != "none", first[-1][2] if first else None
        memories = [
            long_memory(s, columns, self.order == "auto") if looks and columns else 0
            for s in sources
        ]
        if self.kernels is None and self.block is None:
            # The test measures a shorter memory for itself, and more finely.
            long = [
                memory
                for source, memory in zip(sources, memories, strict=True)
                if memory > min(SHORT_SHARE * (source.length or 0), LONG_MEMORY)
            ]
            return SequentialTally(None, self.order, max(long, default=0))
        for source, memory in zip(sources, memories, strict=True):
            if memory:
                raise dependence_error(source.name)
        block, rows = self.block or DEFAULT_BLOCK, sum(len(x) for x, _, _ in first)
        while self.block is None and block > 2 and rows < FEWEST_BLOCKS * block:
            block //= 2
        return BlockTally.empty(self.kernels, block, looks)

    def says_stop(self, tally: Tally) -> bool:
        return (
            self.stop_at is not None and tally.has_result and tally.anytime_pvalue() <= self.stop_at
        )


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
