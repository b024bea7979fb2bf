"""Samples of awkward shapes, strides and dtypes, for Hypothesis."""

import numpy as np
from hypothesis import strategies as st
from oracle import KERNELS

import fastmmd as fm

# Around the edges of vectors, panels and chunks of features.
COUNTS = [1, 2, 3, 7, 15, 16, 17, 39, 41, 47, 48, 49, 95, 97, 200]
WIDTHS = [1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 33, 63, 65, 130, 530]
DTYPES = ["f4", "f8", "f4", "f8", "f2", ">f8", "u1", "i1", "i8", "u2", "?"]


def unaligned(array):
    moved = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    moved[:] = array
    return moved


LAYOUTS = [
    np.copy,
    np.asfortranarray,
    unaligned,
    lambda array: array.repeat(2, axis=0)[::2],
    lambda array: array.repeat(3, axis=1)[:, ::3],
    lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
]


@st.composite
def problems(draw, least=1, counts=COUNTS):
    """A kernel that suits two read-only samples, and those."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    width, dtype = draw(st.sampled_from(WIDTHS)), np.dtype(draw(st.sampled_from(DTYPES)))
    samples = []
    for _ in "XY":
        shape = draw(st.sampled_from([count for count in counts if count >= least])), width
        if dtype.kind == "f":
            values = rng.standard_normal(shape)
        else:
            low = -128 if dtype.kind == "i" else 0
            values = rng.integers(low, 2 if dtype.kind == "b" else low + 256, shape)
        samples.append(draw(st.sampled_from(LAYOUTS))(values.astype(dtype)))
        samples[-1].flags.writeable = False
    sigma = width**0.5 * (1 if dtype.kind in "fb" else 70)
    fitting = [fm.RBFKernel(sigma), fm.RBFKernel(sigma * rng.uniform(0.5, 2, width))]
    return draw(st.sampled_from([*fitting, *fitting, fm.MaternKernel(sigma), *KERNELS])), *samples
