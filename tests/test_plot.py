import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import fastmmd as fm
from fastmmd import plot

HOSTILE = r"cost in $\notacommand$"


@pytest.fixture(autouse=True)
def drawn_and_closed():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def summarised(X, **options):
    critic = fm.MMDCritic(X, **options)
    protos = critic.select_prototypes(4)
    return critic, protos, critic.select_criticisms(2, protos)


def test_witness_shows_both_densities_and_the_curve(rng):
    X, Y, kernel = rng.uniform(-0.5, 0.5, 999), rng.uniform(-1, 1, 999), fm.RBFKernel(0.2)
    given = pyplot.subplots()[1]
    assert plot.witness(X, Y, kernel, ax=given) is given
    assert legend(given) == ["density of X", "density of Y", "witness"]
    at, values = given.figure.axes[1].lines[0].get_data()
    assert values == pytest.approx(fm.witness(X, Y, at, kernel))


def test_witness_of_two_columns_keeps_their_names(rng):
    X, Y = (pd.DataFrame(Z, columns=[HOSTILE, "b"]) for Z in rng.standard_normal((2, 99, 2)))
    assert plot.witness(X, Y).get_xlabel() == HOSTILE
    with pytest.raises(ValueError, match="1 or 2 columns"):
        plot.witness(np.eye(3), np.eye(3))


@pytest.mark.parametrize("width", [1, 2, 7])
def test_summary_marks_the_selections(width, rng):
    critic, protos, crits = summarised(rng.standard_normal((99, width)))
    ax = plot.summary(critic, protos.rows, crits)
    assert legend(ax) == ["data", "prototypes", "criticisms"]
    assert ("principal" in ax.get_xlabel()) == (width > 2)
    if width == 2:
        assert np.array_equal(ax.collections[1].get_offsets(), protos.rows)


@pytest.mark.parametrize("shape", [(3, 4), (2, 2, 3)])
def test_summary_shows_labelled_images(shape, rng):
    selections = summarised(rng.integers(0, 256, (50, 12), np.uint8), labels=[HOSTILE] * 50)
    cells = [ax for ax in plot.summary(*selections, image_shape=shape).axes if ax.images]
    assert [(ax.get_title(), ax.images[0].get_shape()) for ax in cells] == [(HOSTILE, shape)] * 6
    with pytest.raises(ValueError, match="image_shape"):
        plot.summary(*selections, image_shape=(5, 5))


def test_the_curve_is_the_mmd2_of_each_prefix(rng):
    _, protos, crits = summarised(rng.standard_normal(99))
    assert np.array_equal(plot.mmd2_curve(protos).lines[0].get_ydata(), protos.mmd2)
    with pytest.raises(TypeError, match="select_prototypes"):
        plot.mmd2_curve(crits)


@pytest.mark.parametrize("spread", [0, 1])
def test_the_null_distribution_counts_every_resample(spread, rng):
    result = fm.mmd_test(*rng.normal(0, spread, (2, 30)), rng=0)
    ax = plot.null_distribution(result)
    assert sum(bar.get_height() for bar in ax.patches) == 999
    assert ax.lines[0].get_xdata()[0] == result.statistic


def test_the_explanation_puts_the_clearest_column_first(rng):
    X, Y = (pd.DataFrame(Z, columns=["a", HOSTILE]) for Z in rng.standard_normal((2, 99, 2)))
    ax = plot.explanation(fm.explain(X, Y + np.array([0, 2])))
    assert [label.get_text() for label in ax.get_yticklabels()] == [HOSTILE, "a"]


def test_a_legend_covers_neither_a_title_nor_data(rng):
    ax = plot.summary(*summarised(rng.standard_normal((99, 2))))
    ax.set_title("A title")
    ax.figure.canvas.draw()
    box = ax.get_legend().get_window_extent()
    assert not box.overlaps(ax.title.get_window_extent())
    assert ax.transData.transform(ax.collections[0].get_offsets())[:, 1].max() < box.y0
    prototypes, criticisms = ax.collections[1:]
    assert prototypes.get_sizes()[0] > 2 * criticisms.get_sizes()[0]


def test_wide_data_is_shown_by_its_principal_components(rng):
    X = rng.standard_normal((300, 500)) * np.r_[30, 20, np.ones(498)]
    points = plot.summary(*summarised(X)).collections[0].get_offsets()
    left, spreads, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    assert np.abs(points.data) == pytest.approx(np.abs(left[:, :2] * spreads[:2]), abs=1e-3)


def test_drift_marks_the_alarms(rng):
    monitor = fm.DriftMonitor(rng.standard_normal(400), window=10, ert=100, rng=0)
    alarms = monitor.update(rng.standard_normal(99) + np.arange(99) / 30)
    ax = plot.drift(monitor.last_statistics, monitor.threshold)
    assert ax.collections[0].get_offsets()[:, 0].tolist() == np.flatnonzero(alarms).tolist()
    times = pd.date_range("2024", periods=99, name=HOSTILE)
    assert (
        plot.drift(pd.Series(monitor.last_statistics, times), monitor.threshold).get_xlabel()
        == HOSTILE
    )
