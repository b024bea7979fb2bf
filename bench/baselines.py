"""The same jobs in plain Python, NumPy and SciPy."""

import math
from statistics import fmean

import numpy as np
from scipy.spatial.distance import pdist

import fastmmd

TILE = 1024


def python_mmd2(X, Y, sigma):
    def mean(A, B):
        return fmean(math.exp(-(math.dist(a, b) ** 2) / (2 * sigma**2)) for a in A for b in B)

    X, Y = X.tolist(), Y.tolist()
    return mean(X, X) + mean(Y, Y) - 2 * mean(X, Y)


def python_linear(X, Y, sigma):
    def k(a, b):
        return math.exp(-(math.dist(a, b) ** 2) / (2 * sigma**2))

    blocks = zip(X[::2], X[1::2], Y[::2], Y[1::2], strict=True)
    return fmean(k(x1, x2) + k(y1, y2) - k(x1, y2) - k(x2, y1) for x1, x2, y1, y2 in blocks)


def as_floats(data):
    """At the precision that fastmmd promises for such data."""
    rows = np.asarray(data)
    return rows.astype("f4" if rows.dtype in ("f2", "f4") else "f8", copy=False)


def gram(A, B, kernel):
    """By one matrix product, in place. It takes no care over cancellation."""
    A, B = as_floats(A), as_floats(B)
    K = A @ B.T
    if isinstance(kernel, fastmmd.PolynomialKernel):
        K /= A.shape[1]
        K += 1
        return K * K * K
    K *= -2
    K += np.einsum("ij,ij->i", A, A)[:, None]
    K += np.einsum("ij,ij->i", B, B)
    if kernel is None:
        return K
    if isinstance(kernel, fastmmd.RBFKernel):
        K *= -0.5 / kernel.sigma**2
        return np.exp(K, out=K)
    if isinstance(kernel, fastmmd.IMQKernel):
        K /= kernel.sigma**2
        K += 1
        return np.reciprocal(np.sqrt(K, out=K), out=K)
    np.sqrt(np.maximum(K, 0, out=K), out=K)
    if isinstance(kernel, fastmmd.EnergyKernel):
        return np.negative(K, out=K)
    K *= -math.sqrt(3) / kernel.sigma
    return (1 - K) * np.exp(K, out=K)


