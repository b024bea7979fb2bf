"""fastmmd beside plain Python, dense NumPy and other packages, by pytest-benchmark.

Usage: python bench/peers.py [pytest options]. Packages that are not installed are skipped.
"""

import sys
from functools import cache, partial

import baselines as plain
import numpy as np
import pytest
from common import fashion, measured, memory_mb, print_table, sized, unpin_blas

import fastmmd as fm

ROUNDS = {"hyppo": 1, "alibi-detect": 2, "mmd-critic": 2, "plain Python": 2}


@cache
def samples(count, width):
    return np.random.default_rng(0).standard_normal((2, sized(count, 200), width), np.float32)


def mmd2(who, count, width):
    (X, Y), sigma = samples(count, width), width**0.5
    if who == "plain Python":
        return partial(plain.python_mmd2, X, Y, sigma)
    if who == "mmd-critic":
        return partial(pytest.importorskip("mmd_critic.mmd").MMD("rbf", sigma=sigma), X, Y)
    return partial(fm.mmd2 if who == "fastmmd" else plain.dense_mmd2, X, Y, fm.RBFKernel(sigma))


def summary(who, data):
    X, sigma = (
        (samples(15_000, 8)[0], 2)
        if data == "normal"
        else (fashion()[0][: sized(15_000, 200)], 640)
    )
    if data == "float32" or (data == "uint8" and who != "fastmmd"):
        X = X.astype("f4")
    package = fm if who == "fastmmd" else pytest.importorskip("mmd_critic")

    def call():
        kernels = (package.kernels.RBFKernel(each) for each in (sigma, sigma / 100))
        critic = package.MMDCritic(X, *kernels)
        critic.select_criticisms(40, critic.select_prototypes(40)[0])

    return call


def two_sample(who):
    (X, Y), kernel = samples(2000, 32), fm.RBFKernel(6)
    if who == "alibi-detect":
        drift = pytest.importorskip("alibi_detect.cd").MMDDrift
        options = {"backend": "pytorch", "sigma": np.array([6.0]), "n_permutations": 99}
        return lambda: drift(X, **options).predict(Y)
    if who == "hyppo":
        test = pytest.importorskip("hyppo.ksample").MMD(gamma=1 / 72).test
        return partial(test, X, Y, reps=99, auto=False)
    if who == "dense NumPy":
        return partial(plain.permutation_test, X, Y, kernel, 99)
    return partial(fm.mmd_test, X, Y, kernel, method="exact", n_resamples=99)


def linear(who):
    X, Y = samples(1_000_000, 8)
    if who == "fastmmd":
        return partial(fm.stream_test, X, Y, fm.RBFKernel(3), block=2)
    if who == "plain Python":
        return partial(plain.python_linear, X.tolist(), Y.tolist(), 3)
    return partial(plain.stream_test, X, Y, 3, 2)


DENSE = "dense NumPy", "mmd-critic"
JOBS = {
    "`mmd2`, 500 + 500 × 8": (partial(mmd2, count=500, width=8), ["plain Python", *DENSE]),
    "`mmd2`, 10,000 + 10,000 × 16": (partial(mmd2, count=10_000, width=16), DENSE),
    "`mmd2`, 6,000 + 6,000 × 768": (partial(mmd2, count=6000, width=768), DENSE),
    "40 + 40 of 15,000 × 8": (partial(summary, data="normal"), ["mmd-critic"]),
    "40 + 40 of 15,000 images": (partial(summary, data="float32"), ["mmd-critic"]),
    "40 + 40 of 15,000 images, ours uint8": (partial(summary, data="uint8"), ["mmd-critic"]),
    "99 permutations, 2,000 + 2,000 × 32": (two_sample, ["dense NumPy", "alibi-detect", "hyppo"]),
    "linear test, 10⁶ + 10⁶ × 8": (linear, ["plain Python", "NumPy"]),
}
CASES = [(job, who) for job, (_, peers) in JOBS.items() for who in ["fastmmd", *peers]]


@pytest.mark.parametrize(("job", "who"), CASES)
def test_job(job, who, benchmark, record_property):
    call = JOBS[job][0](who)
    before = memory_mb()
    _, _, peak = measured(partial(benchmark.pedantic, call, rounds=sized(ROUNDS.get(who, 7), 1)))
    record_property("row", (job, who, benchmark.stats["min"], max(0, peak - before)))


class Table:
    def __init__(self):
        self.rows = []

    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.rows += [row for _, row in report.user_properties]

    def print(self):
        ours = {job: time for job, who, time, _ in self.rows if who == "fastmmd"}
        print_table(
            ["job", "by", "seconds", "times ours", "extra peak MB"],
            (
                (job if who == "fastmmd" else "", who, time, time / ours[job], round(memory))
                for job, who, time, memory in self.rows
            ),
        )


if __name__ == "__main__":
    unpin_blas()
    options, table = ["-q", "-rs", "--disable-warnings", "--benchmark-columns=min"], Table()
    status = pytest.main([__file__, *options, "-W", "ignore", *sys.argv[1:]], [table])
    fm.show_config()
    table.print()
    sys.exit(status)
