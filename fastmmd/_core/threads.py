"""How many threads the core may use."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import permutations, product
from pathlib import Path

from fastmmd._core import driver

FORKED_WITHOUT_EXEC = 0x40  # among the flags of /proc/self/stat
MOST_CONTROLLERS = 4  # on one mount, whose orders are all tried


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
            # The mount may list the controllers in another order than the kernel does.
            mounts = map(",".join, permutations(controllers.split(",")[:MOST_CONTROLLERS]))
            for mount, parent in product({controllers, *mounts}, (path, *path.parents)):
                folder = root / "sys/fs/cgroup" / mount / parent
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


def _descends_from_fork_server() -> bool:
    return any("multiprocessing.forkserver import main" in word for word in sys.orig_argv)


def _may_inherit_a_dead_pool() -> bool:
    """GCC's runtime hangs in a child whose parent had started threads, for any library."""
    if not _is_forked_child():
        return False
    with suppress(OSError):
        if _descends_from_fork_server():
            return len(os.listdir(f"/proc/{os.getppid()}/task")) > 1
    return True


def _after_fork() -> None:
    # A fork server's children stand in for spawned ones, and the server's pool was released.
    if not _descends_from_fork_server():
        driver.cap_threads(1)


def set_up() -> None:
    """Respect the quota, and keep forked children off a thread pool that they did not inherit."""
    quota = 1 if _may_inherit_a_dead_pool() else cpu_quota()
    if quota < math.inf:
        driver.cap_threads(max(1, int(quota)))
    if hasattr(os, "register_at_fork"):
        # Releasing the pool also spares other libraries that share the runtime a hang.
        os.register_at_fork(before=driver.release_threads, after_in_child=_after_fork)


@contextmanager
def single_thread() -> Iterator[None]:
    """Keep the calling thread's calls on that thread."""
    previous = driver.swap_thread_limit(1)
    try:
        yield
    finally:
        driver.swap_thread_limit(previous)
