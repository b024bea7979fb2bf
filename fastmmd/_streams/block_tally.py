"""What the classical block test has learnt from its finished blocks."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastmmd._advice import check_sight
from fastmmd._bandwidth import kernel_ladder, ladder_bandwidths
from fastmmd._engine import KernelLike, Rows, constant_diagonal, gram, require_finite, working_dtype
from fastmmd._engine.blocks import merged_moments
from fastmmd._engine.reals import as_reals
from fastmmd._input import Schema, as_whole_number
from fastmmd._streams.dependence import Dependence
from fastmmd._streams.evidence import (
    LEAST_SQUARES,
    StreamResult,
    anytime_pvalue,
    fixed_pvalue,
    sums_of,
)
from fastmmd._streams.progress import BATCH_ROWS
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import bind

LARGEST_BLOCK = 65536
BATCH_MULTIPLE = 32  # saved positions are multiples of a batch, so this must stay
BETS = 2.0 ** np.arange(-60, 61)
# h within this many powers of 2 from 1 is well inside the range of the bets.
PLAIN_EXPONENT = 40
BLIND_SQUARES = 1e-13  # a mean h² below this may come from a kernel that sees nothing


def as_block(block: Any) -> int:
    size = as_whole_number(block, "block", 2, LARGEST_BLOCK)
    if size % 2:
        raise ValueError(f"block must be even, got {size}")
    return size


def dependence_error(name: str) -> ValueError:
    return ValueError(
        f"the rows of {name} are not independent: neighbours are more alike than distant rows, so "
        "the block test's p-value would be wrong. Use the default test, which adapts to that: "
        "SequentialMMD, or stream_test without kernel and block. Or shuffle the rows, or use "
        "mmd_test(groups=...)"
    )


class BlockSummary(NamedTuple):
    moments: np.ndarray  # [kernel, (count, mean, sum of squared deviations)] of h
    dependence: tuple[Dependence, Dependence] = Dependence(), Dependence()  # of X and of Y


class BlockTally(NamedTuple):
    """A `Tally`. `watches` says whether it looks for dependence between the rows."""

    block: int
    batch: int
    kernels: Sequence[Kernel] | None
    sums: BlockSummary
    watches: bool = True
    schema: Schema | None = None
    bound: Sequence[KernelLike] = ()

    @classmethod
    def empty(
        cls, kernels: Sequence[Kernel] | None, block: int, watches: bool = True
    ) -> "BlockTally":
        unit = math.lcm(block, BATCH_MULTIPLE)
        sums = BlockSummary(np.zeros((len(kernels or ()), 3)))
        return cls(block, unit * math.ceil(BATCH_ROWS / unit), kernels, sums, watches)

    @property
    def is_settled(self) -> bool:
        return self.schema is not None

    @property
    def has_result(self) -> bool:
        return bool(self.kernels) and self.sums.moments[0, 0] >= 2

    def started(self, x: np.ndarray, y: np.ndarray, schema: Schema) -> "BlockTally":
        kernels, sums, sample = self.kernels, self.sums, Rows(x, y)
        if kernels is None:
            kernels = kernel_ladder(ladder_bandwidths(sample, schema), schema)
            sums = BlockSummary(np.zeros((len(kernels), 3)))
        bound = [bind(kernel, schema, sample) for kernel in kernels]
        return BlockTally(self.block, self.batch, kernels, sums, self.watches, schema, bound)

    def plus_rows(self, x: np.ndarray, y: np.ndarray, position: int) -> "BlockTally":
        summary = self.summary(x, y, position)
        if (
            not position
            and sums_of(summary.moments)[1].max() < BLIND_SQUARES * summary.moments[0, 0]
        ):
            assert self.kernels and self.schema
            check_sight(self.kernels, Rows(x, y), self.schema)
        return self.plus(summary)

    def summary(self, x: np.ndarray, y: np.ndarray, position: int) -> BlockSummary:
        assert self.schema is not None
        precision, used = working_dtype([x.dtype, y.dtype]), len(x) // self.block * self.block
        x, y = as_reals(x, precision), as_reals(y, precision)
        if used < len(x):
            require_finite(x[used:], y[used:])
        moments = gram(Rows(x), self.bound, Rows(y)).block_moments(self.block)
        if not self.watches:
            return BlockSummary(moments)
        of_x, of_y = (
            Dependence.of(rows, position, self.schema.n_categories, self.block) for rows in (x, y)
        )
        return BlockSummary(moments, (of_x, of_y))

    def plus(self, summary: BlockSummary) -> "BlockTally":
        (x, y), (more_x, more_y) = self.sums.dependence, summary.dependence
        sums = BlockSummary(
            merged_moments(self.sums.moments, summary.moments), (x.plus(more_x), y.plus(more_y))
        )
        return self._replace(sums=sums)

    def check_order(self) -> None:
        of_x, of_y = self.sums.dependence
        for name, dependence in ("X", of_x), ("Y", of_y), ("X and Y", of_x.beside(of_y)):
            if dependence.is_clear():
                raise dependence_error(name)

    def anytime_pvalue(self) -> float:
        totals, squares = sums_of(self.sums.moments)
        units = self._units(totals, squares)
        return anytime_pvalue(totals / units, squares / units / units, BETS)

    def result(self) -> StreamResult:
        if not self.kernels or not self.has_result:
            raise ValueError(
                f"too few rows: a result needs two blocks, that is {2 * self.block} rows of each "
                f"stream at block={self.block}"
            )
        self.check_order()
        pvalue, strongest = fixed_pvalue(*sums_of(self.sums.moments))
        count, mean, deviations = self.sums.moments[strongest].tolist()
        return StreamResult(
            statistic=mean,
            variance=deviations / (count - 1) / count,
            pvalue=pvalue,
            anytime_pvalue=self.anytime_pvalue(),
            n_rows=int(count) * self.block,
            n_blocks=int(count),
            block=self.block,
            kernel=self.kernels[strongest],
        )

    def _units(self, totals: np.ndarray, squares: np.ndarray) -> np.ndarray | float:
        """A power of 2 for each kernel that brings h into the range of the bets.

        That only slides the bets along their own ladder, by the sizes of h and not by their signs.
        The p-value stays valid while Σh² grows by less than the ladder's span, 2^240.
        """
        if constant_diagonal(self.bound) == [1.0] * len(totals):  # such kernels have no units
            return 1.0
        if totals.any() and not (squares > LEAST_SQUARES).any():
            raise ValueError(
                "the kernel's values on these rows are too small to square; scale the data up"
            )
        exponents = np.frexp(np.sqrt(squares / self.sums.moments[:, 0]))[1]
        return np.ldexp(1.0, np.where(np.abs(exponents) > PLAIN_EXPONENT, exponents, 0))
