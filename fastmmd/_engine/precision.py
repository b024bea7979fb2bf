"""The cheapest arithmetic that keeps the accuracy promise.

"Ranges" in docs/accuracy.md derives the constants.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fastmmd._engine.formula import Formula
from fastmmd._engine.packing import Packing
from fastmmd._engine.reals import check_overflow
from fastmmd._engine.rows import Rows

# float32 sums of more features than this gather too much rounding.
SINGLE_FEATURES = 4096
# Kernels without a sigma need the squares of the data themselves to be in range.
SINGLE_MAGNITUDES = 2.0**-20, 2.0**40
DOUBLE_MAGNITUDES = 2.0**-300, 2.0**480
LARGEST_MAGNITUDE = 2.0**900
# A power multiplies the rounding of a float32 inner product by up to degree * gain * |x|^2.
SINGLE_AMPLIFICATION = 16
# Binary exponents up to which a power's square can still be summed.
SINGLE_POWER_EXPONENT, DOUBLE_POWER_EXPONENT = 40, 450


class Arithmetic(NamedTuple):
    single: bool  # float32 will do
    bytes_: Packing | None  # exact products of bytes are possible
    unit: float  # by which kernels without a sigma divide the differences, to stay in range


PLAIN_SINGLE, PLAIN_DOUBLE = Arithmetic(True, None, 1.0), Arithmetic(False, None, 1.0)


def choose_arithmetic(
    formulas: Sequence[Formula | None], operands: Sequence[Rows], allow_bytes: bool
) -> Arithmetic:
    single, whole_numbers, unit = operands[0].n_features <= SINGLE_FEATURES, allow_bytes, 1.0
    for rows in operands:
        if rows.dtype.kind == "f":
            single, whole_numbers = single and rows.dtype.itemsize <= 4, False
        else:
            single = False
    for formula in formulas:
        if formula is None or formula.sigma is not None:
            continue
        if formula.shape == "power":
            single = _power_fits_single(formula, operands) and single
        elif formula.metric == "distance":
            largest = max([rows.magnitude() for rows in operands]) or 1
            single, unit = single and within(largest, SINGLE_MAGNITUDES), _unit(largest)
    if unit == 1 and not whole_numbers:
        return PLAIN_SINGLE if single else PLAIN_DOUBLE
    return Arithmetic(single, _shared_bytes(operands) if whole_numbers else None, unit)


def within(value: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= value <= bounds[1]


def gain_of(formula: Formula, n_features: int) -> float:
    return 1 / n_features if formula.gain is None else formula.gain


def _shared_bytes(operands: Sequence[Rows]) -> Packing | None:
    shared = set.intersection(*(rows.byte_packings() for rows in operands))
    return Packing.UNSIGNED_BYTES if Packing.UNSIGNED_BYTES in shared else next(iter(shared), None)


def _unit(largest: float) -> float:
    """Scales down no further than it must, so that one huge cell leaves the others their digits."""
    if within(largest, DOUBLE_MAGNITUDES):
        return 1.0
    check_overflow(math.inf if largest > LARGEST_MAGNITUDE else 0)
    power = 2.0 ** max(math.frexp(largest)[1], -1000)
    return power / DOUBLE_MAGNITUDES[1] if largest > 1 else power


def _power_fits_single(formula: Formula, operands: Sequence[Rows]) -> bool:
    n_features = operands[0].n_features
    longest = max([rows.largest_squared_norm() for rows in operands])
    if longest == math.inf:  # in float32, perhaps
        largest = max(rows.magnitude() for rows in operands)
        longest = largest * largest * n_features
    product = longest * gain_of(formula, n_features)
    exponent = formula.degree * math.log2(max(product + abs(formula.offset), 1))
    if exponent > DOUBLE_POWER_EXPONENT:
        raise ValueError(
            f"the polynomial kernel would overflow on rows of length {math.sqrt(longest):.3g}; "
            "scale the data down, or lower gamma or degree"
        )
    in_range = within(math.sqrt(longest), SINGLE_MAGNITUDES) and exponent < SINGLE_POWER_EXPONENT
    # Tiny products of a kernel without a constant term would underflow.
    in_range = in_range and (formula.offset > 0 or product**formula.degree > SINGLE_MAGNITUDES[0])
    return formula.degree * max(product, 1) <= SINGLE_AMPLIFICATION and in_range
