"""The parts of saved state as plain JSON data. docs/saved-state.md describes them."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastmmd._input import Columns, Kind, Schema
from fastmmd._input.rounding import Rounding
from fastmmd._streams.dependence import Dependence

State = dict[str, Any]


def save_array(array: np.ndarray) -> State:
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    text = base64.b64encode(little.tobytes()).decode()
    return {"dtype": little.dtype.str, "shape": list(array.shape), "base64": text}


def load_array(saved: Mapping[str, Any]) -> np.ndarray:
    values = np.frombuffer(base64.b64decode(saved["base64"]), saved["dtype"])
    return values.reshape(_whole(saved["shape"])).copy()


def save_columns(columns: Columns | None) -> State | None:
    if columns is None:
        return None
    return {
        "width": columns.width,
        "item_shape": list(columns.item_shape),
        "names": columns.names and list(columns.names),
        "kinds": columns.kinds and [kind.value for kind in columns.kinds],
        "float_bytes": np.array(columns.float_bytes).tolist(),
    }


def load_columns(saved: Mapping[str, Any], source: str) -> Columns:
    sizes = saved["float_bytes"]
    return Columns(
        int(saved["width"]),
        source,
        _whole(saved["item_shape"]),
        saved["names"] and tuple(saved["names"]),
        saved["kinds"] and tuple(map(Kind, saved["kinds"])),
        _whole(sizes) if isinstance(sizes, list) else int(sizes),
    )


def save_schema(schema: Schema | None) -> State | None:
    if schema is None:
        return None
    rounding = schema.rounding
    return {
        "columns": save_columns(schema.columns),
        "categories": list(schema.categories),
        "gaps": list(schema.gaps),
        "fills": list(schema.fills),
        "rounding": rounding and {name: list(part) for name, part in rounding._asdict().items()},
    }


def load_schema(saved: Mapping[str, Any], source: str) -> Schema:
    rounding = saved["rounding"]
    if rounding is not None:
        centres = tuple(map(float, rounding["centres"]))
        rounding = Rounding(_whole(rounding["columns"]), centres, _whole(rounding["float_bytes"]))
    columns, fills = load_columns(saved["columns"], source), tuple(map(float, saved["fills"]))
    return Schema(
        columns, _whole(saved["categories"]), _whole(saved["gaps"]), fills, rounding, True
    )


def save_dependence(dependence: Dependence) -> State:
    totals, strongest, n_stretches, found = dependence
    sums = save_array(np.array([totals, strongest]))
    return {"sums": sums, "n_stretches": n_stretches, "found": bool(found)}


def load_dependence(saved: Mapping[str, Any]) -> Dependence:
    totals, strongest = load_array(saved["sums"])
    return Dependence(totals, strongest, int(saved["n_stretches"]), saved["found"])


def _whole(numbers: list[Any]) -> tuple[int, ...]:
    """Other JSON tools may write 1 as 1.0."""
    return tuple(map(int, numbers))
