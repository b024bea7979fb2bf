"""Watching one stream for drift from a reference."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._advice import check_sight
from fastmmd._bandwidth import rbf, standardised_bandwidth
from fastmmd._engine import Rows, gram
from fastmmd._engine.routines import level_codes
from fastmmd._input import (
    Schema,
    Seed,
    as_generator,
    as_number,
    as_rows,
    as_samples,
    as_whole_number,
    check_finite,
)
from fastmmd._memory import SHORT_SHARE, as_order, memory_of
from fastmmd._pooled import Pooled
from fastmmd._streams import values
from fastmmd._streams.buffer import RowBuffer
from fastmmd._streams.calibration import calibrate
from fastmmd._streams.lock import ForkSafeLock
from fastmmd._streams.saving import Saveable
from fastmmd._streams.watch import Guard, Watch, as_cells, levels_in, levels_of
from fastmmd._streams.window import Reference, Window
from fastmmd._two_sample.explanation import explanation_of
from fastmmd._two_sample.permutations import BinPermutations
from fastmmd._two_sample.report import Explanation
from fastmmd._two_sample.runs import RunPermutations
from fastmmd._warnings import OrderWarning, warn
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import as_kernel, bind, is_of_distances

# The reference needs so many windows, and so many times `ert` rows.
LEAST_WINDOWS, LEAST_RUNS = 10, 2


class DriftMonitor(Saveable):
    """Raises an alarm when the last rows of a stream differ from a reference.

    Threads may share a monitor.

    Parameters
    ----------
    reference : array_like or table
        Rows from the stream as it should be, in their own order: at least 10 `window`, and
        2 `ert`. They are copied.
    kernel : Kernel, optional
        By default RBF at the median distance, with each column measured in its own spread.
    window : int
        How many of the latest rows to compare. More find smaller changes, but later.
    ert : float
        The expected number of rows from a reset to the first false alarm.
    order : {"auto", "time", "none"}
        "time" says that a row may depend on its neighbours, and "none" that the rows are
        independent. "auto" looks at the reference, and refuses a sort or a trend.
    rng : int or numpy.random.Generator, optional
        The source of randomness for calibration and resets.
    progress : bool
        Show a progress bar.

    Notes
    -----
    The statistic is the unbiased MMD² between the window and the reference. Its threshold is
    calibrated to the expected run time [1]_, on shuffles of the reference. For dependent rows the
    reference is replayed in its own order too, with a reset after each alarm, and each row held
    against the rows that are not near it.

    References
    ----------
    .. [1] Cobb, Van Looveren and Klaise, "Sequential Multivariate Change Detection with Calibrated
       and Memoryless False Detection Rates", AISTATS 2022.

    Examples
    --------
    >>> reference, rows = np.random.default_rng(0).standard_normal((2, 2000, 3))
    >>> monitor = fastmmd.DriftMonitor(reference, window=25, rng=0)
    >>> bool(monitor.update(rows[:20]).any()), bool(monitor.update(rows[20:40] + 2).any())
    (False, True)
    """

    _saved_as = "DriftMonitor"

    def __init__(
        self,
        reference: ArrayLike,
        kernel: Kernel | None = None,
        *,
        window: int = 50,
        ert: float = 1000,
        order: str = "auto",
        rng: Seed = None,
        progress: bool = False,
    ) -> None:
        size, self._ert = as_whole_number(window, "window", 2), as_number(ert, "ert", 1)
        generator, self._order = as_generator(rng), as_order(order)
        kernel = None if kernel is None else as_kernel(kernel)
        (rows,), columns = as_samples(reference=reference)
        count, needed = len(rows), max(LEAST_WINDOWS * size, math.ceil(LEAST_RUNS * self._ert))
        if count < needed:
            raise ValueError(
                f"reference has {count} rows, but window={window} and ert={ert} need {needed} "
                "(10 window, and 2 ert); give more rows, or lower those"
            )
        takes_gaps = kernel is None or is_of_distances(kernel)
        self._schema = schema = Schema.fit(
            [rows], columns, ignore_rounding=kernel is None, open_ended=True, flag_all=takes_gaps
        )
        features = np.array(schema.encode(rows), order="C")
        sample, self._levels = (
            Rows(features, reused=True),
            levels_of(reference, features, schema, count),
        )
        self._memory = _memory_of_reference(sample, schema, order)
        self._kernel = (
            rbf(standardised_bandwidth(sample, schema), schema) if kernel is None else kernel
        )
        bound = bind(self._kernel, schema, sample)
        (row_sums,) = gram(sample, [bound], progress=progress).sums()
        own_term = float(row_sums.sum()) / (count * (count - 1))
        check_sight([self._kernel], sample, schema, np.array([own_term]))
        self._reference = Reference(sample, bound, size, own_term)
        self._threshold = calibrate(self._reference, row_sums, self._ert, self._memory, generator)
        self._seed, self._guard = int(generator.integers(2**52)), ForkSafeLock()
        self._now = Watch(self._fresh_window(0), columns, {}, Guard(), 1, np.zeros(0))

    @property
    def kernel(self) -> Kernel:
        """The kernel in use."""
        return self._kernel

    @property
    def statistic(self) -> float:
        """The unbiased MMD² between the window and the reference."""
        return float(self._reference.mmd2(self._now.window.terms.sum()))

    @property
    def threshold(self) -> float:
        """A statistic above this is an alarm."""
        return self._threshold

    @property
    def window_rows(self) -> np.ndarray:
        """A copy of the rows in the window, oldest first."""
        now = self._now
        return as_cells(
            self._schema.decode(now.window.rows).copy(), now.columns, self._levels | now.levels
        )

    @property
    def last_statistics(self) -> np.ndarray:
        """The statistic after each row of the last batch. `plot.drift` draws it."""
        return self._now.last_statistics.copy()

    def update(self, rows: ArrayLike) -> np.ndarray:
        """Take the next rows. An alarm does not reset the monitor; a refused batch changes nothing.

        Warns once if the rows depend on their neighbours while the reference's did not, which
        causes false alarms.

        Parameters
        ----------
        rows : array_like or table
            Rows by features. Pass a single row as ``[row]``.

        Returns
        -------
        ndarray of bool
            For each row, whether the window that ends with it is above the threshold.
        """
        reference, schema = self._reference, self._schema
        with self._guard.lock:
            window, columns, levels, guard, resets, _ = now = self._now
            batch, known = as_rows(rows, "rows", columns, least=0)
            if not len(batch) or known is None:
                self._now = now._replace(last_statistics=np.zeros(0))
                return np.zeros(0, bool)
            if known.kinds and not schema.n_categories:  # there is no flag for a gap
                check_finite(batch, "rows", 0, known)
            batch = schema.encode(batch, known)
            scores = reference.scores(reference.sums(batch), reference.rows.count)
            window, totals = window.slid(batch, scores, reference.kernel)
            if schema.categories:
                levels = levels_in(
                    window.rows, levels | levels_of(rows, batch, schema, reference.size), schema
                )
            if not self._memory and self._order != "none":
                guard = guard.plus(batch, schema.n_categories)
            if guard.dependence.found and not now.guard.dependence.found:
                # First, in case warnings are errors: then the batch is refused, but only once.
                self._now = now._replace(guard=guard)
                warn(
                    "the rows of the stream are autocorrelated, repeated or sorted, but those of "
                    "the reference were not, so false alarms will come far too often; pass the "
                    "reference in time order, unshuffled",
                    OrderWarning,
                )
            statistics = reference.mmd2(totals)
            self._now = Watch(window, known, levels, guard, resets, statistics)
        return statistics > self._threshold

    def reset(self) -> None:
        """Fill the window with random reference rows that raise no alarm."""
        with self._guard.lock:
            now = self._now
            self._now = now._replace(
                window=self._fresh_window(now.resets), levels={}, resets=now.resets + 1
            )

    def explain(self, *, n_rows: int = 5) -> Explanation:
        """Say where the window differs from the reference.

        Parameters
        ----------
        n_rows : int
            How many rows to name in each.

        Returns
        -------
        Explanation
            Its ``x_rows`` index the reference, and its ``y_rows`` index `window_rows`.
        """
        n_rows, now, sample = as_whole_number(n_rows, "n_rows"), self._now, self._reference.rows
        sizes, rng = (len(sample), self._reference.size), np.random.default_rng(self._seed)
        design = (
            RunPermutations(*sizes, self._memory, rng)
            if self._memory
            else BinPermutations(*sizes, rng)
        )
        pooled = Pooled(Rows(*sample.parts, now.window.rows), len(sample), self._schema)
        levels = self._levels | now.levels
        return explanation_of(pooled, now.columns, self._kernel, n_rows, design, lambda _: levels)

    def _fresh_window(self, resets: int) -> Window:
        return self._reference.quiet_window(
            np.random.default_rng([self._seed, resets]), self._threshold
        )

    def _save(self) -> tuple[values.State, Sequence[Kernel]]:
        now = self._now
        fields = {
            "ert": self._ert,
            "threshold": self._threshold,
            "order": self._order,
            "memory": self._memory,
            "seed": self._seed,
            "resets": now.resets,
            "columns": values.save_columns(now.columns),
            "schema": values.save_schema(self._schema),
            "levels": sorted((self._levels | now.levels).values()),
            "reference": values.save_array(self._reference.rows.parts[0]),
            "reference_term": self._reference.own_term,
            "window": {
                name: values.save_array(part) for name, part in now.window._asdict().items()
            },
            "last_statistics": values.save_array(now.last_statistics),
            "guard": {
                "dependence": values.save_dependence(now.guard.dependence),
                "position": now.guard.position,
                "waiting": values.save_array(now.guard.waiting.rows),
            },
        }
        return fields, [self._kernel]

    def _load(self, state: Mapping[str, Any], kernels: list[Kernel]) -> None:
        (self._kernel,), self._guard = kernels, ForkSafeLock()
        self._ert, self._threshold = state["ert"], float(state["threshold"])
        self._order, self._memory, self._seed = (
            state["order"],
            int(state["memory"]),
            int(state["seed"]),
        )
        self._schema = schema = values.load_schema(state["schema"], "reference")
        window = Window(*(values.load_array(state["window"][name]) for name in Window._fields))
        rows, saved = values.load_array(state["reference"]), state["guard"]
        self._reference = Reference(
            Rows(rows, reused=True),
            bind(self._kernel, schema),
            len(window.rows),
            state["reference_term"],
        )
        levels = dict(
            zip(level_codes(list(state["levels"])).tolist(), state["levels"], strict=True)
        )
        self._levels = levels_in(rows, levels, schema)
        waiting = RowBuffer().plus(values.load_array(saved["waiting"]))
        self._now = Watch(
            window,
            values.load_columns(state["columns"], "reference"),
            levels_in(window.rows, levels, schema),
            Guard(values.load_dependence(saved["dependence"]), int(saved["position"]), waiting),
            int(state["resets"]),
            values.load_array(state["last_statistics"]),
        )


def _memory_of_reference(sample: Rows, schema: Schema, order: str) -> int:
    if order == "none":
        return 0
    memory = memory_of(sample, schema)
    if memory.is_trend and order == "auto":
        raise ValueError(
            "the rows of reference are sorted or follow a trend, and no test can tell which. Pass "
            'order="time" if they are a series, or order="none" if their order means nothing'
        )
    if memory.rows > max(SHORT_SHARE * len(sample), 1):
        warn(
            f"the reference is short for its memory: its {len(sample):,} rows depend on each other "
            f"over about {memory.rows:,}, so the rate of false alarms is rough; give it more rows",
            OrderWarning,
        )
    return max(memory.rows, int(order == "time"))
