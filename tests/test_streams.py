import io
from itertools import islice

import dask.array as da
import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.signal import lfilter

import fastmmd as fm
from fastmmd.datasets import gaussian_blobs, mean_shift

KERNEL = fm.RBFKernel(1.5)
X, Y = np.random.default_rng(0).standard_normal((2, 5001, 2))


def reused_buffer(rows):
    buffer = np.empty((100, 2))
    for chunk in np.array_split(rows, 77):
        buffer[: len(chunk)] = chunk
        yield buffer[: len(chunk)]


SOURCES = {
    "odd chunks": lambda A: iter(np.array_split(A, 7)),
    "list of chunks": lambda A: [A[:1], A[:0], A[1:]],
    "chunks of one row": lambda A: (row[None] for row in A),
    "reused buffer": reused_buffer,
    "dask": lambda A: da.from_array(A, (999, 1)),
    "read_csv": lambda A: pd.read_csv(
        io.StringIO(pd.DataFrame(A).to_csv(index=False)), chunksize=333
    ),
}


@pytest.mark.parametrize("source", SOURCES)
def test_any_source_gives_the_result_of_arrays(source):
    result, expected = fm.stream_test(SOURCES[source](X), Y, chunk_size=777), fm.stream_test(X, Y)
    assert (result.n_rows, result.block) == (4992, 64)
    assert (result.statistic, result.pvalue) == pytest.approx((expected.statistic, expected.pvalue))


def test_the_test_ends_with_the_shorter_stream_or_at_max_rows():
    assert fm.stream_test(mean_shift(0, 2), Y[:777], KERNEL, block=2).n_rows == 776
    assert fm.stream_test(mean_shift(0, 2), mean_shift(0, 2), max_rows=20_000).n_rows == 19_968


@pytest.mark.parametrize(("count", "block"), [(4, 2), (127, 2), (128, 4), (2047, 32), (2048, 64)])
def test_the_default_block_leaves_32_blocks(count, block):
    assert fm.stream_test(X[:count], iter([Y]), KERNEL).block == block


def test_a_long_float32_stream_keeps_summing():
    rows = np.random.default_rng(0).standard_normal((2, 4_000_000), np.float32)
    rows[1] += 1
    x1, y1, x2, y2 = (z[start::2].astype(float) for start in (0, 1) for z in rows)
    pairs = (1, x1, x2), (1, y1, y2), (-1, x1, y2), (-1, x2, y1)
    h = sum(sign * np.exp(-((a - b) ** 2) / 2) for sign, a, b in pairs)
    result = fm.stream_test(*rows, fm.RBFKernel(1), block=2)
    assert (result.statistic, result.variance) == pytest.approx((h.mean(), h.var(ddof=1) / len(h)))


@pytest.mark.parametrize(("count", "block"), [(4, 2), (20, 2), (512, 16)])
def test_level(count, block, rng):
    samples = rng.standard_normal((1500, 2, count))
    assert np.mean([fm.stream_test(*s, KERNEL, block=block).pvalue < 0.05 for s in samples]) < 0.068


def test_only_the_anytime_pvalue_survives_repeated_looks(rng):
    least = []
    for _ in range(100):
        test, looks = fm.LinearTimeMMD(KERNEL), []
        for x, y in rng.standard_normal((40, 2, 50)):
            test.update(x, y)
            looks.append(test.result())
        least.append([min(r.pvalue for r in looks), min(r.anytime_pvalue for r in looks)])
    fixed, anytime = (np.array(least) < 0.05).mean(axis=0)
    assert anytime <= 0.05 < 0.15 < fixed


def test_power_grows_with_the_block(rng):
    samples = rng.standard_normal((80, 2, 2048, 2)) + np.array([0, 0.15])[:, None, None]
    small, large = (
        np.mean([fm.stream_test(*pair, KERNEL, block=block).pvalue < 0.05 for pair in samples])
        for block in (2, 64)
    )
    assert large > small + 0.3


def test_stop_at_ends_endless_streams_that_differ_finely():
    result = fm.stream_test(gaussian_blobs(1, rng=0), gaussian_blobs(4, rng=1), stop_at=0.001)
    assert result.anytime_pvalue <= 0.001 and result.n_rows < 100_000


