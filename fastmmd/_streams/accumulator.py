"""The classical block test as an accumulator."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from fastmmd._input import Columns
from fastmmd._input.columns import matched
from fastmmd._streams import values
from fastmmd._streams.block_tally import BlockSummary, BlockTally, as_block
from fastmmd._streams.progress import SO_FAR, Progress
from fastmmd._streams.two_streams import TwoStreams
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import Kernels, as_kernels, bind, same_kernels


class LinearTimeMMD(TwoStreams):
    """The linear-time MMD test of two streams, in constant memory.

    It needs independent rows, and far more of them than `SequentialMMD` does, but it is faster
    for each row and accumulators can be merged. Threads may share one.

    Parameters
    ----------
    kernel : Kernel, list of Kernel, or None
        None takes the RBF widths of `mmd_test` from the first 500 rows of each stream.
    block : int
        Even, and at most 65,536. Power and cost grow with it; 2 is the classical test.

    Notes
    -----
    Each block of rows gives h = k(x1, x2) + k(y1, y2) - k(x1, y2) - k(x2, y1), averaged over all
    pairs with one row in each half of the block. The mean of h estimates MMD² without bias [1]_.
    The anytime p-value rests on h being symmetric about 0 if the streams do not differ [2]_.

    References
    ----------
    .. [1] Gretton, Borgwardt, Rasch, Schölkopf and Smola, "A Kernel Two-Sample Test", JMLR 13,
       2012.
    .. [2] de la Peña, "A General Class of Exponential Inequalities for Martingales and Ratios",
       Annals of Probability 27, 1999.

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
        kernels = None if kernel is None else as_kernels(kernel)
        self._begin(Progress(BlockTally.empty(kernels, as_block(block))))

    @property
    def block(self) -> int:
        """The rows of each stream in a block."""
        return cast(BlockTally, self._now.tally).block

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
        with self._guard.lock:
            ours, theirs = self._now, other._now
            own_kernels, other_kernels = ours.tally.kernels, theirs.tally.kernels
            if own_kernels is None or other_kernels is None:
                raise ValueError("cannot merge with kernel=None; give both the same kernel")
            if not same_kernels(own_kernels, other_kernels):
                raise ValueError(f"cannot merge kernel {other_kernels} into kernel {own_kernels}")
            columns = _shared_columns(ours.columns, theirs.columns)
            tally = ours.tally.plus(cast(BlockTally, theirs.flushed()).sums)
            self._now = ours._replace(tally=tally, columns=columns)

    def _save(self) -> tuple[values.State, Sequence[Kernel]]:
        now = self._now
        tally = cast(BlockTally, now.tally)
        fields = {
            **self._save_progress(now),
            "block": tally.block,
            "moments": tally.kernels and values.save_array(tally.sums.moments),
            "dependence": list(map(values.save_dependence, tally.sums.dependence)),
        }
        return fields, tally.kernels or []

    def _load(self, state: Mapping[str, Any], kernels: list[Kernel]) -> None:
        tally = BlockTally.empty(kernels or None, as_block(state["block"]))
        if kernels:
            of_x, of_y = map(values.load_dependence, state["dependence"])
            tally = tally._replace(
                sums=BlockSummary(values.load_array(state["moments"]), (of_x, of_y))
            )
        if state["schema"] is not None:
            schema = values.load_schema(state["schema"], SO_FAR)
            tally = tally._replace(
                schema=schema, bound=[bind(kernel, schema) for kernel in kernels]
            )
        self._load_progress(state, tally)


def _shared_columns(ours: Columns | None, theirs: Columns | None) -> Columns | None:
    if ours is None or theirs is None:
        return ours or theirs
    if ours.width != theirs.width:
        raise ValueError(f"cannot merge rows of {theirs.width} columns into rows of {ours.width}")
    if ours.names and theirs.names and ours.names != theirs.names:
        raise ValueError(f"cannot merge columns {theirs.names} into columns {ours.names}")
    return matched(np.zeros((0, ours.width)), theirs._replace(source="other"), ours)[1]
