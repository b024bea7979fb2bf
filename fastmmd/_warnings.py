"""The warnings, and a way to raise them at the user's own line."""

import inspect
import warnings


class BandwidthWarning(UserWarning):
    """The bandwidth is so narrow or wide that the kernel sees nothing of the data.

    The message names a σ that works.
    """


class OrderWarning(UserWarning):
    """The order of the rows makes the answer doubtful: they are sorted, or the series is short.

    The message says what to pass as `order`.
    """


def warn(message: str, category: type[Warning]) -> None:
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("fastmmd."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
