"""How time and memory grow with ten times the rows, and time falls with the threads."""

import tracemalloc
from functools import partial

import numpy as np
from common import print_table, seconds, sized
from threadpoolctl import threadpool_limits

import fastmmd as fm
from fastmmd._core.driver import thread_count

KERNEL = fm.RBFKernel(4)


def summary(X, _, kernel):
    critic = fm.MMDCritic(X, kernel)
    critic.select_criticisms(20, critic.select_prototypes(20))


def default(function):
    return lambda X, Y, _: function(X, Y)


# The rows of the smaller run, and the growth in time that the method needs.
JOBS = {
    "`mmd2`": (fm.mmd2, 3000, 100),
    "`mmd2`, 2 columns": (lambda X, Y, kernel: fm.mmd2(X[:, :2], Y[:, :2], kernel), 500_000, 10),
    "`mmd2_gradient`": (fm.mmd2_gradient, 3000, 100),
    "`MMDCritic`, exact": (summary, 4000, 100),
    "`MMDCritic`, landmarks": (summary, 1_000_000, 10),
    "`mmd_test`, one kernel, binned": (fm.mmd_test, 3000, 100),
    "`mmd_test`, default": (default(fm.mmd_test), 500_000, 10),
    "`explain`": (default(fm.explain), 100_000, 10),
    "`mmd2_interval`": (default(fm.mmd2_interval), 100_000, 10),
    "`stream_test`, default": (default(fm.stream_test), 500_000, 10),
    "`stream_test`, blocks": (fm.stream_test, 500_000, 10),
}


def traced_mb(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(name):
    job, rows, needed = JOBS[name]
    rows = sized(rows, 300)
    X, Y = np.random.default_rng(0).standard_normal((2, 10 * rows, 16), np.float32)
    small, large = partial(job, X[:rows], Y[:rows], KERNEL), partial(job, X, Y, KERNEL)
    time = seconds(large)
    with threadpool_limits(1, "openmp"):
        alone = seconds(large)
    memory = f"{traced_mb(small):.1f} → {traced_mb(large):.1f}"
    return name, f"{rows:,}", f"{time / seconds(small):.0f}× ({needed}×)", memory, alone / time


header = ["job", "rows", "time at 10× (needed)", "arrays, MB", f"gain of {thread_count()} threads"]
print_table(header, map(measure, JOBS))
