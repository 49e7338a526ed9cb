"""The types of arguments that Python has none for. Those that are numbers in C are numbers here too."""

from collections.abc import Callable
from typing import Any, NamedTuple


class _Address(int):
    def __repr__(self) -> str:
        return f"{type(self).__name__}({self:#x})"


class HostPointer(_Address):
    """An address in the traced process."""


class DevicePointer(_Address):
    """A CUdeviceptr."""


class Handle(_Address):
    """A stream, an event or the like. `type` is its C type."""

    type: str

    def __repr__(self) -> str:
        return f"{self.type}({self:#x})"


class Kernel(_Address):
    """The handle of a kernel, with its demangled `name` and its `symbol`."""

    name: str
    symbol: str

    def __repr__(self) -> str:
        return f"Kernel({self.name!r})"


class Constant(int):
    """An enumerator or a set of flags. It equals both its number and its `name`."""

    name: str

    def __eq__(self, other: object) -> bool:
        return self.name == other if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__

    def __repr__(self) -> str:
        return self.name


class InOut(NamedTuple):
    before: Any
    after: Any


class Image(NamedTuple):
    """A module's code, by the hash that `cudump modules` gives it."""

    hash: str
    size: int


def _labelled(kind: type[int], *labels: str) -> Callable[..., int]:
    def make(number: int, *texts: str) -> int:
        value = kind(number)
        vars(value).update(zip(labels, texts, strict=True))
        return value

    return make


_MAKERS: dict[str, Callable[..., object]] = {
    "float": float,
    "bytes": bytes.fromhex,
    "host": HostPointer,
    "device": DevicePointer,
    "handle": _labelled(Handle, "type"),
    "kernel": _labelled(Kernel, "name", "symbol"),
    "constant": _labelled(Constant, "name"),
    "in_out": InOut,
    "image": Image,
    "members": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
}


def typed(members: dict[str, Any]) -> object:
    """For each object of the JSON that python/reader/typed_json.cpp writes."""
    if "$" not in members:
        return members
    kind, *parts = members["$"]
    return _MAKERS[kind](*parts)
