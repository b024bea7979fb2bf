"""Checking and converting what users pass."""

from fastmmd._input.arguments import (
    Seed,
    as_choice,
    as_generator,
    as_labels,
    as_number,
    as_weights,
    as_whole_number,
    number_labels,
)
from fastmmd._input.containers import is_dask
from fastmmd._input.samples import (
    Columns,
    as_rows,
    as_samples,
    check_finite,
    check_row_count,
    common_dtype,
    magnitude,
    working_dtype,
)

__all__ = [
    "Columns",
    "Seed",
    "as_choice",
    "as_generator",
    "as_labels",
    "as_number",
    "as_rows",
    "as_samples",
    "as_weights",
    "as_whole_number",
    "check_finite",
    "check_row_count",
    "common_dtype",
    "is_dask",
    "magnitude",
    "number_labels",
    "working_dtype",
]
