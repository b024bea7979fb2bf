"""Watching one stream for drift from a reference."""

import math
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastmmd._bandwidth import standardised_kernel
from fastmmd._engine import Gram, Rows
from fastmmd._engine.blocks import merged
from fastmmd._input import (
    Seed,
    as_generator,
    as_number,
    as_rows,
    as_samples,
    as_whole_number,
    working_dtype,
)
from fastmmd._streams import saving
from fastmmd._streams.calibration import calibrate
from fastmmd._streams.dependence import FRAME, dependence_message, lag_moments, looks_dependent
from fastmmd._streams.waiting import Waiting
from fastmmd._streams.window import Window
from fastmmd._two_sample.explanation import Explanation, explain_rows
from fastmmd.kernels import Kernel
from fastmmd.kernels.kernel import as_kernel

BATCH_VALUES = 1 << 22
GUARDED_AT_ONCE = 8 * FRAME
# A window of reference rows is above the threshold only now and then.
RESET_DRAWS = 100
THINNING = "false alarms would come far too often; thin the rows (keep every k-th) or average runs"


class _Guard(NamedTuple):
    """The search for dependence in the monitored rows. A reset does not restart it."""

    moments: np.ndarray = np.zeros((1, 3))
    position: int = 0
    waiting: Waiting = Waiting()
    tripped: bool = False

    def plus(self, rows: np.ndarray, kernel: Kernel) -> "_Guard":
        if self.tripped:
            return self
        waiting = self.waiting.plus(rows)
        ready = waiting.size // GUARDED_AT_ONCE * GUARDED_AT_ONCE
        if not ready:
            return _Guard(self.moments, self.position, waiting)
        moments = merged(self.moments, lag_moments([kernel], waiting.rows[:ready], self.position))
        rest = Waiting().plus(waiting.rows[ready:])
        return _Guard(moments, self.position + ready, rest, looks_dependent(moments))


