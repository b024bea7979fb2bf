import numpy as np
import oracle
import pytest

import fastmmd as fm

REFERENCE, ROWS = np.random.default_rng(0).standard_normal((2, 400, 3))


def monitor(kernel=None, reference=REFERENCE, **options):
    return fm.DriftMonitor(reference, kernel, **{"window": 10, "ert": 50, "rng": 0, **options})


@pytest.mark.parametrize(
    "kernel", oracle.KERNELS[::5] + oracle.KERNELS[-2:], ids=oracle.kernel_name
)
def test_the_statistic_is_the_unbiased_mmd2_of_the_last_rows(kernel):
    watch = monitor(kernel)
    for stop in 13, 14, 100:
        watch.update(ROWS[stop - 13 : stop])
        expected = oracle.mmd2(kernel, REFERENCE, ROWS[stop - 10 : stop], True)
        assert watch.statistic == pytest.approx(expected)


def test_batches_and_single_rows_give_the_same_alarms():
    whole, single, statistics = monitor(), monitor(), []
    alarms = whole.update(ROWS)
    for row, alarm in zip(ROWS, alarms, strict=True):
        assert single.update([row]).tolist() == [alarm]
        statistics.append(single.statistic)
    assert whole.last_statistics == pytest.approx(statistics)
    assert alarms.any() and alarms.tolist() == [s > single.threshold for s in statistics]


def test_run_lengths_match_ert(rng):
    lengths = []
    for seed in range(8):
        watch = monitor(reference=rng.standard_normal((1000, 3)), rng=seed)
        for _ in range(80):
            watch.reset()
            lengths.append(watch.update(rng.standard_normal((800, 3))).argmax() + 1)
    assert np.mean(lengths) == pytest.approx(50, rel=0.2)


def test_drift_in_a_column_of_small_units_is_found_and_explained():
    units = np.array([1e6, 1, 1e-6])
    watch = monitor(reference=REFERENCE * units, window=30, ert=200)
    assert watch.update((ROWS[:30] + np.array([0, 0, 2])) * units)[-1]
    assert watch.explain().feature_scores.argmax() == 2


def test_nothing_goes_stale_after_a_reset():
    reference = REFERENCE.copy()
    watch, fresh = monitor(reference=reference), monitor()
    reference[:] = 0
    assert watch.update(ROWS[:50] + 1e6)[-1]
    watch.reset()
    assert watch.statistic <= watch.threshold
    for each in watch, fresh:
        each.update(ROWS[:10])
    assert watch.statistic == pytest.approx(fresh.statistic, abs=1e-14)


def test_a_constant_stream_raises_no_alarm():
    watch = monitor(reference=np.full(400, 0.1, "f4"))
    assert not watch.update(np.full(500, 0.1, "f4")).any()
    assert watch.update(np.full(10, 0.7, "f4"))[-1]


def test_a_refused_batch_changes_nothing():
    watch = monitor()
    before = watch.state_dict()
    for batch in ROWS[0], ROWS[:4].reshape(1, -1), np.vstack([ROWS, [[0, 0, np.nan]]]):
        with pytest.raises(ValueError, match="rows has"):
            watch.update(batch)
    assert watch.state_dict() == before
    assert watch.update(ROWS[:0]).shape == watch.last_statistics.shape == (0,)


@pytest.mark.parametrize("options", [{"window": 41}, {"ert": 201}])
def test_a_small_reference_is_refused(options):
    with pytest.raises(ValueError, match="reference has 400 rows"):
        monitor(**options)
