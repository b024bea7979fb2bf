"""Reporting how the core runs here."""

import numpy as np

from fastmmd._engine.routines import INSTRUCTION_SET, has_openmp, thread_count
from fastmmd._version import __version__


def show_config() -> None:
    """Print the versions, the instruction set and the number of threads in use.

    Examples
    --------
    >>> fastmmd.show_config()
    fastmmd ...
    instruction set: ...
    threads: ...
    """
    openmp = "" if has_openmp() else " (built without OpenMP)"
    print(f"fastmmd {__version__}, NumPy {np.__version__}")
    print(f"instruction set: {INSTRUCTION_SET}")
    print(f"threads: {thread_count()}{openmp}")
