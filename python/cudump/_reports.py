"""What `check`, `why` and `diff` say. Each has all that the command's --json gives, as `json`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from cudump._native import AnyPath, Numbers, Texts, compare, existing, rank_list

Paths = AnyPath | Iterable[AnyPath] | None


@dataclass(frozen=True)
class Finding:
    id: str
    severity: str
    message: str
    seq: int | None
    json: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Answer:
    """`cause` is None if nothing went wrong. `suspects` are kernels, the likeliest first."""

    cause: str | None
    summary: str
    suspects: list[str]
    text: str = field(repr=False)
    json: dict[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.cause is not None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Difference:
    different: bool
    text: str = field(repr=False)
    json: dict[str, Any] = field(repr=False)

    def __bool__(self) -> bool:
        return self.different

    def __str__(self) -> str:
        return self.text


def diff(
    a: AnyPath,
    b: AnyPath,
    *,
    noise: Paths = None,
    ignore: Texts = None,
    strict: bool = False,
    only: Texts = None,
    skip: Texts = None,
    kernel: Texts = None,
    rank: Numbers | str = None,
    rank_b: Numbers | str = None,
    formatters: Paths = None,
) -> Difference:
    """Compares two runs, as `cudump diff` does."""
    runs = {"a": existing(a), "b": existing(b), "rank": rank_list(rank), "rank_b": rank_list(rank_b), "noise": noise}
    options = {"ignore": ignore, "strict": bool(strict), "only": only, "skip": skip, "kernel": kernel}
    report = compare({**runs, **options, "formatters": formatters})
    return Difference(report["json"]["different"], report["text"], report["json"])
