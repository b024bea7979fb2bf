from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

class Build:
    name: str
    dtype: np.dtype[Any]
    word_values: int
    def __init__(self, name: str) -> None: ...
    def magnitude(self, values: np.ndarray) -> float: ...
    def best_gain(
        self,
        rewards: np.ndarray,
        sums: np.ndarray,
        diagonal: np.ndarray,
        share: float,
        tolerance: float,
    ) -> int: ...

class PackedRows:
    build: Build
    def __init__(self, build: Build, count: int, depth: int) -> None: ...
    def measure_words(self) -> None: ...
    def put(self, at: int, rows: np.ndarray) -> None: ...

class LooseRows(PackedRows):
    def __init__(self, build: Build, arrays: tuple[np.ndarray, ...], depth: int) -> None: ...

class KernelSet:
    build: Build
    def __init__(
        self,
        build: Build,
        metric: str,
        profiles: Sequence[tuple[str, float, float, float, int, bool]],
        scales: np.ndarray | None = None,
    ) -> None: ...

class Pairs:
    def __init__(
        self,
        kernels: KernelSet,
        rows: PackedRows,
        columns: PackedRows | None,
        first: np.ndarray | None = None,
        stop: np.ndarray | None = None,
        report: Callable[[int, int], None] | None = None,
        given: Callable[[int, int, int, int], np.ndarray] | None = None,
        given_side: int = 0,
    ) -> None: ...
    def store(self, condensed: bool = False) -> np.ndarray: ...
    def sums(
        self,
        row_weights: np.ndarray | None,
        column_weights: np.ndarray | None,
        of_rows: bool,
        of_columns: bool,
    ) -> tuple[np.ndarray, np.ndarray]: ...
    def bins(
        self,
        row_weights: np.ndarray | None,
        column_weights: np.ndarray | None,
        row_bins: np.ndarray,
        column_bins: np.ndarray,
        size: int,
    ) -> np.ndarray: ...
    def forms(
        self, clear: np.ndarray | float, set_: np.ndarray | float, masks: np.ndarray
    ) -> np.ndarray: ...
    def nearest(self) -> tuple[np.ndarray, np.ndarray]: ...

PANEL_ROWS: int

def observe_blocks(
    kernels: KernelSet,
    moments: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    block: int,
    starts: np.ndarray | None,
) -> bool: ...
def observe_values(build: Build, moments: np.ndarray, h: np.ndarray) -> None: ...
def merge_moments(total: np.ndarray, part: np.ndarray) -> None: ...
def slide_terms(
    terms: np.ndarray, scores: np.ndarray, backward: np.ndarray, onward: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
def draw_subsets(seeds: np.ndarray, population: int, size: int) -> np.ndarray: ...
def has_openmp() -> bool: ...
def thread_count() -> int: ...
def cap_threads(cap: int) -> None: ...
def swap_thread_limit(limit: int) -> int: ...
def release_threads() -> None: ...