def row_means(A, B, kernel):
    """In tiles that stay in the cache, and only half of them if A is B."""
    sums, across = np.zeros(len(A)), TILE * max(1, TILE // len(A) // 4)
    down = TILE * max(1, TILE // len(B) // 4)
    for i in range(0, len(A), down):
        for j in range(i if A is B else 0, len(B), across):
            K = gram(A[i : i + down], B[j : j + across], kernel)
            sums[i : i + down] += K.sum(axis=1)
            if A is B and j > i:
                sums[j : j + across] += K.sum(axis=0)
    return sums / len(B)


def median(*samples):
    rows = np.vstack([as_floats(sample) for sample in samples])
    if len(rows) > 2000:
        rows = rows[np.random.default_rng(0).choice(len(rows), 2000, replace=False)]
    if rows.shape[1] < 24 or len(rows) < 100:
        return float(np.median(pdist(rows)))
    return math.sqrt(np.median(gram(rows, rows, None)[np.tri(len(rows), k=-1, dtype=bool)]))


def dense_mmd2(X, Y, kernel):
    return gram(X, X, kernel).mean() + gram(Y, Y, kernel).mean() - 2 * gram(X, Y, kernel).mean()


def mmd2(X, Y, kernel=None):
    X, Y = as_floats(X), as_floats(Y)
    kernel = kernel or fastmmd.RBFKernel(median(X, Y))
    if len(X) + len(Y) <= TILE:
        return dense_mmd2(X, Y, kernel)
    xx, yy, xy = (row_means(A, B, kernel).mean() for A, B in ((X, X), (Y, Y), (X, Y)))
    return xx + yy - 2 * xy


def witness(X, Y, at, kernel):
    return row_means(at, X, kernel) - row_means(at, Y, kernel)


def summary(X, kernel, n):
    """Greedy prototypes, and as many criticisms without regularisation."""
    X = as_floats(X)
    means, sums, chosen = row_means(X, X, kernel), np.zeros(len(X)), []
    norms = np.einsum("ij,ij->i", X, X)
    for size in range(n):
        gains = means - sums / (size + 1)
        gains[chosen] = -np.inf
        chosen.append(best := gains.argmax())
        sums += np.exp((X @ X[best] - (norms + norms[best]) / 2) / kernel.sigma**2)
    return chosen, np.argsort(-np.abs(means - sums / n))[:n]


def permutation_test(X, Y, kernel, resamples=999):
    pooled = np.vstack([as_floats(X), as_floats(Y)])
    signs = np.repeat([1 / len(X), -1 / len(Y)], [len(X), len(Y)]).astype(pooled.dtype)
    W = np.random.default_rng(0).permuted(np.tile(signs, (resamples + 1, 1)), axis=1)
    W[0] = signs
    statistics = np.einsum("ij,ij->i", W @ gram(pooled, pooled, kernel), W)
    return (statistics >= statistics[0]).mean()


def wild_test(X, Y, kernel, groups, resamples=999):
    pooled, groups = np.vstack([X, Y]), np.concatenate(groups)
    K = gram(pooled, pooled, kernel)
    means = K.mean(axis=0)
    K += means.mean() - means - means[:, None]
    members = np.zeros((groups.max() + 1, len(K)), K.dtype)
    members[groups, np.arange(len(K))] = np.repeat([1 / len(X), -1 / len(Y)], [len(X), len(Y)])
    between = members @ K @ members.T
    np.fill_diagonal(between, 0)
    signs = np.random.default_rng(0).choice(np.array([-1, 1], K.dtype), (resamples, len(between)))
    return (np.einsum("ij,ij->i", signs @ between, signs) >= between.sum()).mean()


def sample_sums(X, Y, kernel):
    pooled = np.vstack([X, Y])
    K = gram(pooled, pooled, kernel)
    np.fill_diagonal(K, 0)
    return K, K[: len(X)].sum(axis=0), K[len(X) :].sum(axis=0)


def interval(X, Y, kernel, z=1.96):
    (K, to_x, to_y), n, m = sample_sums(X, Y, kernel), len(X), len(Y)
    U = to_x[:n].mean() / (n - 1) + to_y[n:].mean() / (m - 1) - 2 * to_y[:n].mean() / m
    moves = to_x[:n] / (n - 2) - to_y[:n] / m, to_y[n:] / (m - 2) - to_x[n:] / n
    margin = 2 * z * math.sqrt(sum(each.var() / (len(each) - 1) for each in moves))
    f, g = np.split(to_x / n - to_y / m + np.repeat([1 / n, -1 / m], [n, m]), [n])
    lean = 2 * z * z * (f.var() / n + g.var() / m) / (f.mean() - g.mean())
    sums, N = to_x + to_y, n + m
    square = (np.vdot(K, K) - 2 * sums @ sums / N + sums.sum() ** 2 / N**2) / N**2
    reach = math.sqrt(max(0, 2 * z * z * square * (1 / n + 1 / m) ** 2 + 2 * lean * U + lean**2))
    return min(U - margin, U + lean - reach), max(U + margin, U + lean + reach)


def block_h(X, Y, sigma, block):
    X, Y = as_floats(X), as_floats(Y)
    usable = len(X) // block * block
    halves = (A[:usable].reshape(-1, 2, block // 2, A.shape[1]).swapaxes(0, 1) for A in (X, Y))
    (x1, x2), (y1, y2) = halves

    def mean(A, B):
        if block == 2:
            D = A[:, 0] - B[:, 0]
            return np.exp(np.einsum("ij,ij->i", D, D) * (-0.5 / sigma**2))
        K = A @ B.swapaxes(1, 2)
        K -= np.einsum("bij,bij->bi", A, A)[:, :, None] / 2
        K -= np.einsum("bij,bij->bi", B, B)[:, None] / 2
        K /= sigma**2
        return np.exp(K, out=K).mean(axis=(1, 2))

    return mean(x1, x2) + mean(y1, y2) - mean(x1, y2) - mean(y1, x2)


def stream_test(X, Y, sigma, block):
    step = block * max(1, 2**17 // block // max(block, X.shape[1]))
    chunks = (
        block_h(X[i : i + step], Y[i : i + step], sigma, block) for i in range(0, len(X), step)
    )
    h = np.concatenate(list(chunks))
    total, squares, bets = float(h.sum()), float(h @ h), 2.0 ** np.arange(-60, 61)
    evidence = np.logaddexp.reduce(bets * (total - bets * squares / 2)) - math.log(len(bets))
    return math.erfc(total / math.sqrt(2 * squares)) / 2, h.var(ddof=1) / len(h), evidence


def row_by_row_test(x_rows, y_rows, sigma):
    total, held = 0.0, None
    for x, y in zip(x_rows, y_rows, strict=True):
        if held is None:
            held = x.copy(), y.copy()
            continue
        D = np.concatenate([held[0] - x, held[1] - y, held[0] - y, held[1] - x])
        k = np.exp(np.einsum("ij,ij->i", D, D) * (-0.5 / sigma**2))
        total, held = total + k[0] + k[1] - k[2] - k[3], None
    return total


def monitor(reference, batches, kernel, window=50):
    """The statistic after each row, from the terms of the reference and of the window."""
    norms = np.einsum("ij,ij->i", reference, reference) / 2
    recent, means = reference[:window], np.zeros(window)
    for batch in batches:
        K = batch @ reference.T
        K -= norms
        K -= np.einsum("ij,ij->i", batch, batch)[:, None] / 2
        K /= kernel.sigma**2
        means = np.concatenate([means[-window:], np.exp(K, out=K).mean(axis=1)])
        recent = np.concatenate([recent[-window:], batch])
        within = gram(batch, recent, kernel).sum(axis=1)
        statistics = within.cumsum() - 2 * means.cumsum()[window:]
    return statistics
