"""Sorting kernels into passes: those that share a metric share one pass over the pairs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fastmmd._core import DOUBLE, SINGLE
from fastmmd._core.driver import KernelSet
from fastmmd._engine.formula import Formula, KernelLike
from fastmmd._engine.packing import Packing
from fastmmd._engine.precision import Arithmetic, choose_arithmetic, gain_of, within
from fastmmd._engine.rows import Rows

# A sigma in this range can be left to the gain: squared distances that leave float32's range
# are then far beyond the kernel's reach, or far within it. See "Ranges" in docs/accuracy.md.
PLAIN_SIGMAS = 2.0**-30, 2.0**30
SINGLE_SIGMAS = 2.0**-100, 2.0**100  # whose inverses float32 can hold
# Bandwidths for each feature whose ratios agree to a few roundings are multiples of each other.
RATIO_ROUNDING = 1e-15
GIVEN_VALUES = Formula("linear", metric="given")


class Pass(NamedTuple):
    kernels: KernelSet
    packing: Packing
    positions: tuple[int, ...]  # of its kernels in the caller's list
    bounded: bool  # its values lie within [0, 1], so no sum can overflow


def plan(
    kernels: Sequence[KernelLike], operands: Sequence[Rows], allow_bytes: bool = True
) -> tuple[Pass, ...]:
    formulas = tuple([kernel if isinstance(kernel, Formula) else None for kernel in kernels])
    arithmetic = choose_arithmetic(formulas, operands, allow_bytes)
    return _passes(formulas, operands[0].n_features, arithmetic)


class _Group(NamedTuple):
    """Kernels on their way to a pass."""

    first: Formula
    units: np.ndarray | None  # that each feature's differences are divided by
    positions: list[int]
    profiles: list[tuple[str, float, float, float, int, bool]]  # as `Profile` in layout.pxd

    def ratio(self, formula: Formula, units: np.ndarray | None) -> float | None:
        """The factor from this group's units to the formula's, if it can join the group."""
        same_metric = formula.metric == self.first.metric != "given"
        if not same_metric or formula.n_categories != self.first.n_categories:
            return None
        if units is None or self.units is None:
            return 1.0 if units is self.units else None
        with np.errstate(all="ignore"):
            ratios = units / self.units
        ratio = float(ratios[0])
        shared = within(ratio, PLAIN_SIGMAS) and np.ptp(ratios) <= RATIO_ROUNDING * ratio
        return ratio if shared else None


@lru_cache(maxsize=64)
def _passes(
    formulas: tuple[Formula | None, ...], n_features: int, arithmetic: Arithmetic
) -> tuple[Pass, ...]:
    groups: list[_Group] = []
    for position, formula in enumerate(formulas):
        formula = formula or GIVEN_VALUES
        units, sigma = _split_sigma(formula, n_features, arithmetic.unit)
        for group in groups:
            if ratio := group.ratio(formula, units):
                break
        else:
            group, ratio = _Group(formula, units, [], []), 1.0
            groups.append(group)
        shape, gain = formula.shape, gain_of(formula, n_features) / (sigma * ratio) ** 2
        if shape == "halved_gaussian" and position - 1 not in group.positions:
            shape = "gaussian"  # the wider kernel is in another pass, or absent
        amplitude = arithmetic.unit / ratio
        group.positions.append(position)
        group.profiles.append(
            (shape, gain, formula.offset, amplitude, formula.degree, formula.squared)
        )
    return tuple(_compiled(group, formulas, arithmetic) for group in groups)


def _split_sigma(formula: Formula, n_features: int, unit: float) -> tuple[np.ndarray | None, float]:
    """Into a unit for each feature, and one that can be left to the gain."""
    sigma = formula.sigma
    if isinstance(sigma, tuple):
        return np.array(sigma), 1.0
    if sigma is None:
        scaled = unit != 1 and formula.metric == "distance"
        return np.full(n_features, unit) if scaled else None, 1.0
    return (None, sigma) if within(sigma, PLAIN_SIGMAS) else (np.full(n_features, sigma), 1.0)


def _compiled(group: _Group, formulas: Sequence[Formula | None], arithmetic: Arithmetic) -> Pass:
    metric, units, n_categories = group.first.metric, group.units, group.first.n_categories
    packing = Packing.FLOAT32 if arithmetic.single else Packing.FLOAT64
    if metric == "given":
        packing = Packing.COUNT_ONLY
    elif units is not None:
        if not (within(units.min(), SINGLE_SIGMAS) and within(units.max(), SINGLE_SIGMAS)):
            packing = Packing.FLOAT64
    elif metric == "distance" and arithmetic.bytes_ and not n_categories:
        metric, packing = "byte_distance", arithmetic.bytes_
    scales = None if units is None else 1 / np.maximum(units, np.finfo(float).tiny)
    build = SINGLE if packing is Packing.FLOAT32 else DOUBLE
    kernels = KernelSet(build, metric, group.profiles, scales, n_categories)
    bounded = all((each := formulas[i]) and each.value_at_zero == 1 for i in group.positions)
    return Pass(kernels, packing, tuple(group.positions), bounded)
