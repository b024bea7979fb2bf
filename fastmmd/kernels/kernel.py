"""The base class of all kernels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._engine import Formula, Given, KernelLike, Rows, Sample, gram
from fastmmd._input import Schema, as_samples
from fastmmd.kernels._checks import check_blocks, check_numbers_only
from fastmmd.kernels._sigma import sigma_of_features


class Kernel(ABC):
    """Base class of kernels.

    A subclass defines ``_compute(X, Y=None)``, which returns the matrix of k(x, y) for two
    float64 arrays of rows; ``Y=None`` means X. It then works in every function, which calls
    it block by block. It must be symmetric, and each value must depend on its two rows alone.
    An overridden ``__call__``, or a plain function of two arrays, serves as well.

    Examples
    --------
    >>> class Linear(fastmmd.Kernel):
    ...     def _compute(self, X, Y=None):
    ...         return X @ (X if Y is None else Y).T
    >>> fastmmd.mmd2([1, 3], [4, 6], Linear())
    9.0
    """

    # How the core computes this kernel; None if it must call Python.
    _formula: Formula | None = None
    # The columns that the formula's bandwidths belong to, if they were given by name.
    _sigma_names: tuple[str, ...] | None = None

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """Return the Gram matrix of X and Y, or of X with itself."""
        arrays, columns = as_samples(X=X, least=0) if Y is None else as_samples(X=X, Y=Y, least=0)
        shape = len(arrays[0]), len(arrays[-1])
        if 0 in shape:
            return np.zeros(shape)
        schema = Schema.fit(arrays, columns)
        x, y = schema.encode(arrays[0]), None if Y is None else schema.encode(arrays[1])
        if self._formula is None:
            check_numbers_only(type(self).__name__, schema)
            return Given(f"{type(self).__name__}._compute", self._compute).block(x, y)
        return gram_matrix(bind(self, schema), x, y)

    @abstractmethod
    def _compute(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        """Return k(x, y) for each row x of X and y of Y."""


class FunctionKernel(Kernel):
    """A plain callable of two arrays, such as a kernel of scikit-learn."""

    def __init__(self, function: Callable[[np.ndarray, np.ndarray], Any]) -> None:
        self.function = function

    def _compute(self, X: np.ndarray, Y: np.ndarray | None = None) -> np.ndarray:
        return self.function(X, X.copy() if Y is None else Y)

    def __eq__(self, other: object) -> bool:
        return self.function is (other.function if isinstance(other, FunctionKernel) else other)

    def __hash__(self) -> int:
        return id(self.function)

    def __repr__(self) -> str:
        return getattr(self.function, "__name__", None) or repr(self.function)


Kernels = Kernel | Sequence[Kernel]


def name_of(kernel: Kernel) -> str:
    if isinstance(kernel, FunctionKernel):
        return getattr(kernel.function, "__name__", type(kernel.function).__name__)
    return type(kernel).__name__


def is_of_distances(kernel: Kernel) -> bool:
    """Whether the core computes it from distances, so that categories and gaps have a meaning."""
    return kernel._formula is not None and kernel._formula.metric == "distance"


def bind(kernel: Kernel, schema: Schema, sample: Sample | None = None) -> KernelLike:
    """The kernel for the engine, on these features. A user's own is tried out on the sample."""
    formula = kernel._formula
    if formula is not None and not schema.n_categories and not isinstance(formula.sigma, tuple):
        return formula
    if not is_of_distances(kernel):
        check_numbers_only(name_of(kernel), schema)
    if formula is not None:
        sigma = formula.sigma
        if isinstance(sigma, tuple):
            sigma = sigma_of_features(sigma, kernel._sigma_names, schema)
        return formula._replace(sigma=sigma, n_categories=schema.n_categories)
    if type(kernel).__call__ is not Kernel.__call__:
        given = Given(name_of(kernel), kernel)
    else:
        method = "" if isinstance(kernel, FunctionKernel) else "._compute"
        given = Given(name_of(kernel) + method, kernel._compute)
    if sample is not None:
        check_blocks(given, sample)
    return given


def gram_matrix(kernel: KernelLike, x: np.ndarray, y: np.ndarray | None) -> np.ndarray:
    return gram(Rows(x), (kernel,), None if y is None or y is x else Rows(y)).matrix()[0]


def as_kernel(kernel: Any, name: str = "kernel") -> Kernel:
    # Looking at the bases is several times faster than an ABC's isinstance.
    if Kernel in type(kernel).__mro__:
        return kernel
    if isinstance(kernel, type) or not callable(kernel):
        raise TypeError(
            f"{name} must be one Kernel object, such as RBFKernel(1.0), or a function that "
            f"returns the Gram matrix of two arrays, got {kernel!r}"
        )
    return FunctionKernel(kernel)


def as_kernels(kernel: Any) -> list[Kernel]:
    if not isinstance(kernel, list | tuple):
        return [as_kernel(kernel)]
    if not kernel:
        raise ValueError("kernel is an empty list; give at least one kernel")
    return [as_kernel(each, f"kernel[{position}]") for position, each in enumerate(kernel)]


def same_kernels(ours: Sequence[Kernel], theirs: Sequence[Kernel]) -> bool:
    """Copies of a user's kernel, as from another process, are equal if their attributes are."""

    def same(a: Kernel, b: Kernel) -> bool:
        if type(a) is not type(b) or a._formula is not None or a == b:
            return a == b
        first, second = vars(a), vars(b)
        return first.keys() == second.keys() and all(
            np.array_equal(value, second[name]) for name, value in first.items()
        )

    return len(ours) == len(theirs) and all(map(same, ours, theirs))
