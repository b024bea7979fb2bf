"""Fast maximum mean discrepancy: summaries, two-sample tests and drift monitors."""

from fastmmd import datasets, kernels, metrics, mmd
from fastmmd._bandwidth import median_bandwidth
from fastmmd._config import show_config
from fastmmd._distances import mmd2, witness
from fastmmd._gradients import mmd2_gradient
from fastmmd._streams.accumulator import LinearTimeMMD
from fastmmd._streams.evidence import StreamResult
from fastmmd._streams.monitor import DriftMonitor
from fastmmd._streams.sequential import SequentialMMD
from fastmmd._streams.testing import stream_test
from fastmmd._two_sample.explanation import explain
from fastmmd._two_sample.interval import mmd2_interval
from fastmmd._two_sample.report import Explanation
from fastmmd._two_sample.testing import MMDTestResult, mmd_test
from fastmmd._version import __version__
from fastmmd._warnings import OrderWarning
from fastmmd.kernels import (
    EnergyKernel,
    IMQKernel,
    Kernel,
    MaternKernel,
    PolynomialKernel,
    RBFKernel,
)
from fastmmd.mmd_critic import BandwidthWarning, MMDCritic, Selection

__all__ = [
    "BandwidthWarning",
    "DriftMonitor",
    "EnergyKernel",
    "Explanation",
    "IMQKernel",
    "Kernel",
    "LinearTimeMMD",
    "MMDCritic",
    "MMDTestResult",
    "MaternKernel",
    "OrderWarning",
    "PolynomialKernel",
    "RBFKernel",
    "Selection",
    "SequentialMMD",
    "StreamResult",
    "__version__",
    "datasets",
    "explain",
    "kernels",
    "median_bandwidth",
    "metrics",
    "mmd",
    "mmd2",
    "mmd2_gradient",
    "mmd2_interval",
    "mmd_test",
    "show_config",
    "stream_test",
    "witness",
]
