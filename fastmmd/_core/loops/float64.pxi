# All of body.pxi, and the loops that only the float64 builds need.

from libc.math cimport copysign, fabs, sqrt

include "body.pxi"
include "eigen.pxi"
include "grid.pxi"

table.diagonalise = diagonalise
table.add_cell_moments = add_cell_moments
table.evaluate_cell = evaluate_cell
table.translate_cell = translate_cell
