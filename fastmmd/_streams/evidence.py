"""From the moments of h to p-values."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastmmd.kernels import Kernel

BETS = 2.0 ** np.arange(-60, 61)
# Below this the squares of h have lost their digits, and would exaggerate the evidence.
LEAST_SQUARES = 1e-290


@dataclass(frozen=True, repr=False)
class StreamResult:
    """The state of a streaming test.

    Attributes
    ----------
    statistic : float
        The mean of h over the blocks: an unbiased estimate of MMD².
    variance : float
        The variance of `statistic`.
    pvalue : float
        Valid if the number of rows was fixed in advance.
    anytime_pvalue : float
        Valid however often one looks.
    n_rows : int
        The rows used from each stream.
    n_blocks, block : int
        The number of blocks, and their rows.
    kernel : Kernel
        The kernel that saw the strongest difference, to which `statistic` and `variance` belong.
    """

    statistic: float
    variance: float
    pvalue: float
    anytime_pvalue: float
    n_rows: int
    n_blocks: int
    block: int
    kernel: Kernel

    def __repr__(self) -> str:
        return (
            f"Streaming MMD test ({self.n_rows:,} rows of each, in blocks of {self.block})\n"
            f"  pvalue          {self.pvalue:.4g}\n"
            f"  anytime_pvalue  {self.anytime_pvalue:.4g}\n"
            f"  statistic       {self.statistic:.4g} ± {math.sqrt(self.variance):.2g}\n"
            f"  kernel          {self.kernel!r}"
        )


def _sums(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Σh and Σh² of each kernel."""
    count, mean, deviations = moments.T
    return count * mean, deviations + count * mean * mean


def anytime_pvalue(moments: np.ndarray) -> float:
    """The inverse of the mean of exp(λΣh - λ²Σh²/2) over the kernels and bets λ."""
    total, squares = _sums(moments)
    with np.errstate(all="ignore"):
        logs = BETS * (total[:, None] - BETS / 2 * squares[:, None])
        top = logs.max()
        evidence = top + math.log(np.exp(logs - top).sum() / logs.size)
    return max(math.exp(-evidence), sys.float_info.min) if evidence > 0 else 1.0


def stream_result(moments: np.ndarray, kernels: Sequence[Kernel], block: int) -> StreamResult:
    total, squares = _sums(moments)
    scores = np.full(len(total), -np.inf)
    np.divide(total, np.sqrt(squares), out=scores, where=squares > LEAST_SQUARES)
    strongest = int(scores.argmax())
    tail = math.erfc(scores[strongest] / math.sqrt(2)) / 2
    count, mean, deviations = moments[strongest].tolist()
    return StreamResult(
        statistic=mean,
        variance=deviations / (count - 1) / count,
        pvalue=min(1.0, max(len(kernels) * tail, sys.float_info.min)),
        anytime_pvalue=anytime_pvalue(moments),
        n_rows=int(count) * block,
        n_blocks=int(count),
        block=block,
        kernel=kernels[strongest],
    )
