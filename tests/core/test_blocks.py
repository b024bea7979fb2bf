import math

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import problems

import fastmmd as fm


@pytest.mark.filterwarnings("ignore::fastmmd.BandwidthWarning")
@given(problems(counts=[201, 256, 530]), st.sampled_from([2, 2, 2, 4, 6, 16, 34, 64, 100]))
def test_h_for_any_shape_stride_and_dtype(problem, block):
    kernel, X, Y = problem
    h, result = oracle.h_values(kernel, X, Y, block), fm.stream_test(X, Y, kernel, block=block)
    bound = 4 * oracle.bound(oracle.gram(kernel, X[:50], Y[:50]), X, Y)
    assert (result.n_blocks, result.n_rows) == (len(h), len(h) * block)
    assert result.statistic == pytest.approx(h.mean(), abs=bound)
    assert result.variance**0.5 == pytest.approx(h.std(ddof=1) / len(h) ** 0.5, abs=bound)


@pytest.mark.parametrize("kernel", [fm.RBFKernel(1), oracle.Cauchy()], ids=oracle.kernel_name)
def test_large_blocks(kernel, rng):
    X, Y = rng.standard_normal((2, 3100, 2))
    h, result = oracle.h_values(kernel, X, Y, 1026), fm.stream_test(X, Y, kernel, block=1026)
    assert (result.statistic, result.variance) == pytest.approx((h.mean(), h.var(ddof=1) / 3))


@pytest.mark.parametrize("block", [2, 8])
def test_the_pvalues_follow_their_formulas(block, rng):
    X, Y = rng.standard_normal((1200, 3)), rng.normal(0.35, 1, (1200, 3))
    kernels = [fm.RBFKernel(0.3), fm.IMQKernel(2), oracle.Cauchy()]
    h = np.array([oracle.h_values(kernel, X, Y, block) for kernel in kernels])
    total, squares, bets = h.sum(axis=1), (h**2).sum(axis=1), 2.0 ** np.arange(-60, 61)[:, None]
    scores, result = total / squares**0.5, fm.stream_test(X, Y, kernels, block=block)
    assert result.kernel is kernels[scores.argmax()]
    assert result.pvalue == pytest.approx(1.5 * math.erfc(scores.max() / 2**0.5), rel=1e-9)
    evidence = np.exp(bets * total - bets**2 * squares / 2).mean()
    assert result.anytime_pvalue == pytest.approx(min(1, 1 / evidence), rel=1e-6, abs=0)


@given(
    st.lists(st.tuples(st.integers(0, 2500), st.integers(0, 2500)), max_size=6),
    st.sampled_from([2, 6, 64]),
    st.sampled_from([None, fm.RBFKernel(1)]),
)
def test_chunks_of_any_lengths_change_only_rounding(cuts, block, kernel):
    X, Y = np.random.default_rng(0).standard_normal((2, 2501, 2))
    whole, test = fm.stream_test(X, Y, kernel, block=block), fm.LinearTimeMMD(kernel, block=block)
    x_cuts, y_cuts = np.sort(np.array(cuts, int).reshape(-1, 2), axis=0).T
    for x, y in zip(np.split(X.copy(), x_cuts), np.split(Y.copy(), y_cuts), strict=True):
        test.update(x, y)
        x[:] = y[:] = np.nan  # a caller may reuse its buffers
    result = test.result()
    assert (result.n_rows, result.kernel) == (2501 // block * block, whole.kernel)
    assert (result.statistic, result.variance) == pytest.approx((whole.statistic, whole.variance))


@pytest.mark.parametrize("block", [2, 64])
@pytest.mark.parametrize(("dtype", "offset"), [("f4", 1e4), ("f8", 1.7e9)])
def test_offsets_lose_no_digits(block, dtype, offset, rng):
    X, Y = (rng.standard_normal((2, 256, 20)) + offset).astype(dtype)
    expected = oracle.h_values(fm.RBFKernel(4), X, Y, block).mean()
    statistic = fm.stream_test(X, Y, fm.RBFKernel(4), block=block).statistic
    assert statistic == pytest.approx(expected, abs=oracle.bound(1, X))


@pytest.mark.parametrize("block", [2, 16])
def test_equal_streams_give_a_pvalue_of_one(block, rng):
    X = rng.standard_normal((1000, 3), np.float32)
    result = fm.stream_test(X, X, block=block)
    assert (result.statistic, result.pvalue, result.anytime_pvalue) == (0, 1, 1)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("row", [0, 700, 1099])
@pytest.mark.parametrize("block", [2, 16])
@pytest.mark.parametrize("kernel", [None, *oracle.KERNELS[-4:]], ids=oracle.kernel_name)
def test_a_refused_chunk_changes_nothing(bad, row, block, kernel, rng):
    X, Y = rng.standard_normal((2, 1100, 4))
    test = fm.LinearTimeMMD(kernel, block=block)
    test.update(X[:33], Y[:20])
    before = test.state_dict()
    Y[row, 1] = bad
    with pytest.raises(ValueError, match=f"y_chunk has .* in row {row}"):
        test.update(X, Y)
    assert test.state_dict() == before
