"""Scales, extreme cells, names, labels, foreign kernels and costs that invite wrong answers."""

import datetime
import tracemalloc

import dask
import dask.array as da
import numpy as np
import oracle
import pandas as pd
import pytest
import xarray
from data import grouped
from scipy.optimize import nnls
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.gaussian_process.kernels import RBF

import fastmmd as fm
import fastmmd.dask as fd
from fastmmd._input import as_labels, number_labels
from fastmmd.sklearn import PrototypeClassifier

HUGE = [1e200, np.finfo(float).max]


def test_criticisms_find_a_rare_kind_that_the_prototypes_miss(rng):
    digits = load_digits().data
    X = np.vstack([digits, 16 - digits[rng.choice(len(digits), 15)]])
    critic = fm.MMDCritic(X, labels=np.arange(len(X)) >= len(digits))
    protos = critic.select_prototypes(20)
    assert not protos.labels.any() and critic.select_criticisms(10, protos).labels.any()
    assert not critic.select_criticisms(10, protos, "logdet").labels.any()


@pytest.mark.parametrize("option", ["sample_weight", "target", "per_class"])
def test_coverage_follows_its_formula_under_each_option(option, rng):
    X, Y, labels, weights = (
        rng.standard_normal((90, 3)),
        rng.normal(1, 1, (50, 3)),
        np.arange(90) % 3,
        rng.random(90),
    )
    kernel = fm.RBFKernel(1)
    K = oracle.gram(kernel, X) * (labels[:, None] == labels if option == "per_class" else 1)
    value, means = {
        "sample_weight": (weights, K @ weights / weights.sum()),
        "target": (Y, oracle.gram(kernel, X, Y).mean(axis=1)),
        "per_class": (True, K.mean(axis=0)),
    }[option]
    critic = fm.MMDCritic(X, kernel, labels=labels, **{option: value})
    picks = critic.select_prototypes(5).indices.tolist()
    for _ in range(6):
        scores = (means - K[picks].sum(axis=0) / 5) / np.sqrt(means)
        scores[picks] = -np.inf
        picks.append(int(scores.argmax()))
    assert critic.select_criticisms(6, X[picks[:5]]).indices.tolist() == picks[5:]


@pytest.mark.parametrize(
    ("before", "after"), [(0, 1), (0, 1e-9), (1.7e9, 1.7e9 + 1), (1000, 1000.001)]
)
def test_a_constant_column_that_changes_is_seen(before, after, rng):
    X, Y = (np.c_[1e4 * rng.standard_normal(3000), np.full(3000, before)] for _ in "XY")
    Y[1000:, 1] = after
    assert fm.DriftMonitor(X, rng=0).update(Y)[1050:].all()
    for options in {}, {"block": 16}:
        assert fm.stream_test(iter([X]), iter([Y]), **options).pvalue < 1e-4
    assert fm.mmd_test(X[:300], Y[-300:], rng=0).pvalue == 0.001
    assert fm.explain(X[:300], Y[-300:], rng=0).feature_pvalues[1] == 0.001


ROUNDED = {
    "float32": lambda Z: Z.astype("f4"),
    "last bit": lambda Z: np.nextafter(Z, np.inf),
    "float32 column": lambda Z: pd.DataFrame(Z).astype({Z.shape[1] - 1: "f4"}),
}


@pytest.mark.parametrize("rounded", ROUNDED)
@pytest.mark.parametrize("kind", ["constant", "alone", "mostly constant", "timestamps"])
def test_rounding_is_no_change(rounded, kind, rng):
    def draw(count):
        last = {
            "mostly constant": np.where(rng.random(count) < 0.9, 0.3, 0.7),
            "timestamps": 1.7e9 + rng.integers(0, 500, count),
        }
        return np.c_[rng.standard_normal(count), last.get(kind, np.full(count, 0.3))][
            :, kind == "alone" :
        ]

    X, more = draw(2000), ROUNDED[rounded](draw(2000))
    copy = ROUNDED[rounded](X[:300])
    assert fm.mmd_test(X[:300], copy, rng=0).pvalue > 0.5
    assert fm.mmd2(X[:300], copy) < 1e-9 and fm.explain(X[:300], copy).feature_scores.max() < 0.1
    assert fm.stream_test(X, more).pvalue > 0.01 and fm.stream_test(X, more, block=8).pvalue > 0.01
    if kind != "timestamps":  # whose reference was taken before anything was known of float32
        assert fm.DriftMonitor(X, rng=0).update(more).mean() < 0.05


