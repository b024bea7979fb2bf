"""The memory of a whole array, which its first rows cannot show if it is sorted."""

import numpy as np

from fastmmd._input import Columns, Schema, as_rows
from fastmmd._memory import Memory, memory_of_rows
from fastmmd._streams.sources import Source

# Rows looked at, evenly spread: fewer where each is a read of its own, and where they are wide.
ROWS_IN_MEMORY, ROWS_ELSEWHERE, MOST_VALUES = 2048, 256, 1 << 15
# A test sees all of a shorter array for itself.
SHORTEST = 512


def long_memory(source: Source, columns: Columns, refuse_trend: bool) -> int:
    """In rows, or 0 if it is too short to show in a thinned array."""
    if source.length is None or source.length <= SHORTEST:
        return 0
    most = ROWS_IN_MEMORY if source.is_in_memory else ROWS_ELSEWHERE
    stride = -(-source.length // min(most, max(MOST_VALUES // columns.width, ROWS_ELSEWHERE)))
    rows, known = as_rows(source.every(stride), source.name, columns, check=False)
    schema = Schema.fit([rows], known or columns)
    rows = schema.encode(rows)
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        rows = rows[np.isfinite(rows).all(axis=1)]  # the test reports them, if it comes to use them
    memory = memory_of_rows(rows, schema)
    if memory.is_trend and refuse_trend:
        raise trend_error(source.name)
    return stride * lasting_memory(rows, schema, memory).rows if memory.rows else 0


def lasting_memory(rows: np.ndarray, schema: Schema, whole: Memory | None = None) -> Memory:
    """None unless both halves have one: a single change looks like a memory too."""
    shortest = len(rows)
    for half in np.array_split(rows, 2):
        shortest = min(shortest, memory_of_rows(half, schema).rows)
        if not shortest:
            return Memory()
    whole = whole or memory_of_rows(rows, schema)
    # A half sees half as far. What the whole shows beyond that is likely to be noise.
    return whole if whole.is_trend else Memory(min(whole.rows, 2 * shortest))


def trend_error(name: str) -> ValueError:
    return ValueError(
        f"the rows of {name} are sorted or follow a trend, so the p-value would be wrong. Shuffle "
        'them if their order means nothing. For a series, pass order="time" to the default test '
        'or to mmd_test; to look for a change along the stream, pass order="none"'
    )
