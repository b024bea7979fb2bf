import os
import signal

import dask.array as da
import numpy as np
import oracle
import pytest
from distributed import Client

import fastmmd as fm
import fastmmd.dask as fd
from fastmmd._core import driver

KERNEL = fm.RBFKernel(2)
X, Y = np.random.default_rng(0).standard_normal((2, 4500, 3))
Y = Y[:4200] + 0.06


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "env": {"OMP_NUM_THREADS": "4"}}
    with Client(dashboard_address=None, host="127.0.0.1", **options) as cluster:
        yield cluster


def chunked(rows):
    return da.from_array(rows, ((7, 1500, 0, len(rows) - 1507), (1, 2)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": fm.EnergyKernel(), "unbiased": True},
        {"kernel": fm.PolynomialKernel(), "x_weights": np.arange(len(X))},
    ],
)
def test_mmd2(options):
    assert fd.mmd2(chunked(X), chunked(Y), **options) == pytest.approx(fm.mmd2(X, Y, **options))


def test_witness():
    expected = fm.witness(X, Y, Y, KERNEL)
    for at in Y, chunked(Y):
        assert fd.witness(chunked(X), Y, at, KERNEL) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("count", "kernel"), [(4200, None), (20, fm.EnergyKernel())])
def test_mmd_test(count, kernel):
    result = fd.mmd_test(chunked(X), da.from_array(Y[:count]), kernel, rng=0)
    expected = fm.mmd_test(X, Y[:count], kernel, method="binned", rng=0)
    assert (result.method, result.pvalue) == ("binned", expected.pvalue)
    assert result.null_distribution == pytest.approx(expected.null_distribution)


@pytest.mark.parametrize(
    "options",
    [{}, {"order": "none", "chunk_size": 600}, {"block": 6, "chunk_size": 99, "max_rows": 3333}],
)
def test_stream_test(options):
    result, expected = fd.stream_test(chunked(X), Y, **options), fm.stream_test(X, Y, **options)
    assert (result.n_rows, result.kernel) == (expected.n_rows, expected.kernel)
    assert (result.statistic, result.pvalue) == pytest.approx((expected.statistic, expected.pvalue))


def test_stream_test_stops_early():
    A, B = da.random.default_rng(0).standard_normal((2, 10**7, 2), chunks=(1, 10**4, 2))
    assert fd.stream_test(A, B + 1, stop_at=0.01, chunk_size=10**4).n_rows < 10**5


@pytest.mark.parametrize(
    ("options", "selecting"),
    [
        ({}, {"refine": True}),
        ({"labels": np.arange(len(X)) % 2, "per_class": True}, {"start": X[:1]}),
        ({"sample_weight": np.arange(len(X))}, {"weighted": True}),
        ({"target": Y.astype("f4")}, {}),
    ],
)
def test_critic(options, selecting):
    results = []
    for critic in fd.MMDCritic(chunked(X), **options), fm.MMDCritic(X, **options):
        protos = critic.select_prototypes(3, **selecting)
        crits = critic.select_criticisms(2, protos.rows)
        results.append(np.r_[protos.indices, protos.mmd2, crits.indices, critic.assign(protos)])
    assert results[0] == pytest.approx(results[1])


@pytest.mark.parametrize("call", [fd.mmd2, fd.mmd_test, fd.stream_test])
def test_refusals(call):
    spoilt = Y.copy()
    spoilt[[3000, 4100]] = np.nan
    with pytest.raises(ValueError, match=r"Y has NaN.* row 3000"):
        call(chunked(X), chunked(spoilt))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        call(chunked(X)[chunked(X)[:, 0] > 0], Y)
    with pytest.raises(ValueError, match="2 columns"):
        call(chunked(X), chunked(Y)[:, :2])


@pytest.mark.parametrize("option", [{"method": "exact"}, {"groups": (X[:, 0], Y[:, 0])}])
def test_options_that_need_all_rows_are_refused_by_name(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))}.* one place"):
        fd.mmd_test(chunked(X), chunked(Y), **option)


def test_each_task_runs_on_one_thread():
    class Threads(fm.Kernel):
        def _compute(self, X, Y=None):
            return X * Y.T * (driver.thread_count() if len(X) == 1 or len(Y) == 1 else 1)

    assert fd.witness(da.ones(9), da.zeros(9), [1], Threads()) == [1]


def test_a_killed_worker_leaves_the_answer_unchanged(tmp_path):
    marker, client_process = tmp_path / "killed", os.getpid()

    class Fatal(fm.Kernel):
        def _compute(self, X, Y=None):
            if os.getpid() != client_process and X[0, 0] > 1 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return 1 / (1 + (X[:, :1] - Y[:, 0]) ** 2)

    A, B = chunked(X)[:, 0], chunked(Y)[:, 0]
    disturbed = fd.mmd2(A, B, Fatal())
    assert marker.exists()
    assert disturbed == fd.mmd2(A, B, Fatal())
    assert disturbed == pytest.approx(fm.mmd2(X[:, 0], Y[:, 0], oracle.Cauchy()))
