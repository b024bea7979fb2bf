"""How many threads the core may use."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fastmmd._core import driver

FORKED_WITHOUT_EXEC = 0x40  # among the flags of /proc/self/stat


def cpu_quota(root: Path = Path("/")) -> float:
    """The tightest quota, in cores, of this process's control groups and their parents."""
    quota = math.inf
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            path = Path(group.lstrip("/"))
            for parent in (path, *path.parents):
                folder = root / "sys/fs/cgroup" / controllers / parent
                # No limit reads "max" or -1. A container sees only some of the folders.
                with suppress(OSError, ValueError):
                    text = " ".join((folder / name).read_text() for name in files)
                    time, period = map(int, text.split())
                    if time > 0:
                        quota = min(quota, time / period)
    return quota


def _is_forked_child() -> bool:
    with suppress(OSError):
        fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
        return bool(int(fields[6]) & FORKED_WITHOUT_EXEC)
    return False


def set_up() -> None:
    """Respect the quota, and keep forked children off a thread pool that they did not inherit."""
    quota = 1 if _is_forked_child() else cpu_quota()
    if quota < math.inf:
        driver.cap_threads(max(1, int(quota)))
    if hasattr(os, "register_at_fork"):
        # Releasing the pool also spares other libraries that share the runtime a hang.
        os.register_at_fork(
            before=driver.release_threads, after_in_child=lambda: driver.cap_threads(1)
        )


@contextmanager
def single_thread() -> Iterator[None]:
    """Keep the calling thread's calls on that thread."""
    previous = driver.swap_thread_limit(1)
    try:
        yield
    finally:
        driver.swap_thread_limit(previous)
