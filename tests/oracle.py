"""The formulas in plain float64, with whole matrices."""

import numpy as np

import fastmmd as fm


class Cauchy(fm.Kernel):
    """A user's kernel."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def _compute(self, X, Y=None):
        return 1 / (1 + squared_distances(X, X if Y is None else Y, self.scale))


KERNELS = [
    fm.RBFKernel(2),
    fm.MaternKernel(2, 0.5),
    fm.MaternKernel(2, 1.5),
    fm.MaternKernel(2, 2.5),
    fm.IMQKernel(2),
    fm.EnergyKernel(),
    fm.PolynomialKernel(),
    Cauchy(),
]


def kernel_name(kernel):
    return type(kernel).__name__


def rows(data):
    array = np.asarray(data, float)
    return array.reshape(len(array), -1)


def squared_distances(X, Y, sigma=1.0):
    Y = rows(Y)
    return np.array([(((x - Y) / sigma) ** 2).sum(axis=1) for x in rows(X)])


def gram(kernel, X, Y=None):
    X, Y = rows(X), rows(X if Y is None else Y)
    if isinstance(kernel, Cauchy):
        return kernel._compute(X, Y)
    if isinstance(kernel, fm.PolynomialKernel):
        return ((kernel.gamma or 1 / X.shape[1]) * X @ Y.T + kernel.coef0) ** kernel.degree
    r = np.sqrt(squared_distances(X, Y, getattr(kernel, "sigma", 1.0)))
    if isinstance(kernel, fm.EnergyKernel):
        return -r
    if isinstance(kernel, fm.RBFKernel):
        return np.exp(-(r**2) / 2)
    if isinstance(kernel, fm.IMQKernel):
        return (1 + r**2) ** -0.5
    t = np.sqrt(2 * kernel.nu) * r
    return np.exp(-t) * {0.5: 1, 1.5: 1 + t, 2.5: 1 + t + t**2 / 3}[kernel.nu]


def bound(values, *samples):
    """The promised error of kernel values of that size."""
    single = all(np.asarray(sample).dtype in ("f2", "f4") for sample in samples)
    return (1e-5 if single else 1e-12) * max(1, np.abs(values).max())


def off_diagonal_mean(K):
    return (K.sum() - K.trace()) / (len(K) * (len(K) - 1))


def mmd2(kernel, X, Y, unbiased=False):
    own = off_diagonal_mean if unbiased else np.mean
    return own(gram(kernel, X)) + own(gram(kernel, Y)) - 2 * gram(kernel, X, Y).mean()


def prototypes(K, n, means=None, start=()):
    means, chosen = K.mean(axis=0) if means is None else means, list(start)
    while len(chosen) < n:
        gains = 2 * means - (2 * K[chosen].sum(axis=0) + K.diagonal()) / (len(chosen) + 1)
        gains[chosen] = -np.inf
        chosen.append(int((gains >= gains.max() - 1e-14).argmax()))
    return chosen


def criticisms(K, n, protos, regularization):
    chosen = []
    while len(chosen) < n:
        covering = [*protos, *chosen] if regularization == "iterative" else protos
        scores = np.abs(K.mean(axis=0) - K[covering].mean(axis=0))
        if regularization == "coverage":
            scores = K.mean(axis=0) - K[[*protos, *chosen]].sum(axis=0) / len(protos)
            scores /= np.sqrt(K.mean(axis=0)) if K.min() >= 0 else 1
        scores[[*protos, *chosen]] = -np.inf
        if regularization == "logdet":
            for j in np.flatnonzero(scores > -np.inf):
                scores[j] += np.linalg.slogdet(K[np.ix_([*chosen, j], [*chosen, j])])[1]
        chosen.append(int(scores.argmax()))
    return chosen


def h_values(kernel, X, Y, block):
    half, h = block // 2, []
    for i in range(0, min(len(X), len(Y)) - block + 1, block):
        (x1, x2), (y1, y2) = ((Z[i : i + half], Z[i + half : i + block]) for Z in (X, Y))
        terms = (gram(kernel, *pair).mean() for pair in ((x1, x2), (y1, y2), (x1, y2), (x2, y1)))
        h.append(np.dot(list(terms), [1, 1, -1, -1]))
    return np.array(h)


def slopes(kernel, x, Y):
    """[y, feature]: the derivative of k(x, y) by x, and 0 at a cusp."""
    if isinstance(kernel, fm.PolynomialKernel):
        gamma = kernel.gamma or 1 / len(x)
        return (kernel.degree * gamma * (gamma * Y @ x + kernel.coef0) ** (kernel.degree - 1))[
            :, None
        ] * Y
    sigma = getattr(kernel, "sigma", 1.0)
    r = np.sqrt(squared_distances([x], Y, sigma))[0]
    r[r == 0] = np.inf if isinstance(kernel, fm.EnergyKernel) else 1  # x - y is 0 there anyway
    if isinstance(kernel, fm.EnergyKernel):
        by_r = -1 / r
    elif isinstance(kernel, fm.RBFKernel):
        by_r = -np.exp(-(r**2) / 2)
    elif isinstance(kernel, fm.IMQKernel):
        by_r = -((1 + r**2) ** -1.5)
    else:
        t = np.sqrt(2 * kernel.nu) * r
        by_r = -2 * kernel.nu * np.exp(-t) * {0.5: 1 / t, 1.5: 1, 2.5: (1 + t) / 3}[kernel.nu]
    return by_r[:, None] * (x - Y) / sigma**2
