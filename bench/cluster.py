"""fastmmd.dask on a local cluster: its overhead, and data ten times a worker's memory."""

import os
from functools import partial

import dask.array as da
from common import measured, memory_mb, print_table, seconds, sized
from distributed import Client

import fastmmd as fm
import fastmmd.dask

WORKER_MB, WIDTH, KERNEL = 400, 16, fm.RBFKernel(4)


def overhead(client):
    rng, shape = da.random.default_rng(0), (sized(100_000, 2000), WIDTH)
    arrays = client.persist([rng.standard_normal(shape, chunks=(12_500, WIDTH)) for _ in "XY"])
    samples = [array.compute() for array in arrays]
    local = seconds(partial(fm.mmd2, *samples, KERNEL), 12)
    remote = seconds(partial(fm.dask.mmd2, *arrays, KERNEL), 12)
    return local, remote, f"{remote / local - 1:.0%}"


def beyond_memory(client):
    shape = sized(10 * WORKER_MB * 10**6 // (8 * WIDTH), 10_000), WIDTH
    X, Y = (da.random.default_rng(s).random(shape, chunks=(2**17, WIDTH)) for s in (0, 1))
    result, time, _ = measured(partial(fm.dask.stream_test, X, Y, fm.RBFKernel(1)))
    peak = max(client.run(partial(memory_mb, "VmHWM")).values())
    return f"{result.n_rows:,}", X.nbytes // 10**6, WORKER_MB, round(peak), time


if __name__ == "__main__":
    workers = {"n_workers": len(os.sched_getaffinity(0)), "threads_per_worker": 1}
    with Client(memory_limit=f"{WORKER_MB}MB", dashboard_address=None, **workers) as client:
        print_table(
            ["rows of each", "MB of each", "worker's limit, MB", "worker's peak, MB", "seconds"],
            [beyond_memory(client)],
        )
        print_table(["in memory, seconds", "on the cluster", "overhead"], [overhead(client)])
