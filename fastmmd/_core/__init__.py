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


def _choose_instruction_set() -> str:
    available = cpu.instruction_sets()
    wanted = os.environ.get("FASTMMD_ISA") or available[-1]
    if wanted not in available:
        raise ImportError(
            f"FASTMMD_ISA is {wanted!r}, but this CPU runs only {', '.join(available)}; "
            "choose one of those, or unset it"
        )
    return wanted


INSTRUCTION_SET = _choose_instruction_set()
SINGLE = Build(f"{INSTRUCTION_SET}.f32")
DOUBLE = Build(f"{INSTRUCTION_SET}.f64")
# Integer products of 8-bit rows, packed into 32-bit words.
WORDS = Build("vnni.f32") if INSTRUCTION_SET == "avx512" and cpu.has_vnni() else SINGLE

threads.set_up()
