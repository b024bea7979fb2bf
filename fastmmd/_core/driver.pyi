from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_Optional = np.ndarray | None

class Build:
    name: str
    dtype: np.dtype[Any]
    word_values: int
    def __init__(self, name: str) -> None: ...
    def magnitude(self, values: np.ndarray) -> float: ...
    def best_gain(
        self,
        means: np.ndarray,
        sums: np.ndarray,
        diagonal: np.ndarray,
        share: float,
        tolerance: float,
    ) -> int: ...

class PackedRows:
    build: Build
    def __init__(self, build: Build, count: int, n_features: int) -> None: ...
    def measure_words(self) -> None: ...
    def put(self, at: int, rows: np.ndarray) -> None: ...

class OnTheFlyRows(PackedRows):
    def __init__(self, build: Build, arrays: tuple[np.ndarray, ...], n_features: int) -> None: ...

class KernelSet:
    build: Build
    def __init__(
        self,
        build: Build,
        metric: str,
        profiles: Sequence[tuple[str, float, float, float, int, bool]],
        scales: np.ndarray | None = None,
        n_categories: int = 0,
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
        task_side: int = 0,
    ) -> None: ...
    def matrix(self) -> np.ndarray: ...
    def condensed(self) -> np.ndarray: ...
    def sums(
        self, row_weights: _Optional, column_weights: _Optional, of_rows: bool, of_columns: bool
    ) -> tuple[np.ndarray, np.ndarray]: ...
    def bin_sums(
        self,
        n_bins: int,
        row_bins: np.ndarray,
        column_bins: np.ndarray,
        row_weights: _Optional,
        column_weights: _Optional,
    ) -> np.ndarray: ...
    def split_sums(self, n: int, weights: _Optional) -> np.ndarray: ...
    def feature_sums(
        self, n_bins: int, row_bins: np.ndarray, row_weights: _Optional
    ) -> np.ndarray: ...
    def quadratic_forms(self, unmarked: float, marked: float, masks: np.ndarray) -> np.ndarray: ...
    def nearest(self) -> tuple[np.ndarray, np.ndarray]: ...
    def gradient(
        self, row_weights: _Optional, skips_diagonal: bool, sums: np.ndarray, gradient: np.ndarray
    ) -> None: ...

class GridRows:
    order: np.ndarray
    runs: np.ndarray
    def __init__(self, rows: np.ndarray, widths: Sequence[float]) -> None: ...

FARTHEST_CELL: int
GRID_CHUNK_ROWS: int
N_SERIES_FEATURES: int
PANEL_ROWS: int

def stored_quadratic_forms(
    build: Build, matrices: np.ndarray, unmarked: float, marked: float, masks: np.ndarray
) -> np.ndarray: ...
def observe_blocks(
    kernels: KernelSet, moments: np.ndarray, x: np.ndarray, y: np.ndarray, block: int
) -> bool: ...
def observe_sums(build: Build, moments: np.ndarray, sums: np.ndarray, block: int) -> None: ...
def merge_moments(total: np.ndarray, part: np.ndarray) -> None: ...
def slide_terms(
    terms: np.ndarray, scores: np.ndarray, band: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
def lagged_products(
    build: Build, series: np.ndarray, starts: Sequence[int] | np.ndarray, lags: Sequence[int]
) -> np.ndarray: ...
def diagonalise(build: Build, matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
def level_codes(texts: list[str | None]) -> np.ndarray: ...
def rank_columns(
    x: np.ndarray, y: np.ndarray, roundings: np.ndarray, n_cells: int
) -> tuple[np.ndarray, np.ndarray]: ...
def visit_cells(
    build: Build,
    grid: GridRows,
    picks: np.ndarray,
    starts: np.ndarray,
    cells: np.ndarray,
    n_terms: int,
    series: np.ndarray,
    weights: _Optional,
    values: _Optional,
) -> None: ...
def translate_cells(
    build: Build, series: np.ndarray, sources: np.ndarray, matrices: np.ndarray
) -> np.ndarray: ...
def draw_subsets(seeds: np.ndarray, population: int, size: int) -> np.ndarray: ...
def has_openmp() -> bool: ...
def thread_count() -> int: ...
def cap_threads(cap: int) -> None: ...
def swap_thread_limit(limit: int) -> int: ...
def release_threads() -> None: ...
