"""The two-sample test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._advice import check_sight
from fastmmd._bandwidth import LADDER, gaussian, ladder_bandwidths, rbf
from fastmmd._display import Report, html_report, text_report
from fastmmd._engine import KernelLike
from fastmmd._input import Seed, as_choice, as_generator, as_whole_number
from fastmmd._landmarks import distinct_bandwidths, with_halvings
from fastmmd._pooled import Pooled
from fastmmd._two_sample.choice import FEW_UNITS, LANDMARK_ROWS, METHODS, choose_design
from fastmmd._two_sample.design import THINNED_ROWS
from fastmmd._two_sample.max_t import max_t
from fastmmd._two_sample.whitened import whitened_statistics
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import Kernels, as_kernels

MOST_RESAMPLES = 10**7
# A median from so many rows is within a few percent, and the widths are a factor of 2 apart.
MEDIAN_ROWS = 600
FALLING_LADDER = LADDER[::-1]  # so that most kernels follow from the one before
# The multiples of the median whose features are whitened, by the pooled rows. Each costs an
# eigenproblem, so small calls have fewer.
WHITENED_FACTORS = {0: (2, 1, 1 / 4), 8000: (2, 1, 1 / 2, 1 / 4, 1 / 8)}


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
        The unbiased MMD² under that kernel. In a test on landmarks it comes from part of the pairs.
    method : {"exact", "binned", "landmarks", "runs", "wild"}
        The method that ran.
    memory : int
        For "runs", over about how many rows a row depends on its neighbours; else 0.
    """

    statistic: float
    pvalue: float
    null_distribution: np.ndarray
    kernel: Kernel
    mmd2: float
    method: str
    memory: int = 0

    def __repr__(self) -> str:
        return text_report(self._report())

    def _repr_html_(self) -> str:
        return html_report(self._report())

    def _report(self) -> Report:
        resamples = len(self.null_distribution)
        floor = " (the least possible)" if self.pvalue * (1 + resamples) < 1.5 else ""
        lines = [
            ("pvalue", f"{self.pvalue:.4g}{floor}"),
            ("statistic", f"{self.statistic:.4g}"),
            ("mmd2", f"{self.mmd2:.4g}"),
            ("kernel", repr(self.kernel)),
        ]
        if self.memory:
            lines.append(
                (
                    "order",
                    f"rows depend on each other over about {self.memory:,}, so runs were permuted",
                )
            )
        return Report(f"MMD test ({self.method}, {resamples} resamples)", lines)


def mmd_test(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: Kernels | None = None,
    *,
    method: str = "auto",
    n_resamples: int = 999,
    groups: tuple[ArrayLike, ArrayLike] | None = None,
    order: str = "auto",
    rng: Seed = None,
    progress: bool = False,
) -> MMDTestResult:
    """Test whether two samples come from the same distribution.

    Parameters
    ----------
    X, Y : array_like or table
        Rows by features, at least two each.
    kernel : Kernel or list of Kernel, optional
        With several, each one's statistics are standardised over the data and the resamples, and
        the largest counts. By default seven RBF widths around the median distance, on both the
        raw and the standardised columns, and whitened statistics of the wider ones.
    method : {"auto", "exact", "binned", "landmarks"}
        Permute rows, or random bins of rows, which is as valid and far faster. "landmarks" is
        binned too, but takes linear time. With the default kernels, "auto" takes it from 20,000
        pooled rows.
    n_resamples : int
        How many permutations; at most ten million.
    groups : pair of array_like, optional
        A label for each row of X and of Y. Rows with one label may depend on each other, also
        across the samples. The test is then a wild bootstrap.
    order : {"auto", "time", "none"}
        "time" says that a row may depend on its neighbours, and "none" that the order means
        nothing. "auto" looks. For dependent rows the test permutes contiguous runs, unless
        `groups` is given or `method` is "exact" or "binned".
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    progress : bool
        Show progress bars.

    Returns
    -------
    MMDTestResult

    Warns
    -----
    OrderWarning
        If the rows are sorted or follow a trend, or the series is short for its memory.
    BandwidthWarning
        If the kernel is too narrow or too wide to see anything.

    Notes
    -----
    A kernel's statistic is the unbiased MMD² [1]_, and bins follow [2]_. A whitened statistic is
    Σ δ_i² / (e_i + e_r). There a row's features are its kernel values with random landmarks, e are
    the eigenvalues of their pooled covariance, δ is the difference of the samples' mean features
    along its eigenvectors, and r is 2, 8, 32 or 128 [3]_. None of that depends on which sample a
    row is in, so the level is exact for independent rows.

    References
    ----------
    .. [1] Gretton, Borgwardt, Rasch, Schölkopf and Smola, "A Kernel Two-Sample Test", JMLR 13,
       2012.
    .. [2] Domingo-Enrich, Dwivedi and Mackey, "Cheap Permutation Testing", 2025.
    .. [3] Harchaoui, Bach and Moulines, "Testing for Homogeneity with Kernel Fisher Discriminant
       Analysis", NIPS 2007.

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 200, 3))
    >>> fastmmd.mmd_test(X, Y + 0.5, rng=0).pvalue
    0.001
    """
    pooled = Pooled.read(X, Y, kernel, least=2)
    return mmd_test_of(pooled, kernel, method, n_resamples, groups, order, rng, progress)


