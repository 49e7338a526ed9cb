"""Running a program with a time limit."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]
Variables = Mapping[str, str | Path]


class Failure(Exception):
    """Something went wrong. The first line says what, and any others give the evidence."""


@dataclass(frozen=True)
class Run:
    program: str
    status: int
    timed_out: bool
    seconds: float
    stdout: str
    stderr: str

    def checked(self, label: str = "") -> "Run":
        """Returns itself if the program succeeded."""
        if self.status == 0:
            return self
        outcome = f"timed out after {self.seconds:.0f} s" if self.timed_out else f"ended with status {self.status}"
        raise Failure(f"{label or self.program} {outcome}\n{self.stderr_tail()}")

    def stderr_tail(self) -> str:
        lines = [line[:240] for line in self.stderr.splitlines() if not line.startswith("WITNESS ")]
        return "\n".join(lines[-10:])

    def value(self, key: str) -> str:
        """What follows `key` on the line of standard output that starts with it."""
        for line in self.stdout.splitlines():
            if line.startswith(key + " "):
                return line.removeprefix(key).strip()
        raise Failure(f"{self.program} printed no {key}\n{self.stderr_tail()}")


class _Child:
    """A program in a process group of its own, so that its workers end with it."""

    def __init__(self, command: Command, variables: Variables, timeout: float, stdout: int | IO[bytes]) -> None:
        self._program = Path(command[0]).name
        self._timed_out = False
        self._start = time.perf_counter()
        # A file, because a pipe stays open for as long as any grandchild lives.
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self.process = subprocess.Popen(
                command,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=self._stderr,
                start_new_session=True,
            )
        except OSError as error:
            self._stderr.close()
            raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
        self._timer = threading.Timer(timeout, self._expire)
        self._timer.start()

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def _expire(self) -> None:
        self._timed_out = True
        self._kill()

    def wait(self, stdout: IO[bytes] | None = None) -> Run:
        status = self.process.wait()
        seconds = time.perf_counter() - self._start
        return Run(self._program, status, self._timed_out, seconds, _text(stdout), _text(self._stderr))

    def close(self) -> None:
        self._timer.cancel()
        with self.process, self._stderr:
            self._kill()


def _text(file: IO[bytes] | None) -> str:
    if file is None:
        return ""
    file.seek(0)
    return file.read().decode(errors="replace")


def run(command: Command, variables: Variables | None = None, timeout: float = 120) -> Run:
    """Runs a program to its end, with `variables` added to the environment."""
    with (
        tempfile.TemporaryFile() as stdout,
        contextlib.closing(_Child(command, variables or {}, timeout, stdout)) as child,
    ):
        return child.wait(stdout)


def stream_lines(command: Command, timeout: float = 120) -> Iterator[bytes]:
    """Yields a program's output without holding it all, and fails at the end if the program did."""
    with contextlib.closing(_Child(command, {}, timeout, subprocess.PIPE)) as child:
        assert child.process.stdout is not None
        yield from child.process.stdout
        child.wait().checked(f"{Path(command[0]).name} {command[1]}")
