"""Up to three features, exact sums take a grid or a sort."""

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastmmd as fm
from fastmmd._engine import Formula
from fastmmd._engine.grid import RESOLUTIONS, GaussianGrid, _translations

SHAPES = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "heavy tails": lambda rng, shape: rng.standard_t(1, shape) / 3,
    "whole numbers": lambda rng, shape: rng.integers(0, 3, shape),
    "far clusters": lambda rng, shape: (
        rng.standard_normal(shape) + 1e4 * rng.integers(0, 2, (shape[0], 1))
    ),
    "outliers": lambda rng, shape: np.where(
        rng.random(shape) < 0.01, 1e25, rng.standard_normal(shape)
    ),
}


@settings(max_examples=30)
@given(
    st.integers(0, 2**32),
    st.sampled_from(list(SHAPES)),
    st.integers(1, 3),
    st.sampled_from(["f4", "f8"]),
    st.sampled_from([0, 1.7e9]),
    st.sampled_from([1e-12, 1, 1e3]),
)
def test_sums_on_a_grid_keep_the_promise(seed, shape, n_features, dtype, offset, scale):
    rng, offset = np.random.default_rng(seed), offset if dtype == "f8" else 0
    X, Y = (
        ((SHAPES[shape](rng, (count, n_features)) + offset) * scale).astype(dtype)
        for count in (2500, 1500)
    )
    sigmas, weights = rng.uniform(0.5, 2, n_features) * scale, rng.standard_normal(1500)
    grid = GaussianGrid(Formula("gaussian", tuple(sigmas), 0.5), sigmas, [X, Y])
    assert grid.crowded.any() or n_features == 3
    K, bound = (
        oracle.gram(fm.RBFKernel(sigmas), X[::25], Y),
        oracle.bound(1, X) * np.abs(weights).sum(),
    )
    sums = grid.sums(0, 1, weights)
    assert np.abs(sums[::25] - K @ weights).max() <= bound
    assert grid.totals(None, weights)[2] == pytest.approx(sums.sum(), abs=bound * len(X))


@pytest.mark.parametrize(("size", "promise"), [(4, 1e-5), (8, 1e-12)])
def test_each_axis_has_at_most_a_third_of_the_promised_error(size, promise):
    n_terms, width, reach = RESOLUTIONS[size]
    places, offsets = np.linspace(-1, 1, 41), np.arange(-reach, reach + 1)[:, None, None]
    terms = np.polynomial.chebyshev.chebvander(places, n_terms - 1)
    exact = np.exp(-((width * (offsets + (places - places[:, None]) / 2)) ** 2) / 2)
    assert (
        np.abs(terms @ _translations(width, n_terms, reach) @ terms.T - exact).max() < promise / 3
    )
    assert np.exp(-((reach * width * 0.99) ** 2) / 2) < promise / 3


@pytest.mark.parametrize("n_features", [1, 2, 3])
@pytest.mark.parametrize("kernel", [fm.RBFKernel(0.8), fm.EnergyKernel()], ids=oracle.kernel_name)
def test_public_functions_agree_with_the_pairs(n_features, kernel, rng):
    X, Y = rng.standard_t(3, (2, 9000, n_features)).round(2) + 1e6
    weights = rng.random(9000)
    # Constant columns change no distance, and make the rows too wide for a grid.
    wide_x, wide_y = (np.pad(Z, ((0, 0), (0, 3))) for Z in (X, Y))
    for options in {}, {"unbiased": True}, {"x_weights": weights}:
        assert fm.mmd2(X, Y, kernel, **options) == pytest.approx(
            fm.mmd2(wide_x, wide_y, kernel, **options), abs=1e-11
        )
    assert fm.witness(X, Y, X, kernel) == pytest.approx(
        fm.witness(wide_x, wide_y, wide_x, kernel), abs=1e-11
    )
    narrow, wide = (
        fm.MMDCritic(Z, kernel, sample_weight=weights).select_prototypes(5) for Z in (X, wide_x)
    )
    assert narrow.mmd2 == pytest.approx(wide.mmd2, abs=1e-10)
