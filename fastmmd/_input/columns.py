"""What is known of a sample's columns, and matching one sample's to another's."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

Names = tuple[str, ...] | None


class Kind(StrEnum):
    """What a table's column holds. Saved state has these words."""

    NUMBER = "numbers"
    DATE = "dates"  # as seconds since 1970
    DURATION = "durations"  # as seconds
    TIME = "times of day"  # as seconds since midnight
    CATEGORY = "text or categories"  # as codes
    EMPTY = "nothing"  # so far, so it matches any other kind


class Columns(NamedTuple):
    """What later samples must match. `source` names the sample in messages."""

    width: int
    source: str
    item_shape: tuple[int, ...]
    names: Names = None
    kinds: tuple[Kind, ...] | None = None  # None unless a table was among the samples
    # The size of the coarsest floats that held the values: one for all columns, or one for each.
    float_bytes: int | tuple[int, ...] = 8

    def labels(self) -> list[str]:
        return list(self.names or (f"x{j}" for j in range(self.width)))

    def called(self, column: int) -> str:
        return f"column {self.names[column] if self.names else column!r}"

    def all_numbers(self) -> bool:
        return self.kinds is None or set(self.kinds) <= {Kind.NUMBER, Kind.EMPTY}


def are_positions(names: tuple[str, ...]) -> bool:
    """As pandas numbers columns that have no names."""
    return names == tuple(map(str, range(len(names))))


def matched(rows: np.ndarray, own: Columns, like: Columns) -> tuple[np.ndarray, Columns]:
    """The rows in the order of `like`, and what is known of the columns after both."""
    # A series has a name, but no other column to be taken for.
    if own.names and like.names and own.names != like.names and own.item_shape and like.item_shape:
        order = _order_by_name(own, like)
        rows = rows[:, order]
        own = own._replace(
            kinds=own.kinds and tuple(own.kinds[j] for j in order),
            float_bytes=_picked(own.float_bytes, order),
        )
    if own.item_shape != like.item_shape and (own.width, like.width) != (1, 1):
        raise ValueError(_shape_message(own, like))
    known = like._replace(names=like.names or own.names)
    if own.kinds != like.kinds:
        known = known._replace(kinds=_shared_kinds(own, known))
    if own.float_bytes != like.float_bytes:
        coarsest = np.minimum(own.float_bytes, like.float_bytes).tolist()
        known = known._replace(float_bytes=tuple(coarsest) if np.ndim(coarsest) else coarsest)
    return rows, like if known == like else known


def _picked(values: int | tuple[int, ...], order: list[int]) -> int | tuple[int, ...]:
    return values if isinstance(values, int) else tuple(values[j] for j in order)


def _order_by_name(own: Columns, like: Columns) -> list[int]:
    assert own.names and like.names
    position = {name: j for j, name in enumerate(own.names)}
    only_own = sorted(position.keys() - set(like.names))
    only_like = sorted(set(like.names) - position.keys())
    if only_own or only_like:
        raise ValueError(
            f"{own.source} ({own.width} columns) and {like.source} ({like.width}) must have "
            f"the same column names; only {own.source} has {only_own[:10]}, and only "
            f"{like.source} has {only_like[:10]}"
        )
    if not len(position) == own.width == like.width:
        raise ValueError(
            f"the columns of {own.source} and {like.source} cannot be matched, because "
            "names are repeated; give each column its own name"
        )
    return [position[name] for name in like.names]


def _shape_message(own: Columns, like: Columns) -> str:
    one_item = len(own.item_shape) == len(like.item_shape) - 1
    if max(len(own.item_shape), len(like.item_shape)) > 1:
        return (
            f"{own.source} has items of shape {own.item_shape}, but {like.source} has items of "
            f"shape {like.item_shape}; {'pass one item as [item]' if one_item else 'reshape one'}"
        )
    hint = "; a 1-D array is a sample of scalars, so pass one row as [row]" if one_item else ""
    return f"{own.source} has {own.width} columns, but {like.source} has {like.width}{hint}"


def _shared_kinds(own: Columns, like: Columns) -> tuple[Kind, ...]:
    numbers = (Kind.NUMBER,) * like.width
    kinds = []
    for j, (new, old) in enumerate(zip(own.kinds or numbers, like.kinds or numbers, strict=True)):
        if new != old and Kind.EMPTY not in (new, old):
            raise TypeError(
                f"{like.called(j)} holds {new} in {own.source}, but {old} in {like.source}; "
                "convert it to one type in both"
            )
        kinds.append(new if old is Kind.EMPTY else old)
    return tuple(kinds)
