"""The forms in which the core reads rows."""

from collections.abc import Iterable
from enum import Enum

import numpy as np

from fastmmd._core import DOUBLE, SINGLE, WORDS
from fastmmd._core.driver import Build, PackedRows


class Packing(Enum):
    FLOAT32 = "float32"
    FLOAT64 = "float64"
    UNSIGNED_BYTES = "whole numbers from 0 to 255"
    SIGNED_BYTES = "whole numbers from -128 to 127"
    COUNT_ONLY = "no values, for kernels that are computed in Python"

    # Members are compared by identity; the default hash, of the name, is slow.
    __hash__ = object.__hash__


REAL_BUILDS = {Packing.FLOAT32: SINGLE, Packing.FLOAT64: DOUBLE}
LEAST_BYTES = {Packing.UNSIGNED_BYTES: 0, Packing.SIGNED_BYTES: -128}


def pack(chunks: Iterable[np.ndarray], count: int, n_features: int, packing: Packing) -> PackedRows:
    if packing is Packing.COUNT_ONLY:
        return PackedRows(DOUBLE, count, 0)
    if packing in LEAST_BYTES:
        return _pack_bytes(chunks, count, n_features, LEAST_BYTES[packing])
    return _pack_reals(chunks, count, n_features, REAL_BUILDS[packing])


def _pack_reals(
    chunks: Iterable[np.ndarray], count: int, n_features: int, build: Build
) -> PackedRows:
    packed, at = PackedRows(build, count, n_features), 0
    for chunk in chunks:
        packed.put(at, chunk.astype(build.dtype, copy=False))
        at += len(chunk)
    return packed


def _pack_bytes(
    chunks: Iterable[np.ndarray], count: int, n_features: int, least: int
) -> PackedRows:
    """Two or four values to a 32-bit word, each less `least` so that none is negative."""
    per_word = WORDS.word_values
    n_words = -(-n_features // per_word)
    packed, at = PackedRows(WORDS, count, n_words), 0
    for chunk in chunks:
        values = np.zeros((len(chunk), n_words * per_word), f"u{4 // per_word}")
        values[:, :n_features] = chunk.astype(np.int16) - least if least else chunk
        packed.put(at, values.view(WORDS.dtype))
        at += len(chunk)
    packed.measure_words()
    return packed
