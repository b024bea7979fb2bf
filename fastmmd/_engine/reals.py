"""The two precisions, and the scan for values that are not finite."""

import math
from collections.abc import Iterable

import numpy as np

from fastmmd._core import DOUBLE, SINGLE

FLOAT32, FLOAT64 = SINGLE.dtype, DOUBLE.dtype
BUILDS = {FLOAT32: SINGLE, FLOAT64: DOUBLE}
CONVERTED_AT_ONCE = 1 << 18


class NotFinite(Exception):
    """The rows hold NaN or infinity. The caller knows their name, and says where."""


def working_dtype(dtypes: Iterable[np.dtype]) -> np.dtype:
    """float32 if all are floats of at most that size, else float64."""
    for dtype in dtypes:
        if dtype.kind != "f" or dtype.itemsize > 4:
            return FLOAT64
    return FLOAT32


def common_dtype(dtypes: list[np.dtype]) -> np.dtype:
    return dtypes[0] if dtypes.count(dtypes[0]) == len(dtypes) else working_dtype(dtypes)


def as_reals(rows: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Contiguous and aligned, for the loops that read rows where they lie."""
    rows = np.ascontiguousarray(rows, dtype)
    return rows if rows.flags.aligned else rows.copy()


def magnitude(rows: np.ndarray) -> float:
    """The largest absolute value. It is finite only if all values are."""
    build, flags = BUILDS.get(rows.dtype), rows.flags
    if build and flags.forc:
        return build.magnitude(rows if flags.c_contiguous else rows.T)
    step = CONVERTED_AT_ONCE // rows.shape[1] + 1
    parts = (rows[at : at + step].astype(FLOAT64, "C") for at in range(0, len(rows), step))
    return float(np.max([DOUBLE.magnitude(part) for part in parts], initial=0))


def require_finite(*arrays: np.ndarray) -> None:
    for rows in arrays:
        if rows.dtype.kind == "f" and not magnitude(rows) < math.inf:
            raise NotFinite


def check_overflow(*results: np.ndarray | float | None) -> None:
    """Of finite rows, only an unbounded kernel can give a result that is not."""
    for result in results:
        if result is not None and not np.isfinite(result).all():
            raise ValueError(
                "the kernel's values overflow on these rows; look for extreme cells, such as "
                "nan_to_num leaves, or scale the data down, or use RBFKernel"
            )
