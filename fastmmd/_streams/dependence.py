"""The guard against rows that depend on their neighbours."""

from collections.abc import Sequence

import numpy as np

from fastmmd._engine.blocks import block_moments
from fastmmd._streams.evidence import anytime_pvalue
from fastmmd.kernels import Kernel

LAG = 16
FRAME = 2 * LAG
# All of the first frames are examined, and then one run of frames in each period.
FIRST_FRAMES, RUN, PERIOD = 512, 8, 512
REFUSAL_LEVEL = 1e-6
REMEDY = (
    "shuffle the rows, thin them (keep every k-th), or label the rows that belong together "
    "and use mmd_test(groups=...)"
)


def lag_moments(kernels: Sequence[Kernel], rows: np.ndarray, position: int) -> np.ndarray:
    """Moments of h between a stream and itself LAG rows later, in its whole frames.

    `position` counts the stream's earlier rows, in whole frames too.
    """
    count, first = len(rows) // FRAME, position // FRAME
    early = np.arange(max(0, min(count, FIRST_FRAMES - first)))
    runs = np.arange(-(first % PERIOD), count, PERIOD)[:, None] + np.arange(RUN)
    examined = np.append(early, runs[(len(early) <= runs) & (runs < count)])
    if not len(examined):
        return np.zeros((len(kernels), 3))
    frames = rows[: count * FRAME].reshape(count, 2, LAG, -1)
    now, later = (frames[examined, half].reshape(-1, rows.shape[1]) for half in (0, 1))
    return block_moments(kernels, now, later, 2)


def looks_dependent(moments: np.ndarray) -> bool:
    return anytime_pvalue(moments) < REFUSAL_LEVEL


def dependence_message(name: str, consequence: str) -> str:
    return (
        f"the rows of {name} are not independent: neighbours are more alike than rows {LAG} "
        f"apart (they are autocorrelated, repeated or sorted), so {consequence}"
    )
