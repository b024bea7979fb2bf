"""Saved state as plain JSON data. docs/saved-state.md describes the format."""

import base64
import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from fastmmd import kernels as built_in
from fastmmd._input import Columns
from fastmmd.kernels import Kernel
from fastmmd.kernels._built_in import BuiltInKernel
from fastmmd.kernels.kernel import Kernels, as_kernels

FORMAT = 1
State = dict[str, Any]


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
        self._load(state, _kernels(state["kernels"], kernel))


def save_array(array: np.ndarray) -> State:
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    text = base64.b64encode(little.tobytes()).decode()
    return {"dtype": little.dtype.str, "shape": list(array.shape), "base64": text}


def load_array(saved: Mapping[str, Any]) -> np.ndarray:
    values = np.frombuffer(base64.b64decode(saved["base64"]), saved["dtype"])
    return values.reshape([int(size) for size in saved["shape"]]).copy()


def save_columns(columns: Columns | None) -> State | None:
    return columns and {"width": columns.width, "names": columns.names and list(columns.names)}


def load_columns(saved: Mapping[str, Any], source: str) -> Columns:
    return Columns(int(saved["width"]), saved["names"] and tuple(saved["names"]), source)


def _checksum(state: Mapping[str, Any]) -> int:
    content = {key: value for key, value in state.items() if key != "checksum"}
    # Other JSON tools may reorder keys, and write 1.0 as 1.
    canonical = json.dumps(json.loads(json.dumps(content), parse_int=float), sort_keys=True)
    return zlib.crc32(canonical.encode())


def _verify(state: Any, name: str) -> None:
    if not isinstance(state, Mapping):
        raise TypeError(f"state must be the dict from state_dict(), got {type(state).__name__}")
    if state.get("format") != FORMAT:
        raise ValueError(
            f"state has format {state.get('format')!r}, but this release reads format {FORMAT}; "
            "it is damaged, or needs a newer fastmmd"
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
    name = type(kernel).__name__
    if isinstance(kernel, BuiltInKernel) and type(kernel) is getattr(built_in, name, None):
        return {"class": name, "parameters": json.loads(json.dumps(kernel._parameters))}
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
    return [getattr(built_in, each["class"])(**each["parameters"]) for each in described]
