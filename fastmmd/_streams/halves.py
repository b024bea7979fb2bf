"""The guard against arrays that are sorted, or change along their length."""

from collections.abc import Sequence

import numpy as np

from fastmmd._engine.blocks import NotFinite, block_moments
from fastmmd._input import Columns, as_rows
from fastmmd._streams.dependence import REMEDY, looks_dependent
from fastmmd._streams.sources import Source
from fastmmd.kernels import Kernel

# Each half gives this many runs of rows. Runs are cheap to read from any file.
RUNS, RUN_ROWS = 8, 256
# The evidence of a block is bounded, so a refusal takes about 40 of them.
WANTED_BLOCKS = 64


def check_halves(source: Source, kernels: Sequence[Kernel], columns: Columns | None) -> None:
    half = (source.length or 0) // 2
    if half < WANTED_BLOCKS:
        return
    first, second = (_runs(source, start, half, columns) for start in (0, half))
    block = min(16, len(first) // WANTED_BLOCKS // 2 * 2 or 2)
    try:
        moments = block_moments(kernels, first, second, block)
    except NotFinite:  # the test itself reports such rows, if it comes to use them
        usable = np.isfinite(first).all(axis=1) & np.isfinite(second).all(axis=1)
        moments = block_moments(kernels, first[usable], second[usable], block)
    if looks_dependent(moments):
        raise ValueError(
            f"the first half of {source.name} differs from its second: the rows are sorted or "
            f"change along the array, so the p-value would be wrong; {REMEDY}"
        )


def _runs(source: Source, start: int, count: int, columns: Columns | None) -> np.ndarray:
    spans = [(start, start + count)]
    if count > RUNS * RUN_ROWS:
        starts = (start + (count - RUN_ROWS) * run // (RUNS - 1) for run in range(RUNS))
        spans = [(at, at + RUN_ROWS) for at in starts]
    runs = [as_rows(source.slice(*span), source.name, columns, check=False)[0] for span in spans]
    return np.concatenate(runs) if len(runs) > 1 else runs[0]
