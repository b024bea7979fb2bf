"""Level and power of mmd_test, beside one median kernel and a random-forest classifier test."""

import numpy as np
from common import fashion, print_table, sized
from scipy.stats import binomtest
from sklearn.ensemble import RandomForestClassifier

import fastmmd as fm

TRIALS, FOREST_TRIALS, ROWS = sized(200, 2), sized(50, 1), 500
rng = np.random.default_rng(0)
images, classes = fashion()


def normal(width=10):
    return rng.standard_normal((ROWS, width))


def mean_shift(changed):
    return normal() + 0.25 * changed * np.eye(10)[0]


def variance(changed):
    return normal() * (1 + 0.05 * changed)


def blobs(changed):
    return next(fm.datasets.gaussian_blobs(1 + changed, rng=rng))[:ROWS]


def correlation(changed):
    rows, rho = normal(), 0.3 * changed
    rows[:, 1] = rho * rows[:, 0] + (1 - rho**2) ** 0.5 * rows[:, 1]
    return rows


def thinned_images(changed):
    picks = rng.integers(0, len(images), 2 * ROWS)
    dropped = changed & (classes[picks] == 1) & (rng.random(len(picks)) < 0.6)
    return images[picks[~dropped][:ROWS]]


def heavy_tails(changed):
    return rng.standard_t(6, (ROWS, 5)) / 1.5**0.5 if changed else normal(5)


def skew(changed):
    rows = normal(5)
    if changed:
        rows[:, 0] = (rng.gamma(4, size=ROWS) - 4) / 2
    return rows


def darker_images(changed):
    return images[rng.integers(0, len(images), ROWS)] * np.float32(1 - 0.04 * changed)


def counts(changed):
    return rng.poisson(np.r_[1 + 0.25 * changed, np.arange(2, 21)], (ROWS, 20))


def default_test(X, Y):
    return fm.mmd_test(X, Y, rng=rng).pvalue


def median_test(X, Y):
    return fm.mmd_test(X, Y, fm.RBFKernel(fm.median_bandwidth(X, Y)), rng=rng).pvalue


def forest_test(X, Y):
    """Trains on half of the rows, and asks if it tells the others apart better than a coin."""
    rows, labels = np.vstack([X, Y]), np.arange(2 * ROWS) // ROWS
    forest = RandomForestClassifier(random_state=0, n_jobs=-1).fit(rows[::2], labels[::2])
    right = (forest.predict(rows[1::2]) == labels[1::2]).sum()
    return binomtest(right, ROWS, alternative="greater").pvalue


def rate(test, draw, changed, trials=TRIALS):
    return f"{np.mean([test(draw(False), draw(changed)) <= 0.05 for _ in range(trials)]):.2f}"


def rates(draw):
    yield rate(default_test, draw, False)
    yield from (rate(test, draw, True) for test in (default_test, median_test))
    yield rate(forest_test, draw, True, FOREST_TRIALS)


CHANGES = {
    "one of 10 means moved by 0.25": mean_shift,
    "10 standard deviations 5% larger": variance,
    "3×3 blobs stretched to variance 2": blobs,
    "one correlation of 0.3 among 10 columns": correlation,
    "Fashion-MNIST without 60% of its trousers": thinned_images,
    # The defaults were not tuned on the rest.
    "5 columns with the tails of t(6)": heavy_tails,
    "one of 5 columns with skewness 1": skew,
    "Fashion-MNIST 4% darker": darker_images,
    "the rarest of 20 counts up by a quarter": counts,
}
print_table(
    ["change", "level, default", "power, default", "power, median", "power, forest"],
    ((name, *rates(draw)) for name, draw in CHANGES.items()),
)
