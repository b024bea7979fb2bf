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
    examined = np.arange(max(0, min(count, FIRST_FRAMES - first)))
    if len(examined) < count:
        runs = np.arange(-(first % PERIOD), count, PERIOD)[:, None] + np.arange(RUN)
        examined = np.append(examined, runs[(len(examined) <= runs) & (runs < count)])
    if not len(examined):
        return np.zeros((len(kernels), 3))
    if len(examined) < count // 2:  # so that the other rows are not read
        rows = rows[: count * FRAME].reshape(count, FRAME, -1)[examined].reshape(-1, rows.shape[1])
        examined = np.arange(len(examined))
    starts = (examined[:, None] * FRAME + np.arange(0, LAG, 2)).ravel()
    return block_moments(kernels, rows[:-LAG], rows[LAG:], 2, starts)


def looks_dependent(moments: np.ndarray) -> bool:
    return bool(moments[0, 0]) and anytime_pvalue(moments) < REFUSAL_LEVEL


def dependence_message(name: str, consequence: str) -> str:
    return (
        f"the rows of {name} are not independent: neighbours are more alike than rows {LAG} "
        f"apart (they are autocorrelated, repeated or sorted), so {consequence}"
    )
