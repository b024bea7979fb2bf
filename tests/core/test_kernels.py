import pickle

import numpy as np
import oracle
import pytest
from hypothesis import given
from strategies import problems

import fastmmd as fm

RADIAL = [fm.RBFKernel, fm.IMQKernel, fm.MaternKernel, lambda sigma: fm.MaternKernel(sigma, 0.5)]


def assert_accurate(kernel, X, Y=None):
    expected = oracle.gram(kernel, X, Y)
    error = np.abs(kernel(X, Y) - expected).max()
    assert error <= oracle.bound(expected, X, X if Y is None else Y)


@given(problems())
def test_gram_matrices_of_any_shape_stride_and_dtype(problem):
    kernel, X, Y = problem
    assert_accurate(kernel, X, Y)
    assert_accurate(kernel, X)


@pytest.mark.parametrize("make", RADIAL)
@pytest.mark.parametrize("width", [2, 40])
@pytest.mark.parametrize(("dtype", "offset"), [("f4", 1e4), ("f8", 1.7e9)])
def test_offsets_far_clusters_and_outliers_lose_no_digits(make, width, dtype, offset, rng):
    X, Y = rng.standard_normal((2, 110, width))
    kernel = make(width**0.5)
    for moved in slice(None), slice(None, None, 2), slice(60), slice(5, 6):
        A, B = X.copy(), Y.copy()
        A[moved] += offset
        B[moved] += offset
        assert_accurate(kernel, A.astype(dtype), B.astype(dtype))


@pytest.mark.parametrize("make", [*RADIAL, lambda _: fm.EnergyKernel()])
@pytest.mark.parametrize(
    ("dtype", "scale"), [("f4", 1e-30), ("f4", 1e30), ("f8", 1e-140), ("f8", 1e140)]
)
def test_any_scale_of_the_data(make, dtype, scale, rng):
    assert_accurate(make(4 * scale), (rng.standard_normal((60, 20)) * scale).astype(dtype))


@pytest.mark.parametrize(
    ("dtype", "last", "rounding"), [("f4", 69, 2.0**-24), ("f8", 665, 2.0**-53)]
)
def test_the_relative_error_of_the_exponential(dtype, last, rounding):
    """The points are multiples of 1/64, so their squares are exact."""
    points = np.arange(0, 60, 1 / 64)
    exponents = points**2 / 2
    values = fm.RBFKernel(1)(np.zeros(1, dtype), points.astype(dtype))[0]
    inside = exponents < last
    errors = np.abs(values[inside] / np.exp(-exponents[inside].astype(np.longdouble)) - 1)
    # The series and its evaluation, and the rounding of log2(e) times the exponent.
    assert (errors <= (5 + 2 * exponents[inside]) * rounding).all()
    assert inside.sum() > 700 and not values[~inside].any()


@pytest.mark.parametrize("sigma", [0.025, 1e-20, 1e20])
def test_equal_rows_give_exactly_one(sigma, rng):
    X = rng.random((100, 784), np.float32)
    assert (fm.RBFKernel(sigma)(X).diagonal() == 1).all()
    assert (fm.RBFKernel(sigma)(X, X[::-1].copy())[:, ::-1].diagonal() == 1).all()


@pytest.mark.parametrize("width", [1, 13, 784, 32768, 32769])
def test_bytes_neither_wrap_nor_overflow(width):
    X = np.array([[0], [255], [1]], np.uint8).repeat(width, axis=1)
    assert_accurate(fm.RBFKernel(200 * width**0.5), X)
    assert_accurate(fm.EnergyKernel(), X.view(np.int8), X)


def test_known_values():
    assert fm.RBFKernel.from_gamma(0.5)([0], [2]) == pytest.approx(np.exp(-2))
    assert fm.IMQKernel(3)([0], [4]) == pytest.approx(0.6)
    assert fm.EnergyKernel()([[0, 0]], [[3, 4]]) == -5
    assert fm.PolynomialKernel()([[1, 2]], [[2, 2]]) == 64


@pytest.mark.parametrize("kernel", oracle.KERNELS[:-1], ids=repr)
def test_kernels_are_immutable_values(kernel):
    copy = pickle.loads(pickle.dumps(kernel))
    assert copy == kernel == eval(repr(kernel), vars(fm))
    assert hash(copy) == hash(kernel)
    assert oracle.KERNELS.count(kernel) == 1
    for name in {"sigma", "nu", "degree"} & set(dir(kernel)):
        with pytest.raises(AttributeError):
            setattr(kernel, name, 1)


def test_an_empty_sample_gives_an_empty_matrix():
    assert fm.RBFKernel()([], [[1, 2]]).shape == (0, 1)
    assert fm.RBFKernel()(np.ones((0, 3))).size == 0


@pytest.mark.parametrize("sigma", [0, -1, np.nan, np.inf, [1, 0], [[1, 2]], "1", None, []])
def test_bad_bandwidths_are_refused(sigma):
    with pytest.raises((ValueError, TypeError), match="sigma"):
        fm.RBFKernel(sigma)


def test_a_bandwidth_for_each_column_must_fit():
    with pytest.raises(ValueError, match="2 values, but the rows have 3"):
        fm.RBFKernel([1, 2])(np.ones((2, 3)))


def test_a_polynomial_that_would_overflow_is_refused():
    with pytest.raises(ValueError, match="overflow"):
        fm.PolynomialKernel()([1e100])


def test_a_subclass_of_a_built_in_kernel_is_not_bypassed():
    class Doubled(fm.RBFKernel):
        def _compute(self, X, Y=None):
            return 2 * super()._compute(X, Y)

    assert fm.mmd2([0], [1], Doubled(1)) == pytest.approx(2 * fm.mmd2([0], [1], fm.RBFKernel(1)))


@pytest.mark.parametrize(
    ("result", "message"), [(lambda X, Y: X, "shape"), (lambda X, Y: X @ Y.T * np.nan, "NaN")]
)
def test_a_faulty_user_kernel_is_named(result, message):
    class Faulty(fm.Kernel):
        def _compute(self, X, Y=None):
            return result(X, Y)

    with pytest.raises(ValueError, match=f"Faulty._compute.*{message}"):
        fm.mmd2([0, 1, 2], [1, 2, 3], Faulty())
