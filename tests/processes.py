"""Running programs in a process of their own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
PRELUDE = "import numpy as np, fastmmd as fm\nrng = np.random.default_rng(0)\n"


def run(*command, cwd=ROOT / "tests", timeout=1800, succeeds=True, **variables):
    """Return what it printed."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    assert (done.returncode == 0) == succeeds, done.stdout[-6000:]
    return done.stdout


def run_python(code, prelude=PRELUDE, timeout=120, **options):
    return run(sys.executable, "-c", prelude + textwrap.dedent(code), timeout=timeout, **options)


def run_core_tests(*python, **options):
    command = "-m", "pytest", "-q", "-p", "no:cacheprovider", ROOT / "tests/core"
    return run(*(python or [sys.executable]), *command, **options)
