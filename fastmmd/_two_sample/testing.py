"""The two-sample test."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import kernel_ladder
from fastmmd._engine import Rows, Sample
from fastmmd._input import Seed, as_choice, as_generator, as_samples, as_whole_number, working_dtype
from fastmmd._two_sample.permutations import Permutations, choose_method
from fastmmd._two_sample.resamples import judge
from fastmmd._two_sample.wild import as_groups, wild_bootstrap
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import Kernels, as_kernels

MOST_RESAMPLES = 10**7


@dataclass(frozen=True, eq=False, repr=False)
class MMDTestResult:
    """The result of `mmd_test`.

    Attributes
    ----------
    statistic : float
        With several kernels, the largest standardised statistic. With one and no groups, `mmd2`.
    pvalue : float
        (1 + the resamples at least as large) / (1 + all resamples).
    null_distribution : ndarray
        The statistic of each resample.
    kernel : Kernel
        The kernel that saw the strongest difference.
    mmd2 : float
        The unbiased MMD² under that kernel.
    method : {"exact", "binned", "wild"}
        The method that ran.
    """

    statistic: float
    pvalue: float
    null_distribution: np.ndarray
    kernel: Kernel
    mmd2: float
    method: str

    def __repr__(self) -> str:
        resamples = len(self.null_distribution)
        floor = " (the least possible)" if self.pvalue * (1 + resamples) < 1.5 else ""
        return (
            f"MMD test ({self.method}, {resamples} resamples)\n"
            f"  pvalue     {self.pvalue:.4g}{floor}\n"
            f"  statistic  {self.statistic:.4g}\n"
            f"  mmd2       {self.mmd2:.4g}\n"
            f"  kernel     {self.kernel!r}"
        )


def mmd_test(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernels | None = None,
    *,
    method: str = "auto",
    n_resamples: int = 999,
    groups: tuple[ArrayLike, ArrayLike] | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> MMDTestResult:
    """Test whether two samples come from the same distribution.

    Parameters
    ----------
    X, Y : array_like
        Rows by features, at least two each.
    kernel : Kernel or list of Kernel, optional
        With several, each one's statistics are standardised over the data and the resamples, and
        the largest counts. By default seven RBF widths around the median distance, on both the
        raw and the standardised columns.
    method : {"auto", "exact", "binned"}
        Permute rows, or random bins of rows, which is as valid and far faster.
    n_resamples : int
        How many permutations; at most ten million.
    groups : pair of array_like, optional
        A label for each row of X and of Y. Rows with one label may depend on each other, also
        across the samples. The test is then a wild bootstrap.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    progress : bool
        Show progress bars.

    Returns
    -------
    MMDTestResult

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 200, 3))
    >>> fastmmd.mmd_test(X, Y + 0.5, rng=0).pvalue
    0.001
    """
    (x, y), _ = as_samples(X=X, Y=Y, least=2)
    return mmd_test_of(Rows(x, y), len(x), kernel, method, n_resamples, groups, rng, progress)


def mmd_test_of(
    pooled: Sample,
    n: int,
    kernel: Kernels | None,
    method: str,
    n_resamples: int,
    groups: Any,
    seed: Seed,
    progress: bool,
) -> MMDTestResult:
    """X is the first n of the pooled rows."""
    as_choice(method, "method", ["auto", "exact", "binned"])
    n_resamples = as_whole_number(n_resamples, "n_resamples", 1, MOST_RESAMPLES)
    rng, m = as_generator(seed), len(pooled) - n
    if groups is not None:
        if method != "auto":
            raise ValueError(f"method={method!r} does not combine with groups; leave it at 'auto'")
        groups = as_groups(groups, n, m)
    kernels = kernel_ladder(pooled) if kernel is None else as_kernels(kernel)
    if groups is None:
        method = choose_method(n, m) if method == "auto" else method
        resampled = Permutations(pooled, n, kernels, n_resamples, rng, progress).run(method)
    else:
        method, rows = "wild", cast(Rows, pooled)
        resampled = wild_bootstrap(rows, n, kernels, groups, n_resamples, rng, progress)
    statistics, pvalue, strongest = judge(resampled, working_dtype([pooled.dtype]))
    mmd2 = float(resampled.mmd2[strongest])
    return MMDTestResult(
        float(statistics[0]), pvalue, statistics[1:], kernels[strongest], mmd2, method
    )
