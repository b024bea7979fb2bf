"""Parts of the engine that no public function shows on their own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import COUNTS

from fastmmd._engine import Formula, Rows, gram
from fastmmd._engine.linalg import eigenpairs, inner_products, solve_definite
from fastmmd._engine.routines import draw_subsets, lagged_products, level_codes
from fastmmd._engine.tiles import TileGram
from fastmmd._landmarks import with_halvings

SEEDS = st.integers(0, 2**32)


@pytest.mark.parametrize(("dtype", "rounding"), [("f4", 2e-6), ("f8", 1e-13)])
@pytest.mark.parametrize("n_features", [2, 40])
def test_the_size_of_the_tasks_changes_only_rounding(dtype, rounding, n_features, rng):
    rows, weights = Rows(rng.standard_normal((700, n_features)).astype(dtype)), rng.random(700)
    kernels, bins = [Formula("gaussian", n_features**0.5, 0.5)], np.arange(700) // 100
    masks = draw_subsets(np.arange(9, dtype=np.uint64), 700, 300)

    def results(side):
        within, between = (TileGram(rows, kernels, other, task_side=side) for other in (None, rows))
        return [
            within.sums(weights) / 700,
            within.bin_sums(7, bins) / 1e4,
            within.matrix(),
            within.quadratic_forms(-1, 1, masks) / 700**2,
            between.feature_sums(7, bins) / 100,
            between.gradient(weights)[1] / 700,
        ]

    for side in 48, 144, 1000:
        for ours, usual in zip(results(side), results(0), strict=True):
            assert np.abs(ours - usual).max() <= rounding


@given(SEEDS, st.sampled_from(COUNTS), st.sampled_from([0, 1, 9, 70]), st.sampled_from([1, 3, 70]))
def test_codes_count_one_where_they_differ(seed, count, n_numbers, n_categories):
    rng, n_features = np.random.default_rng(seed), n_numbers + n_categories
    codes = rng.choice([-(2.0**49), 1, 2**47 + 1, 2**47 + 3], (2, count, n_categories))
    X, Y = np.concatenate([rng.standard_normal((2, count, n_numbers)), codes], axis=2)
    gaps = X[:, None] - Y
    gaps[..., n_numbers:] = gaps[..., n_numbers:] != 0
    for sigma in n_features**0.5, tuple(n_features**0.5 * rng.uniform(0.5, 2, n_features)):
        kernel = Formula("gaussian", sigma, 0.5, n_categories=n_categories)
        pairs, expected = (
            gram(Rows(X), [kernel], Rows(Y)),
            np.exp(-((gaps / sigma) ** 2).sum(axis=2) / 2),
        )
        assert np.abs(pairs.matrix()[0] - expected).max() < 1e-12


@pytest.mark.parametrize(("dtype", "bound"), [("f4", 1e-5), ("f8", 1e-12)])
def test_halved_gaussians_keep_the_accuracy_promise(dtype, bound):
    points, sigmas = np.linspace(0, 30, 20_001, dtype=dtype)[:, None], 2.0 ** np.arange(3, -4, -1)
    kernels = with_halvings([Formula("gaussian", sigma, 0.5) for sigma in sigmas.tolist()])
    assert [kernel.shape for kernel in kernels].count("halved_gaussian") == 4
    values = gram(Rows(points[:1]), kernels, Rows(points)).matrix()[:, 0]
    assert np.abs(values - np.exp(-((points.T / sigmas[:, None]) ** 2) / 2)).max() <= bound


@given(
    SEEDS,
    st.sampled_from([1, 2, 3, 17, 50]),
    st.sampled_from([0, 1, 5, 99]),
    st.sampled_from([1e-200, 1, 1e200]),
)
def test_eigenpairs_of_any_rank_and_scale(seed, size, rank, scale):
    factor = np.random.default_rng(seed).standard_normal((size, rank))
    matrix = factor @ factor.T
    (values,), (vectors,) = eigenpairs(matrix[None] * scale)
    assert values / scale == pytest.approx(np.linalg.eigvalsh(matrix)[::-1], abs=1e-10)
    assert np.abs(vectors @ vectors.T - np.eye(size)).max() < 1e-12
    assert np.abs(vectors.T * (values / scale) @ vectors - matrix).max() < 1e-10


def test_a_definite_system_with_repeated_unknowns(rng):
    factor = rng.standard_normal((100, 150))[np.r_[:100, :20]]
    matrix = inner_products(factor)
    assert matrix == pytest.approx(factor @ factor.T)
    target = matrix @ rng.standard_normal(120)
    solution = solve_definite(matrix.copy(), target, 1e-8)
    assert matrix @ solution == pytest.approx(target) and not solution[100:].any()


def test_lagged_products_follow_their_formula(rng):
    features = rng.standard_normal((150, 32)).astype("f4")
    products = lagged_products(features.copy(), [0, 41, 150], [1, 5])
    for start, stop in (0, 41), (41, 150):
        f = features[start:stop] - features[start:stop].mean(axis=1, keepdims=True) / 2
        f = (f - f.mean(axis=0)) / f.std(axis=0)
        expected = [
            [f[t] @ f[max(t - lag, 0) : t].sum(axis=0) for t in range(len(f))] for lag in (1, 5)
        ]
        assert products[:, start:stop] == pytest.approx(np.array(expected), abs=1e-3)


def test_the_codes_of_levels_never_change():
    """Saved state holds them."""
    assert level_codes(["JFK", "", "é", None]).tolist() == [
        151504819413185,
        214960898665381,
        121101198518353,
        0,
    ]
