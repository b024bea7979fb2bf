"""Sorting kernels into passes over the pairs, each at a precision that keeps the promise."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fastmmd._core import DOUBLE, SINGLE
from fastmmd._core.driver import KernelSet
from fastmmd._engine.formula import Formula, KernelLike, formula_of
from fastmmd._engine.rows import Layout, Rows

# With a sigma in this range, squared distances that leave float32's range do not matter.
PLAIN_SIGMAS = 2.0**-30, 2.0**30
SINGLE_SIGMAS = 2.0**-100, 2.0**100
# Kernels without a sigma need the squares of the data themselves to be in range.
SINGLE_MAGNITUDES = 2.0**-20, 2.0**40
UNSCALED_MAGNITUDES = 2.0**-300, 2.0**300
# A power multiplies the rounding of a float32 inner product by up to degree * gain * |x|^2.
SINGLE_AMPLIFICATION = 16
LARGEST_POWER_EXPONENT = 450  # its square can still be summed


class Pass(NamedTuple):
    kernels: KernelSet
    layout: Layout  # None for a user's kernel
    positions: tuple[int, ...]  # of its kernels in the caller's list


def plan(
    kernels: Sequence[KernelLike], operands: Sequence[Rows], allow_bytes: bool = True
) -> tuple[Pass, ...]:
    formulas = tuple(map(formula_of, kernels))
    single, integers, unit = True, allow_bytes, 1.0
    for rows in operands:
        if rows.dtype.kind == "f":
            single, integers = single and rows.dtype.itemsize <= 4, False
        else:
            single = False
    for formula in formulas:
        if formula is None or formula.sigma is not None:
            continue
        if formula.metric == "inner_product":
            single = _power_fits_single(formula, operands) and single
            continue
        magnitude = max(rows.magnitude() for rows in operands) or 1
        single = single and _within(magnitude, SINGLE_MAGNITUDES)
        if not _within(magnitude, UNSCALED_MAGNITUDES):
            unit = 2.0 ** min(max(math.frexp(magnitude)[1], -1000), 1000)
    offsets = set.intersection(*(rows.byte_offsets() for rows in operands)) if integers else ()
    offset = max(offsets) if offsets else None
    return _passes(formulas, operands[0].width, single, offset, unit)


def _within(value: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= value <= bounds[1]


def _power_fits_single(formula: Formula, operands: Sequence[Rows]) -> bool:
    longest = max(rows.largest_squared_norm() for rows in operands)
    if longest == math.inf:  # in float32, perhaps
        magnitude = max(rows.magnitude() for rows in operands)
        longest = magnitude * magnitude * operands[0].width
    product = longest * _gain(formula, operands[0].width)
    exponent = formula.degree * math.log2(max(product + abs(formula.offset), 1))
    if exponent > LARGEST_POWER_EXPONENT:
        raise ValueError(
            f"the polynomial kernel would overflow on rows of length {math.sqrt(longest):.3g}; "
            "scale the data down, or lower gamma or degree"
        )
    amplification = formula.degree * max(product, 1)
    in_range = _within(math.sqrt(longest), SINGLE_MAGNITUDES) and exponent < 40
    return amplification <= SINGLE_AMPLIFICATION and in_range


def _gain(formula: Formula, width: int) -> float:
    return 1 / width if formula.gain is None else formula.gain


class _Group(NamedTuple):
    metric: str
    units: np.ndarray | None  # that each column's differences are divided by
    positions: list[int]
    profiles: list[tuple[str, float, float, float, int, bool]]

    def ratio(self, metric: str, units: np.ndarray | None) -> float | None:
        """The factor from this group's units to those given, if a single one will do."""
        if metric != self.metric or metric == "given" or (units is None) != (self.units is None):
            return None
        if units is None or self.units is None:
            return 1.0
        with np.errstate(all="ignore"):
            ratios = units / self.units
        ratio = float(ratios[0])
        shared = _within(ratio, PLAIN_SIGMAS) and np.abs(ratios - ratio).max() <= 1e-15 * ratio
        return ratio if shared else None


@lru_cache(maxsize=32)
def _passes(
    formulas: tuple[Formula | None, ...],
    width: int,
    single: bool,
    byte_offset: int | None,
    unit: float,
) -> tuple[Pass, ...]:
    groups: list[_Group] = []
    for position, formula in enumerate(formulas):
        formula = formula or Formula("linear", metric="given")
        units, sigma = _units(formula, width, unit)
        for group in groups:
            if ratio := group.ratio(formula.metric, units):
                break
        else:
            group, ratio = _Group(formula.metric, units, [], []), 1.0
            groups.append(group)
        gain = _gain(formula, width) / (sigma * ratio) ** 2
        group.positions.append(position)
        group.profiles.append(
            (formula.shape, gain, formula.offset, unit / ratio, formula.degree, formula.squared)
        )
    return tuple(_compiled(group, single, byte_offset) for group in groups)


def _units(formula: Formula, width: int, unit: float) -> tuple[np.ndarray | None, float]:
    """Split sigma into a unit for each column, and one that can be left to the gain."""
    sigma = formula.sigma
    if isinstance(sigma, tuple):
        if len(sigma) != width:
            raise ValueError(f"sigma has {len(sigma)} values, but the rows have {width} columns")
        return np.array(sigma), 1.0
    if sigma is None:
        return np.full(width, unit) if unit != 1 and formula.metric == "distance" else None, 1.0
    return (None, sigma) if _within(sigma, PLAIN_SIGMAS) else (np.full(width, sigma), 1.0)


def _compiled(group: _Group, single: bool, byte_offset: int | None) -> Pass:
    metric, units = group.metric, group.units
    layout: Layout = "single" if single else "double"
    if metric == "given":
        layout = None
    elif units is not None:
        if not (_within(units.min(), SINGLE_SIGMAS) and _within(units.max(), SINGLE_SIGMAS)):
            layout = "double"
    elif metric == "distance" and byte_offset is not None:
        metric, layout = "byte_distance", byte_offset
    scales = None if units is None else 1 / np.maximum(units, 1e-308)
    build = SINGLE if layout == "single" else DOUBLE
    kernels = KernelSet(build, metric, group.profiles, scales)
    return Pass(kernels, layout, tuple(group.positions))
