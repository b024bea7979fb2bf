import pickle
import re
import sys
import weakref

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.datasets import load_digits

import fastmmd as fm
from fastmmd.kernels._checks import TRIED_ROWS

X = np.random.default_rng(0).standard_normal((150, 4))
LABELS = np.arange(150) % 3


def test_a_program_for_mmd_critic_runs_with_other_imports():
    from fastmmd.kernels.kernel import Kernel
    from fastmmd.kernels.rbf_kernel import RBFKernel
    from fastmmd.mmd_critic import MMDCritic

    critic = MMDCritic(
        X.tolist(), RBFKernel(sigma=1), RBFKernel(2), labels=LABELS[:, None].tolist()
    )
    protos, proto_labels = critic.select_prototypes(5)
    crits, crit_labels = critic.select_criticisms(3, protos)
    assert (protos.shape, crits.shape, crit_labels.shape) == ((5, 4), (3, 4), (3,))
    assert proto_labels.tolist() == [LABELS[(row == X).all(axis=1)][0] for row in protos]
    assert np.array_equal(critic.X, X) and np.array_equal(critic.labels, LABELS)
    assert (critic.sigma, critic.criticism_kernel.sigma) == (1, 2)
    homes = [cls.__module__ for cls in (Kernel, RBFKernel, MMDCritic)]
    assert homes == ["fastmmd.kernels.kernel", "fastmmd.kernels.rbf_kernel", "fastmmd.mmd_critic"]


def test_the_default_bandwidth_is_a_third_of_the_median():
    assert fm.MMDCritic(X).sigma == fm.median_bandwidth(X) / 3


def test_a_selection_is_a_pair_and_no_sequence_of_rows():
    protos = fm.MMDCritic(X).select_prototypes(3)
    assert protos[0] is protos.rows and protos[1] is None
    for misuse in len, lambda s: s[:2], np.asarray:
        with pytest.raises(TypeError, match=r"\.rows"):
            misuse(protos)


def test_the_means_of_both_kernels_are_computed_once():
    class Counting(oracle.Cauchy):
        pairs = 0

        def _compute(self, X, Y=None):
            self.pairs += len(X) * len(Y)
            return super()._compute(X, Y)

    critic = fm.MMDCritic(X, Counting(), Counting(2))
    protos = critic.select_prototypes(2)
    critic.prototype_kernel.pairs = critic.criticism_kernel.pairs = 0
    critic.select_prototypes(2)
    critic.select_criticisms(2, protos, "logdet")
    pairs = critic.prototype_kernel.pairs + critic.criticism_kernel.pairs
    # "logdet" also tries a user's kernel for definiteness, on one block of fixed size.
    assert pairs - TRIED_ROWS**2 <= 6 * len(X)


def test_a_dropped_critic_frees_its_rows_at_once():
    critic = fm.MMDCritic(X.copy())
    critic.select_criticisms(2, critic.select_prototypes(2))
    rows = weakref.ref(critic.X)
    del critic
    assert rows() is None


def test_a_used_critic_pickles():
    critic = fm.MMDCritic(X)
    picks = critic.select_prototypes(4).indices
    assert np.array_equal(pickle.loads(pickle.dumps(critic)).select_prototypes(4).indices, picks)


def test_weighted_selection_is_protodash():
    kernel = fm.RBFKernel(3)
    K, picks, weights = oracle.gram(kernel, X), [], np.zeros(0)
    means = K.mean(axis=0)
    for _ in range(25):
        gradient = means - weights @ K[picks]
        gradient[picks] = -np.inf
        picks.append(int(gradient.argmax()))
        factor = np.linalg.cholesky(K[np.ix_(picks, picks)])
        weights = nnls(factor.T, np.linalg.solve(factor, means[picks]))[0]
    critic = fm.MMDCritic(X, kernel)
    protos = critic.select_prototypes(25, weighted=True)
    assert protos.indices.tolist() == picks
    assert protos.weights == pytest.approx(weights, abs=1e-7)
    witness = means - weights @ K[picks]
    assert protos.mmd2[-1] == pytest.approx(K.mean() - weights @ (means + witness)[picks])
    crits = critic.select_criticisms(3, protos, None)
    assert crits.witness == pytest.approx(witness[crits.indices], abs=1e-7)


