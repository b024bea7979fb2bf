import numpy as np
import oracle
import pytest
from hypothesis import given
from strategies import problems

import fastmmd as fm


@given(problems(least=2))
def test_mmd2_and_witness_of_any_shape_stride_and_dtype(problem):
    kernel, X, Y = problem
    bound = 4 * oracle.bound(oracle.gram(kernel, np.vstack([X, Y])), X, Y)
    for unbiased in False, True:
        expected = oracle.mmd2(kernel, X, Y, unbiased)
        assert fm.mmd2(X, Y, kernel, unbiased=unbiased) == pytest.approx(expected, abs=bound)
    expected = oracle.gram(kernel, Y, X).mean(axis=1) - oracle.gram(kernel, Y).mean(axis=1)
    assert fm.witness(X, Y, Y, kernel) == pytest.approx(expected, abs=bound)


@pytest.mark.parametrize("kernel", [fm.RBFKernel(90), oracle.Cauchy(90)], ids=oracle.kernel_name)
@pytest.mark.parametrize("dtype", ["f4", "f8", "u1"])
@pytest.mark.parametrize("sizes", [(400, 333, 250), (7000, 13, 3), (5, 4, 7000)])
def test_witness_across_many_tasks(kernel, dtype, sizes, rng):
    X, Y, at = (rng.uniform(0, 90, (size, 13)).astype(dtype) for size in sizes)
    expected = oracle.gram(kernel, at, X).mean(axis=1) - oracle.gram(kernel, at, Y).mean(axis=1)
    assert fm.witness(X, Y, at, kernel) == pytest.approx(expected, abs=oracle.bound(1, X))


@pytest.mark.parametrize("kernel", oracle.KERNELS, ids=oracle.kernel_name)
def test_a_weight_is_a_repeated_row(kernel, rng):
    X, Y = rng.standard_normal((2, 60, 3))
    a, b = rng.integers(0, 4, (2, 60))
    expected = oracle.mmd2(kernel, X.repeat(a, axis=0), Y.repeat(b, axis=0))
    assert fm.mmd2(X, Y, kernel, x_weights=a * 1e300, y_weights=b) == pytest.approx(expected)


@pytest.mark.parametrize("weights", [[1, -1], [0, 0], [1], [1, np.nan]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="x_weights"):
        fm.mmd2([0, 1], [2, 3], x_weights=weights)


def test_weights_do_not_combine_with_unbiased():
    with pytest.raises(ValueError, match="unbiased"):
        fm.mmd2([0, 1], [2, 3], y_weights=[1, 1], unbiased=True)


def test_only_the_unbiased_estimate_is_negative(rng):
    X = rng.standard_normal((300, 5), np.float32)
    assert 0 <= fm.mmd2(X, X[::-1]) < 1e-6
    assert fm.mmd2(X, X, unbiased=True) < 0


@given(problems())
def test_the_median_is_that_of_the_non_zero_distances(problem):
    _, X, Y = problem
    pooled = np.vstack([X, Y])
    distances = np.sqrt(oracle.squared_distances(pooled, pooled))
    expected = np.median(distances[distances > 0]) if distances.any() else 1
    assert fm.median_bandwidth(X, Y) == pytest.approx(expected, rel=oracle.bound(1, X))


@pytest.mark.parametrize("count", [10, 100_000])
def test_mostly_equal_rows_have_a_bandwidth(count):
    X = np.zeros(count)
    assert fm.median_bandwidth(X) == 1
    X[-1] = 3
    assert fm.median_bandwidth(X) == 3


def test_the_default_kernel_is_at_the_median(rng):
    X, Y = rng.standard_normal((2, 50, 2))
    assert fm.mmd2(X, Y) == fm.mmd2(X, Y, fm.RBFKernel(fm.median_bandwidth(X, Y)))


def test_the_callable_objects_count_an_empty_sample_as_zero(rng):
    X, Y = rng.standard_normal((2, 40, 3))
    kernel = fm.RBFKernel(2)
    expected, own = oracle.mmd2(kernel, X, Y), oracle.gram(kernel, X).mean()
    assert fm.mmd.MMD("rbf", sigma=2)(X, Y) == pytest.approx(expected)
    assert fm.mmd.CachedMMD(X, kernel)(Y) == pytest.approx(expected)
    assert fm.mmd.CachedMMD(X, sigma=2)([]) == pytest.approx(own)
    assert fm.mmd.MMD(kernel)([], X) == pytest.approx(own)
    with pytest.raises(ValueError, match="EnergyKernel"):
        fm.mmd.MMD(fm.EnergyKernel())
