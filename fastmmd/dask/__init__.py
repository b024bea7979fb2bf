"""The same functions for Dask arrays, on any scheduler. Needs the extra ``dask``."""

from fastmmd._extras import needs_extra

with needs_extra("dask", "fastmmd.dask"):
    import dask.array  # noqa: F401

from fastmmd.dask._pairwise import MMDCritic, mmd2, mmd_test, witness
from fastmmd.dask._streams import stream_test

__all__ = ["MMDCritic", "mmd2", "mmd_test", "stream_test", "witness"]
