"""Noticing a bandwidth at which the picks mean nothing."""

import math
import warnings

import numpy as np

from fastmmd._bandwidth import summary_kernel
from fastmmd._summaries.population import Landscape
from fastmmd.kernels._built_in import RadialKernel

ROUGH_MEDIAN_ROWS = 300


class BandwidthWarning(UserWarning):
    """The bandwidth is so narrow or wide that rounding or the order of the rows decides the picks.

    The message names a σ that works.
    """


def check_bandwidth(landscape: Landscape, picks: np.ndarray, name: str) -> None:
    kernel, population = landscape.kernel, landscape.population
    if not isinstance(kernel, RadialKernel):
        return
    ceiling: float | np.ndarray = 1.0
    if population.classes is not None:
        ceiling = np.bincount(population.classes, population.shares())[population.classes[picks]]
    lonely = _mostly(landscape.others[picks] <= landscape.tolerance)
    # Later picks turn on second-order terms, hence the root.
    flat = _mostly(landscape.means[picks] > ceiling * (1 - math.sqrt(landscape.resolution)))
    if not (lonely or flat):
        return
    usable = summary_kernel(population.sample, ROUGH_MEDIAN_ROWS).sigma
    if lonely and np.min(kernel.sigma) < usable / 2:
        problem = "narrow that rows see no neighbours"
    elif flat and np.max(kernel.sigma) > usable * 2:
        problem = "wide that all rows look alike"
    else:
        return
    warnings.warn(
        f"{name}={kernel!r} is so {problem}, and rounding or the order of the rows decides the "
        f"picks; try sigma={usable:.3g}",
        BandwidthWarning,
        stacklevel=3,
    )


def _mostly(flags: np.ndarray) -> bool:
    return 2 * int(np.count_nonzero(flags)) > len(flags)
