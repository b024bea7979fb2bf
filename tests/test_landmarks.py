"""Whitened statistics, and the answers at sizes where all pairs are too many."""

import dask.array as da
import numpy as np
import pytest

import fastmmd as fm
import fastmmd.dask as fd
from fastmmd._summaries import interpolation, population


def rate(trials, draw, **options):
    rng = np.random.default_rng(1)
    return np.mean(
        [
            fm.mmd_test(*draw(rng), n_resamples=99, rng=rng, **options).pvalue <= 0.05
            for _ in range(trials)
        ]
    )


def faint_direction(rng, shift=0.5):
    X, Y = rng.standard_normal((2, 320, 20))
    Y[:, 9] += shift
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((20, 20)))[0]
    return X / np.arange(1, 21) @ turn, Y / np.arange(1, 21) @ turn


@pytest.mark.parametrize("groups", [None, (np.arange(320) // 2, 160 + np.arange(320) // 2)])
def test_whitening_finds_a_faint_direction_that_the_widths_alone_miss(groups):
    median = fm.median_bandwidth(*faint_direction(np.random.default_rng(0)))
    widths = [fm.RBFKernel(median * 2.0**power) for power in range(-5, 2)]
    assert (
        rate(30, faint_direction, groups=groups)
        > 0.7
        > 0.35
        > rate(30, faint_direction, groups=groups, kernel=widths)
    )


@pytest.mark.parametrize(("n", "m"), [(40, 40), (300, 70), (12, 900)])
def test_level_of_landmarks_with_thinned_bins(n, m, monkeypatch):
    monkeypatch.setattr("fastmmd._two_sample.testing.THINNED_ROWS", 200)
    monkeypatch.setattr("fastmmd._two_sample.choice.THINNED_ROWS", 400)

    def draw(rng):
        return (np.c_[rng.lognormal(0, 2, count), rng.random(count) < 0.05] for count in (n, m))

    assert 0.01 < rate(250, draw, method="landmarks") < 0.09


def test_large_samples_take_landmarks_and_estimate_mmd2(rng):
    X, Y = rng.standard_normal((2, 15_000, 5), np.float32)
    Y[:, 0] += 0.3
    for call in (
        fm.mmd_test,
        lambda X, Y, **options: fd.mmd_test(da.from_array(X), da.from_array(Y), **options),
    ):
        result = call(X, Y, rng=0)
        assert (result.method, result.pvalue) == ("landmarks", 0.001)
        assert result.mmd2 == pytest.approx(fm.mmd2(X, Y, result.kernel, unbiased=True), rel=0.3)
    own = fm.mmd_test(X, Y, result.kernel, rng=0)
    assert (own.method, own.mmd2) == (
        "binned",
        pytest.approx(fm.mmd2(X, Y, own.kernel, unbiased=True), abs=1e-6),
    )


def test_very_unequal_and_paired_samples_at_a_large_size(rng):
    X = rng.standard_normal((300_000, 4), np.float32)
    for count in 20, 1000:
        assert (
            fm.mmd_test(X, rng.normal(6 / count**0.5, 1, (count, 4)).astype("f4"), rng=0).pvalue
            <= 0.01
        )
    pairs = (np.arange(50_000),) * 2
    after = X[:50_000] + np.float32(0.001) + X[-50_000:] / 50
    assert fm.mmd_test(X[:50_000], after, groups=pairs, rng=0).pvalue <= 0.01


@pytest.mark.parametrize(
    ("n", "m", "shift"), [(700, 700, 0), (700, 700, 0.1), (700, 700, 1), (1500, 60, 0.5)]
)
def test_the_interval_covers_from_part_of_the_pairs(n, m, shift, monkeypatch, rng):
    monkeypatch.setattr("fastmmd._two_sample.interval.LANDMARK_ROWS", 100)
    monkeypatch.setattr("fastmmd._two_sample.interval.PARTNERS", 100)
    truth, kernel = 2 / 3**0.5 * (1 - np.exp(-(shift**2) / 6)), fm.RBFKernel(1)
    ends = [
        fm.mmd2_interval(rng.standard_normal(n), rng.normal(shift, 1, m), kernel)
        for _ in range(200)
    ]
    low, high = np.array(ends).T
    assert ((low <= truth) & (truth <= high)).mean() > 0.91 and np.median(
        high - low
    ) < 0.02 + 2.5 * truth


def test_explain_finds_a_rare_kind_in_large_samples(rng):
    X, Y = rng.standard_normal((2, 100_000, 4), np.float32)
    Y[::100] = Y[::100] / 5 + 4
    why = fm.explain(X, Y, order="none", rng=0)
    assert why.y_rows[0] % 100 == 0 and (why.feature_pvalues <= 0.01).all()


CLUSTERS = np.random.default_rng(0).normal(0, 2, (9, 5))
X = CLUSTERS[np.arange(24_000) ** 2 % 11 % 9] + np.random.default_rng(1).standard_normal(
    (24_000, 5)
)


@pytest.mark.parametrize(
    ("options", "selecting", "regularization"),
    [
        ({}, {}, "coverage"),
        ({}, {"refine": True, "start": X[:2]}, "logdet"),
        ({"sample_weight": np.exp(X[:, 0] / 3)}, {"weighted": True}, "iterative"),
        ({"labels": np.minimum(np.arange(24_000), 12_000) // 6000, "per_class": True}, {}, None),
        ({"target": X[::2] + 0.5}, {}, "coverage"),
        (
            {"prototype_kernel": fm.MaternKernel(2), "criticism_kernel": fm.IMQKernel(1)},
            {},
            "coverage",
        ),
    ],
)
def test_summaries_on_landmarks_pick_as_the_exact_method_does(
    options, selecting, regularization, monkeypatch
):
    estimates = []

    def recorded(*arguments):
        estimates.append(interpolation.interpolate(*arguments))
        return estimates[-1]

    monkeypatch.setattr(population, "interpolate", recorded)
    fast, exact = (fm.MMDCritic(X, method=method, **options) for method in ("landmarks", "exact"))
    ours, theirs = (critic.select_prototypes(8, **selecting) for critic in (fast, exact))
    assert ours.indices.tolist() == theirs.indices.tolist()
    assert ours.mmd2 == pytest.approx(theirs.mmd2, rel=0.02)
    ours, theirs = (critic.select_criticisms(5, theirs, regularization) for critic in (fast, exact))
    assert ours.indices.tolist() == theirs.indices.tolist() and ours.witness == pytest.approx(
        theirs.witness
    )
    assert estimates and None not in estimates


def test_a_kernel_too_narrow_to_interpolate_gets_the_exact_pass():
    fast, exact = (
        fm.MMDCritic(X, fm.RBFKernel(0.1), method=m).select_prototypes(5)
        for m in ("landmarks", "exact")
    )
    assert np.array_equal(fast.mmd2, exact.mmd2)


def test_a_selection_ignores_earlier_ones_and_runs_on_dask():
    critic = fm.MMDCritic(X, method="landmarks")
    first = critic.select_prototypes(4)
    critic.select_prototypes(12)
    assert np.array_equal(critic.select_prototypes(4).mmd2, first.mmd2)
    remote = fd.MMDCritic(da.from_array(X, 5000), method="landmarks").select_prototypes(4)
    assert remote.indices.tolist() == first.indices.tolist()


def test_landmarks_under_the_energy_kernel_lose_little():
    fast, exact = (
        fm.MMDCritic(X, fm.EnergyKernel(), method=method).select_prototypes(8)
        for method in ("landmarks", "exact")
    )
    assert fast.indices[:3].tolist() == exact.indices[:3].tolist()
    assert fast.mmd2 == pytest.approx(exact.mmd2, rel=0.05)


def test_a_winner_whose_error_passes_its_bound_is_still_picked():
    rng = np.random.default_rng(0)
    centres = 3 * rng.standard_normal((30, 8), "f4")
    rows = centres[rng.choice(30, 120_000, p=rng.dirichlet(np.full(30, 0.5)))]
    rows += rng.standard_normal(rows.shape, "f4")
    # The exact method's 23rd pick, which the interpolation puts 3.4 typical errors too low.
    assert fm.MMDCritic(rows).select_prototypes(23).indices[-1] == 25210
