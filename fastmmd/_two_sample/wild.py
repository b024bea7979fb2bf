"""The wild bootstrap, for rows that belong together in groups."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastmmd._engine import Gram, Rows, matrix_forms
from fastmmd._input import as_labels, number_labels
from fastmmd._two_sample.resamples import Resampled, as_mask, batches
from fastmmd._two_sample.sums import SampleSums
from fastmmd.kernels import Kernel

# Up to this many groups, their matrix of sums is kept.
TABLED_GROUPS = 512


def as_groups(groups: Any, n: int, m: int) -> np.ndarray:
    """A number for each pooled row."""
    if not isinstance(groups, tuple | list | np.ndarray) or len(groups) != 2:
        raise ValueError("groups must be a pair (labels of the rows of X, labels of the rows of Y)")
    labels = {"groups[0]": (groups[0], n), "groups[1]": (groups[1], m)}
    numbers = number_labels(
        **{name: as_labels(g, name, size) for name, (g, size) in labels.items()}
    )
    for name, own in ("X", numbers[:n]), ("Y", numbers[n:]):
        if own.min() == own.max():
            raise ValueError(f"groups puts all rows of {name} in one group; a test needs several")
    return numbers


def wild_bootstrap(
    pooled: Rows,
    n: int,
    kernels: Sequence[Kernel],
    groups: np.ndarray,
    n_resamples: int,
    rng: np.random.Generator,
    progress: bool,
) -> Resampled:
    """Σ e_g e_h ⟨u_g, u_h⟩ over g ≠ h, with all signs e positive and then random.

    Centring the features turns ⟨u_g, u_h⟩ into M_gh - s_g t_h - t_g s_h, where M sums the weighted
    kernel, s the weights, and t the weights times (μ - mean μ / 2).
    """
    count, size = len(pooled), int(groups.max()) + 1
    groups = rng.permutation(size)[groups]  # so that rounding favours no pattern of signs
    sums = SampleSums(pooled, kernels, progress)
    weights = np.repeat([1, -n / (count - n)], [n, count - n])  # times n
    means = (sums.to_all + sums.diagonal) / count
    mean = means.mean(axis=1)
    s = np.bincount(groups, weights)
    t = np.array([np.bincount(groups, weights * line) for line in means - mean[:, None] / 2])
    forms = _forms_between_groups(pooled, kernels, groups, weights, progress)
    parts: list[np.ndarray] = []
    for batch in batches(n_resamples + 1, 8 * count):
        flags = rng.integers(0, 2, (batch, size), bool)
        if not parts:
            flags[0] = True
        signs = np.where(flags, np.int8(1), np.int8(-1))
        centring = np.einsum("rg,g->r", signs, s) * np.einsum("rg,kg->kr", signs, t)
        parts.append(2 * (forms(flags) - centring + (s * t).sum(axis=1, keepdims=True)))
    term_size = np.abs(mean) * (np.bincount(groups, np.abs(weights)) ** 2).sum()
    return Resampled(np.hstack(parts) / n**2, sums.mmd2(), term_size / n**2)


def _forms_between_groups(
    pooled: Rows, kernels: Sequence[Kernel], groups: np.ndarray, weights: np.ndarray, progress: bool
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from the groups' signs to Σ e_g e_h M_gh over h < g."""
    order = np.argsort(groups, kind="stable")
    rows, groups, weights = pooled.subset(order), groups[order], weights[order]
    size = int(groups[-1]) + 1
    if size <= TABLED_GROUPS:
        table = Gram(rows, kernels, progress=progress).bin_sums(size, groups, weights)
        return lambda flags: matrix_forms(table, -1.0, 1.0, as_mask(flags))
    band = None, np.searchsorted(groups, groups)
    pairs = Gram(rows, kernels, rows, band=band, progress=progress)
    return lambda flags: pairs.forms(-weights, weights, as_mask(flags.take(groups, axis=1)))
