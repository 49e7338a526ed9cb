"""Calls, and lazy selections of them."""

import operator
from collections.abc import Iterator, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from cudump._native import Numbers, Reader, Request, Texts

if TYPE_CHECKING:
    import pyarrow

TableName = Literal["calls", "launches", "copies", "allocations", "stacks"]


class Line(NamedTuple):
    """Where a call was made, in the user's own code if its stack has any."""

    file: str | None
    line: int | None
    function: str | None
    autograd: bool


@dataclass(frozen=True, slots=True)
class Call:
    seq: int
    name: str
    args: dict[str, Any] = field(hash=False)
    result: Any = field(hash=False)
    failed: bool = field(repr=False)
    unfinished: bool = field(repr=False)
    kernel: str | None = field(repr=False)
    line: Line | None = field(repr=False)
    host: str = field(repr=False)
    rank: int | None = field(repr=False)
    pid: int = field(repr=False)
    tid: int = field(repr=False)
    depth: int = field(repr=False)
    time_ns: int = field(repr=False)
    duration_ns: int = field(repr=False)
    time_estimated: bool = field(repr=False)
    gpu_ns: int = field(repr=False)


class Calls:
    """A sequence of calls, which are read only when they are asked for."""

    def __init__(self, reader: Reader, filters: Request, first: int = 1, last: int | None = None) -> None:
        self._reader = reader
        self._filters = filters
        self._first = first
        self._last = last

    def __iter__(self) -> Iterator[Call]:
        return self._read()

    def __reversed__(self) -> Iterator[Call]:
        return reversed(list(self))

    def __bool__(self) -> bool:
        return next(self._read(), None) is not None

    def __len__(self) -> int:
        if self._filters:
            return int(self._reader.ask("count", self._request()))
        count: int = self._reader.ask("count")
        last = count if self._last is None else min(self._last, count)
        return max(last - self._first + 1, 0)

    @overload
    def __getitem__(self, index: int) -> Call: ...
    @overload
    def __getitem__(self, index: slice) -> "Calls": ...

    def __getitem__(self, index: int | slice) -> "Call | Calls":
        if isinstance(index, slice):
            return self._slice(index)
        place = operator.index(index)
        if place < 0:
            place += len(self)
        call = self._at(place) if place >= 0 else None
        if call is None:
            raise IndexError(f"there is no call {index}")
        return call

    def filter(
        self,
        only: Texts = None,
        *,
        skip: Texts = None,
        kernel: Texts = None,
        thread: Numbers = None,
        process: Numbers = None,
        failed: bool = False,
    ) -> "Calls":
        """Those of these calls that pass, as with the options of `cudump show`."""
        given = {"only": only, "skip": skip, "kernel": kernel, "thread": thread, "process": process, "failed": failed}
        filters = dict(self._filters)
        for name, value in given.items():
            if value is None or value is False:
                continue
            if name in filters:
                raise ValueError(f"these calls are filtered by {name} already")
            choice = list(value) if isinstance(value, Iterator) else value
            if isinstance(choice, Sized) and len(choice) == 0 and name != "skip":
                return self._nothing()
            filters[name] = choice
        self._reader.ask("count", {**filters, "range": "0"})  # so that a bad filter fails here
        return Calls(self._reader, filters, self._first, self._last)

    def to_arrow(self, table: TableName = "calls") -> "pyarrow.Table":
        """One of the tables of docs/tables.md, for these calls. It needs pyarrow."""
        from cudump._arrow import whole_table

        return whole_table(self.to_batches(table))

    def to_batches(self, table: TableName = "calls") -> "Iterator[pyarrow.RecordBatch]":
        """The same piece by piece, in flat memory."""
        from cudump._arrow import batches

        return (batch for _, batch in batches(self._reader, self._request(), [table]))

    def _request(self) -> Request:
        if self._last is not None and self._last < self._first:
            return {"range": "0"}
        is_whole = self._first == 1 and self._last is None
        return {**self._filters, "range": None if is_whole else f"{self._first}-{self._last or ''}"}

    def _read(self, passed: int = 0) -> Iterator[Call]:
        for fields in self._reader.stream({**self._request(), "pass": passed}):
            yield Call(**fields | {"line": fields["line"] and Line(**fields["line"])})

    def _at(self, place: int) -> Call | None:
        calls = self._read(place) if self._filters else iter(Calls(self._reader, {}, self._first + place, self._last))
        return next(calls, None)

    def _nothing(self) -> "Calls":
        return Calls(self._reader, {}, 1, 0)

    def _seq_at(self, place: int) -> int | None:
        if not self._filters:
            return self._first + place
        call = self._at(place)
        return call.seq if call else None

    def _slice(self, index: slice) -> "Calls":
        if index.step not in (None, 1):
            raise ValueError("a slice of calls has no step: use itertools.islice")
        start, stop = (None if end is None else operator.index(end) for end in (index.start, index.stop))
        if (start or 0) < 0 or (stop or 0) < 0:
            start, stop, _ = index.indices(len(self))
        first = self._seq_at(start or 0)
        if first is None:
            return self._nothing()
        behind = None if stop is None else self._seq_at(stop)
        ends = [end for end in (self._last, behind and behind - 1) if end is not None]
        return Calls(self._reader, self._filters, first, min(ends, default=None))
