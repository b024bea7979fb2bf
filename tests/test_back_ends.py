"""One suite for everything that implements `Gram`, against the whole matrix in plain float64."""

import dask
import dask.array as da
import numpy as np
import oracle
import pytest

import fastmmd as fm
from fastmmd._engine import Formula, Given, Gram, NotFinite, Rows, gram
from fastmmd._engine.narrow import NarrowGram
from fastmmd._engine.tiles import TileGram
from fastmmd.dask import _rows
from fastmmd.dask._gram import ClusterGram

RNG = np.random.default_rng(0)
X, Y = RNG.standard_normal((230, 2)), RNG.standard_normal((170, 2))
X_WEIGHTS, Y_WEIGHTS = RNG.standard_normal(230), RNG.standard_normal(170)
X_BINS, Y_BINS = RNG.integers(0, 5, 230), RNG.integers(0, 5, 170)
KERNELS = [Formula("gaussian", 2.0, 0.5), Formula("gaussian", (1.0, 3.0), 0.5)]
PUBLIC = [fm.RBFKernel(2), fm.RBFKernel([1, 3])]
WITHIN, BETWEEN = (np.array([oracle.gram(k, X, other) for k in PUBLIC]) for other in (X, Y))
LOWER = np.tril(WITHIN, -1)


def on_cluster(rows):
    return None if rows is None else _rows.ClusterRows.checked(da.from_array(rows), "X")


def in_memory(rows):
    return None if rows is None else Rows(rows)


BACK_ENDS = {
    "tiles": lambda x, k, y, band: TileGram(Rows(x), k, in_memory(y), band),
    "small tasks": lambda x, k, y, band: TileGram(Rows(x), k, in_memory(y), band, task_side=48),
    "narrow": lambda x, k, y, band: (TileGram if band else NarrowGram)(
        Rows(x), k, in_memory(y), band
    ),
    "cluster": lambda x, k, y, band: gram(on_cluster(x), k, on_cluster(y), band=band),
    "cluster and memory": lambda x, k, y, band: gram(on_cluster(x), k, in_memory(y), band=band),
    "memory and cluster": lambda x, k, y, band: gram(Rows(x), k, on_cluster(y), band=band),
}


@pytest.fixture(params=BACK_ENDS)
def make(request, monkeypatch):
    monkeypatch.setattr(_rows, "FEWEST_BLOCK_ROWS", 70)
    monkeypatch.setattr("fastmmd._engine.grid.CELL_OVERHEAD_PAIRS", -2500)  # some cells get series
    monkeypatch.setattr("fastmmd._engine.grid.OPERATIONS_PER_PAIR", 30)
    with dask.config.set(scheduler="sync"):
        yield lambda x, y=None, kernels=KERNELS, band=None: BACK_ENDS[request.param](
            x, kernels, y, band
        )


def close(expected):
    return pytest.approx(np.asarray(expected), abs=1e-9)


def members(bins, weights):
    return (bins == np.arange(5)[:, None]) * weights


@pytest.mark.parametrize("back_end", [TileGram, NarrowGram, ClusterGram])
def test_every_method_of_the_protocol_is_there(back_end):
    methods = [name for name in vars(Gram) if not name.startswith("_")]
    assert len(methods) > 10 and all(callable(getattr(back_end, name, None)) for name in methods)


def test_sums(make):
    assert make(X).sums(X_WEIGHTS) == close((LOWER + LOWER.transpose(0, 2, 1)) @ X_WEIGHTS)
    assert make(X, Y).sums() == close(BETWEEN.sum(axis=2))
    for pairs, values, weights in (make(X), LOWER, X_WEIGHTS**2), (make(X, Y), BETWEEN, Y_WEIGHTS):
        own, others = pairs.both_sums(X_WEIGHTS, weights)
        assert own == close(values @ weights) and others == close(X_WEIGHTS @ values)


