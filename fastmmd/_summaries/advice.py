"""Noticing a bandwidth at which the picks mean nothing."""

import math

import numpy as np

from fastmmd._advice import advise
from fastmmd._input import Schema
from fastmmd._summaries.embedding import MeanEmbedding
from fastmmd.kernels import Kernel
from fastmmd.kernels._built_in import RadialKernel


def check_bandwidth(
    name: str, kernel: Kernel, embedding: MeanEmbedding, picks: np.ndarray, schema: Schema
) -> None:
    population = embedding.population
    if not isinstance(kernel, RadialKernel):
        return
    ceiling: float | np.ndarray = 1.0
    if population.classes is not None:
        masses = np.bincount(population.classes, population.weights)
        ceiling = masses[population.classes[picks]] / population.mass
    lonely = _mostly(embedding.others[picks] <= embedding.tolerance)
    # Later picks turn on second-order terms, hence the root.
    flat = _mostly(embedding.means[picks] > ceiling * (1 - math.sqrt(embedding.resolution)))
    if lonely or flat:
        consequence = "rounding or the order of the rows decides the picks"
        advise(name, kernel, lonely, consequence, population.sample, schema)


def _mostly(flags: np.ndarray) -> bool:
    return 2 * int(np.count_nonzero(flags)) > len(flags)
