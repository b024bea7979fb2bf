"""Power against block, the monitor's run lengths, and memory over a billion rows."""

from functools import partial

import numpy as np
from common import measured, print_table, seconds

import fastmmd as fm

rng = np.random.default_rng(0)


def power(block, trials=1000):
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


def run_lengths(ert, references=20, runs=100):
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
    test = partial(fm.stream_test, endless(0), endless(1), fm.RBFKernel(0.5), max_rows=rows)
    result, time, peak = measured(test)
    return f"{result.n_rows:,}", time, round(peak)


print_table(["rows of each", "seconds", "peak MB"], map(memory, [10**6, 10**7, 10**8, 10**9]))
print_table(["block", "level", "power", "million rows a second"], map(power, [2, 4, 16, 64, 256]))
print_table(
    ["ert", "rows to a false alarm", "delay, shift 0.5", "delay, shift 1"],
    map(run_lengths, [100, 200, 1000, 5000]),
)
