"""Noticing a bandwidth at which an answer means nothing."""

from collections.abc import Sequence

import numpy as np

from fastmmd._bandwidth import SUMMARY_DIVISOR, default_bandwidth
from fastmmd._engine import Formula, Rows, Sample, gram, working_dtype
from fastmmd._input import Schema
from fastmmd._warnings import BandwidthWarning, warn
from fastmmd.kernels import Kernel
from fastmmd.kernels._built_in import RadialKernel
from fastmmd.kernels.kernel import bind

ROUGH_MEDIAN_ROWS = 300
# A kernel is blind if a row's sum over all others is below the first, or if its mean value is
# within so many roundings of 1.
FEWEST_NEIGHBOURS, FLAT_ROUNDINGS = 1e-6, 64


def check_sight(
    kernels: Sequence[Kernel], sample: Sample, schema: Schema, means: np.ndarray | None = None
) -> None:
    """Warn if no kernel can tell rows apart. `means` are their mean values between two rows."""
    if not all(isinstance(kernel, RadialKernel) for kernel in kernels) or len(sample) < 2:
        return
    if means is None:
        bound = [bind(kernel, schema) for kernel in kernels]
        means = (
            gram(Rows(sample.some(ROUGH_MEDIAN_ROWS)), bound).condensed().mean(axis=1, dtype=float)
        )
    flat = 1 - FLAT_ROUNDINGS * 2.0 ** (-23 if working_dtype([sample.dtype]).itemsize == 4 else -52)
    narrow = [mean * len(sample) < FEWEST_NEIGHBOURS for mean in means.tolist()]
    if all(blind or mean > flat for blind, mean in zip(narrow, means.tolist(), strict=True)):
        advise("kernel", kernels[0], narrow[0], "no difference can show", sample, schema)


def advise(
    name: str, kernel: Kernel, narrow: bool, consequence: str, sample: Sample, schema: Schema
) -> None:
    """Warn that the kernel is too narrow, or else too wide, unless it is the data's fault."""
    formula, rows = bind(kernel, schema), sample.some(ROUGH_MEDIAN_ROWS)
    if not isinstance(formula, Formula) or formula.sigma is None or (rows == rows[0]).all():
        return
    usable = default_bandwidth(sample, schema, ROUGH_MEDIAN_ROWS) / SUMMARY_DIVISOR
    with np.errstate(over="ignore"):
        ratios = np.divide(formula.sigma, usable)
    if ratios.min() >= 1 / 2 if narrow else ratios.max() <= 2:
        return
    problem = "narrow that rows see no neighbours" if narrow else "wide that all rows look alike"
    remedy = "leave it out" if isinstance(usable, np.ndarray) else f"try sigma={usable:.3g}"
    warn(f"{name}={kernel!r} is so {problem}, and {consequence}; {remedy}", BandwidthWarning)
