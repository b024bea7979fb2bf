"""Test two files far larger than the memory used. Usage: python examples/big_files.py [rows]"""

import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import fastmmd

ROWS, COLUMNS, CHUNK = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000, 8, 20_000


def write_files(stem, shift, seed):
    rng = np.random.default_rng(seed)
    with open(f"{stem}.f32", "wb") as binary, open(f"{stem}.csv", "w") as text:
        for _ in range(ROWS // CHUNK):
            rows = rng.normal(shift, 1, (CHUNK, COLUMNS)).astype("f4")
            rows.tofile(binary)
            np.savetxt(text, rows, "%.4f", ",")


def by_memmap(path):
    return np.memmap(path, "f4", "r").reshape(-1, COLUMNS)


def by_read_csv(path):
    return pd.read_csv(path, header=None, chunksize=CHUNK)


with tempfile.TemporaryDirectory() as folder:
    write_files(Path(folder, "x"), 0, seed=0)
    write_files(Path(folder, "y"), 0.1, seed=1)
    for read, suffix in (by_memmap, "f32"), (by_read_csv, "csv"):
        paths = [Path(folder, f"{name}.{suffix}") for name in "xy"]
        tracemalloc.start()
        result = fastmmd.stream_test(*map(read, paths), chunk_size=CHUNK)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        size = sum(path.stat().st_size for path in paths)
        verdict = "they differ" if result.pvalue < 0.01 else "no difference found"
        print(f"{read.__name__}: {size / 1e6:.0f} MB of files in {peak / 1e6:.0f} MB; {verdict}")
        print(result)
