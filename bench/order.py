"""Level, power and rows between false alarms, by the correlation of neighbouring rows."""

import warnings

import numpy as np
from common import print_table, sized
from scipy.signal import lfilter

import fastmmd as fm

TRIALS, REFERENCES, WIDTH, ERT = sized(200, 2), sized(5, 1), 3, 500
TEST_ROWS, STREAM_ROWS, MONITORED_ROWS = 4000, 20_000, sized(40_000, 5000)
SHIFT = 0.3 * np.eye(WIDTH)[0]
rng = np.random.default_rng(0)


def series(count, correlation):
    noise = rng.standard_normal((count + 1000, WIDTH))
    return lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], noise, axis=0)[1000:]


def rate(test, count, correlation, shift=0, **options):
    pvalues = [
        test(series(count, correlation), series(count, correlation) + shift, **options).pvalue
        for _ in range(TRIALS)
    ]
    return f"{np.mean(np.array(pvalues) <= 0.05):.2f}"


def rows_between_alarms(correlation):
    """For a user who resets after each alarm."""
    alarms = 0
    for _ in range(REFERENCES):
        monitor = fm.DriftMonitor(series(10_000, correlation), ert=ERT, rng=rng)
        stream, at = series(MONITORED_ROWS, correlation), 0
        while at < len(stream):
            raised = monitor.update(stream[at : at + 200])
            if raised.any():
                alarms, at = alarms + 1, at + raised.argmax() + 1
                monitor.reset()
            else:
                at += len(raised)
    return round(REFERENCES * MONITORED_ROWS / max(alarms, 1))


def figures(correlation):
    yield str(correlation)
    yield rate(fm.mmd_test, TEST_ROWS, correlation, order="none", rng=rng)
    yield from (rate(fm.mmd_test, TEST_ROWS, correlation, shift, rng=rng) for shift in (0, SHIFT))
    yield from (rate(fm.stream_test, STREAM_ROWS, correlation, shift) for shift in (0, SHIFT))
    yield rows_between_alarms(correlation)


warnings.simplefilter("ignore", fm.OrderWarning)
header = ["correlation", 'level, `order="none"`', "level", "power"]
header += ["stream: level", "stream: power", "rows between alarms"]
print_table(header, map(figures, sized([0, 0.5, 0.9, 0.97], [0.5])))
