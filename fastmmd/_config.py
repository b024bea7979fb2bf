"""Reporting how the core runs here."""

import numpy as np

from fastmmd import _core
from fastmmd._core import driver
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
    vnni = " with VNNI" if _core.WORDS is not _core.SINGLE else ""
    openmp = "" if driver.has_openmp() else " (built without OpenMP)"
    print(f"fastmmd {__version__}, NumPy {np.__version__}")
    print(f"instruction set: {_core.INSTRUCTION_SET}{vnni}")
    print(f"threads: {driver.thread_count()}{openmp}")
