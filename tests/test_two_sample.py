"""Statistical claims, by seeded simulation. The bounds leave about three standard errors."""

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.stats import cramervonmises_2samp

import fastmmd as fm


def rejection_rate(trials, draw, **options):
    rng = np.random.default_rng(1)
    results = (fm.mmd_test(*draw(rng), n_resamples=99, rng=rng, **options) for _ in range(trials))
    return np.mean([result.pvalue <= 0.05 for result in results])


@pytest.mark.parametrize("method", ["exact", "binned"])
@pytest.mark.parametrize(("n", "m"), [(12, 9), (150, 101), (4, 300)])
def test_level(method, n, m):
    def draw(rng):
        return np.split(rng.standard_t(2, (n + m, 2)).astype("f4") * np.float32([1, 1e3]), [n])

    assert 0.02 < rejection_rate(400, draw, method=method) < 0.085


def test_binning_keeps_the_power():
    def draw(rng):
        return rng.standard_normal((300, 3)), rng.normal(0.12, 1, (300, 3))

    exact, binned = (
        rejection_rate(150, draw, method=method, kernel=fm.RBFKernel(2))
        for method in ("exact", "binned")
    )
    assert exact > 0.4 and binned > exact - 0.12


def test_groups_of_unequal_size_keep_the_level():
    groups = np.arange(60).repeat(np.arange(60) % 5 * 3 + 1)

    def draw(rng):
        return np.split(rng.normal(rng.standard_normal(60)[groups], 0.3), 2)

    assert rejection_rate(300, draw, groups=np.split(groups, 2)) < 0.09
    assert rejection_rate(50, draw, order="none") > 0.5


def test_pairing_finds_a_small_shift(rng):
    X = rng.standard_normal(80)
    Y, patients = rng.normal(X + 0.1, 0.05), [f"patient {i}" for i in range(80)]
    assert fm.mmd_test(X, Y, groups=(patients, patients), rng=0).pvalue < 0.01
    assert fm.mmd_test(X, Y, rng=0).pvalue > 0.5


def test_the_pvalue_is_never_zero(rng):
    result = fm.mmd_test(rng.random(50), rng.random(50) + 9, n_resamples=19)
    assert result.pvalue == 1 / 20
    assert "0.05 (the least possible)" in repr(result)


def test_the_default_sees_a_column_in_small_units(rng):
    X, Y = rng.standard_normal((2, 300, 3)) * [1e6, 1, 1e-6]
    Y[:, 2] += 1e-6
    assert fm.mmd_test(X, Y, rng=0).pvalue == 0.001
    why = fm.explain(X, Y)
    assert why.feature_scores.argmax() == 2
    assert X[why.x_rows, 2].mean() < 0 < 1e-6 < Y[why.y_rows, 2].mean()


def test_the_default_sees_fine_structure():
    X, Y = (next(fm.datasets.gaussian_blobs(stretch, rng=stretch))[:1000] for stretch in (1, 4))
    assert fm.mmd_test(X, Y, rng=0).pvalue < 0.01
    assert fm.mmd_test(X, Y, fm.RBFKernel(fm.median_bandwidth(X, Y)), rng=0).pvalue > 0.05


@pytest.mark.parametrize("method", ["auto", "binned"])
def test_a_small_sample_is_not_lost(method, rng):
    X, Y = rng.standard_normal((20_000, 2), np.float32), rng.normal(1.2, 1, (20, 2)).astype("f4")
    result = fm.mmd_test(X, Y, fm.RBFKernel(2), method=method, rng=0)
    assert result.pvalue <= 0.003
    assert result.mmd2 == pytest.approx(fm.mmd2(X, Y, fm.RBFKernel(2), unbiased=True), abs=1e-6)


def test_randomness_comes_from_rng_alone(rng):
    X, Y = rng.standard_normal((2, 400, 2))
    before = np.random.get_bit_generator().state["state"]
    first, second, other = (fm.mmd_test(X, Y, rng=seed).null_distribution for seed in (1, 1, None))
    assert np.array_equal(first, second) and not np.array_equal(first, other)
    after = np.random.get_bit_generator().state["state"]
    assert after["pos"] == before["pos"] and np.array_equal(after["key"], before["key"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"Y": [1]}, "Y has too few rows"),
        ({"method": "fast"}, "method must be one of"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"n_resamples": 10**8}, "n_resamples"),
        ({"rng": -1}, "rng"),
        ({"kernel": []}, "empty list"),
        ({"groups": [0, 1, 2]}, "groups must be a pair"),
        ({"groups": ([0, 1, 2], [0, 1])}, r"groups\[1\] must have one label for each of the 3"),
        ({"groups": ([0, 0, 0], [1, 2, 3])}, "one group"),
        ({"groups": ([0, 1, np.nan], [1, 2, 3])}, "missing label in row 2"),
        ({"groups": ([0, 1, 2],) * 2, "method": "exact"}, "does not combine with groups"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        fm.mmd_test(**{"X": [0, 1, 2], "Y": [1, 2, 3], **options})


def test_explain_finds_rows_of_each_extra_kind(rng):
    X, Y = rng.standard_normal((2, 600, 2))
    Y[:60], Y[60:120] = Y[:60] / 5 + [6, 0], Y[60:120] / 5 - [6, 0]
    why = fm.explain(
        *(pd.DataFrame(Z, columns=["age", "pay"]) for Z in (X, Y)), n_rows=2, order="none", rng=0
    )
    assert sorted(why.y_rows // 60) == [0, 1]
    assert why.feature_names == ["age", "pay"] and "  age  " in repr(why)


def test_column_scores_are_the_cramer_von_mises_statistic(rng):
    X, Y = rng.standard_normal((70, 3)), rng.normal(0.4, 1, (50, 3))
    expected = [cramervonmises_2samp(x, y).statistic for x, y in zip(X.T, Y.T, strict=True)]
    mean = (1 + 1 / 120) / 6  # Anderson (1962)
    assert fm.explain(X, Y).feature_scores == pytest.approx(np.array(expected) / mean)


def test_explain_says_when_no_column_stands_out(rng):
    values = rng.standard_normal(500)
    X, Y = np.c_[values, values], np.c_[values, rng.permutation(values)]
    assert "No column was found to change" in repr(fm.explain(X, Y, rng=0))


@pytest.mark.parametrize("shift", [0, 0.2, 1.5])
def test_the_interval_covers_the_population_value(shift, rng):
    truth, kernel = 2 / 3**0.5 * (1 - np.exp(-(shift**2) / 6)), fm.RBFKernel(1)
    samples = ((rng.standard_normal(120), rng.normal(shift, 1, 80)) for _ in range(400))
    low, high = np.array([fm.mmd2_interval(X, Y, kernel) for X, Y in samples]).T
    assert ((low <= truth) & (truth <= high)).mean() > 0.93
    assert low.min() >= 0 and np.median(high - low) < 0.1 + 0.6 * truth


def test_the_interval_holds_the_jackknife_interval(rng):
    X, Y, kernel = rng.standard_normal(30), rng.normal(2, 1, 30), oracle.Cauchy()
    without = [
        [oracle.mmd2(kernel, np.delete(A, i), B, True) for i in range(30)]
        for A, B in ((X, Y), (Y, X))
    ]
    estimate, error = oracle.mmd2(kernel, X, Y, True), (29 * np.var(without, axis=1).sum()) ** 0.5
    low, high = fm.mmd2_interval(X, Y, kernel)
    assert low == pytest.approx(estimate - 1.959964 * error)
    assert high >= estimate + 1.959963 * error