def test_merging_equals_one_pass():
    parts = [fm.LinearTimeMMD(oracle.Cauchy(2), block=8) for _ in range(3)]
    parts[1].update(X[:1000], Y[:1000])
    parts[2].update(X[1000:], Y[1000:])
    parts[0].merge(parts[1])
    parts[0].merge(parts[2])
    merged, whole = parts[0].result(), fm.stream_test(X, Y, oracle.Cauchy(2), block=8)
    assert merged.n_rows == whole.n_rows
    assert (merged.statistic, merged.variance) == pytest.approx((whole.statistic, whole.variance))


@pytest.mark.parametrize(
    ("kernel", "block", "width", "message"),
    [(fm.RBFKernel(1), 2, 2, "kernel"), (KERNEL, 4, 2, "block"), (KERNEL, 2, 1, "columns")],
)
def test_merging_refuses_another_test(kernel, block, width, message):
    ours, theirs = fm.LinearTimeMMD(KERNEL), fm.LinearTimeMMD(kernel, block=block)
    ours.update(X, Y)
    theirs.update(X[:, :width], Y[:, :width])
    with pytest.raises(ValueError, match=message):
        ours.merge(theirs)


def test_waiting_rows_are_limited():
    test = fm.LinearTimeMMD(KERNEL)
    test.update(X, Y)
    before = test.result()
    with pytest.raises(ValueError, match="would wait for a partner"):
        test.update(np.broadcast_to(0.0, (2**23 + 1, 2)), [])
    assert test.result() == before


@pytest.mark.parametrize("correlation", [0.5, 0.95])
def test_the_block_test_refuses_autocorrelated_rows(correlation, rng):
    noise = rng.standard_normal((2, 40_000))
    sensor = lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], noise[1])
    with pytest.raises(ValueError, match=r"rows of Y are not independent.*SequentialMMD"):
        fm.stream_test(noise[0], iter([sensor[:, None]]), KERNEL)


def test_dependence_that_starts_late_is_refused(rng):
    rows, other = rng.standard_normal((2, 400_000, 1))
    rows[100_000:] = rows[100_000::2].repeat(2, axis=0)
    with pytest.raises(ValueError, match="rows of X are not independent"):
        fm.stream_test(iter(np.array_split(rows, 99)), other, KERNEL)


def test_a_change_midway_is_refused_in_an_array_but_detected_in_a_stream():
    changed = np.vstack([X[:2500], X[2500:] + 2])
    with pytest.raises(ValueError, match="rows of X are sorted"):
        fm.stream_test(changed, Y)
    assert fm.stream_test(iter([changed]), Y).pvalue < 1e-4


def test_a_bad_row_is_named_by_its_place_in_the_stream():
    spoilt = Y.copy()
    spoilt[4321] = np.nan
    with pytest.raises(ValueError, match=r"Y has NaN.* row 4321"):
        fm.stream_test(X, iter(np.array_split(spoilt, 9)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": iter(X)}, "ambiguous"),
        ({"X": X[:3], "block": 2}, "two blocks"),
        ({"X": iter([])}, "too few rows"),
        ({"block": 3}, "even"),
        ({"block": 65538}, "block must be from 2 to 65536"),
        ({"stop_at": 1}, "stop_at"),
        ({"chunk_size": 0}, "chunk_size"),
        ({"max_rows": -1}, "max_rows"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        fm.stream_test(**{"X": X, "Y": Y, **options})


def test_the_generated_streams_have_their_moments():
    shifted = np.vstack(list(islice(mean_shift(2, 3, rng=0), 5)))
    assert shifted.mean(axis=0) == pytest.approx([2, 0, 0], abs=0.03)
    assert np.cov(shifted.T) == pytest.approx(np.eye(3), abs=0.03)
    blobs = np.vstack(list(islice(gaussian_blobs(2, rng=0), 5)))
    centres = (blobs / 10).round().clip(0, 2) * 10
    assert len(np.unique(centres, axis=0)) == 9
    assert np.cov((blobs - centres).T).ravel() == pytest.approx([1.5, 0.5, 0.5, 1.5], abs=0.05)
