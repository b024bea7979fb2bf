"""Every public call against plain NumPy, SciPy or scikit-learn. Prints the ten worst ratios.

Usage: python bench/sweep.py [--isa avx2] [--all] [text that a case's name must hold]
"""

import argparse
import os
import subprocess
import sys
import warnings
from functools import partial
from statistics import geometric_mean

import baselines as plain
import numpy as np
import pandas as pd
import polars as pl
from common import print_table, seconds, sized, unpin_blas
from scipy.signal import lfilter
from scipy.stats import cramervonmises_2samp
from sklearn.metrics import pairwise_distances_argmin

import fastmmd as fm
from fastmmd.metrics import cmmd, kid
from fastmmd.sklearn import PrototypeClassifier

WIDTHS = sized((1, 3, 17, 100, 385, 4096), (3, 17))
BLAS_CORES = {"generic": "Nehalem", "avx2": "Haswell", "avx512": "SkylakeX", "vnni": "SkylakeX"}
rng = np.random.default_rng(7)


def rows(count, width, dtype="f8"):
    count = sized(count, min(count, 1000))
    if np.dtype(dtype).kind != "f":
        return rng.integers(0, 2 if dtype == "bool" else 120, (count, width)).astype(dtype)
    return rng.standard_normal((count, width)).astype(dtype)


def rbf(width):
    return fm.RBFKernel(width**0.5)


def case(name, ours, theirs, *arguments):
    return name, partial(ours, *arguments), partial(theirs, *arguments)


def distances():
    for d in WIDTHS:
        for n, m, dtype in (10, 10, "f8"), (300, 200, "f8"), (2500, 2100, "f4"), (7000, 10, "f8"):
            X, Y = rows(n, d, dtype), rows(m, d, dtype)
            yield case(f"mmd2 {n}+{m} × {d} {dtype}", fm.mmd2, plain.mmd2, X, Y, rbf(d))
        for n in 10, 1100:
            yield case(
                f"mmd2 {n}+{n} × {d}, no kernel", fm.mmd2, plain.mmd2, rows(n, d), rows(n, d)
            )
        yield case(f"median 5000 × {d}", fm.median_bandwidth, plain.median, rows(5000, d))
    for dtype in "f2", "i8", "u1", "i1", "bool":
        for d in 3, 385:
            X, Y = rows(1500, d, dtype), rows(1400, d, dtype)
            kernel = fm.RBFKernel(plain.median(X[:50]))
            yield case(f"mmd2 1500+1400 × {d} {dtype}", fm.mmd2, plain.mmd2, X, Y, kernel)
    for kernel in fm.MaternKernel(9), fm.IMQKernel(9), fm.EnergyKernel(), fm.PolynomialKernel():
        for n, d, dtype in (10, 3, "f8"), (2000, 3, "f8"), (2000, 100, "f4"), (1000, 4096, "f4"):
            name = f"mmd2 {n}+{n} × {d} {dtype}, {type(kernel).__name__}"
            yield case(name, fm.mmd2, plain.mmd2, rows(n, d, dtype), rows(n, d, dtype), kernel)
    for form in np.asfortranarray, pd.DataFrame, np.ndarray.tolist:
        for n, d in (10, 3), (1500, 100):
            X, Y = form(rows(n, d)), form(rows(n, d))
            yield case(f"mmd2 {n}+{n} × {d}, {form.__name__}", fm.mmd2, plain.mmd2, X, Y, rbf(d))