def test_weighted_selection_of_duplicated_rows():
    protos = fm.MMDCritic([0, 0, 0, 9]).select_prototypes(4, weighted=True)
    assert np.bincount(protos.rows[:, 0], protos.weights)[[0, 9]] == pytest.approx(
        [0.75, 0.25], abs=1e-6
    )


@pytest.mark.parametrize("sigma", [0.5, 1e9])
def test_a_useless_bandwidth_gets_a_warning_with_one_that_works(sigma):
    digits = load_digits().data
    with pytest.warns(fm.BandwidthWarning) as caught:
        fm.MMDCritic(digits, fm.RBFKernel(sigma)).select_prototypes(10)
    advised = float(re.search(r"try sigma=(.*)", str(caught[0].message))[1])
    assert fm.MMDCritic(digits, fm.RBFKernel(advised)).select_prototypes(10).mmd2[-1] < 0.1


def test_assign_matches_columns_by_name():
    frame = pd.DataFrame(X, columns=list("abcd"))
    critic = fm.MMDCritic(frame)
    protos = critic.select_prototypes(5)
    expected = oracle.squared_distances(X, protos.rows, critic.sigma).argmin(axis=1).tolist()
    assert critic.assign(protos).tolist() == expected
    assert critic.assign(frame.iloc[protos.indices], frame[list("dcba")]).tolist() == expected
    assert critic.assign(protos, []).shape == (0,)


ENERGY = {"prototype_kernel": fm.EnergyKernel()}


@pytest.mark.parametrize(
    ("options", "selecting", "message"),
    [
        ({"labels": [1, 2]}, {}, "labels must have one label for each of the 150"),
        ({"sample_weight": [1, 2]}, {}, "sample_weight must have one value for each"),
        ({"sample_weight": LABELS - 1}, {}, "sample_weight must not be negative"),
        ({"method": "fast"}, {}, "method must be one of"),
        ({"labels": np.zeros((75, 2))}, {}, r"labels must have one.*\(75, 2\)"),
        ({"per_class": True}, {}, "needs labels"),
        ({"per_class": True, "labels": [None, *LABELS[1:]]}, {}, "missing label in row 0"),
        ({"target": X, "sample_weight": LABELS}, {}, "target.*sample_weight"),
        ({"target": X, "per_class": True, "labels": LABELS}, {}, "target.*per_class"),
        ({**ENERGY, "per_class": True, "labels": LABELS}, {}, "per_class"),
        (ENERGY, {"weighted": True}, "weighted"),
        (ENERGY, {}, "logdet"),
        ({}, {"weighted": True, "refine": True}, "refine.*weighted"),
        ({}, {"n": 0}, "n must be from 1 to 150"),
        ({}, {"n": 151}, "n must be from 1 to 150"),
        ({}, {"n": 2.5}, "whole number"),
        ({}, {"start": X[:4]}, "4 rows of start"),
        ({}, {"start": X[[1, 1]]}, "more often"),
        ({}, {"start": X[:2] + 1e-9}, "row 0 of start is not a row of X"),
    ],
)
def test_refusals(options, selecting, message):
    with pytest.raises(ValueError, match=message):
        critic = fm.MMDCritic(X, **options)
        critic.select_criticisms(2, critic.select_prototypes(**{"n": 3, **selecting}), "logdet")


def test_a_selection_from_other_data_is_refused():
    with pytest.raises(ValueError, match="not a row of X"):
        fm.MMDCritic(X).select_criticisms(1, fm.MMDCritic(X + 1).select_prototypes(2))


@pytest.mark.parametrize(
    ("module", "option", "extra"),
    [("scipy.linalg", "weighted", "weighted"), ("tqdm.auto", "progress", "progress")],
)
def test_a_missing_extra_says_what_to_install(module, option, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"fastmmd\[{extra}\]"):
        fm.MMDCritic(X).select_prototypes(2, **{option: True})
