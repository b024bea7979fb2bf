"""Summaries beside random rows and k-means, then two large ones. Usage: summaries.py [large]"""

import sys
from functools import partial

import numpy as np
from common import fashion, measured, print_table, sized, unpin_blas

import fastmmd as fm

SEEDS = range(sized(5, 1))


def random_rows(X, _, n, seed):
    return np.random.default_rng(seed).choice(len(X), n, replace=False)


def snapped_centres(X, _, n, seed):
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances_argmin

    return pairwise_distances_argmin(KMeans(n, random_state=seed).fit(X).cluster_centers_, X)


def prototypes(X, labels, n, _, per_class=False, refine=False):
    critic = fm.MMDCritic(X, labels=labels, per_class=per_class)
    return critic.select_prototypes(n, refine=refine).indices


METHODS = {
    "random rows": random_rows,
    "k-means, snapped to rows": snapped_centres,
    "prototypes": prototypes,
    "`refine=True`": partial(prototypes, refine=True),
    "`per_class=True`": partial(prototypes, per_class=True),
}


def compare(name, X, labels, unseen, unseen_labels, n):
    from sklearn.metrics import pairwise_distances_argmin_min

    kernel = fm.MMDCritic(X).prototype_kernel
    mmd2_to_data = fm.mmd.CachedMMD(X, kernel)
    for method, select in METHODS.items():
        figures = []
        for seed in SEEDS:
            picks, time, _ = measured(partial(select, X, labels, n, seed))
            nearest, distances = pairwise_distances_argmin_min(unseen, X[picks])
            accuracy = (labels[picks][nearest] == unseen_labels).mean()
            figures.append([mmd2_to_data(X[picks]) ** 0.5, accuracy, (distances**2).mean(), time])
        mmd, accuracy, distance, time = np.mean(figures, axis=0)
        yield name, method, f"{mmd:.4f}", f"{accuracy:.1%}", distance, time
        name = ""


def quality():
    from sklearn.datasets import load_digits

    digits, labels = load_digits(return_X_y=True)
    yield from compare("30 of 899 digits", digits[::2], labels[::2], digits[1::2], labels[1::2], 30)
    parts = (part[: sized(10_000, 300)] for name in ("train", "t10k") for part in fashion(name))
    scaled = [part / np.float32(255) if part.ndim == 2 else part for part in parts]
    yield from compare("100 of 10,000 Fashion-MNIST", *scaled, 100)


def summarise(X):
    critic = fm.MMDCritic(X)
    critic.select_criticisms(40, critic.select_prototypes(40))


def large():
    makers = {
        "60,000 images, uint8": lambda: fashion()[0],
        "60,000 images, float32": lambda: fashion()[0] / np.float32(255),
        "1,000,000 × 16, float32": lambda: np.random.default_rng(0).standard_normal(
            (10**6, 16), np.float32
        ),
    }
    for name, make in makers.items():
        _, time, peak = measured(partial(summarise, make()[: sized(None, 500)]))
        yield name, time, round(peak)


unpin_blas()
if sys.argv[1:] == ["large"]:
    print_table(["40 prototypes and 40 criticisms of", "seconds", "peak MB"], large())
else:
    print_table(["data", "method", "MMD", "accuracy", "squared distance", "seconds"], quality())
