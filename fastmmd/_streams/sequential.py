"""The sequential test as an accumulator."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from fastmmd._landmarks import Whitening
from fastmmd._memory import Memory, as_order
from fastmmd._streams import values
from fastmmd._streams.progress import SO_FAR, Progress
from fastmmd._streams.scores import BlockScores
from fastmmd._streams.sequential_tally import SequentialTally
from fastmmd._streams.two_streams import TwoStreams
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import Kernels, as_kernels

SAVED_ARRAYS = "unfinished", "finished", "last", "earlier", "totals", "squares", "scatter"
SAVED_COUNTS = "position", "n_rows", "n_blocks"


class SequentialMMD(TwoStreams):
    """A test of two streams that compares each block with all earlier rows, in constant memory.

    It sees a faint change in a small share of the rows that `LinearTimeMMD` needs. Threads may
    share it.

    Parameters
    ----------
    kernel : Kernel or list of Kernel, optional
        By default four RBF widths from the median distance down, on both the raw and the
        standardised columns, from the first 500 rows of each stream.
    order : {"auto", "time", "none"}
        "time" says that a row may depend on its neighbours, and "none" that the rows are
        independent. "auto" looks at the first thousands, and refuses a sort or a trend.

    Notes
    -----
    A row's features are its kernel values with 48 or 96 landmarks from the first rows. For each
    block, d is the sum of X's features less that of Y's, and f is the whitened sum of the
    earlier d, scaled to unit variance. Given the past, h = f · d is symmetric about 0 if the
    streams do not differ, and both p-values come from Σh and Σh² [1]_. Compare the betting tests
    of [2]_.
    Blocks have about √t rows at row t, and three to six memories for dependent rows.

    References
    ----------
    .. [1] de la Peña, "A General Class of Exponential Inequalities for Martingales and Ratios",
       Annals of Probability 27, 1999.
    .. [2] Shekhar and Ramdas, "Nonparametric Two-Sample Testing by Betting", IEEE Transactions on
       Information Theory, 2023.

    Examples
    --------
    >>> X, Y = np.random.default_rng(0).standard_normal((2, 3000, 3))
    >>> test = fastmmd.SequentialMMD()
    >>> test.update(X[:999], Y[:500] + 0.2)
    >>> test.update(X[999:], Y[500:] + 0.2)
    >>> test.result().anytime_pvalue < 0.001
    True
    """

    _saved_as = "SequentialMMD"

    def __init__(self, kernel: Kernels | None = None, *, order: str = "auto") -> None:
        kernels = None if kernel is None else as_kernels(kernel)
        self._begin(Progress(SequentialTally(kernels, as_order(order))))

    def _save(self) -> tuple[values.State, Sequence[Kernel]]:
        now = self._now
        tally = cast(SequentialTally, now.tally)
        fields = {
            **self._save_progress(now),
            "order": tally.order,
            "memory": {"rows": tally.memory.rows, "is_trend": bool(tally.memory.is_trend)},
            "first_rows": tally.first_rows and list(map(values.save_array, tally.first_rows)),
            "scores": None,
        }
        if tally.scores is not None and tally.landmarks is not None:
            scores = tally.scores._asdict()
            arrays = {"landmarks": tally.landmarks, **tally.scores.whitening._asdict()}
            arrays |= {name: scores[name] for name in SAVED_ARRAYS}
            fields["scores"] = {name: values.save_array(array) for name, array in arrays.items()}
            fields["scores"] |= {name: scores[name] for name in (*SAVED_COUNTS, "size_squares")}
        return fields, tally.kernels or []

    def _load(self, state: Mapping[str, Any], kernels: list[Kernel]) -> None:
        tally, saved = SequentialTally(kernels or None, state["order"]), state["scores"]
        if saved is not None:
            whitening = Whitening(*(values.load_array(saved[name]) for name in Whitening._fields))
            fields: dict[str, Any] = {name: values.load_array(saved[name]) for name in SAVED_ARRAYS}
            fields |= {name: int(saved[name]) for name in SAVED_COUNTS}
            scores = BlockScores(whitening, size_squares=float(saved["size_squares"]), **fields)
            tally = tally.with_kernels(
                kernels, values.load_schema(state["schema"], SO_FAR)
            )._replace(
                first_rows=state["first_rows"]
                and tuple(map(values.load_array, state["first_rows"])),
                memory=Memory(int(state["memory"]["rows"]), state["memory"]["is_trend"]),
                landmarks=values.load_array(saved["landmarks"]),
                scores=scores,
            )
        self._load_progress(state, tally)
