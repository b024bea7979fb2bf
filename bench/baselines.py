"""The same jobs in plain Python, NumPy and SciPy."""

import math
from statistics import fmean

import numpy as np
import pandas as pd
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
    """Greedy prototypes, and as many criticisms by their coverage."""
    X = as_floats(X)
    kernel = kernel or fastmmd.RBFKernel(median(X) / 3)
    means, sums, chosen = row_means(X, X, kernel), np.zeros(len(X)), []
    norms = np.einsum("ij,ij->i", X, X)
    for size in range(2 * n):
        gains = means - sums / (size + 1) if size < n else (means - sums / n) / np.sqrt(means)
        gains[chosen] = -np.inf
        chosen.append(best := gains.argmax())
        sums += np.exp((X @ X[best] - (norms + norms[best]) / 2) / kernel.sigma**2)
    return chosen[:n], chosen[n:]


def permuted_signs(n, m, dtype, resamples=999):
    """The data's own come first."""
    signs = np.repeat([1 / n, -1 / m], [n, m]).astype(dtype)
    W = np.random.default_rng(0).permuted(np.tile(signs, (resamples + 1, 1)), axis=1)
    W[0] = signs
    return W


def largest_score_pvalues(statistics):
    """For each of statistics[resample, statistic], against the largest of each resample."""
    scores = (statistics - statistics.mean(axis=0)) / (statistics.std(axis=0) + 1e-300)
    return (scores.max(axis=1)[:, None] >= scores[0]).mean(axis=0)


def ladder_test(X, Y):
    """Seven widths on the raw and on the standardised columns, without whitening."""
    pooled, statistics = np.vstack([X, Y]), []
    W = permuted_signs(len(X), len(Y), pooled.dtype)
    for rows in pooled, pooled / pooled.std(axis=0):
        squares = gram(rows, rows, None) / median(rows) ** 2
        statistics += [
            np.einsum("ij,ij->i", W @ np.exp(squares * -(4.0**p / 2)), W) for p in range(-1, 6)
        ]
    return largest_score_pvalues(np.array(statistics).T).min()


def column_pvalues(X, Y):
    """By the shares below 15 quantiles of each column."""
    pooled = np.vstack([X, Y])
    below = pooled[:, :, None] <= np.quantile(pooled, np.arange(1, 16) / 16, axis=0).T
    W = permuted_signs(len(X), len(Y), "f4")
    differences = W @ below.reshape(len(pooled), -1).astype("f4")
    return largest_score_pvalues((differences**2).reshape(len(W), -1, 15).sum(axis=2))


def one_hot(*frames):
    """Standardised numbers, flags for their gaps, and dummy columns."""
    pooled = pd.concat(frames)
    numbers = pooled.select_dtypes("number")
    filled = ((numbers - numbers.median()) / numbers.std()).fillna(0)
    dummies = pd.get_dummies(pooled.drop(columns=numbers.columns))
    features = np.hstack([filled, numbers.isna(), dummies], dtype=float)
    return np.split(features, np.cumsum([len(frame) for frame in frames])[:-1])


def gradient(X, Y, kernel):
    pooled = np.vstack([X, Y])
    signs = np.repeat([1 / len(X), -1 / len(Y)], [len(X), len(Y)]).astype(pooled.dtype)
    K = gram(pooled, pooled, kernel)
    sums = K @ signs
    pulls = K @ (signs[:, None] * pooled) - sums[:, None] * pooled
    return signs @ sums, pulls * (signs * (2 / kernel.sigma**2))[:, None]


def torch_mmd2(a, b, kernel):
    def mean(u, v):
        products = 2 * u @ v.T - (u * u).sum(1)[:, None] - (v * v).sum(1)
        return (products / (2 * kernel.sigma**2)).exp().mean()

    return mean(a, a) + mean(b, b) - 2 * mean(a, b)


def cmmd(X, Y):
    """In float64, without which its digits are lost."""
    X, Y = (Z / np.linalg.norm(Z, axis=1)[:, None] for Z in (X.astype(float), Y.astype(float)))
    return 1000 * mmd2(X, Y, fastmmd.RBFKernel(10))


def kid(X, Y, n_subsets, subset_size):
    rng, kernel, values = np.random.default_rng(0), fastmmd.PolynomialKernel(), []
    for _ in range(n_subsets):
        A, B = (Z[rng.choice(len(Z), subset_size, replace=False)] for Z in (X, Y))
        within = sum(K.sum() - K.trace() for K in (gram(A, A, kernel), gram(B, B, kernel)))
        values.append(within / subset_size / (subset_size - 1) - 2 * gram(A, B, kernel).mean())
    return np.mean(values), np.std(values)


def sequential_test(X, Y, landmarks=48):
    """Four widths and three ranks, on blocks of one size and without a look at the order."""
    first, block = np.vstack([X[:500], Y[:500]]), math.isqrt(len(X))
    points, sigma = first[:: len(first) // landmarks][:landmarks], median(first)

    def features(rows):
        squares = gram(rows, points, None) / sigma**2
        return np.array([np.exp(squares * -(4.0**power / 2)) for power in range(4)])

    blocks = (slice(i, i + block) for i in range(0, len(X), block))
    d = np.array([features(X[b]).sum(axis=1) - features(Y[b]).sum(axis=1) for b in blocks])
    scores = []
    for fitted, sums in zip(features(first), d.swapaxes(0, 1), strict=True):
        values, vectors = np.linalg.eigh(np.corrcoef(fitted.T))
        rotated, values = sums / fitted.std(axis=0) @ vectors, values.clip(1e-5)
        for rank in 2, 12, 48:
            f = rotated.cumsum(axis=0)[:-1] / (values + values[-rank])
            h = (f * rotated[1:]).sum(axis=1) / np.sqrt(f * f @ values)
            scores.append(h.sum() / np.linalg.norm(h))
    return max(scores)


def permutation_test(X, Y, kernel, resamples=999):
    pooled = np.vstack([as_floats(X), as_floats(Y)])
    W = permuted_signs(len(X), len(Y), pooled.dtype, resamples)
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
