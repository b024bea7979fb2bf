import numpy as np
import oracle
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from strategies import problems

import fastmmd as fm


def plain_gradients(kernel, X, Y, unbiased):
    Z, n, m = np.vstack([X, Y]).astype(float), len(X), len(Y)
    weights = np.full((n + m, n + m), -1 / (n * m))
    weights[:n, :n], weights[n:, n:] = 1 / (n * (n - unbiased)), 1 / (m * (m - unbiased))
    if unbiased:
        np.fill_diagonal(weights, 0)
    slopes = [oracle.slopes(kernel, z, Z) for z in Z]
    gradient = 2 * np.array([w @ each for w, each in zip(weights, slopes, strict=True)])
    return gradient[:n], gradient[n:], max(np.abs(each).max() for each in slopes)


@given(problems(least=2, counts=[2, 7, 17, 41, 49, 97]), st.booleans())
def test_gradients_of_any_shape_stride_and_dtype(problem, unbiased):
    kernel, X, Y = problem
    assume(not isinstance(kernel, oracle.Cauchy))
    value, of_x, of_y = fm.mmd2_gradient(X, Y, kernel, unbiased=unbiased)
    expected_x, expected_y, steepest = plain_gradients(kernel, X, Y, unbiased)
    bound = 4 * oracle.bound(oracle.gram(kernel, np.vstack([X, Y])), X, Y)
    assert value == pytest.approx(oracle.mmd2(kernel, X, Y, unbiased), abs=bound)
    bound = 20 * oracle.bound(steepest, X, Y)
    assert np.abs(of_x - expected_x).max() <= bound / len(X)
    assert np.abs(of_y - expected_y).max() <= bound / len(Y)


@pytest.mark.parametrize(
    "kernel", [*oracle.KERNELS[:-1], oracle.KERNELS[:-1]], ids=oracle.kernel_name
)
def test_weighted_gradients_match_differences(kernel, rng):
    X, Y, dx, dy = rng.standard_normal((4, 60, 9))
    options = {"x_weights": rng.random(60), "y_weights": rng.random(60)}
    _, of_x, of_y = fm.mmd2_gradient(X, Y, kernel, **options)
    above, below = (
        fm.mmd2(X + step * dx, Y + step * dy, kernel, **options) for step in (1e-5, -1e-5)
    )
    assert (of_x * dx).sum() + (of_y * dy).sum() == pytest.approx((above - below) / 2e-5, rel=1e-5)


@pytest.mark.parametrize("kernel", [fm.RBFKernel(4), fm.EnergyKernel()], ids=oracle.kernel_name)
def test_far_clusters_and_near_duplicates_keep_their_digits(kernel, rng):
    X, Y = rng.standard_normal((2, 100, 16))
    Y[:50] = X[:50] + 1e-3 * Y[:50]
    X[::2], Y[::2] = X[::2] + 1e3, Y[::2] + 1e3
    X, Y = X.astype("f4"), Y.astype("f4")
    expected = plain_gradients(kernel, X, Y, False)[0]
    assert (
        np.abs(fm.mmd2_gradient(X, Y, kernel)[1] - expected).max() < 1e-4 * np.abs(expected).max()
    )


def test_gradients_have_the_shape_of_the_items(rng):
    X, Y = rng.standard_normal((2, 9, 4, 3), np.float32)
    value, of_x, _ = fm.mmd2_gradient(X, Y)
    assert (of_x.shape, of_x.dtype, value) == (
        X.shape,
        X.dtype,
        pytest.approx(fm.mmd2(X, Y), abs=1e-6),
    )


def test_a_users_kernel_has_no_gradient():
    with pytest.raises(TypeError, match="cannot differentiate your own kernel Cauchy"):
        fm.mmd2_gradient([0, 1], [2, 3], oracle.Cauchy())


def test_kid_and_cmmd_follow_their_definitions(rng):
    X, Y = rng.standard_normal((60, 8)), rng.normal(0.5, 1, (50, 8))
    whole = oracle.mmd2(fm.PolynomialKernel(), X, Y, True)
    assert fm.metrics.kid(X, Y) == pytest.approx((whole, 0))
    mean, deviation = fm.metrics.kid(X, Y, n_subsets=400, subset_size=20, rng=0)
    assert mean == pytest.approx(whole, abs=4 * deviation / 20) and deviation > 0
    units = [Z / np.linalg.norm(Z, axis=1)[:, None] for Z in (X, Y)]
    assert fm.metrics.cmmd(X * 1e200, Y) == pytest.approx(
        1000 * oracle.mmd2(fm.RBFKernel(10), *units)
    )
    with pytest.raises(ValueError, match="row 0 of generated is all zeros"):
        fm.metrics.cmmd(X, Y * 0)
