import numpy as np
import oracle
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastmmd as fm
from fastmmd.sklearn import PrototypeClassifier


@parametrize_with_checks([PrototypeClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_nearest_prototype_predicts_and_explains():
    X, y = load_digits(return_X_y=True)
    model = PrototypeClassifier(100).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.92
    nearest = oracle.squared_distances(X, model.prototypes_).argmin(axis=1)
    assert np.array_equal(model.nearest_prototype(X), model.prototype_indices_[nearest])
    assert np.array_equal(model.predict(X), y[::2][model.nearest_prototype(X)])


def test_every_class_gets_a_prototype_and_no_row_two(rng):
    X, y = rng.standard_normal((200, 2)), np.minimum(np.arange(200), 3)
    assert sorted(y[PrototypeClassifier(1).fit(X, y).prototype_indices_]) == [0, 1, 2, 3]
    assert sorted(PrototypeClassifier(999).fit(X, y).prototype_indices_) == list(range(200))


def test_a_grid_search_with_frames_and_string_labels():
    wine = load_wine(as_frame=True)
    names = wine.target_names[wine.target]
    pipeline = make_pipeline(
        StandardScaler().set_output(transform="pandas"), PrototypeClassifier(9)
    )
    search = GridSearchCV(pipeline, {"prototypeclassifier__kernel": [None, fm.RBFKernel(3)]})
    assert search.fit(wine.data, names).best_score_ > 0.85
    model = PrototypeClassifier(9).fit(wine.data, names)
    assert np.array_equal(model.predict(wine.data.iloc[:, ::-1]), model.predict(wine.data))
