"""Finding rows among other rows."""

import numpy as np

from fastmmd._engine import Formula, Rows, Sample, gram
from fastmmd.kernels import Kernel

SQUARED_DISTANCE = Formula("linear")
COMPARED_AT_ONCE = 1 << 20


def nearest_rows(sample: Sample, rows: np.ndarray, kernel: Kernel | None = None) -> np.ndarray:
    """For each of the sample, the position of the nearest of `rows`.

    Columns count as they do in the kernel, if it has a bandwidth for each.
    """
    sigma = kernel._formula.sigma if kernel is not None and kernel._formula else None
    metric = Formula("linear", sigma) if isinstance(sigma, tuple) else SQUARED_DISTANCE
    return gram(sample, (metric,), Rows(rows)).least()[0]


def equal_rows(sample: Sample, rows: np.ndarray) -> np.ndarray:
    """For each of the sample, the position of the first equal one of `rows`, or else -1."""
    if not len(rows):
        return np.full(len(sample), -1)
    positions, distances = gram(sample, (SQUARED_DISTANCE,), Rows(rows)).least()
    (close,) = np.nonzero(distances == 0)
    positions[distances != 0] = -1
    # A tiny distance can underflow.
    step = COMPARED_AT_ONCE // sample.width + 1
    for some in (close[start : start + step] for start in range(0, len(close), step)):
        positions[some[(sample.take(some) != rows[positions[some]]).any(axis=1)]] = -1
    return positions


def locate(sample: Sample, rows: np.ndarray, name: str) -> np.ndarray:
    """The index of each of `rows`. Repeated ones get different indices while there are any."""
    with np.errstate(all="ignore"):
        alike = rows.astype(sample.dtype)
    positions = equal_rows(sample, alike)
    matches: dict[int, list[int]] = {}
    for index in np.nonzero(positions >= 0)[0][::-1].tolist():
        matches.setdefault(positions[index], []).append(index)
    indices = np.empty(len(rows), np.int64)
    truncated = (alike != rows).any(axis=1) & (sample.dtype.kind != "f")
    for position, first in enumerate(equal_rows(Rows(alike), alike)):
        if first not in matches or truncated[position]:
            raise ValueError(
                f"row {position} of {name} is not a row of X; "
                "pass a Selection from this data set, or its .rows"
            )
        twins = matches[first]
        indices[position] = twins.pop() if len(twins) > 1 else twins[0]
    return indices
