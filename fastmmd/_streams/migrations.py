"""Bringing saved state of an earlier format up to the present one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastmmd._streams.dependence import Dependence
from fastmmd._streams.evidence import anytime_pvalue, sums_of
from fastmmd._streams.values import State, load_array, save_array, save_dependence

# By these, format 1 held a stream to be dependent.
FORMAT_1_BETS, FORMAT_1_LEVEL = 2.0 ** np.arange(-60, 61), 1e-6


def from_format_1(state: Mapping[str, Any]) -> State:
    """Its rows were all numbers without gaps, and it measured dependence in another way.

    Those measurements cannot go on, but their verdict is kept.
    """
    new, columns = {**state, "format": 2}, state["columns"]
    if columns is not None:
        extras = {"item_shape": [columns["width"]], "kinds": None, "float_bytes": 8}
        new["columns"] = columns = {**columns, **extras}
    plain: dict[str, Any] = {
        "columns": columns,
        "categories": [],
        "gaps": [],
        "fills": [],
        "rounding": None,
    }
    new["schema"] = plain if columns is not None and state["kernels"] else None
    if state["class"] == "DriftMonitor":
        found = save_dependence(Dependence(found=state["guard"]["tripped"]))
        no_rows = save_array(np.zeros((0, int(columns["width"]))))
        new["guard"] = {"dependence": found, "position": 0, "waiting": no_rows}
        return new | {
            "order": "auto",
            "memory": 0,
            "levels": [],
            "last_statistics": save_array(np.zeros(0)),
        }
    lagged = [None, None]
    if state["moments"] is not None:
        between, *lagged = load_array(state["moments"])
        new["moments"] = save_array(between)
    new["dependence"] = [save_dependence(Dependence(found=_was_dependent(each))) for each in lagged]
    return new


def _was_dependent(moments: np.ndarray | None) -> bool:
    return moments is not None and anytime_pvalue(*sums_of(moments), FORMAT_1_BETS) < FORMAT_1_LEVEL
