"""Finding rows among other rows."""

import math

import numpy as np

from fastmmd._bandwidth import typical_distance
from fastmmd._engine import Formula, KernelLike, Rows, Sample, gram, magnitude, working_dtype

COMPARED_AT_ONCE = 1 << 20
# Squared distances below this may have lost digits to underflow; by the bytes of a value.
LEAST_SQUARE = {4: 2.0**-100, 8: 2.0**-960}
# Typical distances in this range need no rescaling to keep their squares well in range.
PLAIN_DISTANCES = 2.0**-20, 2.0**20


def nearest_rows(sample: Sample, rows: np.ndarray, kernel: KernelLike | None = None) -> np.ndarray:
    """For each of the sample, the position of the nearest of `rows`.

    Features count as they do in the kernel, if it has a bandwidth for each.
    """
    return _nearest(sample, rows, kernel)[0]


def equal_rows(sample: Sample, rows: np.ndarray) -> np.ndarray:
    """For each of the sample, the position of the first equal one of `rows`, or else -1."""
    matches = np.full(len(sample), -1)
    if len(rows):
        positions, equal = _nearest(sample, rows, None)
        matches[equal] = positions[equal]
    return matches


def locate(sample: Sample, rows: np.ndarray, name: str) -> np.ndarray:
    """The index of each of `rows`. Repeated ones get different indices while there are any."""
    with np.errstate(all="ignore"):
        alike = rows.astype(sample.dtype)
    truncated = (alike != rows).any(axis=1) & (sample.dtype.kind != "f")
    positions = equal_rows(sample, alike)
    matches: dict[int, list[int]] = {}
    for index in np.nonzero(positions >= 0)[0][::-1].tolist():
        matches.setdefault(positions[index], []).append(index)
    indices = np.empty(len(rows), np.int64)
    for position, first in enumerate(equal_rows(Rows(alike), alike)):
        if first not in matches or truncated[position]:
            raise ValueError(
                f"row {position} of {name} is not a row of X; "
                "pass a Selection from this data set, or its .rows"
            )
        duplicates = matches[first]
        indices[position] = duplicates.pop() if len(duplicates) > 1 else duplicates[0]
    return indices


def with_gaps_filled(rows: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """A gap in a column that had none is equally unlike all prototypes, so it needs no flag."""
    if rows.dtype.kind != "f" or magnitude(rows) < math.inf:
        return rows
    return np.where(np.isnan(rows), np.median(prototypes, axis=0), rows)


def _nearest(
    sample: Sample, rows: np.ndarray, kernel: KernelLike | None
) -> tuple[np.ndarray, np.ndarray]:
    """The positions, and the indices of the rows that equal their nearest."""
    units: float | tuple[float, ...] = 1.0
    n_categories = 0
    if isinstance(kernel, Formula):
        units = kernel.sigma if isinstance(kernel.sigma, tuple) else 1.0
        n_categories = kernel.n_categories
        scale = typical_distance(rows, units, n_categories)
        if scale and not PLAIN_DISTANCES[0] < scale < PLAIN_DISTANCES[1]:
            units = tuple(unit * scale for unit in units) if isinstance(units, tuple) else scale
    metric = Formula("linear", units, n_categories=n_categories)
    positions, squares = gram(sample, (metric,), Rows(rows)).nearest()
    least = LEAST_SQUARE[working_dtype([sample.dtype, rows.dtype]).itemsize]
    (out_of_range,) = np.nonzero((squares < least) | (squares == np.inf))
    equal, step = [out_of_range[:0]], COMPARED_AT_ONCE // sample.n_features + 1
    for some in (out_of_range[at : at + step] for at in range(0, len(out_of_range), step)):
        values = sample.take(some)
        same = (values == rows[positions[some]]).all(axis=1)
        if not same.all():
            positions[some[~same]] = _nearest_without_squares(values[~same], rows, metric)
            same = (values == rows[positions[some]]).all(axis=1)
        equal.append(some[same])
    return positions, np.concatenate(equal)


def _nearest_without_squares(values: np.ndarray, rows: np.ndarray, metric: Formula) -> np.ndarray:
    """Slowly, for the few rows whose squared distances underflow or overflow."""
    positions, least = np.zeros(len(values), np.int64), np.full(len(values), np.inf)
    weights = np.min(metric.sigma or 1) / np.array(metric.sigma)
    codes = slice(values.shape[1] - metric.n_categories, None)
    for position, row in enumerate(rows.astype(float)):
        with np.errstate(over="ignore"):
            gaps = np.abs(values - row)
            gaps[:, codes] = gaps[:, codes] > 0
            distances = np.hypot.reduce(gaps * weights, axis=1)
        positions[distances < least], least = position, np.minimum(least, distances)
    return positions
