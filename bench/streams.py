"""Rows to a decision, power against block, the monitor's run lengths, and memory."""

from functools import partial

import numpy as np
from common import measured, print_table, seconds, sized

import fastmmd as fm

TRIALS, REFERENCES, RUNS = sized(1000, 2), sized(10, 1), sized(60, 2)
DECISIONS, MOST_ROWS = sized(11, 1), sized(8_000_000, 10_000)
rng = np.random.default_rng(0)


def normal_stream(mixing=None, shift=0):
    while True:
        rows = rng.standard_normal((512, 10), np.float32)
        yield (rows if mixing is None else rows @ mixing.astype("f4")) + np.float32(shift)


def blob_stream(stretch):
    return fm.datasets.gaussian_blobs(stretch, rng=rng)


CORRELATED = np.eye(10)
CORRELATED[:2, 1] = 0.2, 0.96**0.5
CHANGES = {
    "one of 10 means by 0.1": lambda: (normal_stream(), normal_stream(shift=0.1 * np.eye(10)[0])),
    "standard deviations by 3%": lambda: (normal_stream(), normal_stream(1.03 * np.eye(10))),
    "blobs stretched to 1.5": lambda: (blob_stream(1), blob_stream(1.5)),
    "one correlation of 0.2": lambda: (normal_stream(), normal_stream(CORRELATED)),
}


def rows_to_decision(name):
    test = partial(fm.stream_test, stop_at=0.01, max_rows=MOST_ROWS, chunk_size=512)
    default, block = (
        np.median([test(*CHANGES[name](), block=block).n_rows for _ in range(DECISIONS)])
        for block in (None, 64)
    )
    return name, default, block, round(block / default)


def power(block, trials=TRIALS):
    test = partial(fm.stream_test, kernel=fm.RBFKernel(2), block=block)
    pvalues = []
    for _ in range(trials):
        X, Y, Z = rng.standard_normal((3, 4096, 5))
        pvalues.append([test(X, Y).pvalue, test(X, Z + 0.3 * np.eye(5)[0]).pvalue])
    level, found = (np.array(pvalues) <= 0.05).mean(axis=0)
    X, Y = rng.standard_normal((2, 2**20, 5))
    return block, f"{level:.2f}", f"{found:.2f}", len(X) / seconds(partial(test, X, Y)) / 1e6


def run_length(monitor, shift):
    monitor.reset()
    rows = 0
    while not (alarms := monitor.update(rng.normal(shift, 1, (200, 5)))).any():
        rows += len(alarms)
    return rows + alarms.argmax() + 1


def run_lengths(ert, references=REFERENCES, runs=RUNS):
    means = []
    for _ in range(references):
        monitor = fm.DriftMonitor(rng.standard_normal((10_000, 5)), ert=ert, rng=rng)
        shifts = 0, 0.5 * np.eye(5)[0], np.eye(5)[0]
        means.append([np.mean([run_length(monitor, s) for _ in range(runs)]) for s in shifts])
    (quiet, *delays), error = np.mean(means, axis=0), np.std(means, axis=0)[0] / references**0.5
    return ert, f"{quiet:.0f} ± {error:.0f}", *(round(delay) for delay in delays)


def endless(seed):
    generator = np.random.default_rng(seed)
    while True:
        yield generator.random((1 << 16, 2), np.float32)


def memory(rows):
    test = partial(fm.stream_test, endless(0), endless(1), max_rows=rows)
    result, time, peak = measured(test)
    return f"{result.n_rows:,}", time, round(peak)


lengths = sized([10**6, 10**7, 10**8], [10**5])
print_table(["rows of each", "seconds", "peak MB"], map(memory, lengths))
print_table(["change", "default", "block test", "ratio"], map(rows_to_decision, CHANGES))
print_table(["block", "level", "power", "million rows a second"], map(power, [2, 4, 16, 64, 256]))
print_table(
    ["ert", "rows to a false alarm", "delay, shift 0.5", "delay, shift 1"],
    map(run_lengths, [100, 200, 1000, 5000]),
)
