"""What a streaming test has learnt from its finished blocks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastmmd._engine.blocks import as_reals, block_moments, merged
from fastmmd._input import working_dtype
from fastmmd._streams.dependence import REMEDY, dependence_message, lag_moments, looks_dependent
from fastmmd._streams.evidence import StreamResult, stream_result
from fastmmd.kernels import Kernel


class Tally(NamedTuple):
    kernels: Sequence[Kernel]
    block: int
    # [X against Y, X against itself later, Y against itself later][kernel][moment]
    moments: np.ndarray

    @classmethod
    def empty(cls, kernels: Sequence[Kernel], block: int) -> "Tally":
        return cls(kernels, block, np.zeros((3, len(kernels), 3)))

    def plus_rows(self, x: np.ndarray, y: np.ndarray, position: int) -> "Tally":
        """Add the whole blocks of equally many rows, which follow `position` earlier ones."""
        precision = working_dtype([x.dtype, y.dtype])
        x, y = as_reals(x, precision), as_reals(y, precision)
        between = block_moments(self.kernels, x, y, self.block)
        lagged = (lag_moments(self.kernels, rows, position) for rows in (x, y))
        return self.plus(np.array([between, *lagged]))

    def plus(self, moments: np.ndarray) -> "Tally":
        return self._replace(moments=merged(self.moments, moments))

    @property
    def n_blocks(self) -> int:
        return int(self.moments[0, 0, 0])

    def result(self) -> StreamResult:
        if self.n_blocks < 2:
            raise too_few_rows(self.block)
        for name, moments in zip("XY", self.moments[1:], strict=True):
            if looks_dependent(moments):
                raise ValueError(dependence_message(name, f"the p-value would be wrong; {REMEDY}"))
        return stream_result(self.moments[0], self.kernels, self.block)


def too_few_rows(block: int) -> ValueError:
    return ValueError(
        f"too few rows: a result needs two blocks, that is {2 * block} rows of each stream "
        f"at block={block}"
    )
