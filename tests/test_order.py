"""Rows in time order, by seeded simulation. The bounds leave about three standard errors."""

import warnings

import dask.array as da
import numpy as np
import pytest
from data import grouped, series

import fastmmd as fm
import fastmmd.dask as fd

pytestmark = pytest.mark.filterwarnings("ignore:the .* short for:fastmmd.OrderWarning")


def clustered_volatility(rng, count):
    return rng.standard_normal((count, 2)) * np.exp(series(rng, count, 1, 0.95) / 1.5)


PROCESSES = {
    "autoregression": lambda rng, count: series(rng, count, 3, 0.8),
    "daily cycle": lambda rng, count: (
        series(rng, count, 2, 0.8)
        + np.sin((np.arange(count)[:, None] + rng.integers(24)) * np.pi / 12)
    ),
    "scenes": lambda rng, count: rng.standard_normal((count, 6)).repeat(
        rng.geometric(0.15, count), axis=0
    )[:count],
    "volatility": clustered_volatility,
    "embeddings": lambda rng, count: series(rng, count, 128, 0.8).astype("f4"),
    "faint and long": lambda rng, count: grouped(rng, [40] * (count // 40), 0.08)[0],
}
INDEPENDENT = {
    "normal": lambda rng, count: rng.standard_normal((count, 4)),
    "Cauchy": lambda rng, count: rng.standard_cauchy((count, 2)),
    "rare events": lambda rng, count: rng.random((count, 3)) < 0.02,
    "counts": lambda rng, count: rng.poisson(0.5, count),
}


@pytest.mark.parametrize("name", PROCESSES)
def test_level_and_power_of_the_test(name, rng):
    def pvalue(shift):
        return fm.mmd_test(
            PROCESSES[name](rng, 800), PROCESSES[name](rng, 800) + shift, n_resamples=99, rng=rng
        ).pvalue

    assert np.mean([pvalue(0) <= 0.05 for _ in range(60)]) <= 0.14
    assert np.mean([pvalue(1) <= 0.05 for _ in range(5)]) >= 0.8


@pytest.mark.parametrize("name", PROCESSES)
def test_level_and_power_of_the_sequential_test(name, rng):
    def pvalue(shift):
        return fm.stream_test(PROCESSES[name](rng, 8200), PROCESSES[name](rng, 8200) + shift).pvalue

    assert np.mean([pvalue(0) <= 0.05 for _ in range(25)]) <= 0.16
    assert pvalue(1) <= 0.05


@pytest.mark.parametrize("name", PROCESSES)
@pytest.mark.parametrize("block", [2, 64])
def test_the_block_test_refuses_and_points_to_the_default(name, block, rng):
    with pytest.raises(ValueError, match=r"not independent.*default test"):
        fm.stream_test(
            iter([PROCESSES[name](rng, 8000)]), iter([PROCESSES[name](rng, 8000)]), block=block
        )


@pytest.mark.parametrize("name", INDEPENDENT)
@pytest.mark.parametrize("count", [40, 600])
def test_independent_rows_are_left_alone(name, count, rng):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        draws = ([INDEPENDENT[name](rng, count) for _ in "XY"] for _ in range(300))
        methods = [fm.mmd_test(X, Y, fm.RBFKernel(1), n_resamples=1).method for X, Y in draws]
    assert len(caught) <= 3 and methods.count("runs") <= 5


def test_the_result_says_that_it_permuted_runs(rng):
    X, Y = series(rng, 3000, 2, 0.8), series(rng, 3000, 2, 0.8)
    result = fm.mmd_test(X, Y, rng=0)
    assert (
        result.method == "runs"
        and 5 < result.memory < 40
        and f"about {result.memory}" in repr(result)
    )
    remote = fd.mmd_test(da.from_array(X, 700), da.from_array(Y), rng=0)
    assert (remote.method, remote.memory, remote.pvalue) == ("runs", result.memory, result.pvalue)
    assert (
        fm.mmd_test(X, Y, method="binned").method
        == fm.mmd_test(X, Y, order="none").method
        == "binned"
    )
    assert fm.mmd_test(X, Y, groups=(np.arange(3000) // 100,) * 2).method == "wild"
    assert fm.mmd_test(*rng.standard_normal((2, 200)), order="time").method == "runs"


def test_dependent_streams_on_dask(rng):
    X, Y = series(rng, 60_000, 2, 0.9), series(rng, 60_000, 2, 0.9)
    local, remote = (
        fm.stream_test(X, Y),
        fd.stream_test(da.from_array(X), da.from_array(Y), chunk_size=5000),
    )
    assert local.memory > 10 and (remote.memory, remote.pvalue) == (
        local.memory,
        pytest.approx(local.pvalue),
    )


def test_a_short_series_gets_a_warning(rng):
    with pytest.warns(fm.OrderWarning, match="short for its memory"):
        assert fm.mmd_test(series(rng, 600, 2, 0.93), series(rng, 600, 2, 0.93)).method == "runs"


@pytest.mark.parametrize("width", [1, 6])
def test_sorted_rows_are_named_and_each_advice_leads_somewhere(width, rng):
    X, Y = rng.standard_normal((2, 3000, width))
    X = X[X[:, 0].argsort()]
    for call in fm.mmd_test, fm.explain, fm.mmd2_interval:
        with pytest.warns(fm.OrderWarning, match='rows of X are sorted.*"none".*"time"'):
            call(X, Y)
    assert fm.mmd_test(X, Y, order="time").method == "runs"
    for call in lambda **o: fm.stream_test(X, Y, **o), lambda **o: fm.DriftMonitor(X, **o):
        with pytest.raises(ValueError, match="sorted or follow a trend"):
            call()
        call(order="none")
    assert fm.DriftMonitor(X, order="time").threshold > fm.DriftMonitor(X, order="none").threshold


def test_a_clock_column_does_not_hide_the_memory_of_the_others(rng):
    X, Y = (np.c_[np.arange(3000), series(rng, 3000, 2, 0.8)] for _ in "XY")
    assert 5 < fm.mmd_test(X, Y).memory < 40


@pytest.mark.parametrize(
    "call",
    [
        fm.mmd_test,
        fm.explain,
        fm.mmd2_interval,
        fm.stream_test,
        lambda X, Y, order: fm.DriftMonitor(X, order=order),
    ],
)
def test_refusals(call):
    with pytest.raises(ValueError, match="order must be one of"):
        call(np.arange(9), np.arange(9), order="random")
    with pytest.raises(ValueError, match=r"too short|reference has 9 rows"):
        call(np.arange(9), np.arange(9), order="time")


def test_intervals_and_column_pvalues_hold(rng):
    truth, kernel = 2 / 3**0.5 * (1 - np.exp(-1 / 6)), fm.RBFKernel(1)
    ends = [
        fm.mmd2_interval(series(rng, 1000, 1, 0.8), series(rng, 1500, 1, 0.8) + 1, kernel)
        for _ in range(150)
    ]
    low, high = np.array(ends).T
    assert ((low <= truth) & (truth <= high)).mean() > 0.89 and np.median(high - low) < 0.3
    least = [
        fm.explain(
            series(rng, 800, 4, 0.8), series(rng, 800, 4, 0.8), rng=rng
        ).feature_pvalues.min()
        for _ in range(100)
    ]
    assert np.mean(np.array(least) <= 0.05) <= 0.12


@pytest.mark.parametrize("name", ["autoregression", "scenes", "volatility"])
def test_the_monitor_keeps_its_rate_for_a_user_who_resets(name, rng):
    monitor, alarms = fm.DriftMonitor(PROCESSES[name](rng, 6000), window=20, ert=200, rng=0), 0
    rows = PROCESSES[name](rng, 12_000)
    while len(rows):
        raised = monitor.update(rows[:100])
        rows = rows[raised.argmax() + 1 if raised.any() else 100 :]
        if raised.any():
            alarms += 1
            monitor.reset()
    assert 30 <= alarms <= 120  # 60 are due
    assert monitor.update(PROCESSES[name](rng, 60) + 5)[-1]
    assert monitor.explain().feature_pvalues.min() <= 0.05


def test_a_shuffled_reference_is_named(rng):
    sensor = series(rng, 6000, 3, 0.9)
    monitor = fm.DriftMonitor(rng.permutation(sensor[:3000]), rng=0)
    with pytest.warns(fm.OrderWarning, match="reference in time order") as caught:
        for chunk in np.split(sensor[3000:], 30):
            monitor.update(chunk)
    assert len(caught) == 1


def test_the_report_names_a_large_difference_that_dependence_explains(rng):
    X, Y = series(rng, 4000, 2, 0.97), series(rng, 4000, 2, 0.97)
    Y += X.mean(axis=0) - Y.mean(axis=0) + [0.2, 0]
    text = repr(fm.explain(X, Y, rng=0))
    assert "No column was found" in text and "differ by chance:\n  x0: median" in text
