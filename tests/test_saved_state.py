"""The files in saved/ are never changed: every later release must open them."""

import json
import pickle
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest

import fastmmd as fm

SAVED = Path(__file__).parent / "saved"
X, Y = np.random.RandomState(0).standard_normal((2, 1400, 2))  # its stream never changes
KERNELS = [*oracle.KERNELS[:-1], fm.RBFKernel([1, 3])]
# What the saved objects gave when they went on without being saved.
RESUMED = {
    "LinearTimeMMD": (1400, 0.00073084522, 6.3310316e-05),
    "DriftMonitor": (22, 0.021090217, 0.10352857),
}
RESUMED_ON_TABLES = {
    "SequentialMMD": (1392, -0.00026423664, 2.6366511e-07),
    "LinearTimeMMD": (1400, 0.0031786509, 0.0001952034),
    "DriftMonitor": (20, 0.042696375, 0.10173255),
}


def frame(rows):
    return pd.DataFrame(rows, columns=["a", "b"])


def accumulator(kernel=KERNELS):
    test = fm.LinearTimeMMD(kernel, block=4)
    test.update(frame(X[:521]), Y[:515])
    return test


def monitor(kernel=None):
    watch = fm.DriftMonitor(frame(X[:60].astype("f4")), kernel, window=5, ert=20, rng=0)
    watch.update(Y[:263])
    return watch


def mixed(rows):
    """A table with a category, a date and gaps."""
    return frame(rows).assign(
        a=np.where(rows[:, 1] > 1, np.nan, rows[:, 0]),
        side=np.where(rows[:, 0] > 0, "left", "right"),
        day=pd.to_datetime((rows[:, 1] * 9).astype(int), unit="D"),
    )


def sequential(kernel=None):
    test = fm.SequentialMMD(kernel)
    test.update(X[:521], Y[:515])
    return test


def on_tables(name):
    if name == "DriftMonitor":
        saved = fm.DriftMonitor(mixed(X[:60]), window=5, ert=20, rng=0)
        saved.update(mixed(Y[:263]))
        return saved
    kernels = {"SequentialMMD": fm.RBFKernel({"a": 1, "b": 2, "side": 1, "day": 1e6})}
    saved = getattr(fm, name)(kernels.get(name))
    saved.update(mixed(X[:1100]), mixed(Y[:1090]))
    return saved


def resumed_on_tables(saved):
    if isinstance(saved, fm.DriftMonitor):
        alarms = saved.update(mixed(Y[263:600]))
        return alarms.sum(), saved.statistic, saved.threshold
    saved.update(mixed(X[1100:]), mixed(Y[1090:]))
    result = saved.result()
    return result.n_rows, result.statistic, result.variance


def resumed(saved):
    if not isinstance(saved, fm.DriftMonitor):
        saved.update(X[521:], Y[515:])
        result = saved.result()
        return result.n_rows, result.statistic, result.variance, result.pvalue
    alarms = saved.update(Y[263:600])
    statistic = saved.statistic
    saved.reset()
    return alarms.sum(), statistic, saved.threshold, saved.statistic


def through_json(saved, **options):
    text = json.dumps(saved.state_dict(), allow_nan=False, sort_keys=True)
    return type(saved).from_state_dict(json.loads(text), **options)


def through_pickle(saved):
    return pickle.loads(pickle.dumps(saved))


@pytest.mark.parametrize("copy", [through_json, through_pickle])
@pytest.mark.parametrize(
    "make",
    [accumulator, monitor, sequential, lambda: accumulator(None), lambda: fm.LinearTimeMMD(None)],
    ids=["accumulator", "monitor", "sequential", "chosen kernels", "unused"],
)
def test_resuming_gives_the_same_bits(copy, make):
    original = make()
    assert resumed(copy(original)) == resumed(original)


@pytest.mark.parametrize("make", [accumulator, monitor, sequential])
def test_a_users_kernel_is_passed_again_or_pickled(make):
    original = make(oracle.Cauchy())
    with pytest.raises(ValueError, match="your own kernel Cauchy"):
        through_json(original)
    copies = through_json(original, kernel=oracle.Cauchy()), through_pickle(original)
    assert resumed(copies[0]) == resumed(copies[1]) == resumed(original)


@pytest.mark.parametrize("name", ["LinearTimeMMD", "DriftMonitor"])
def test_format_1_opens(name):
    state = json.loads((SAVED / f"{name}-1.json").read_text())
    unpickled = pickle.loads((SAVED / f"{name}-1.pickle").read_bytes())
    for saved in getattr(fm, name).from_state_dict(state), unpickled:
        assert resumed(saved)[:3] == pytest.approx(RESUMED[name], rel=1e-5)


@pytest.mark.parametrize("name", RESUMED_ON_TABLES)
def test_format_2_opens(name):
    state = json.loads((SAVED / f"{name}-2.json").read_text())
    unpickled = pickle.loads((SAVED / f"{name}-2.pickle").read_bytes())
    for saved in getattr(fm, name).from_state_dict(state), unpickled:
        assert resumed_on_tables(saved) == pytest.approx(RESUMED_ON_TABLES[name], rel=1e-4)


@pytest.mark.parametrize("name", RESUMED_ON_TABLES)
def test_resuming_on_tables_gives_the_same_bits(name):
    original = on_tables(name)
    assert resumed_on_tables(through_json(original)) == resumed_on_tables(original)


@pytest.mark.parametrize("make", [accumulator, monitor, sequential])
def test_damaged_or_newer_state_is_refused(make):
    saved = make()
    state, load = saved.state_dict(), type(saved).from_state_dict
    for key in state:
        for damaged in {k: v for k, v in state.items() if k != key}, {**state, key: 7}:
            with pytest.raises(ValueError, match="damaged"):
                load(damaged)
    with pytest.raises(ValueError, match=r"format 3.*newer fastmmd"):
        load({**state, "format": 3})


def test_the_state_of_the_other_class_is_refused():
    with pytest.raises(ValueError, match="that of a LinearTimeMMD"):
        fm.DriftMonitor.from_state_dict(accumulator().state_dict())