def test_split_sums(make):
    weighted = LOWER * X_WEIGHTS * X_WEIGHTS[:, None]
    parts = weighted[:, :99, :99], weighted[:, 99:, 99:], weighted[:, 99:, :99]
    assert close([part.sum(axis=(1, 2)) for part in parts]) == make(X).split_sums(99, X_WEIGHTS).T


def test_bin_and_feature_sums(make):
    down, across = members(X_BINS, X_WEIGHTS), members(Y_BINS, Y_WEIGHTS)
    sums, expected = make(X).bin_sums(5, X_BINS, X_WEIGHTS), down @ LOWER @ down.T
    assert sums + sums.transpose(0, 2, 1) == close(expected + expected.transpose(0, 2, 1))
    assert make(X, Y).bin_sums(5, X_BINS, X_WEIGHTS, Y_BINS, Y_WEIGHTS) == close(
        down @ BETWEEN @ across.T
    )
    assert make(X, Y).feature_sums(5, X_BINS, X_WEIGHTS) == close(down @ BETWEEN)


def test_quadratic_forms(make):
    flags = np.random.default_rng(1).random((19, 230)) < 0.4
    masks, v = np.packbits(flags, axis=1, bitorder="little"), np.where(flags, 2, -0.5)
    assert make(X).quadratic_forms(-0.5, 2, masks) == close(np.einsum("ri,kij,rj->kr", v, LOWER, v))
    with pytest.raises(ValueError, match="within one set"):
        make(X, Y).quadratic_forms(-0.5, 2, masks)


def test_values(make):
    assert make(X).matrix() == close(WITHIN) and make(X, Y).matrix() == close(BETWEEN)
    assert make(X).condensed() == close(WITHIN[:, np.tri(230, k=-1, dtype=bool)])
    linear = [Given("linear", lambda a, b: a @ b.T)]
    assert make(X, kernels=linear).diagonal() == close([(X * X).sum(axis=1)])
    positions, least = make(X, Y, [Formula("linear", 1.0)]).nearest()
    distances = oracle.squared_distances(X, Y)
    assert positions.tolist() == distances.argmin(axis=1).tolist() and least == close(
        distances.min(axis=1)
    )


def test_a_band(make):
    first = np.arange(230) // 2
    band, columns = (first, np.minimum(first + 60, 170)), np.arange(170)
    meets = (band[0][:, None] <= columns) & (columns < band[1][:, None])
    pairs, x_bins, y_bins = make(X, Y, band=band), np.sort(X_BINS), np.sort(Y_BINS)
    assert pairs.sums() == close((BETWEEN * meets).sum(axis=2))
    assert pairs.condensed() == close(BETWEEN[:, meets])
    assert pairs.bin_sums(5, x_bins, None, y_bins) == close(
        members(x_bins, 1) @ (BETWEEN * meets) @ members(y_bins, 1).T
    )
    with pytest.raises(ValueError, match="sorted bins"):
        pairs.bin_sums(5, X_BINS, None, Y_BINS)


def test_gradient(make):
    sums, gradient = make(X, Y).gradient(Y_WEIGHTS)
    pulls = (Y - X[:, None]) / np.array([[4, 4], [1, 9]])[:, None, None]
    assert sums == close(BETWEEN.sum(axis=0) @ Y_WEIGHTS)
    assert gradient == close(np.einsum("kij,j,kijc->ic", BETWEEN, Y_WEIGHTS, pulls))


def test_block_moments(make):
    h = np.array([oracle.h_values(kernel, X, Y, 6) for kernel in PUBLIC])
    assert close([[28, 28], h.mean(axis=1), 28 * h.var(axis=1)]) == make(X, Y).block_moments(6).T


def test_block_moments_notice_what_is_not_finite():
    with pytest.raises(NotFinite):
        gram(Rows(X), KERNELS, Rows(np.full_like(X, np.nan))).block_moments(2)
