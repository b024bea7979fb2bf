"""Pictures of summaries, witnesses and tests. Needs the extra ``plot``."""

from fastmmd._extras import needs_extra

with needs_extra("plot", "fastmmd.plot"):
    import matplotlib  # noqa: F401

from fastmmd.plot._results import drift, explanation, mmd2_curve, null_distribution
from fastmmd.plot._summary import summary
from fastmmd.plot._witness import witness

__all__ = ["drift", "explanation", "mmd2_curve", "null_distribution", "summary", "witness"]
