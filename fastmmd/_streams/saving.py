"""Saving and restoring an object's whole state. docs/saved-state.md describes the format."""

import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from fastmmd import kernels as built_in
from fastmmd._streams.migrations import from_format_1
from fastmmd._streams.values import State
from fastmmd.kernels import Kernel
from fastmmd.kernels._built_in import BuiltInKernel, parameters_of
from fastmmd.kernels.kernel import Kernels, as_kernels, name_of

FORMAT = 2


class Saveable(ABC):
    _saved_as: ClassVar[str]

    @abstractmethod
    def _save(self) -> tuple[State, Sequence[Kernel]]: ...

    @abstractmethod
    def _load(self, state: Mapping[str, Any], kernels: list[Kernel]) -> None: ...

    def state_dict(self) -> State:
        """Return the whole state as plain JSON data, which holds rows of your data.

        Returns
        -------
        dict
        """
        return self.__getstate__()[0]

    @classmethod
    def from_state_dict(cls, state: Mapping[str, Any], kernel: Kernels | None = None) -> Self:
        """Resume from what `state_dict` returned.

        Parameters
        ----------
        state : dict
            The saved state.
        kernel : Kernel or list of Kernel, optional
            Needed only if a kernel is of your own class, which JSON cannot hold: the same
            kernel or list as before.

        Returns
        -------
        object
            A new object of this class.
        """
        restored = cls.__new__(cls)
        restored.__setstate__((state, kernel))
        return restored

    def __getstate__(self) -> tuple[State, Sequence[Kernel] | None]:
        fields, kernels = self._save()
        described = [_describe(kernel) for kernel in kernels]
        state = {"format": FORMAT, "class": self._saved_as, "kernels": described, **fields}
        state["checksum"] = _checksum(state)
        return state, kernels if any("custom" in each for each in described) else None

    def __setstate__(self, saved: tuple[Mapping[str, Any], Kernels | None]) -> None:
        state, kernel = saved
        _verify(state, self._saved_as)
        if state["format"] == 1:
            state = from_format_1(state)
        self._load(state, _kernels(state["kernels"], kernel))


def _checksum(state: Mapping[str, Any]) -> int:
    content = {key: value for key, value in state.items() if key != "checksum"}
    # Other JSON tools may reorder keys, and write 1.0 as 1.
    canonical = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return zlib.crc32(canonical.encode())


def _verify(state: Any, name: str) -> None:
    if not isinstance(state, Mapping):
        raise TypeError(f"state must be the dict from state_dict(), got {type(state).__name__}")
    if state.get("format") not in range(1, FORMAT + 1):
        raise ValueError(
            f"state has format {state.get('format')!r}, but this release reads formats 1 to "
            f"{FORMAT}; it is damaged, or needs a newer fastmmd"
        )
    try:
        whole = state.get("checksum") == _checksum(state)
    except (TypeError, ValueError):
        whole = False
    if not whole:
        raise ValueError("state is damaged: it does not match its checksum; use another copy")
    if state["class"] != name:
        raise ValueError(f"state is that of a {state['class']}, not of a {name}")


def _describe(kernel: Kernel) -> State:
    name = name_of(kernel)
    if isinstance(kernel, BuiltInKernel) and type(kernel) is getattr(built_in, name, None):
        # Bandwidths by name become pairs, since other JSON tools may reorder keys.
        plain = {
            k: list(v.items()) if isinstance(v, dict) else v
            for k, v in parameters_of(kernel).items()
        }
        return {"class": name, "parameters": json.loads(json.dumps(plain))}
    return {"custom": name}


def _kernels(described: list[State], given: Kernels | None) -> list[Kernel]:
    if given is not None:
        kernels = as_kernels(given)
        if [_describe(kernel) for kernel in kernels] != described:
            raise ValueError(f"kernel differs from those in the state, which are {described}")
        return kernels
    for each in described:
        if "custom" in each:
            raise ValueError(
                f"state was saved with your own kernel {each['custom']}, which JSON cannot hold; "
                "pass the same kernel again: from_state_dict(state, kernel=...)"
            )
    return [_built_in(each["class"], each["parameters"]) for each in described]


def _built_in(name: str, parameters: State) -> Kernel:
    sigma = parameters.get("sigma")
    if isinstance(sigma, list) and isinstance(sigma[0], list):
        parameters = {**parameters, "sigma": dict(sigma)}
    return getattr(built_in, name)(**parameters)
