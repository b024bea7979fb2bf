"""Timing, memory, data and tables for the benchmarks."""

import gzip
import os
import sys
import time
from pathlib import Path

import numpy as np

FASHION = Path("/usr/share/datasets/fashion-mnist")
# Runs every script at a size at which its figures mean nothing, to show that it still works.
TINY = os.environ.get("FASTMMD_BENCH") == "tiny"
BLAS_PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def sized(full, tiny):
    return tiny if TINY else full


def unpin_blas():
    """Restart without settings that would hold the baselines' BLAS back."""
    if any(name in os.environ for name in BLAS_PINS):
        free = {name: value for name, value in os.environ.items() if name not in BLAS_PINS}
        os.execve(sys.executable, sys.orig_argv, free)


def seconds(call, budget=0.3):
    """The least time of as many calls as fit the budget, and of two unless the first is long."""
    if TINY:
        return measured(call)[1]
    time.sleep(0.15)  # lets the other side's spinning threads go idle
    times = []
    while sum(times) < (budget if len(times) > 1 else 2):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def memory_mb(field="VmRSS"):
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def measured(call):
    """The result, the seconds, and the peak resident MB of the process meanwhile. Needs Linux."""
    Path("/proc/self/clear_refs").write_text("5")
    start = time.perf_counter()
    result = call()
    return result, time.perf_counter() - start, memory_mb("VmHWM")


def fashion(part="train"):
    """Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), from Debian's dataset-fashion-mnist."""
    images = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(images, "u1", offset=16).reshape(-1, 784), np.frombuffer(labels[8:], "u1")


def print_table(header, rows):
    """As Markdown, a row as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(shown, row))} |", flush=True)


def shown(cell):
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.3g}" if cell < 999 else f"{cell:,.0f}"
