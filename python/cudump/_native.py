"""The C functions of python/reader/interface.cpp."""

import ctypes
import json
import os
import threading
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cudump._values import typed

AnyPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Texts = str | Iterable[str] | None
Numbers = int | Iterable[int] | None
# A value is left out if it is None or False, and repeated if it is a collection.
Request = Mapping[str, object]


class TraceError(Exception):
    """A trace cannot be read, or cannot be asked that."""


class TraceNotFoundError(TraceError, FileNotFoundError):
    """There is nothing at the path."""


class TraceWarning(UserWarning):
    """A part of a trace is missing or damaged. The rest is read."""


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).with_name("libreader.so")))
    handle, text, words = ctypes.c_void_p, ctypes.c_char_p, ctypes.POINTER(ctypes.c_char_p)
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "error": (text, []),
        "open": (handle, [words]),
        "stream": (handle, [handle, words]),
        "close": (None, [handle]),
        "next": (text, [handle]),
        "ask": (text, [handle, words]),
        "diff": (text, [words]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(library, f"cudump_{name}")
        function.restype = result
        function.argtypes = arguments
    return library


_library = _load()


def _texts_of(key: str, value: object) -> list[bytes]:
    if value is None or value is False:
        return []
    if isinstance(value, str | bytes | os.PathLike):
        text = os.fsencode(value)
        if b"\0" in text:
            raise ValueError(f"{key} has a null character")
        return [text]
    if isinstance(value, Iterable):
        return [text for item in value for text in _texts_of(key, item)]
    if hasattr(value, "__index__"):
        return [b"%d" % value.__index__()]
    raise TypeError(f"{key} cannot be a {type(value).__name__}")


def _words(request: Request) -> "ctypes.Array[ctypes.c_char_p]":
    words = [key.encode() + b"=" + text for key, value in request.items() for text in _texts_of(key, value)]
    return (ctypes.c_char_p * (len(words) + 1))(*words)


def _checked(result: Any) -> Any:
    if result is None:
        raise TraceError(_library.cudump_error().decode())
    return result


def existing(path: AnyPath) -> str:
    name = os.fsdecode(path)
    if not os.path.exists(name):
        raise TraceNotFoundError(f"there is no trace at {name!r}")
    return name


def rank_list(ranks: Numbers | str) -> bytes:
    return b",".join(_texts_of("rank", ranks))


def compare(request: Request) -> Any:
    return json.loads(_checked(_library.cudump_diff(_words(request))))


class Reader:
    """One run. Threads take turns at it."""

    def __init__(self, request: Request) -> None:
        self._handle = _checked(_library.cudump_open(_words(request)))
        self._free = weakref.finalize(self, _library.cudump_close, self._handle)
        self._lock = threading.RLock()
        self._told: set[str] = set()
        self._warn_of_gaps()

    def close(self) -> None:
        with self._lock:
            self._free()

    def ask(self, question: str, request: Request | None = None) -> Any:
        answer = self._ask({"question": question, **(request or {})})
        self._warn_of_gaps()
        return answer

    def stream(self, request: Request) -> Iterator[Any]:
        with self._lock:
            handle = _checked(_library.cudump_stream(self._open_handle(), _words(request)))
        try:
            has_more = True
            while has_more:
                with self._lock:
                    self._open_handle()
                    piece = json.loads(_checked(_library.cudump_next(handle)), object_hook=typed)
                has_more = piece["more"]
                self._warn_of_gaps()
                yield from piece["items"]
        finally:
            _library.cudump_close(handle)

    def _open_handle(self) -> Any:
        if not self._free.alive:
            raise ValueError("the trace is closed")
        return self._handle

    def _ask(self, request: Request) -> Any:
        with self._lock:
            return json.loads(_checked(_library.cudump_ask(self._open_handle(), _words(request))))

    def _warn_of_gaps(self) -> None:
        for gap in self._ask({"question": "gaps"}):
            if gap not in self._told:
                self._told.add(gap)
                warnings.warn(gap, TraceWarning, stacklevel=4)