def mmd_test_of(
    pooled: Pooled,
    kernel: Kernels | None,
    method: str,
    n_resamples: int,
    groups: Any,
    order: str,
    seed: Seed,
    progress: bool,
    in_memory: bool = True,
) -> MMDTestResult:
    as_choice(method, "method", METHODS)
    n_resamples = as_whole_number(n_resamples, "n_resamples", 1, MOST_RESAMPLES)
    if groups is not None and method in ("exact", "binned"):
        raise ValueError(f"method={method!r} does not combine with groups; leave it at 'auto'")
    (sample, _, schema), rng = pooled, as_generator(seed)
    if method == "auto" and kernel is None and len(sample) >= LANDMARK_ROWS:
        method = "landmarks"
    if method == "auto" and not in_memory:
        method = FEW_UNITS
    design, memory = choose_design(pooled, method, groups, order, rng)

    # `whitened` has the positions of the kernels whose features are whitened too.
    if kernel is None:
        medians = ladder_bandwidths(sample, schema, MEDIAN_ROWS)
        bandwidths = [median * factor for median in medians for factor in FALLING_LADDER]
        kernels: list[KernelLike] = [gaussian(bandwidth, schema) for bandwidth in bandwidths]
        whitened = _whitened_rungs(len(sample), len(distinct_bandwidths(medians)))
    else:
        given = as_kernels(kernel)
        kernels = pooled.bind(given)
        whitened = list(range(len(kernels))) if method == "landmarks" else []

    most_rows = THINNED_ROWS if method == "landmarks" else None
    statistics, mmd2, means = design.kernel_statistics(
        sample, with_halvings(kernels) if kernel is None else kernels, most_rows, progress
    )
    families, kernel_of_statistic = [statistics], list(range(len(kernels)))
    if whitened and (
        more := whitened_statistics(sample, design, [kernels[k] for k in whitened], rng, progress)
    ):
        families.append(more)
        kernel_of_statistic += np.repeat(whitened, len(more.term_sizes) // len(whitened)).tolist()
    largest, pvalue, strongest, observed = max_t(design, families, n_resamples, progress)

    best = kernel_of_statistic[strongest]
    if kernel is not None:
        check_sight(given, sample, schema, means)
    return MMDTestResult(
        statistic=float(largest[0]),
        pvalue=pvalue,
        null_distribution=largest[1:],
        kernel=rbf(bandwidths[best], schema) if kernel is None else given[best],
        mmd2=float((observed if mmd2 is None else mmd2)[best]),
        method=method if method == "landmarks" and groups is None and not memory else design.method,
        memory=memory,
    )


def _whitened_rungs(count: int, n_ladders: int) -> list[int]:
    factors = WHITENED_FACTORS[max(rows for rows in WHITENED_FACTORS if count >= rows)]
    return [
        ladder * len(LADDER) + FALLING_LADDER.index(f)
        for ladder in range(n_ladders)
        for f in factors
    ]