@pytest.mark.parametrize("huge", HUGE)
@pytest.mark.parametrize("unit", [1, 1e-200])
def test_one_huge_cell_leaves_the_other_rows_alone(huge, unit, rng):
    X, Y = rng.standard_normal((2, 200, 9)) + np.array([0, 1])[:, None, None]
    clean, X, Y = np.vstack([X, Y]), X * unit, Y * unit
    X[7, 2], clean[7, 2] = huge, 1e9
    assert fm.median_bandwidth(X, Y) == pytest.approx(
        np.median(pdist(clean)) * unit, rel=1e-9, abs=0
    )
    assert fm.mmd_test(X, Y, rng=0).pvalue == 0.001 and fm.stream_test(X, Y).pvalue < 0.001
    assert fm.mmd2(X, Y) == pytest.approx(fm.mmd2(clean[:200], clean[200:]))
    assert fm.explain(X, Y, rng=0).feature_pvalues.max() == 0.001
    critic, labels = fm.MMDCritic(np.vstack([X, Y])), np.arange(400) >= 200
    protos = critic.select_prototypes(6)
    expected = cdist(clean, clean[protos.indices]).argmin(axis=1)
    assert np.delete(critic.assign(protos), 7).tolist() == np.delete(expected, 7).tolist()
    assert (
        PrototypeClassifier(10).fit(np.vstack([X, Y]), labels).score(np.vstack([X, Y]), labels)
        > 0.85
    )


def test_a_huge_cell_costs_the_energy_kernel_no_other_digits(rng):
    X = rng.standard_normal((20, 2))
    expected, X[0, 0] = -cdist(X[1:], X[1:]), 1e200
    assert fm.EnergyKernel()(X)[1:, 1:] == pytest.approx(expected)


@pytest.mark.parametrize(
    "call", [fm.mmd2, fm.mmd_test, fm.mmd2_interval, fm.stream_test, fm.mmd2_gradient]
)
def test_an_overflow_is_an_error(call):
    with pytest.raises(ValueError, match="overflow"):
        call([0, 1, 1e308, -1e308] * 3, [1, 2, 3, 4] * 3, fm.EnergyKernel())


@pytest.mark.parametrize(("dtype", "outlier"), [("f4", 1e9), ("f8", 1e100)])
def test_the_monitor_forgets_an_outlier_with_its_window(dtype, outlier, rng):
    reference, rows = rng.standard_normal((2, 400, 3)).astype(dtype)
    traces = []
    for rows[100, 0] in 0, outlier:
        monitor = fm.DriftMonitor(reference, fm.EnergyKernel(), window=20, ert=100, rng=0)
        monitor.update(rows)
        traces.append(monitor.last_statistics[120:])
    assert traces[1] == pytest.approx(traces[0], abs=1e-5)


@pytest.mark.parametrize(("dtype", "tiny"), [("f4", 1e-30), ("f8", 1e-200)])
def test_rows_at_a_distance_that_underflows_stay_apart(dtype, tiny):
    X = np.array([0, tiny, 3 * tiny, 1, 2, 3], dtype)
    critic = fm.MMDCritic(X, fm.RBFKernel(1))
    assert critic.select_prototypes(2, start=X[[2, 1]]).indices.tolist() == [2, 1]
    assert critic.assign(X[[3, 0, 2]]).tolist() == [1, 1, 2, 0, 0, 0]


@pytest.mark.parametrize("factor", [1e-20, 1e20])
def test_assign_ignores_the_size_of_sigma(factor, rng):
    X, sigma = rng.standard_normal((200, 3), np.float32), np.array([1, 2, 5.0])
    expected = oracle.squared_distances(X, X[:7], sigma).argmin(axis=1)
    assert fm.MMDCritic(X, fm.RBFKernel(sigma * factor)).assign(X[:7]).tolist() == expected.tolist()


@pytest.mark.parametrize("width", [4096, 4097, 50_000])
def test_float32_accuracy_on_flat_images(width, rng):
    X, Y = (rng.random((2, 48, 1)) * np.ones(width)).astype("f4")
    distances = np.abs(X[:, :1].astype(float) - Y[:, 0]) * width**0.5
    for sigma in np.median(distances) * np.array([0.3, 1, 3]):
        assert (
            np.abs(fm.RBFKernel(sigma)(X, Y) - np.exp(-((distances / sigma) ** 2) / 2)).max()
            <= 1e-5
        )


