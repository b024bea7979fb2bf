"""Reductions of kernel matrices that are never stored. Only this package imports the core.

`gram` makes a `Gram` from samples and kernels. docs/architecture.md follows a call through it.
"""

from fastmmd._engine.formula import Formula, Given, KernelLike, constant_diagonal, squared
from fastmmd._engine.interface import BACK_ENDS, Band, Gram, Weights, gram, kernel_row
from fastmmd._engine.narrow import in_memory_gram, runs_in_linear_time
from fastmmd._engine.reals import NotFinite, common_dtype, magnitude, require_finite, working_dtype
from fastmmd._engine.rows import Rows, Sample

BACK_ENDS[Rows] = in_memory_gram

__all__ = [
    "Band",
    "Formula",
    "Given",
    "Gram",
    "KernelLike",
    "NotFinite",
    "Rows",
    "Sample",
    "Weights",
    "common_dtype",
    "constant_diagonal",
    "gram",
    "kernel_row",
    "magnitude",
    "require_finite",
    "runs_in_linear_time",
    "squared",
    "working_dtype",
]
