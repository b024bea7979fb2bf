"""Level and power of mmd_test: the default beside a single median bandwidth."""

import numpy as np
from common import fashion, print_table

import fastmmd as fm

TRIALS, ROWS = 500, 500
rng = np.random.default_rng(0)
images, classes = fashion()


def mean_shift(changed):
    return next(fm.datasets.mean_shift(0.25 * changed, 10, rng=rng))[:ROWS]


def variance(changed):
    return rng.normal(0, 1 + 0.05 * changed, (ROWS, 10))


def blobs(changed):
    return next(fm.datasets.gaussian_blobs(1 + 2 * changed, rng=rng))[:ROWS]


def thinned_images(changed):
    picks = rng.integers(0, len(images), 2 * ROWS)
    dropped = changed & (classes[picks] == 1) & (rng.random(len(picks)) < 0.6)
    return images[picks[~dropped][:ROWS]]


def rates(draw, changed):
    pvalues = []
    for _ in range(TRIALS):
        X, Y = draw(False), draw(changed)
        kernels = None, fm.RBFKernel(fm.median_bandwidth(X, Y))
        pvalues.append([fm.mmd_test(X, Y, kernel, rng=rng).pvalue for kernel in kernels])
    return [f"{rate:.2f}" for rate in (np.array(pvalues) <= 0.05).mean(axis=0)]


CHANGES = {
    "one of 10 means moved by 0.25": mean_shift,
    "10 standard deviations 5% larger": variance,
    "3×3 blobs stretched to variance 3": blobs,
    "Fashion-MNIST without 60% of its trousers": thinned_images,
}
print_table(
    ["change", "level, default", "level, median", "power, default", "power, median"],
    ((name, *rates(draw, False), *rates(draw, True)) for name, draw in CHANGES.items()),
)