@pytest.mark.parametrize("unit", [1e-100, 1e-25, 1e25, 1e100])
def test_the_anytime_pvalue_ignores_units(unit, rng):
    X, Y = rng.standard_normal((2, 2048, 3)) + np.array([0, 0.5])[:, None, None]
    usual, scaled = (
        fm.stream_test(X * u, Y * u, fm.EnergyKernel()).anytime_pvalue for u in (1, unit)
    )
    assert usual < 1e-3 and np.log(scaled) == pytest.approx(np.log(usual), abs=1)


@pytest.mark.parametrize(
    ("p", "n", "q", "m"), [(0.03, 50, 0.001, 500), (0.08, 40, 0, 40), (0.01, 300, 0.001, 300)]
)
def test_the_interval_covers_with_rare_events(p, n, q, m, rng):
    truth = 2 * (p - q) ** 2 * (1 - np.exp(-0.5))
    samples = ((rng.random(n) < p, rng.random(m) < q) for _ in range(300))
    low, high = np.array([fm.mmd2_interval(X, Y, fm.RBFKernel(1)) for X, Y in samples]).T
    assert ((low <= truth) & (truth <= high)).mean() >= 0.93


@pytest.mark.parametrize("sizes", [([300] + [3] * 35, [3] * 36), ([40] * 4, [4] * 40)])
def test_groups_that_the_signs_cannot_mimic_are_refused(sizes, rng):
    (X, x_groups), (Y, y_groups) = (grouped(rng, each, 0.5) for each in sizes)
    for call in fm.mmd_test, fm.explain:
        with pytest.raises(ValueError, match=r"few groups outweigh.*groups of X"):
            call(X, Y, groups=(x_groups, y_groups + 1000))


@pytest.mark.parametrize("sigma", [0.1, 1e10])
@pytest.mark.parametrize(
    "call",
    [
        fm.mmd_test,
        fm.explain,
        fm.mmd2_interval,
        fm.stream_test,
        lambda X, Y, kernel: fm.DriftMonitor(X, kernel, window=5, ert=9),
        lambda X, Y, kernel: fm.SequentialMMD(kernel).update(X, Y),
    ],
)
def test_a_kernel_that_sees_nothing_is_named(call, sigma, rng):
    X, Y = rng.standard_normal((2, 512, 100))
    with pytest.warns(fm.BandwidthWarning, match="try sigma=") as caught:
        call(X, Y + 5, fm.RBFKernel(sigma))
    assert caught[0].filename == __file__


def test_rows_and_bandwidths_are_matched_by_name(rng):
    frame = pd.DataFrame(rng.standard_normal((200, 2)) * [1, 5], columns=["a", "b"])
    turned, X = frame[["b", "a"]], frame.to_numpy()
    monitor = fm.DriftMonitor(frame, window=5, ert=9, rng=0)
    monitor.update([turned.iloc[0], frame.iloc[1], dict(turned.iloc[2])])
    assert np.array_equal(monitor.window_rows[-3:], X[:3])
    expected = fm.mmd2(X[:99], X[99:], fm.RBFKernel([1, 5]))
    for sigma in {"b": 5, "a": 1}, pd.Series([5, 1], ["b", "a"]):
        assert fm.mmd2(frame[:99], turned[99:], fm.RBFKernel(sigma)) == pytest.approx(expected)
        assert fm.mmd2(turned[:99], frame[99:], fm.RBFKernel(sigma)) == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"sigma has no value for the columns \['b'\]"):
        fm.mmd2(frame, frame, fm.RBFKernel({"a": 1, "c": 2}))


def test_times_as_labels_go_by_their_value():
    day, tick = np.array(["2024-01-01", "2024-01-02"], "M8[D]"), np.timedelta64(1, "ns")
    hours = np.array([1, 2], "m8[h]")
    alike = [
        (day, day.astype("M8[ns]"), pd.Series(day), day.tolist(), [pd.Timestamp(d) for d in day]),
        (hours, hours.astype("m8[ns]"), [datetime.timedelta(hours=h) for h in (1, 2)]),
    ]
    for forms in alike:
        labels = {str(i): as_labels(form, "labels", 2) for i, form in enumerate(forms)}
        assert number_labels(**labels).tolist() == [0, 1] * len(forms)
    assert number_labels(
        a=day[0] + tick * np.arange(3), b=np.array([1, 60], "m8[m]"), c=hours
    ).tolist() == [0, 1, 2, 3, 4, 4, 5]


def test_a_masked_label_is_missing():
    with pytest.raises(ValueError, match="missing label in row 1"):
        fm.MMDCritic([0, 1, 2], labels=np.ma.masked_equal([1, -9, 1], -9), per_class=True)


