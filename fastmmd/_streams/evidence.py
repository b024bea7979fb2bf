"""From Σh and Σh² to p-values, for scores h that are symmetric about 0 without a difference."""

import math
import sys
from dataclasses import dataclass

import numpy as np

from fastmmd._display import Report, html_report, text_report
from fastmmd.kernels import Kernel

# Below this the squares of h have lost their digits, and would exaggerate the evidence.
LEAST_SQUARES = 1e-290


@dataclass(frozen=True, repr=False)
class StreamResult:
    """The state of a streaming test.

    Attributes
    ----------
    statistic : float
        An estimate of MMD². The block test's is unbiased, and the sequential test's covers what
        its landmarks see.
    variance : float
        The variance of `statistic`.
    pvalue : float
        Valid if the number of rows was fixed in advance.
    anytime_pvalue : float
        Valid however often one looks.
    n_rows : int
        The rows used from each stream.
    n_blocks, block : int
        The number of blocks, and the rows of the last.
    kernel : Kernel
        The kernel that saw the strongest difference, to which `statistic` and `variance` belong.
    memory : int
        Over about how many rows a row depends on its neighbours; 0 for independent rows.
    """

    statistic: float
    variance: float
    pvalue: float
    anytime_pvalue: float
    n_rows: int
    n_blocks: int
    block: int
    kernel: Kernel
    memory: int = 0

    def __repr__(self) -> str:
        return text_report(self._report())

    def _repr_html_(self) -> str:
        return html_report(self._report())

    def _report(self) -> Report:
        lines = [
            ("pvalue", f"{self.pvalue:.4g}"),
            ("anytime_pvalue", f"{self.anytime_pvalue:.4g}"),
            ("statistic", f"{self.statistic:.4g} ± {math.sqrt(self.variance):.2g}"),
            ("kernel", repr(self.kernel)),
        ]
        if self.memory:
            lines.append(
                (
                    "order",
                    f"rows depend on each other over about {self.memory:,}, so blocks are longer",
                )
            )
        return Report(
            f"Streaming MMD test ({self.n_rows:,} rows of each, in {self.n_blocks:,} blocks)", lines
        )


def sums_of(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Σh and Σh², from [statistic, (count, mean, sum of squared deviations)]."""
    count, mean, deviations = moments.T
    return count * mean, deviations + count * mean * mean


def fixed_pvalue(totals: np.ndarray, squares: np.ndarray) -> tuple[float, int]:
    """The normal tail of the largest Σh / √Σh², with Bonferroni's correction, and its position.

    The variance is taken about 0. About the mean, the test would reject 16% of true nulls at
    two blocks, and 7% at ten.
    """
    scores = np.full(len(totals), -np.inf)
    np.divide(totals, np.sqrt(squares), out=scores, where=squares > LEAST_SQUARES)
    strongest = int(scores.argmax())
    tail = math.erfc(scores[strongest] / math.sqrt(2)) / 2
    return min(1.0, max(len(totals) * tail, sys.float_info.min)), strongest


def anytime_pvalue(totals: np.ndarray, squares: np.ndarray, bets: np.ndarray) -> float:
    """The inverse of the mean of exp(λΣh - λ²Σh²/2) over the statistics and the bets λ.

    Each is a supermartingale for symmetric h (de la Peña, 1999), so Ville's inequality holds.
    """
    with np.errstate(all="ignore"):
        logs = bets * (totals[:, None] - bets / 2 * squares[:, None])
        top = logs.max()
        evidence = top + math.log(np.exp(logs - top).sum() / logs.size)
    return max(math.exp(-evidence), sys.float_info.min) if evidence > 0 else 1.0
