from itertools import combinations

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import problems

import fastmmd as fm


@pytest.mark.filterwarnings("ignore::fastmmd.BandwidthWarning")
@given(problems(least=2), st.sampled_from(["exact", "binned"]))
def test_the_statistic_for_any_shape_stride_and_dtype(problem, method):
    kernel, X, Y = problem
    result = fm.mmd_test(X, Y, kernel, method=method, n_resamples=19, rng=0)
    bound = 4 * oracle.bound(oracle.gram(kernel, np.vstack([X, Y])), X, Y)
    assert result.statistic == result.mmd2
    assert result.mmd2 == pytest.approx(oracle.mmd2(kernel, X, Y, True), abs=bound)
    assert (result.method, len(result.null_distribution)) == (method, 19)


@pytest.mark.parametrize("method", ["exact", "binned"])
@pytest.mark.parametrize(("n", "m"), [(3, 4), (4, 3), (2, 16)])
def test_resamples_are_uniform_over_all_splits(method, n, m, rng):
    Z, kernel = rng.standard_normal((n + m, 2)), fm.RBFKernel(1)
    splits = [list(split) for split in combinations(range(n + m), n)]
    values = np.array([oracle.mmd2(kernel, Z[s], np.delete(Z, s, axis=0), True) for s in splits])
    result = fm.mmd_test(Z[:n], Z[n:], kernel, method=method, n_resamples=9999, rng=0)
    gaps = np.abs(result.null_distribution[:, None] - values)
    assert gaps.min(axis=1).max() < 1e-12
    counts, expected = np.bincount(gaps.argmin(axis=1), minlength=len(values)), 9999 / len(values)
    assert np.abs(counts - expected).max() < 4.5 * expected**0.5
    assert result.pvalue == pytest.approx((values >= values[0]).mean(), abs=0.02)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("method", ["exact", "binned"])
@pytest.mark.parametrize("kernel", [None, *oracle.KERNELS[::5], fm.PolynomialKernel()], ids=str)
@pytest.mark.parametrize("count", [5, 400, 1111])
def test_ties_do_not_reject_through_rounding(dtype, method, kernel, count):
    X = np.full(count, 0.1, dtype)
    Y = X.copy()
    assert fm.mmd_test(X, Y, kernel, method=method, rng=0).pvalue == 1
    Y[-1] = 0.7
    assert fm.mmd_test(X, Y, kernel, method=method, rng=0).pvalue == 1


@pytest.mark.parametrize("labels", [9, 250])
@pytest.mark.parametrize("kernel", [fm.RBFKernel(1), oracle.Cauchy()], ids=oracle.kernel_name)
def test_the_wild_bootstrap_follows_its_formula(labels, kernel, rng):
    X, Y = rng.standard_normal((350, 2)), rng.standard_normal((300, 2))
    groups = rng.permutation(650) % labels
    K = oracle.gram(kernel, np.vstack([X, Y]))
    K += K.mean() - K.mean(axis=0) - K.mean(axis=0)[:, None]
    members = (groups == np.arange(labels)[:, None]) * np.repeat([1 / 350, -1 / 300], [350, 300])
    products = members @ K @ members.T
    np.fill_diagonal(products, 0)
    result = fm.mmd_test(X, Y, kernel, groups=(groups[:350], groups[350:]), rng=0)
    assert result.method == "wild"
    assert result.statistic == pytest.approx(products.sum())
    assert result.mmd2 == pytest.approx(oracle.mmd2(kernel, X, Y, True))
    assert result.null_distribution.var() == pytest.approx(2 * (products**2).sum(), rel=0.25)


@pytest.mark.parametrize("method", ["exact", "binned"])
def test_several_kernels_combine_by_the_largest_standardised_statistic(method, rng):
    X, Y = rng.standard_normal((60, 3)), rng.normal(0.3, 1, (70, 3))
    kernels = [*oracle.KERNELS[::-1], fm.RBFKernel([1, 2, 3])]
    singles = [fm.mmd_test(X, Y, kernel, method=method, rng=1) for kernel in kernels]
    values = np.array([[each.statistic, *each.null_distribution] for each in singles])
    scores = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    result, strongest = fm.mmd_test(X, Y, kernels, method=method, rng=1), scores[:, 0].argmax()
    assert [result.statistic, *result.null_distribution] == pytest.approx(scores.max(axis=0))
    assert result.pvalue == (scores.max(axis=0) >= scores[:, 0].max()).mean()
    assert result.kernel is kernels[strongest]
    assert result.mmd2 == pytest.approx(singles[strongest].mmd2)
