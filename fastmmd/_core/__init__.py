"""The compiled loops, on the best instruction set that the CPU has."""

import os
from importlib.util import find_spec

if find_spec("fastmmd._core.driver") is None:
    raise ImportError(
        f"fastmmd's core is not compiled in {os.path.dirname(__file__)}. This is probably a "
        "source checkout that hides the installed package: run Python from another folder, "
        "or build the checkout with `pip install -e .`"
    )

from fastmmd._core import cpu, threads
from fastmmd._core.driver import Build


def instruction_sets() -> list[str]:
    """Those that this CPU runs and that were compiled, slowest first."""
    return [name for name in cpu.instruction_sets() if find_spec(f"{__name__}.builds.{name}.f32")]


def _choose_instruction_set() -> str:
    available = instruction_sets()
    wanted = os.environ.get("FASTMMD_ISA") or available[-1]
    if wanted not in available:
        raise ImportError(
            f"FASTMMD_ISA is {wanted!r}, but this CPU and build run only {', '.join(available)}; "
            "choose one of those, or unset it"
        )
    return wanted


INSTRUCTION_SET = _choose_instruction_set()
# VNNI adds only integer products of 8-bit rows, which are packed into 32-bit words.
_FOR_REALS = "avx512" if INSTRUCTION_SET == "vnni" else INSTRUCTION_SET
SINGLE = Build(f"{_FOR_REALS}.f32")
DOUBLE = Build(f"{_FOR_REALS}.f64")
WORDS = Build("vnni.f32") if INSTRUCTION_SET == "vnni" else SINGLE

threads.set_up()
