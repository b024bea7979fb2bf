"""Checking and converting what users pass.

`as_rows` reads one sample into a matrix with a column for each of the user's. A `Schema` then
turns that into the features that kernels see, which for most arrays is the matrix itself.
"""

from fastmmd._input.arguments import (
    Seed,
    as_choice,
    as_generator,
    as_number,
    as_weights,
    as_whole_number,
)
from fastmmd._input.arrays import is_dask
from fastmmd._input.columns import Columns, Kind
from fastmmd._input.labels import as_labels, number_labels
from fastmmd._input.samples import as_rows, as_samples, check_finite, check_row_count
from fastmmd._input.schema import Schema
from fastmmd._input.tables import cells_of, is_table, level_names, take_rows

__all__ = [
    "Columns",
    "Kind",
    "Schema",
    "Seed",
    "as_choice",
    "as_generator",
    "as_labels",
    "as_number",
    "as_rows",
    "as_samples",
    "as_weights",
    "as_whole_number",
    "cells_of",
    "check_finite",
    "check_row_count",
    "is_dask",
    "is_table",
    "level_names",
    "number_labels",
    "take_rows",
]
