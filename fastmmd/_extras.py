"""Importing the libraries behind the optional parts."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Make a failed import in the block say what to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{feature} needs the extra fastmmd[{extra}] ({error}): "
            f'run `pip install ".[{extra}]"` in a checkout of fastmmd'
        ) from error
