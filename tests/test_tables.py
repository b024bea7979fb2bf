import datetime
import decimal
import io
import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from data import orders

import fastmmd as fm
import fastmmd.dask as fd
from fastmmd import plot
from fastmmd.sklearn import PrototypeClassifier

X, Y = (orders(np.random.default_rng(seed), 600) for seed in (0, 1))
FORMS = {
    "Polars": pl.from_pandas,
    "PyArrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "batch": lambda frame: pa.RecordBatch.from_pandas(frame, preserve_index=False),
    "dictionary": lambda frame: pa.Table.from_pandas(
        frame.astype({"city": "category"}), preserve_index=False
    ),
    "enum": lambda frame: pl.from_pandas(frame).cast(
        {"city": pl.Enum(["Pune", "Rome", "Oslo", "Lima"]), "placed": pl.Datetime("ms")}
    ),
    "nullable": lambda frame: frame.convert_dtypes(),
    "Arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "sparse": lambda frame: frame.astype({"rating": pd.SparseDtype(float)}),
    "decimals": lambda frame: frame.assign(items=frame["items"].map(decimal.Decimal)),
    "other zone": lambda frame: frame.assign(
        placed=frame.placed.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "reversed": lambda frame: frame.iloc[:, ::-1],
    "records": lambda frame: frame.to_dict("records"),
}


def monitored(X, Y):
    monitor = fm.DriftMonitor(X, window=20, ert=50, rng=0)
    monitor.update(Y)
    return [monitor.statistic, *monitor.explain().y_rows]


def summarised(X, Y):
    critic = fm.MMDCritic(X)
    protos = critic.select_prototypes(5)
    return [
        *protos.mmd2,
        *critic.select_criticisms(3, protos.rows).indices,
        *critic.assign(protos, Y),
    ]


def classified(X, Y):
    return PrototypeClassifier(9).fit(X, np.arange(600) % 3).nearest_prototype(Y)


CALLS = {
    "mmd2": fm.mmd2,
    "witness": lambda X, Y: fm.witness(X, Y, Y),
    "median_bandwidth": fm.median_bandwidth,
    "CachedMMD": lambda X, Y: fm.mmd.CachedMMD(X, sigma=1e5)(Y),
    "mmd_test": lambda X, Y: fm.mmd_test(X, Y, n_resamples=19, rng=0).statistic,
    "explain": lambda X, Y: np.sort(fm.explain(X, Y, rng=0).feature_scores),
    "mmd2_interval": fm.mmd2_interval,
    "stream_test": lambda X, Y: fm.stream_test(X, Y).statistic,
    "block test": lambda X, Y: fm.stream_test(X, Y, block=2).statistic,
    "DriftMonitor": monitored,
    "MMDCritic": summarised,
    "classifier": classified,
}


@pytest.mark.parametrize("name", CALLS)
def test_every_form_gives_the_same_answer(name):
    call = CALLS[name]
    expected = call(X, Y)
    for form, convert in FORMS.items():
        assert call(convert(X), convert(Y)) == pytest.approx(expected, rel=1e-4, abs=1e-9), form
        assert call(X, convert(Y)) == pytest.approx(expected, rel=1e-4, abs=1e-9), form


def test_what_each_kind_of_column_counts():
    A = pd.DataFrame({"n": [1.0, None], "c": ["a", None], "t": [datetime.date(2024, 1, 1)] * 2})
    B = pd.DataFrame(
        {"n": [3, 8], "c": ["a", "new"], "t": pd.to_datetime(["2024-01-01 00:00:02"] * 2)}
    )
    # The gap is filled with the median 3, and its flag and each other level count 1.
    squares = np.array([[4 + 0 + 4, 49 + 1 + 4], [1 + 1 + 4, 25 + 1 + 1 + 4]])
    assert fm.EnergyKernel()(A, B) == pytest.approx(-np.sqrt(squares))
    by_name = fm.RBFKernel({"t": 1e9, "c": 0.5, "n": 1e9, "n (missing)": 1})
    assert by_name(A, B) == pytest.approx(np.exp(-np.array([[0, 4], [5, 5]]) / 2))


def test_units_do_not_matter_and_the_default_kernel_can_be_used_again():
    A, B = (frame.assign(price=frame.price * 1e6 + 7) for frame in (X, Y))
    assert fm.mmd2(A, B) == pytest.approx(fm.mmd2(X, Y))
    result = fm.mmd_test(X, Y, rng=0)
    assert fm.mmd2(Y.iloc[:, ::-1], X, result.kernel, unbiased=True) == pytest.approx(
        result.mmd2, abs=1e-9
    )


def test_repeated_and_nested_names(rng):
    values = rng.standard_normal((2, 50, 2))
    for names in ["a", "a"], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]):
        A, B = (pd.DataFrame(Z).astype({0: "Float64"}).set_axis(names, axis=1) for Z in values)
        assert fm.mmd2(A, B, fm.RBFKernel(1)) == pytest.approx(fm.mmd2(*values, fm.RBFKernel(1)))
        assert len(fm.explain(A, B).changes) == 2


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["1"] * 600, "column 'price' holds text or categories in Y, but numbers in X"),
        (Y.placed, "column 'price' holds dates in Y"),
        ([[1]] * 600, "column 'price' of Y holds nested"),
        ([1j] * 600, "column 'price' of Y holds complex"),
        ([np.inf] * 600, "Y has infinity in row 0, column 'price'"),
        (["a", 1] * 300, "column 'price' of Y mixes numbers with text"),
    ],
)
def test_bad_columns_are_named(column, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fm.mmd2(X, Y.assign(price=column))


def test_what_cannot_take_a_table_says_so():
    for kernel in fm.PolynomialKernel(), np.inner:
        with pytest.raises(TypeError, match="column 'city' holds no numbers"):
            fm.mmd2(X, Y, kernel)
        with pytest.raises(TypeError, match="column 'city' holds no numbers"):
            fm.LinearTimeMMD(kernel).update(X[:3], Y[:3])
    with pytest.raises(TypeError, match="no gradient"):
        fm.mmd2_gradient(X, Y)
    with pytest.raises(TypeError, match=r"X\.collect\(\)"):
        fm.mmd2(pl.from_pandas(X).lazy(), Y)
    for call in fd.mmd2, fd.stream_test, fm.stream_test, lambda X, Y: fd.MMDCritic(X):
        with pytest.raises(TypeError, match=r"Dask DataFrame.*to_dask_array"):
            call(dd.from_pandas(X), Y)


@pytest.mark.parametrize(
    ("column", "change", "text"),
    [
        ("price", lambda c: c * 2, r"median 19\.2 → 40\.1"),
        ("price", lambda c: c.mask(c.index % 4 == 0), "missing 0% → 25%"),
        ("price", lambda c: c * np.nan, "missing 0% → 100%"),
        ("price", lambda c: 20 * (c / 20) ** 2, "middle 80%"),
        ("city", lambda c: c.mask(c.index % 5 == 0, "Rome"), "'Rome' 0% → 20%"),
        ("city", lambda c: c.mask(c.index % 2 == 0), r"missing \d% → 5\d%"),
        ("gift", lambda c: c | (c.index % 3 == 0), r"above 0: \d\d% → 4\d%"),
        ("placed", lambda c: c + pd.Timedelta(days=31), r"median 2024-01-0\d → 2024-02-0\d"),
        ("wait", lambda c: c * 4, r"median [\d.]+ h → [\d.]+ h"),
    ],
)
def test_a_change_is_named_and_described(column, change, text):
    why = fm.explain(X, Y.assign(**{column: change(Y[column])}), rng=0)
    assert [
        name for name, p in zip(why.feature_names, why.feature_pvalues, strict=True) if p <= 0.01
    ] == [column]
    assert pd.Series([why.changes[column]]).str.match(text)[0], why.changes[column]
    assert why.changes[column] in repr(why)


def test_no_column_is_flagged_by_chance(rng):
    def least(draw):
        return fm.explain(*draw(), rng=rng).feature_pvalues.min()

    for draw in (
        lambda: (orders(rng, 300), orders(rng, 60)),
        lambda: (rng.random((n, 30)) < 0.005 for n in (900, 40)),
    ):
        assert np.mean([least(draw) <= 0.05 for _ in range(80)]) <= 0.125


def test_names_and_levels_stay_text():
    name = "<img> $\\nope$\n"
    A, B = (
        pd.DataFrame({name: np.where(np.random.default_rng(0).random(200) < p, "<b>$\\x$", "c")})
        for p in (0.1, 0.7)
    )
    why = fm.explain(A, B, rng=0)
    html = why._repr_html_() + fm.mmd_test(A.assign(n=1.0), B.assign(n=2.0))._repr_html_()
    assert "&lt;img&gt;" in html and "<img>" not in html and "<b>" not in html
    assert len(repr(why).splitlines()) == 4
    plot.explanation(why).figure.canvas.draw()


@pytest.mark.parametrize("form", ["nullable", "Polars", "PyArrow"])
def test_a_selection_has_the_tables_own_rows(form):
    table = FORMS[form](X.set_index(np.arange(600)[::-1]))
    critic = fm.MMDCritic(table)
    protos = critic.select_prototypes(4)
    assert type(protos.table) is type(table) and protos.rows.shape == (4, 7)
    assert protos.rows[:, 0].tolist() == X.price[protos.indices].tolist()
    if form == "nullable":
        pd.testing.assert_frame_equal(protos.table, table.iloc[protos.indices])
    assert (
        critic.select_prototypes(4, start=protos.table).indices.tolist() == protos.indices.tolist()
    )
    assert "principal" in plot.summary(critic, protos.table).get_xlabel()


def test_chunks_of_a_csv_are_one_table(rng):
    A, B = (orders(rng, 1500).drop(columns=["placed", "wait"]) for _ in "XY")
    A.loc[:199, ["city", "rating"]] = B.loc[800:999, ["city", "items"]] = None
    texts = [frame.convert_dtypes().to_csv(index=False) for frame in (A, B)]
    chunked = fm.stream_test(
        *(pd.read_csv(io.StringIO(text), chunksize=100) for text in texts), order="none"
    )
    whole = fm.stream_test(*(pd.read_csv(io.StringIO(text)) for text in texts), order="none")
    assert (chunked.statistic, chunked.pvalue) == pytest.approx((whole.statistic, whole.pvalue))


@pytest.mark.parametrize("change", [{"price": np.nan}, {"city": "Rome"}, {"note": "now filled"}])
def test_a_later_gap_level_or_value_is_drift(change, rng):
    reference, later = (orders(rng, 2000).assign(note=None) for _ in "XY")
    changed = later.assign(**change)
    monitor = fm.DriftMonitor(reference, rng=0)
    assert monitor.update(changed[:60])[-1]
    restored = fm.DriftMonitor.from_state_dict(
        json.loads(json.dumps(monitor.state_dict(), allow_nan=False))
    )
    why = restored.explain()
    assert (
        why.feature_names[why.feature_scores.argmax()] in change
        and why.changes == monitor.explain().changes
    )
    assert restored.window_rows[-1, 3] == (changed.city[59] if pd.notna(changed.city[59]) else None)
    assert fm.stream_test(reference, iter([later[:600], changed[600:]])).pvalue < 0.001


def test_identifiers_do_not_make_a_stream_grow(rng):
    def chunk(count):
        return orders(rng, count).assign(key=rng.integers(10**11, 10**12, count).astype(str))

    test, monitor = (
        fm.SequentialMMD(order="none"),
        fm.DriftMonitor(chunk(500), ert=100, order="none", rng=0),
    )
    sizes = []
    for _ in range(3):
        test.update(chunk(5120), chunk(5120))
        monitor.update(chunk(5120))
        sizes.append(len(json.dumps([test.state_dict(), monitor.state_dict()])))
    assert max(sizes) < sizes[0] + 100


def test_items_keep_their_shape(rng):
    images = rng.integers(0, 256, (600, 4, 5), np.uint8)
    critic = fm.MMDCritic(images)
    protos = critic.select_prototypes(3)
    assert np.array_equal(protos.rows, images[protos.indices]) and protos.table is None
    assert sum(len(ax.images) for ax in plot.summary(critic, protos).axes) == 3
    flat = images.reshape(600, 20)
    assert fm.stream_test(images, iter([images[::-1]])) == fm.stream_test(flat, flat[::-1])
    assert fd.mmd2(images[:300], images[300:]) == pytest.approx(fm.mmd2(flat[:300], flat[300:]))
