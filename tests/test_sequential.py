import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastmmd as fm
from fastmmd._streams.scores import block_bounds, block_size

X, Y = np.random.default_rng(0).standard_normal((2, 10_000, 3)) + np.array([0, 0.05])[:, None, None]


def figures(result):
    return (
        result.n_rows,
        result.n_blocks,
        result.statistic,
        result.variance,
        result.pvalue,
        result.anytime_pvalue,
    )


def fed(X, Y, *arguments, **options):
    test = fm.SequentialMMD(*arguments, **options)
    test.update(X, Y)
    return test


@given(st.integers(0, 70_000), st.integers(1, 9000), st.sampled_from([1, 8, 1024]))
def test_blocks_depend_on_the_position_alone(start, count, least):
    starts = [
        row for row in range(start + 1, start + count) if row % block_size(row - 1, least) == 0
    ]
    assert block_bounds(start, start + count, least).tolist() == [start, *starts, start + count]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 10_000)), max_size=6))
def test_chunks_and_looks_change_only_rounding(cuts):
    test, (x_cuts, y_cuts) = (
        fm.SequentialMMD(),
        np.sort(np.array(cuts, int).reshape(-1, 2), axis=0).T,
    )
    for x, y in zip(np.split(X.copy(), x_cuts), np.split(Y.copy(), y_cuts), strict=True):
        test.update(x, y)
        x[:] = y[:] = np.nan  # a caller may reuse its buffers
    assert figures(test.result()) == pytest.approx(figures(fm.stream_test(X, Y)), rel=1e-7)


@pytest.mark.parametrize("count", [40, 400, 3000])
def test_level(count, rng):
    results = [fm.stream_test(*rng.exponential(size=(2, count, 2))) for _ in range(200)]
    assert np.mean([result.pvalue <= 0.05 for result in results]) < 0.08


def test_the_anytime_pvalue_survives_repeated_looks(rng):
    least = []
    for _ in range(40):
        test, looks = fm.SequentialMMD(), []
        for x, y in rng.standard_normal((25, 2, 60, 2)):
            test.update(x, y)
            looks.append(test.result().anytime_pvalue)
        least.append(min(looks))
    assert np.mean(np.array(least) <= 0.1) <= 0.1


def test_it_needs_far_fewer_rows_than_the_block_test(rng):
    A, B = rng.standard_normal((2, 100_000, 10), np.float32)
    B *= np.float32(1.03)
    assert (
        fm.stream_test(A, B, stop_at=0.01).n_rows
        < 10_000
        < 99_000
        < fm.stream_test(A, B, block=64, stop_at=0.01).n_rows
    )


@pytest.mark.parametrize("start", [700, 3000, 60_000])
def test_a_late_change_is_found(start, rng):
    A, B = rng.standard_normal((2, start + 15_000, 3))
    B[start:] += 0.5
    result = fed(A, B).result()
    assert result.anytime_pvalue < 0.001 and not result.memory


@pytest.mark.parametrize(
    "kernel", [fm.RBFKernel(1), fm.EnergyKernel(), oracle.Cauchy()], ids=oracle.kernel_name
)
def test_the_statistic_and_its_variance_estimate_mmd2(kernel, rng):
    results = [
        fed(rng.standard_normal(1500), rng.normal(0.5, 1, 1500), kernel).result() for _ in range(60)
    ]
    statistics, variances = np.array([(result.statistic, result.variance) for result in results]).T
    nodes, weights = np.polynomial.hermite_e.hermegauss(150)
    # The difference of two rows is normal with variance 2, about 0 or about the shift.
    within, between = (
        weights @ oracle.gram(kernel, 2**0.5 * nodes + shift, [0])[:, 0] / weights.sum()
        for shift in (0, 0.5)
    )
    assert statistics.mean() == pytest.approx(2 * (within - between), rel=0.15)
    assert variances.mean() == pytest.approx(statistics.var(), rel=0.5)


def test_equal_streams_give_a_pvalue_of_one():
    assert figures(fm.stream_test(X, X))[2:] == (0, 0, 1, 1)


@pytest.mark.parametrize("seen", [0, 100, 700, 9000])
def test_a_refused_chunk_changes_nothing(seen):
    test, spoilt = fed(X[:seen], Y[:seen]), Y[:2000].copy()
    before, spoilt[1500, 1] = test.state_dict(), np.inf
    with pytest.raises(ValueError, match="y_chunk has infinity in row 1500"):
        test.update(X[:2000], spoilt)
    assert test.state_dict() == before


def test_the_state_does_not_grow(rng):
    test = fed(X[:9216], Y[:9216])
    size = len(str(test.state_dict()))
    test.update(*rng.standard_normal((2, 512 * 400, 3)))
    assert len(str(test.state_dict())) < size + 50
