"""An open trace."""

from dataclasses import dataclass, field
from typing import Any

from cudump._calls import Calls
from cudump._native import AnyPath, Numbers, Reader, Texts, existing, rank_list
from cudump._reports import Answer, Difference, Finding, Paths, diff


@dataclass(frozen=True)
class Process:
    """`key` stands for it in tables, and `json` is what `cudump show --about` gives."""

    key: str
    pid: int
    host: str
    rank: int | None
    command: list[str]
    json: dict[str, Any] = field(repr=False)


class Run(Calls):
    """All the calls of a trace, and what the commands make of them."""

    def __init__(self, path: AnyPath, rank: Numbers | str, formatters: Paths) -> None:
        self.path = existing(path)
        self._rank = rank_list(rank).decode()
        self._formatters = formatters
        super().__init__(Reader({"path": self.path, "rank": self._rank, "formatters": formatters}), {})

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __fspath__(self) -> str:
        return self.path

    def __repr__(self) -> str:
        return f"<cudump.Run {self.path!r}>"

    def close(self) -> None:
        self._reader.close()

    @property
    def processes(self) -> list[Process]:
        def process(key: str, about: dict[str, Any]) -> Process:
            return Process(key, about["pid"], about["host"], about["rank"], about["command"], about)

        return [process(**each) for each in self._reader.ask("processes")]

    @property
    def notices(self) -> list[str]:
        """What the commands print on stderr about this trace."""
        return list(self._reader.ask("notices"))

    def check(self, *, leaks: bool = False, possible: bool = False, disable: Texts = None) -> list[Finding]:
        report = self._reader.ask("check", {"leaks": bool(leaks), "possible": bool(possible), "disable": disable})
        return [
            Finding(one["id"], one["severity"], one["message"], (one["call"] or {}).get("seq"), one)
            for one in report["findings"]
        ]

    def why(self) -> Answer:
        report = self._reader.ask("why")
        answer = report["json"]
        suspects = [suspect["kernel"] for suspect in answer["suspects"]]
        return Answer(answer["cause"], answer["summary"], suspects, report["text"], answer)

    def diff(self, other: AnyPath, **options: Any) -> Difference:
        """With this run as the good one. It takes the options of `cudump.diff`."""
        rank_b = other._rank if isinstance(other, Run) else None
        return diff(self, other, **{"rank": self._rank, "rank_b": rank_b, "formatters": self._formatters, **options})


def open(path: AnyPath, *, rank: Numbers | str = None, formatters: Paths = None) -> Run:
    """Opens a trace's folder or a text log, or a .zip or .tar.gz of either."""
    return Run(path, rank, formatters)