class DriftMonitor(saving.Saveable):
    """Raises an alarm when the last rows of a stream differ from a reference.

    The statistic is the unbiased MMD² between the window and the reference. Its threshold is
    calibrated to the expected run time (Cobb, Van Looveren and Klaise, 2022). Threads may share a
    monitor.

    Parameters
    ----------
    reference : array_like
        Independent rows from the stream as it should be: at least 10 `window`, and 2 `ert`.
        They are copied.
    kernel : Kernel, optional
        By default RBF at the median distance, with each column measured in its own spread.
    window : int
        How many of the latest rows to compare. More find smaller changes, but later.
    ert : float
        The expected number of rows from a reset to the first false alarm.
    rng : int or numpy.random.Generator, optional
        The source of randomness for calibration and resets.
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> reference, rows = np.random.default_rng(0).standard_normal((2, 2000, 3))
    >>> monitor = fastmmd.DriftMonitor(reference, window=25, rng=0)
    >>> bool(monitor.update(rows[:20]).any()), bool(monitor.update(rows[20:40] + 2).any())
    (False, True)
    """

    _saved_as = "DriftMonitor"
    _window: Window

    def __init__(
        self,
        reference: ArrayLike,
        kernel: Kernel | None = None,
        *,
        window: int = 50,
        ert: float = 1000,
        rng: Seed = None,
        progress: bool = False,
    ) -> None:
        self._size, self._ert = as_whole_number(window, "window", 2), as_number(ert, "ert", 1)
        generator = as_generator(rng)
        (rows,), self._columns = as_samples(reference=reference)
        count, needed = len(rows), max(10 * self._size, math.ceil(2 * self._ert))
        if count < needed:
            raise ValueError(
                f"reference has {count} rows, but window={window} and ert={ert} need {needed} "
                "(10 window, and 2 ert); give more rows, or lower those"
            )
        self._reference = sample = Rows(np.array(rows, order="C"), reused=True)
        self._kernel = standardised_kernel(sample) if kernel is None else as_kernel(kernel)
        if looks_dependent(lag_moments([self._kernel], rows, 0)):
            remedy = f"{THINNING}; if only the reference is sorted, shuffle it"
            raise ValueError(dependence_message("reference", remedy))
        (row_sums,) = Gram(sample, [self._kernel], progress=progress).sums()
        self._own_term = float(row_sums.sum()) / (count * (count - 1))
        precision = working_dtype([rows.dtype])
        self._threshold = calibrate(
            sample, self._kernel, row_sums, self._size, self._ert, generator, precision
        )
        self._seed, self._resets = int(generator.integers(2**52)), 0
        self._guard, self._lock = _Guard(), threading.Lock()
        self.reset()

    @property
    def kernel(self) -> Kernel:
        """The kernel in use."""
        return self._kernel

    @property
    def statistic(self) -> float:
        """The unbiased MMD² between the window and the reference."""
        return self._mmd2(self._window)

    @property
    def threshold(self) -> float:
        """A statistic above this is an alarm."""
        return self._threshold

    @property
    def window_rows(self) -> np.ndarray:
        """A copy of the rows in the window, oldest first."""
        return self._window.rows.copy()

    def update(self, rows: ArrayLike) -> np.ndarray:
        """Take the next rows. An alarm does not reset the monitor; a refused batch changes nothing.

        Warns once if the rows depend on their neighbours, which causes false alarms.

        Parameters
        ----------
        rows : array_like
            Rows by features. Pass a single row as ``[row]``.

        Returns
        -------
        ndarray of bool
            For each row, whether the window that ends with it is above the threshold.
        """
        batch, _ = as_rows(rows, "rows", self._columns, least=0)
        if not len(batch):
            return np.zeros(0, bool)
        alarms = []
        step = max(self._size, BATCH_VALUES // (batch.shape[1] + 16))
        limit = (self._threshold - self._own_term) / self._pair_weight
        with self._lock:
            window, guard = self._window, self._guard
            for start in range(0, len(batch), step):
                part = batch[start : start + step]
                new = Rows(part)
                scores = self._scores(self._reference_sums(new), self._reference.count)
                window, totals = window.slid(new, scores, self._kernel)
                alarms.append(totals > limit)
                guard = guard.plus(part, self._kernel)
            if guard.tripped and not self._guard.tripped:
                # First, in case warnings are errors: then the batch is refused, but only once.
                self._guard = guard
                warnings.warn(dependence_message("the stream", THINNING), stacklevel=2)
            self._window, self._guard = window, guard
        return alarms[0] if len(alarms) == 1 else np.concatenate(alarms)

    def reset(self) -> None:
        """Fill the window with random reference rows that raise no alarm."""
        with self._lock:
            rng, count = np.random.default_rng([self._seed, self._resets]), len(self._reference)
            for _ in range(RESET_DRAWS):
                rows = self._reference.take(rng.choice(count, self._size, replace=False))
                drawn = Rows(rows)
                sums = self._reference_sums(drawn) - Gram(drawn, [self._kernel]).diagonal()[0]
                window = Window.of(rows, self._scores(sums, count - 1), self._kernel)
                if self._mmd2(window) <= self._threshold:
                    break
            self._window, self._resets = window, self._resets + 1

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
        (reference,), count = self._reference.parts, as_whole_number(n_rows, "n_rows")
        return explain_rows(reference, self._window.rows, self._columns, self._kernel, count)

    def _reference_sums(self, rows: Rows) -> np.ndarray:
        return Gram(rows, (self._kernel,), self._reference).sums()[0]

    def _scores(self, sums: np.ndarray, count: int) -> np.ndarray:
        """Sums over `count` reference rows, in units of a pair within the window."""
        return sums * ((1 - self._size) / count)

    @property
    def _pair_weight(self) -> float:
        return 2 / (self._size * (self._size - 1))

    def _mmd2(self, window: Window) -> float:
        return float(window.total * self._pair_weight + self._own_term)

    def _save(self) -> tuple[saving.State, Sequence[Kernel]]:
        with self._lock:
            window, guard, resets = self._window, self._guard, self._resets
        fields = {
            "ert": self._ert,
            "threshold": self._threshold,
            "seed": self._seed,
            "resets": resets,
            "columns": saving.save_columns(self._columns),
            "reference": saving.save_array(self._reference.parts[0]),
            "reference_term": self._own_term,
            "window": {name: saving.save_array(part) for name, part in window._asdict().items()},
            "guard": {
                "moments": saving.save_array(guard.moments),
                "position": guard.position,
                "waiting": saving.save_array(guard.waiting.rows),
                "tripped": guard.tripped,
            },
        }
        return fields, [self._kernel]

    def _load(self, state: Mapping[str, Any], kernels: list[Kernel]) -> None:
        (self._kernel,), self._lock = kernels, threading.Lock()
        self._ert, self._threshold = state["ert"], float(state["threshold"])
        self._seed, self._resets = int(state["seed"]), int(state["resets"])
        self._columns = saving.load_columns(state["columns"], "reference")
        self._reference = Rows(saving.load_array(state["reference"]), reused=True)
        self._own_term = state["reference_term"]
        self._window = Window(*(saving.load_array(state["window"][n]) for n in Window._fields))
        self._size, guard = len(self._window.rows), state["guard"]
        self._guard = _Guard(
            saving.load_array(guard["moments"]),
            int(guard["position"]),
            Waiting().plus(saving.load_array(guard["waiting"])),
            guard["tripped"],
        )
