"""Reductions of kernel matrices that are never stored. The only caller of the tile loop."""

from fastmmd._engine.formula import Formula, KernelLike, Squared
from fastmmd._engine.gram import Gram, gram, matrix_forms
from fastmmd._engine.rows import Rows, Sample

__all__ = ["Formula", "Gram", "KernelLike", "Rows", "Sample", "Squared", "gram", "matrix_forms"]
