"""Building a copy of the source in another way, and testing it."""

import sys

from processes import run, run_core_tests, run_python


def build(folder, *options, **variables):
    return run(sys.executable, "setup.py", "build_ext", *options, cwd=folder, **variables)


def check_build(folder, **variables):
    """Run the core's tests on the copy in `folder`, on each instruction set. Return its config."""
    code = "print(fm.__file__); print(*fm._core.instruction_sets()); fm.show_config()"
    path, names, *config = run_python(code, PYTHONPATH=folder, **variables).splitlines()
    assert path.startswith(str(folder))
    for name in names.split():
        run_core_tests(PYTHONPATH=folder, FASTMMD_ISA=name, **variables)
    return "\n".join(config)