class Cityblock(fm.RBFKernel):
    def __call__(self, X, Y=None):
        return np.exp(-cdist(X, X if Y is None else Y, "cityblock"))


class Halved(fm.RBFKernel):
    def __call__(self, X, Y=None):
        return super().__call__(X, Y) / 2


@pytest.mark.parametrize(
    "kernel", [Cityblock(), Halved(2), RBF(1.0), lambda X, Y: (1 + X @ Y.T) ** 2]
)
def test_an_overridden_call_and_a_plain_function_are_kernels(kernel, rng):
    X = rng.standard_normal((120, 3))
    K = kernel(X, X)
    assert fm.MMDCritic(X, kernel).select_prototypes(6).indices.tolist() == oracle.prototypes(K, 6)
    assert fm.mmd2(X[:60], X[60:], kernel) == pytest.approx(
        K[:60, :60].mean() + K[60:, 60:].mean() - 2 * K[:60, 60:].mean()
    )


def by_own_median(X, Y):
    distances = cdist(X, Y)
    return np.exp(-distances / np.median(distances))


def lopsided(X, Y):
    return np.exp(-cdist(X, Y + 1))


@pytest.mark.parametrize("kernel", [by_own_median, lopsided])
@pytest.mark.parametrize(
    "call", [fm.mmd2, fm.mmd_test, fm.stream_test, lambda X, Y, k: fm.MMDCritic(X, k)]
)
def test_a_kernel_that_depends_on_its_block_is_refused_by_name(kernel, call, rng):
    with pytest.raises(ValueError, match=f"{kernel.__name__} gives other values"):
        call(*rng.standard_normal((2, 100, 3)), kernel)


@pytest.mark.parametrize(
    "kernel", [type("Energy", (fm.EnergyKernel,), {})(), lambda X, Y: -cdist(X, Y)]
)
def test_the_energy_kernel_in_disguise_is_not_definite(kernel, rng):
    with pytest.raises(ValueError, match="not positive definite"):
        fm.MMDCritic(rng.standard_normal((30, 2)), kernel).select_prototypes(2, weighted=True)


def test_dask_with_pure_tasks_and_behind_xarray(rng):
    X, Y = rng.standard_normal((2, 4200, 2))
    wrapped = [xarray.DataArray(da.from_array(Z, 1000)) for Z in (X, Y)]
    with dask.config.set(delayed_pure=True, scheduler="sync"):
        assert fd.mmd2(*wrapped) == pytest.approx(fm.mmd2(X, Y))
        for call in fd.stream_test, fm.stream_test:
            assert call(*wrapped, block=4, chunk_size=512).statistic == pytest.approx(
                fm.stream_test(X, Y, block=4).statistic
            )


def peak_mb(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_memory_follows_the_job(rng):
    X = rng.standard_normal((2000, 784))
    for n, m in (15, 930), (31, 1900):
        assert peak_mb(lambda n=n, m=m: fm.mmd_test(X[:n, :3], X[-m:, :3], rng=0)) < 40
    assert peak_mb(lambda: fm.mmd_test(X[:9, :3], X[9:18, :3], n_resamples=10**6, rng=0)) < 30
    critic = fm.MMDCritic(X, fm.RBFKernel(30), labels=np.arange(2000) // 2, per_class=True)
    assert peak_mb(lambda: critic.select_prototypes(50)) < 2 * X.nbytes / 1e6


def test_resamples_that_are_computed_twice_give_the_same_answer(monkeypatch, rng):
    X, Y = rng.standard_normal((2, 20, 3))
    kept = fm.mmd_test(X, Y, n_resamples=9000, rng=0)
    monkeypatch.setattr("fastmmd._two_sample.max_t.KEPT_VALUES", 0)
    assert np.array_equal(
        fm.mmd_test(X, Y, n_resamples=9000, rng=0).null_distribution, kept.null_distribution
    )


def test_the_weights_of_many_prototypes_are_optimal(rng):
    X, kernel = rng.standard_normal((400, 2)), fm.RBFKernel(1)
    protos, K = fm.MMDCritic(X, kernel).select_prototypes(60, weighted=True), oracle.gram(kernel, X)
    among, means = K[np.ix_(protos.indices, protos.indices)], K.mean(axis=0)[protos.indices]
    factor = np.linalg.cholesky(among + 1e-12 * np.eye(60))
    best = nnls(factor.T, np.linalg.solve(factor, means), maxiter=10**4)[0]
    assert protos.weights.min() >= 0
    assert protos.mmd2[-1] == pytest.approx(
        K.mean() + best @ among @ best - 2 * best @ means, abs=1e-10
    )
