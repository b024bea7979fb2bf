"""How time and memory grow with ten times the rows, and time falls with the threads."""

import tracemalloc
from functools import partial

import numpy as np
from common import print_table, seconds
from threadpoolctl import threadpool_limits

import fastmmd as fm
from fastmmd._core.driver import thread_count

KERNEL = fm.RBFKernel(4)


def summary(X, _, kernel):
    critic = fm.MMDCritic(X, kernel)
    critic.select_criticisms(20, critic.select_prototypes(20))


# The rows of the smaller run, and the growth in time that the method needs.
JOBS = {
    "`mmd2`": (fm.mmd2, 3000, 100),
    "`MMDCritic`": (summary, 6000, 100),
    "`mmd_test`, binned": (fm.mmd_test, 3000, 100),
    "`mmd_test`, exact": (partial(fm.mmd_test, method="exact"), 1000, 100),
    "`explain`": (fm.explain, 3000, 100),
    "`mmd2_interval`": (fm.mmd2_interval, 3000, 100),
    "`witness` at 100 rows": (lambda X, Y, kernel: fm.witness(X, Y, X[:100], kernel), 100_000, 10),
    "`stream_test`": (fm.stream_test, 500_000, 10),
}


def traced_mb(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(name):
    job, rows, needed = JOBS[name]
    X, Y = np.random.default_rng(0).standard_normal((2, 10 * rows, 16), np.float32)
    small, large = partial(job, X[:rows], Y[:rows], KERNEL), partial(job, X, Y, KERNEL)
    time = seconds(large, 2)
    with threadpool_limits(1, "openmp"):
        alone = seconds(large, 2)
    memory = f"{traced_mb(small):.1f} → {traced_mb(large):.1f}"
    return name, f"{rows:,}", f"{time / seconds(small):.0f}× ({needed}×)", memory, alone / time


header = ["job", "rows", "time at 10× (needed)", "arrays, MB", f"gain of {thread_count()} threads"]
print_table(header, map(measure, JOBS))