def matrices():
    for d in WIDTHS:
        many = min(10**6, 3 * 10**7 // d)
        for n, m in (10, 10), (1500, 1000), (many, 3):
            arguments = rows(n, d), rows(m, d), rbf(d)
            yield case(f"kernel {n} by {m} × {d}", lambda X, Y, k: k(X, Y), plain.gram, *arguments)
        for n, at in (10, 10), (many // 2, 10), (50, many // 4):
            arguments = rows(n, d, "f4"), rows(n, d, "f4"), rows(at, d, "f4"), rbf(d)
            yield case(f"witness {n}+{n} at {at} × {d}", fm.witness, plain.witness, *arguments)


def summarise(X, kernel, n):
    critic = fm.MMDCritic(X, kernel)
    return critic.select_criticisms(n, critic.select_prototypes(n))


def summaries():
    for d in WIDTHS:
        for n, picks, dtype in (10, 3, "f8"), (500, 20, "f8"), (6000, 100, "f4"):
            name = f"summary {picks} of {n} × {d} {dtype}"
            yield case(name, summarise, plain.summary, rows(n, d, dtype), rbf(d), picks)
        critic, new = fm.MMDCritic(rows(500, d)), rows(min(10**6, 10**7 // d), d)
        protos = critic.select_prototypes(30)
        theirs = partial(pairwise_distances_argmin, new, protos.rows)
        yield f"assign {len(new)} × {d}", partial(critic.assign, protos, new), theirs
    model, new = PrototypeClassifier().fit(rows(999, 17), np.arange(999) % 3), rows(10**5, 17)
    theirs = partial(pairwise_distances_argmin, new, model.prototypes_)
    yield "predict 100000 × 17", partial(model.predict, new), theirs


def plain_explanation(X, Y, kernel):
    scores = cramervonmises_2samp(X, Y, method="asymptotic")
    return plain.sample_sums(X, Y, kernel), scores, plain.column_pvalues(X, Y)


def tests():
    for d in 1, 17, 385:
        for n, m in (10, 10), (200, 200), (1500, 1400), (4000, 20):
            arguments, shape = (rows(n, d), rows(m, d), rbf(d)), f"{n}+{m} × {d}"
            yield case(f"mmd_test {shape}", fm.mmd_test, plain.permutation_test, *arguments)
            yield case(f"interval {shape}", fm.mmd2_interval, plain.interval, *arguments)
            yield case(f"explain {shape}", fm.explain, plain_explanation, *arguments)
        for size in 1, 20:
            groups = (np.arange(1000) // size,) * 2
            ours, theirs = (partial(f, groups=groups) for f in (fm.mmd_test, plain.wild_test))
            name = f"mmd_test 1000+1000 × {d}, pairs of {size}"
            yield case(name, ours, theirs, rows(1000, d), rows(1000, d), rbf(d))


def feed(update, *streams):
    for chunks in zip(*streams, strict=True):
        update(*chunks)


def streams():
    for d in WIDTHS:
        many = min(10**6, 10**7 // d)
        for n, block, dtype in (10, 2, "f8"), (many, 2, "f8"), (many, 6, "f4"), (many, 64, "f4"):
            X, Y = rows(n, d, dtype), rows(n, d, dtype)
            ours = partial(fm.stream_test, X, Y, rbf(d), block=block)
            theirs = partial(plain.stream_test, X, Y, d**0.5, block)
            yield f"stream_test {n} × {d} {dtype}, block {block}", ours, theirs
    for name, form in ("Fortran order", np.asfortranarray), ("uint8", lambda A: A.astype("u1")):
        X, Y = form(rows(300_000, 17, "i8") * 1.0), form(rows(300_000, 17, "i8") * 1.0)
        ours = partial(fm.stream_test, X, Y, fm.RBFKernel(200), block=2)
        yield f"stream_test 300000 × 17, {name}", ours, partial(plain.stream_test, X, Y, 200, 2)
    for d in 3, 385:
        X, Y = rows(2000, d)[:, None], rows(2000, d)[:, None]
        ours = partial(feed, fm.LinearTimeMMD(rbf(d)).update, X, Y)
        yield f"update, a row a call × {d}", ours, partial(plain.row_by_row_test, X, Y, d**0.5)
        reference = rows(3000, d, "f4")
        monitor = fm.DriftMonitor(reference, rbf(d), ert=100, rng=0)
        for size in 1, 250:
            batches = rows(500, d, "f4").reshape(-1, size, d)
            theirs = partial(plain.monitor, reference, batches, rbf(d))
            yield f"monitor, {size} a call × {d}", partial(feed, monitor.update, batches), theirs


def new_streams():
    for d in 1, 17, 385:
        for n in 100, min(10**6, 10**7 // d):
            yield case(
                f"default stream_test {n} × {d}",
                fm.stream_test,
                plain.sequential_test,
                rows(n, d, "f4"),
                rows(n, d, "f4"),
            )
    for n in 300, 2000:
        X, Y = (lfilter([1], [1, -0.8], rows(n, 5), axis=0) for _ in "XY")
        yield case(
            f"mmd_test {n}+{n} × 5, series", fm.mmd_test, plain.permutation_test, X, Y, rbf(5)
        )
    for n, d in (30, 3), (400, 17):
        yield case(
            f"mmd_test {n}+{n} × {d}, no kernel",
            fm.mmd_test,
            plain.ladder_test,
            rows(n, d),
            rows(n, d),
        )


def mixed(count):
    count = sized(count, min(count, 1000))
    frame = pd.DataFrame(rows(count, 4), columns=list("abcd")).mask(rng.random((count, 4)) < 0.05)
    return frame.assign(
        few=rng.choice(list("xyz"), count), many=rng.integers(0, 200, count).astype(str)
    )


def tables():
    for library, convert in ("pandas", lambda frame: frame), ("Polars", pl.from_pandas):
        for n in 20, 2000:
            X, Y = mixed(n), mixed(n)
            ours = partial(fm.mmd2, convert(X), convert(Y))
            yield (
                f"mmd2 {n}+{n}, mixed {library}",
                ours,
                lambda X=X, Y=Y: plain.mmd2(*plain.one_hot(X, Y)),
            )
            ours = partial(summarise, convert(X), None, 5)
            yield (
                f"summary 5 of {n}, mixed {library}",
                ours,
                lambda X=X: plain.summary(*plain.one_hot(X), None, 5),
            )


def gradients():
    import torch

    def loss(function, a, b, kernel):
        function(a, b, kernel).backward()

    for n, d in (10, 3), (100, 17), (700, 100), (2100, 3), (1500, 1000):
        X, Y = rows(n, d, "f4"), rows(n, d, "f4")
        yield case(f"mmd2_gradient {n}+{n} × {d}", fm.mmd2_gradient, plain.gradient, X, Y, rbf(d))
        tensors = torch.tensor(X, requires_grad=True), torch.tensor(Y), rbf(d)
        yield case(
            f"loss {n}+{n} × {d}", partial(loss, fm.mmd2), partial(loss, plain.torch_mmd2), *tensors
        )
        yield case(
            f"mmd2 {n}+{n} × {d}, tensors", fm.mmd2, plain.torch_mmd2, torch.tensor(X), *tensors[1:]
        )
    for n, d in (50, 64), (3000, 768):
        X, Y = rows(n, d, "f4"), rows(n, d, "f4")
        yield case(f"cmmd {n}+{n} × {d}", cmmd, plain.cmmd, X, Y)
        size = {"n_subsets": 5, "subset_size": n // 3}
        yield case(f"kid {n}+{n} × {d}", partial(kid, **size), partial(plain.kid, **size), X, Y)


def large():
    for d in 1, 2, 3:
        X, Y = rng.standard_t(3, (2, sized(12_000, 500), d))
        yield case(
            f"mmd2 12000+12000 × {d}, heavy tails", fm.mmd2, plain.mmd2, X, Y, fm.RBFKernel(0.3)
        )
    yield case(
        "summary 20 of 55000 × 9", summarise, plain.summary, rows(55_000, 9, "f4"), rbf(2), 20
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="")
    parser.add_argument("--isa", choices=BLAS_CORES, help="hold fastmmd and BLAS to this set")
    parser.add_argument("--all", action="store_true", help="print every case")
    options = parser.parse_args()
    if not options.isa:
        unpin_blas()
    elif os.environ.get("FASTMMD_ISA") != options.isa:
        pins = {"FASTMMD_ISA": options.isa, "OPENBLAS_CORETYPE": BLAS_CORES[options.isa]}
        sys.exit(subprocess.call(sys.orig_argv, env=os.environ | pins))
    warnings.simplefilter("ignore")
    fm.show_config()
    results = []
    for group in (
        distances,
        matrices,
        summaries,
        tests,
        streams,
        new_streams,
        tables,
        gradients,
        large,
    ):
        for name, ours, theirs in group():
            if options.only in name:
                own, other = seconds(ours, 0.1), seconds(theirs, 0.1)
                results.append((other / own, name, 1000 * own, 1000 * other))
    results.sort()
    print_table(
        ["ratio", "case", "fastmmd ms", "baseline ms"], results[: None if options.all else 10]
    )
    ratios = [result[0] for result in results]
    below = sum(ratio < 1 for ratio in ratios)
    print(f"\n{len(ratios)} cases, {below} below 1×, geometric mean {geometric_mean(ratios):.2f}×")


if __name__ == "__main__":
    main()
