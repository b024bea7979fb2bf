"""One package for each instruction set, with one module for each precision."""

from fastmmd._core import cpu


def require(name: str) -> None:
    """Tools that import every module must get an error, not an illegal instruction."""
    if name not in cpu.instruction_sets():
        raise ImportError(f"this CPU cannot run the {name} build of fastmmd")
