import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import fastmmd as fm

KERNEL = fm.RBFKernel(2)
X, Y = np.random.default_rng(0).integers(0, 5, (2, 60, 3)).astype(float)
NAMES = ["a", "b", "c"]


def accumulated(X, Y, kind=fm.LinearTimeMMD):
    test = kind(KERNEL)
    test.update(X, Y)
    return test.result().statistic


def monitored(X, Y):
    monitor = fm.DriftMonitor(X, KERNEL, window=5, ert=5, rng=0)
    monitor.update(Y)
    return monitor.statistic


CALLS = {
    "kernel": KERNEL,
    "mmd2": lambda X, Y: fm.mmd2(X, Y, KERNEL),
    "mmd2_gradient": lambda X, Y: fm.mmd2_gradient(X, Y, KERNEL)[2],
    "witness": lambda X, Y: fm.witness(X, X, Y, KERNEL) + fm.witness(X, Y, Y, KERNEL),
    "median_bandwidth": fm.median_bandwidth,
    "MMDCritic": lambda X, Y: fm.MMDCritic(X, KERNEL, target=Y).select_prototypes(3).mmd2,
    "CachedMMD": lambda X, Y: fm.mmd.CachedMMD(X)(Y),
    "mmd_test": lambda X, Y: fm.mmd_test(X, Y, rng=0).statistic,
    "explain": lambda X, Y: fm.explain(X, Y).feature_scores,
    "mmd2_interval": lambda X, Y: fm.mmd2_interval(X, Y, KERNEL, confidence_level=0.999),
    "stream_test": lambda X, Y: fm.stream_test(X, Y).statistic,
    "LinearTimeMMD": accumulated,
    "SequentialMMD": lambda X, Y: accumulated(X, Y, fm.SequentialMMD),
    "DriftMonitor": monitored,
}
FORMS = {
    "list": np.ndarray.tolist,
    "tuples": lambda A: tuple(map(tuple, A)),
    "list of arrays": list,
    "Fortran": np.asfortranarray,
    "uint8": lambda A: A.astype("u1"),
    "long double": lambda A: A.astype(np.longdouble),
    "objects": lambda A: A.astype(object),
    "nothing masked": np.ma.masked_invalid,
    "frame": lambda A: pd.DataFrame(A, index=np.arange(len(A))[::-1]),
    "mixed frame": lambda A: pd.DataFrame(A).astype({0: "Int64", 1: "f4", 2: object}),
}


class Variable:
    """As netCDF's: only its array has the mask."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def spoilt(value):
    rows = Y.astype(object if isinstance(value, str) else type(value))
    rows[7, 1] = value
    return rows


FAULTS = {
    "NaN": (spoilt(np.nan), "NaN.* in row 7"),
    "infinity": (spoilt(-np.inf), "infinity in row 7"),
    "masked": (np.ma.masked_equal(spoilt(9.0), 9), "masked cell in row 7"),
    "masked rows in a list": (list(np.ma.masked_equal(spoilt(9.0), 9)), "masked cell in row 7"),
    "mask behind __array__": (Variable(np.ma.masked_equal(spoilt(9.0), 9)), "masked cell in row 7"),
    "infinity in a table": (pd.DataFrame(spoilt(np.inf), columns=NAMES), "row 7, column 'b'"),
    "text": (spoilt("1"), "text"),
    "text column": (pd.DataFrame(Y, columns=NAMES).assign(b="x"), "column 'b'.*text"),
    "dates": (pd.DataFrame(Y).astype({1: "M8[s]"}), "dates"),
    "complex": (spoilt(1j), "complex"),
    "sparse": (scipy.sparse.csr_array(Y), "sparse"),
    "other items": (Y[:, :, None], r"items of shape \(3, 1\)"),
    "ragged": ([[1, 2, 3], [1, 2]], "equally long"),
    "narrow": (Y[:, :2], "2 columns"),
    "one flat row": (Y[0], r"pass one row as \[row\]"),
}


@pytest.fixture(params=CALLS)
def call(request):
    return CALLS[request.param]


@pytest.mark.parametrize("form", FORMS)
def test_data_as_users_hold_it_gives_the_same_result(call, form):
    assert call(FORMS[form](X), FORMS[form](Y)) == pytest.approx(call(X, Y), abs=1e-11)


def test_read_only_memmaps(call, tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert np.array_equal(call(np.load(tmp_path / "x.npy", mmap_mode="r"), Y), call(X, Y))


def test_one_float32_sample_gives_the_float64_answer(call):
    assert call(X, Y.astype("f4")) == pytest.approx(call(X, Y), abs=1e-11)
    if call is not monitored:  # which has summed its reference before it sees the rows
        assert call(X.astype("f4"), Y) == pytest.approx(call(X, Y), abs=1e-11)


def test_a_flat_array_is_a_sample_of_scalars(call):
    flat, column = call(X[:, 0], pd.Series(Y[:, 0])), call(X[:, :1], Y[:, :1])
    assert np.array_equal(np.ravel(flat), np.ravel(column))


def test_frames_are_matched_by_name(call):
    first, second = pd.DataFrame(X, columns=NAMES), pd.DataFrame(Y, columns=NAMES)
    assert call(first, second[NAMES[::-1]]) == pytest.approx(call(X, Y))
    with pytest.raises(ValueError, match=r"same column names.*'z'"):
        call(first, second.rename(columns={"a": "z"}))


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_input_names_its_cause(call, fault):
    data, message = FAULTS[fault]
    with pytest.raises((ValueError, TypeError), match=message):
        call(X, data)


@pytest.mark.parametrize("name", [name for name in CALLS if name != "stream_test"])
def test_dask_arrays_are_not_gathered(name):
    with pytest.raises(TypeError, match=r"fastmmd\.dask"):
        CALLS[name](da.from_array(X), Y)


@pytest.mark.parametrize("order", "CF")
def test_the_first_bad_row_of_a_large_sample_is_named(order):
    rows = np.zeros((3_000_000, 2), "f4", order)
    rows[2_999_999, 0] = rows[2_500_001, 1] = np.nan
    with pytest.raises(ValueError, match=r"Y has NaN.* row 2500001, column 1"):
        fm.mmd2(rows[:5], rows)


def test_too_few_rows():
    with pytest.raises(ValueError, match="X has too few rows"):
        fm.mmd2([], Y)
    with pytest.raises(ValueError, match="Y has too few rows"):
        fm.mmd2(X, Y[:1], unbiased=True)


@pytest.mark.parametrize("kernel", ["rbf", 1.0, fm.RBFKernel])
def test_what_is_no_kernel_is_refused(kernel):
    with pytest.raises(TypeError, match="kernel must be one Kernel object"):
        fm.mmd2(X, Y, kernel)
