"""A lock that a forked child does not inherit in the locked state."""

import os
import threading
import weakref

_LOCKS: "weakref.WeakSet[ForkSafeLock]" = weakref.WeakSet()


class ForkSafeLock:
    """What it guards must be replaced in one assignment, since the child may have left midway."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        _LOCKS.add(self)


def _renew_locks() -> None:
    for each in _LOCKS:
        each.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
