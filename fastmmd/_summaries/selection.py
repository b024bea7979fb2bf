"""What the selectors return."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

NOT_A_SEQUENCE = "a Selection unpacks as (rows, labels); use its .rows for {}"


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """Rows chosen from a data set, in the order of their choice. Unpacks as ``(rows, labels)``.

    Attributes
    ----------
    rows : ndarray
        The chosen rows, with items such as images in their own shape. A table that holds more
        than numbers gives an array of objects.
    labels : ndarray or None
        Their labels, if the data set has any.
    indices : ndarray
        Their positions in the data set.
    mmd2 : ndarray or None
        For prototypes, the MMD² of each prefix to the data.
    weights : ndarray or None
        For prototypes selected with ``weighted=True``, their weights.
    witness : ndarray or None
        For criticisms, the witness at each: positive where the prototypes cover too little.
    table : table or None
        If the data set is a table, its chosen rows, with its index and types.

    Examples
    --------
    >>> rows, labels = fastmmd.MMDCritic([0, 1, 2], labels=list("abc")).select_prototypes(1)
    >>> rows.tolist(), labels.tolist()
    ([[1]], ['b'])
    """

    rows: np.ndarray
    labels: np.ndarray | None
    indices: np.ndarray
    mmd2: np.ndarray | None = None
    weights: np.ndarray | None = None
    witness: np.ndarray | None = None
    table: Any = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.rows, self.labels))

    def __getitem__(self, position: int) -> Any:
        if not isinstance(position, Integral):
            raise TypeError(NOT_A_SEQUENCE.format("slices"))
        if not -2 <= position < 2:
            raise IndexError(NOT_A_SEQUENCE.format(f"row {position}"))
        return (self.rows, self.labels)[position]

    def __len__(self) -> NoReturn:
        raise TypeError(NOT_A_SEQUENCE.format("the number of rows"))

    def __bool__(self) -> bool:
        return True

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(NOT_A_SEQUENCE.format("an array"))

    def __repr__(self) -> str:
        indices = np.array2string(self.indices, separator=", ", threshold=12)
        if self.mmd2 is None:
            return f"Selection({len(self.indices)} criticisms, indices={indices})"
        size, last = len(self.indices), self.mmd2[-1]
        return f"Selection({size} prototypes, indices={indices}, mmd2={last:.4g})"
