import numpy as np
import oracle
import pytest
from hypothesis import given
from strategies import problems

import fastmmd as fm

pytestmark = pytest.mark.filterwarnings("ignore::fastmmd.BandwidthWarning")


@pytest.mark.parametrize("kernel", oracle.KERNELS, ids=oracle.kernel_name)
def test_prototypes_and_their_mmd2(kernel, rng):
    X = rng.standard_normal((230, 9))
    protos = fm.MMDCritic(X, kernel).select_prototypes(15)
    assert protos.indices.tolist() == oracle.prototypes(oracle.gram(kernel, X), 15)
    expected = [oracle.mmd2(kernel, X, protos.rows[:size]) for size in (1, 7, 15)]
    assert protos.mmd2[[0, 6, 14]] == pytest.approx(expected)


@pytest.mark.parametrize("regularization", ["coverage", "logdet", "iterative", None])
@pytest.mark.parametrize(
    "kernel", [fm.RBFKernel(1), fm.PolynomialKernel(), oracle.Cauchy()], ids=oracle.kernel_name
)
def test_criticisms_and_their_witness(kernel, regularization, rng):
    X = rng.standard_normal((120, 4))
    critic, K = fm.MMDCritic(X, fm.RBFKernel(2), kernel), oracle.gram(kernel, X)
    protos = critic.select_prototypes(6)
    crits = critic.select_criticisms(20, protos, regularization)
    assert crits.indices.tolist() == oracle.criticisms(K, 20, protos.indices, regularization)
    witness = K.mean(axis=0) - K[protos.indices].mean(axis=0)
    assert crits.witness == pytest.approx(witness[crits.indices])


@given(problems())
def test_each_pick_is_the_best_for_any_shape_stride_and_dtype(problem):
    kernel, X, Y = problem
    critic, K = fm.MMDCritic(X, kernel), oracle.gram(kernel, X)
    protos = critic.select_prototypes(min(5, len(X)))
    for size, index in enumerate(protos.indices):
        earlier = protos.indices[:size]
        gains = 2 * K.mean(axis=0) - (2 * K[earlier].sum(axis=0) + K.diagonal()) / (size + 1)
        gains[earlier] = -np.inf
        assert gains[index] >= gains.max() - 8 * oracle.bound(K, X)
    distances = oracle.squared_distances(Y, protos.rows, getattr(kernel, "sigma", 1))
    assigned = distances[np.arange(len(Y)), critic.assign(protos, Y)]
    assert assigned == pytest.approx(distances.min(axis=1), rel=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("width", [2, 30])
def test_duplicated_rows_are_each_picked_once_and_lowest_first(dtype, width, rng):
    kinds = rng.integers(0, 6, 300)
    critic = fm.MMDCritic(rng.standard_normal((6, width)).astype(dtype)[kinds])
    picks = critic.select_prototypes(300).indices
    assert sorted(picks) == list(range(300))
    assert all((np.diff(picks[kinds[picks] == kind]) > 0).all() for kind in range(6))
    protos = critic.select_prototypes(2)
    free = np.flatnonzero(~np.isin(kinds, kinds[protos.indices]))
    for regularization in "coverage", "logdet", "iterative", None:
        picks = critic.select_criticisms(len(free), protos, regularization).indices
        assert sorted(picks) == free.tolist()
        assert all((np.diff(picks[kinds[picks] == kind]) > 0).all() for kind in range(6))
    with pytest.raises(ValueError, match=f"at most {len(free)}"):
        critic.select_criticisms(len(free) + 1, protos)


def test_negative_zero_equals_zero_but_a_tiny_value_does_not():
    critic = fm.MMDCritic([[0.0, 1], [-0.0, 1], [1e-300, 1]], fm.RBFKernel(1))
    assert critic.select_criticisms(1, [[0, 1]]).indices.tolist() == [2]


def test_rounding_does_not_pick_the_criticisms_of_a_narrow_kernel(rng):
    X = rng.random((200, 784), np.float32)
    critic = fm.MMDCritic(X, fm.RBFKernel(8), fm.RBFKernel(0.025))
    protos = critic.select_prototypes(5)
    expected = np.setdiff1d(np.arange(200), protos.indices)[:5]
    assert critic.select_criticisms(5, protos).indices.tolist() == expected.tolist()


def test_per_class_is_the_local_kernel(rng):
    X, labels = rng.standard_normal((150, 3)), rng.choice(list("abc"), 150)
    K = oracle.gram(fm.RBFKernel(1), X) * (labels[:, None] == labels)
    critic = fm.MMDCritic(X, fm.RBFKernel(1), labels=labels, per_class=True)
    protos = critic.select_prototypes(12)
    picks = oracle.prototypes(K, 12)
    assert protos.indices.tolist() == picks
    assert protos.mmd2[-1] == pytest.approx(
        K.mean() - 2 * K[picks].mean() + K[np.ix_(picks, picks)].mean()
    )
    crits = critic.select_criticisms(6, protos, "logdet")
    assert crits.indices.tolist() == oracle.criticisms(K, 6, picks, "logdet")


def test_sample_weight_target_and_start(rng):
    X, Y, weights = rng.standard_normal((90, 3)), rng.normal(1, 1, (70, 3)), rng.random(90)
    kernel = fm.RBFKernel(1)
    K = oracle.gram(kernel, X)
    weighted = fm.MMDCritic(X, kernel, sample_weight=weights).select_prototypes(8)
    assert weighted.indices.tolist() == oracle.prototypes(K, 8, weights @ K / weights.sum())
    assert weighted.mmd2[-1] == pytest.approx(fm.mmd2(X, weighted.rows, kernel, x_weights=weights))
    aimed = fm.MMDCritic(X, kernel, target=Y).select_prototypes(8)
    assert aimed.indices.tolist() == oracle.prototypes(K, 8, oracle.gram(kernel, Y, X).mean(axis=0))
    assert aimed.mmd2[-1] == pytest.approx(oracle.mmd2(kernel, Y, aimed.rows))
    continued = fm.MMDCritic(X, kernel).select_prototypes(8, start=X[[4, 2]])
    assert continued.indices.tolist() == oracle.prototypes(K, 8, start=[4, 2])


def test_no_swap_improves_a_refined_selection(rng):
    X, kernel = rng.standard_normal((80, 2)), fm.RBFKernel(1)
    critic, K = fm.MMDCritic(X, kernel), oracle.gram(kernel, X)
    refined = critic.select_prototypes(6, refine=True)
    assert refined.mmd2[-1] == pytest.approx(oracle.mmd2(kernel, X, refined.rows))
    assert refined.mmd2[-1] < critic.select_prototypes(6).mmd2[-1]
    for position, index in enumerate(refined.indices):
        assert oracle.prototypes(K, 6, start=np.delete(refined.indices, position))[-1] == index
