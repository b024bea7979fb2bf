"""The wild bootstrap, for rows that belong together in groups.

Each group gets a random sign. Permuting the groups instead is wrong if their sizes are unequal:
in a trial it rejected 20% of true nulls at the 5% level.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastmmd._engine import KernelLike, Sample, constant_diagonal, gram
from fastmmd._engine.linalg import stored_quadratic_forms
from fastmmd._estimators import mmd2_of_sums
from fastmmd._input import as_labels, number_labels
from fastmmd._two_sample.design import (
    Design,
    KernelStatistics,
    Statistics,
    as_flags,
    as_mask,
    tie_rounding,
)

# More groups than the first are dealt into the second number of units, which share a sign.
MOST_GROUPS, MERGED_UNITS = 256, 128
# Signs cannot mimic a few heavy groups beside many light ones. Refused are weights with a skew
# above the first and a largest one above the second, in units of their length, and any with a
# largest one above the third. Beyond those, simulations rejected 10% to 95% at the 5% level.
SKEWED, HEAVY, OVERWHELMING = 0.25, 0.31, 0.65


def as_groups(groups: Any, n: int, m: int) -> np.ndarray:
    """A number for each pooled row."""
    if not isinstance(groups, tuple | list | np.ndarray) or len(groups) != 2:
        raise ValueError("groups must be a pair (labels of the rows of X, labels of the rows of Y)")
    labels = {"groups[0]": (groups[0], n), "groups[1]": (groups[1], m)}
    numbers = number_labels(
        **{name: as_labels(g, name, size) for name, (g, size) in labels.items()}
    )
    count = int(numbers.max()) + 1
    shares = {"X": np.bincount(numbers[:n], minlength=count) / n}
    shares["Y"] = np.bincount(numbers[n:], minlength=count) / m
    for name, own in shares.items():
        if own.max() == 1:
            raise ValueError(f"groups puts all rows of {name} in one group; a test needs several")
    _check_balance(shares)
    return numbers


def _check_balance(shares: dict[str, np.ndarray]) -> None:
    """A group that has the same share of both samples cancels, and needs no balance."""
    net = shares["X"] - shares["Y"]
    size = (shares["X"] ** 2 + shares["Y"] ** 2).sum()
    skew = (net**3).sum() / size**1.5
    heaviest = np.abs(net).max() / size**0.5
    if heaviest <= (HEAVY if abs(skew) > SKEWED else OVERWHELMING):
        return
    name = "X" if net[np.abs(net).argmax()] > 0 else "Y"
    own = shares[name]
    raise ValueError(
        f"a few groups outweigh the others, so the p-value would be too small: "
        f"the groups of {name} count as only {1 / (own**2).sum():.1f} equal ones, "
        f"and the largest has {own.max():.0%} of its rows. "
        "Keep equally many rows of each group, and like numbers of groups in both "
        "samples, or test the groups' means"
    )


class WildBootstrap(Design):
    """The statistic is Σ e_g e_h ⟨u_g, u_h⟩ over units g ≠ h, with signs e that are + in the data.

    u_g sums its rows' centred features, weighted by 1/n in X and by -1/m in Y.
    """

    method = "wild"

    def __init__(self, groups: np.ndarray, n: int, rng: np.random.Generator) -> None:
        count = int(groups.max()) + 1
        groups = rng.permutation(count)[groups]  # so that rounding favours no pattern of signs
        in_y = np.arange(len(groups)) >= n
        units = groups
        if count > MOST_GROUPS:
            # Dealt in the order of their net weight, so that all units come out alike.
            net = np.bincount(groups, np.where(in_y, -n / (len(groups) - n), 1))
            hands = np.empty(count, np.int64)
            hands[np.argsort(net, kind="stable")] = np.arange(count) % MERGED_UNITS
            units, count = hands[groups], MERGED_UNITS
        keys = 2 * units + in_y
        # Within a slot by group, so that thinning keeps pairs together, and else at random.
        shuffled = rng.permutation(len(groups))
        rows = shuffled[np.argsort((keys * len(groups) + groups)[shuffled], kind="stable")]
        sizes = np.bincount(keys)
        (slots,) = np.nonzero(sizes)
        self.in_y, self.unit_starts = slots % 2 == 1, np.searchsorted(slots // 2, np.arange(count))
        super().__init__(rows, sizes[slots], np.ones(count, bool), rng)

    def contrasts(self, sums: np.ndarray) -> np.ndarray:
        weighted = self._centred(sums) * self._weights(self.sizes)[:, None] * len(self.rows)
        return np.add.reduceat(weighted, self.unit_starts, axis=-2)

    def coefficients(self, masks: np.ndarray) -> np.ndarray:
        return np.where(as_flags(masks, self.n_units), np.float32(1), np.float32(-1))

    def kernel_statistics(
        self, pooled: Sample, kernels: Sequence[KernelLike], most_rows: int | None, progress: bool
    ) -> KernelStatistics:
        count, kept = len(self.rows), self.sizes
        if most_rows is not None and count > most_rows:
            kept = np.minimum(self.sizes, np.maximum(-(-self.sizes * most_rows // count), 2))
        table, y = self._slot_sums(pooled, kernels, kept, progress), self.in_y
        n, m = int(kept[~y].sum()), int(kept[y].sum())
        to_x, to_y = (np.einsum("kst,t->ks", table, side.astype(float)) for side in (~y, y))
        xx, yy, xy = to_x[:, ~y].sum(axis=1), to_y[:, y].sum(axis=1), to_y[:, ~y].sum(axis=1)
        # With the pooled mean feature μ taken off, ⟨u_g, u_h⟩ is M_gh - s_g t_h - t_g s_h. M sums
        # the weighted kernel, s the weights, and t the weights times ⟨row, μ⟩ - ⟨μ, μ⟩ / 2.
        with_mean = (to_x + to_y + self._own_means(pooled, kernels) * kept) / (n + m)
        mean, weights = with_mean.sum(axis=1) / (n + m), self._weights(kept)
        s = np.add.reduceat(weights * kept, self.unit_starts)
        t = np.add.reduceat(
            weights * (with_mean - kept * mean[:, None] / 2), self.unit_starts, axis=1
        )
        table *= weights * weights[:, None]
        if len(weights) > self.n_units:
            table = np.add.reduceat(
                np.add.reduceat(table, self.unit_starts, 1), self.unit_starts, 2
            )
        table -= s[:, None] * t[:, None, :] + t[:, :, None] * s
        term_sizes = (
            np.abs(mean) * (np.add.reduceat(np.abs(weights) * kept, self.unit_starts) ** 2).sum()
        )
        statistics = Statistics(
            lambda masks: 2 * stored_quadratic_forms(table, -1.0, 1.0, masks),
            term_sizes,
            tie_rounding(pooled),
        )
        means = (xx + yy + 2 * xy) / ((n + m) * (n + m - 1))
        return KernelStatistics(statistics, mmd2_of_sums(xx, yy, xy, n, m, True), means)

    def _own_means(self, pooled: Sample, kernels: Sequence[KernelLike]) -> np.ndarray:
        """[kernel, slot]: the mean of k(x, x)."""
        if constants := constant_diagonal(kernels):
            return np.array(constants)[:, None]
        diagonal = gram(pooled, kernels).diagonal()[:, self.rows]
        return np.add.reduceat(diagonal, self.sizes.cumsum() - self.sizes, axis=1) / self.sizes

    def _weights(self, sizes: np.ndarray) -> np.ndarray:
        """Of a row in each slot."""
        return np.where(self.in_y, -1 / sizes[self.in_y].sum(), 1 / sizes[~self.in_y].sum())

    def _draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return as_mask(rng.integers(0, 2, (count, self.n_units), bool))
