"""What the sequential test has learnt: from its first rows, and from all blocks since."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastmmd._advice import check_sight
from fastmmd._bandwidth import ladder_bandwidths, rbf
from fastmmd._engine import KernelLike, Rows, gram, require_finite, working_dtype
from fastmmd._input import Schema
from fastmmd._landmarks import Whitening, distinct_bandwidths, with_halvings
from fastmmd._memory import SHORT_SHARE, Memory, memory_of_rows
from fastmmd._streams.evidence import StreamResult, anytime_pvalue, fixed_pvalue
from fastmmd._streams.progress import BATCH_ROWS, FIRST_ROWS
from fastmmd._streams.scores import BlockScores, block_bounds, block_size
from fastmmd._streams.sorted_arrays import lasting_memory, trend_error
from fastmmd._warnings import OrderWarning, warn
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import bind

FACTORS = 1, 1 / 2, 1 / 4, 1 / 8  # of the median, for the default kernels
MEDIAN_ROWS = 600
LANDMARK_PAIRS, ROWS_PER_LANDMARK_PAIR = 48, 4
# With few numbers, or two scalings, half as many see as much and keep the block test's pace.
NARROW_FEATURES = 32
# h has unit variance for each row, so the best bet is about its mean for each row. Those that
# suit a decision within a hundred to a million rows count five times.
BETS = 2.0 ** np.concatenate([np.arange(-22, 3), np.arange(-8, 0).repeat(4)])
BLOCK_MEMORIES = 3  # at least, and up to twice as many, since blocks are powers of 2
FEWEST_BLOCKS = 4
# The memory is measured whenever the rows have doubled, up to the first of these, and on to the
# second while it is above the share. Wide rows stop earlier, at so many values.
SETTLING_ROWS, MOST_SETTLING_ROWS, SETTLED_SHARE = 1 << 13, 1 << 15, 1 / 64
SETTLING_VALUES, FEWEST_SETTLING_ROWS = 1 << 21, 2048
SUMMED_AT_ONCE = 1 << 19


class SequentialTally(NamedTuple):
    """A `Tally`. Until it is settled it keeps its rows, to start again if they have a memory."""

    kernels: Sequence[Kernel] | None
    order: str
    least_memory: int = 0  # that the caller has seen beyond the first rows
    schema: Schema | None = None
    bound: Sequence[KernelLike] = ()
    first_rows: tuple[np.ndarray, np.ndarray] | None = None
    memory: Memory = Memory()
    landmarks: np.ndarray | None = None
    scores: BlockScores | None = None

    @property
    def batch(self) -> int:
        return BATCH_ROWS

    @property
    def is_settled(self) -> bool:
        return self.scores is not None and self.first_rows is None

    @property
    def has_result(self) -> bool:
        enough = self.scores is not None and self.scores.n_blocks >= FEWEST_BLOCKS
        return enough and not self._is_refused()

    def started(self, x: np.ndarray, y: np.ndarray, schema: Schema) -> "SequentialTally":
        count = _fitted_rows(len(x))
        kernels, sample = self.kernels, Rows(x[:count], y[:count])
        if kernels is None:
            medians = distinct_bandwidths(ladder_bandwidths(sample, schema, MEDIAN_ROWS))
            kernels = [rbf(median * factor, schema) for median in medians for factor in FACTORS]
        else:
            check_sight(kernels, Rows(x, y), schema)
        return self.with_kernels(kernels, schema, sample)._replace(first_rows=(x[:0], y[:0]))

    def with_kernels(
        self, kernels: Sequence[Kernel], schema: Schema, sample: Rows | None = None
    ) -> "SequentialTally":
        bound = with_halvings(
            [bind(kernel, schema, sample) for kernel in kernels], len(FACTORS) - 1
        )
        return self._replace(kernels=kernels, schema=schema, bound=bound)

    def plus_rows(self, x: np.ndarray, y: np.ndarray, position: int) -> "SequentialTally":
        require_finite(x, y)
        tally, done = self, 0
        while done < len(x):
            at, step = position + done, SUMMED_AT_ONCE
            if not tally.is_settled:
                step = max(BATCH_ROWS, 1 << at.bit_length()) - at  # up to the next doubling
            x_part, y_part = x[done : done + step], y[done : done + step]
            if tally.is_settled:
                tally = tally.plus(tally.summary(x_part, y_part, at))
            else:
                tally = tally._settling(x_part, y_part, at, doubled=len(x_part) == step)
            done += step
        return tally

    def summary(self, x: np.ndarray, y: np.ndarray, position: int) -> tuple[np.ndarray, np.ndarray]:
        """The sizes of the blocks' parts here, and their d as [kernel, part, landmark]."""
        assert self.landmarks is not None
        dtype = working_dtype([x.dtype, y.dtype, self.landmarks.dtype])
        sizes = np.diff(block_bounds(position, position + len(x), self._least_block()))
        parts, landmarks = np.arange(len(sizes)).repeat(sizes), Rows(self.landmarks)
        # Both alike, so that equal streams give exactly 0.
        x, y = (
            rows if rows.dtype == x.dtype == y.dtype else rows.astype(dtype, copy=False)
            for rows in (x, y)
        )
        of_x, of_y = (
            gram(Rows(rows), self.bound, landmarks).feature_sums(len(sizes), parts)
            for rows in (x, y)
        )
        of_x -= of_y
        return sizes, of_x

    def plus(self, summary: tuple[np.ndarray, np.ndarray]) -> "SequentialTally":
        assert self.scores is not None
        return self._replace(scores=self.scores.plus(*summary, self._least_block()))

    def check_order(self) -> None:
        if self.is_settled and self._is_refused():
            raise trend_error("a stream")

    def anytime_pvalue(self) -> float:
        assert self.scores is not None
        return anytime_pvalue(self.scores.totals.ravel(), self.scores.squares.ravel(), BETS)

    def result(self) -> StreamResult:
        if self._is_refused():
            raise trend_error("a stream")
        if self.scores is None or self.landmarks is None or not self.kernels or not self.has_result:
            raise self._too_few_rows()
        scores, memory = self.scores, self._memory_rows()
        assert self.schema is not None
        if memory > max(SHORT_SHARE * scores.n_rows, 1):
            warn(
                f"the streams are short for their memory: rows depend on each other over about "
                f"{memory:,} rows, so the {scores.n_rows:,} rows make only {scores.n_blocks} "
                'blocks, and the test sees little. Give it more, or use mmd_test(order="time")',
                OrderWarning,
            )
        pvalue, strongest = fixed_pvalue(scores.totals.ravel(), scores.squares.ravel())
        k = strongest // scores.totals.shape[1]
        matrix = gram(
            Rows(self.landmarks.astype(float)), [bind(self.kernels[k], self.schema)]
        ).matrix()[0]
        statistic, variance = scores.mmd2(k, matrix)
        return StreamResult(
            statistic=statistic,
            variance=variance,
            pvalue=pvalue,
            anytime_pvalue=self.anytime_pvalue(),
            n_rows=scores.n_rows,
            n_blocks=scores.n_blocks,
            block=block_size(scores.n_rows - 1, self._least_block()),
            kernel=self.kernels[k],
            memory=memory,
        )

    def _memory_rows(self) -> int:
        return max(self.memory.rows, self.least_memory, int(self.order == "time"))

    def _least_block(self) -> int:
        return 1 << max(BLOCK_MEMORIES * self._memory_rows() - 1, 0).bit_length()

    def _is_refused(self) -> bool:
        return self.memory.is_trend and self.order == "auto"

    def _too_few_rows(self) -> ValueError:
        least, memory = FEWEST_BLOCKS * self._least_block(), self._memory_rows()
        if not memory:
            return ValueError(f"too few rows: a result needs {least} rows of each stream")
        return ValueError(
            f"the streams are too short: rows depend on each other over about {memory:,} rows, so "
            f'a result needs {least:,} of each. Give it more, or use mmd_test(order="time"); '
            "if the rows are merely sorted, shuffle them"
        )

    def _settling(
        self, x: np.ndarray, y: np.ndarray, position: int, doubled: bool
    ) -> "SequentialTally":
        assert self.first_rows is not None
        rows = np.concatenate([self.first_rows[0], x]), np.concatenate([self.first_rows[1], y])
        tally = self._replace(first_rows=rows)
        # A last look between doublings measures again only what is still in doubt.
        if self.order != "none" and (doubled or self.scores is None or self.memory.rows):
            tally = tally._replace(memory=self._measured(*rows))
        if self.scores is None or tally._least_block() != self._least_block():
            tally = tally._fitted(*rows)
            tally = tally.plus(tally.summary(*rows, 0))
        else:
            tally = tally.plus(tally.summary(x, y, position))
        return (
            tally._replace(first_rows=None)
            if doubled and tally._has_seen_enough(rows[0])
            else tally
        )

    def _measured(self, x: np.ndarray, y: np.ndarray) -> Memory:
        assert self.schema is not None
        measure = lasting_memory if len(x) > BATCH_ROWS else memory_of_rows
        of_x, of_y = measure(x, self.schema), measure(y, self.schema)
        return Memory(max(of_x.rows, of_y.rows), of_x.is_trend or of_y.is_trend)

    def _has_seen_enough(self, rows: np.ndarray) -> bool:
        usual = min(SETTLING_ROWS, max(SETTLING_VALUES // rows.shape[1], FEWEST_SETTLING_ROWS))
        if self.memory.rows > SETTLED_SHARE * len(rows):
            usual *= MOST_SETTLING_ROWS // SETTLING_ROWS
        return self.order == "none" or len(rows) >= usual

    def _fitted(self, x: np.ndarray, y: np.ndarray) -> "SequentialTally":
        """Landmarks come in pairs, so swapping the streams in a block changes nothing here."""
        count = len(x) if self._memory_rows() > 1 else _fitted_rows(min(len(x), BATCH_ROWS))
        step = math.ceil(count / BATCH_ROWS)
        x, y = x[:count:step], y[:count:step]
        halved = len(self.bound) > len(FACTORS) or (
            x.shape[1] <= NARROW_FEATURES and not (self.schema and self.schema.categories)
        )
        pairs = min(LANDMARK_PAIRS // (1 + halved), math.ceil(len(x) / ROWS_PER_LANDMARK_PAIR))
        places, pooled = np.arange(pairs) * len(x) // pairs, Rows(x, y)
        landmarks = pooled.take(np.append(places, places + len(x)))
        features = np.ascontiguousarray(gram(Rows(landmarks), self.bound, pooled).matrix())
        return self._replace(
            landmarks=landmarks,
            scores=BlockScores.empty(Whitening.fit(features, keep_constant=True)),
        )


def _fitted_rows(count: int) -> int:
    """A short stream's features change only when it has doubled, however often one looks."""
    return count if count >= FIRST_ROWS else 1 << count.bit_length() - 1
