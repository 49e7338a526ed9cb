"""Running cudump as a user does, and reading what it prints."""

import contextlib
import json
import os
import re
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUDUMP_TEST_BUILD", SOURCE / "build")).resolve()
CUDA_INCLUDE = Path(os.environ.get("CUDUMP_TEST_CUDA_INCLUDE", "/usr/local/cuda/include"))
SANITIZED = bool(os.environ.get("CUDUMP_TEST_SANITIZE"))
EMULATED = os.environ.get("CUDUMP_TEST_EMULATED") == "TRUE"

CUDUMP = BUILD / "bin/cudump"
CODEGEN = os.environ.get("CUDUMP_TEST_CODEGEN") or BUILD / "tools/cudump_codegen"
LIBRARY = BUILD / "lib/libcudump.so"
SIMULATOR = BUILD / "lib/cudump/sim/libcuda.so.1"
PROGRAMS = BUILD / "tests/programs"
MOCK_DRIVER = PROGRAMS / "mock/libcuda.so.1"
MOCK_CUPTI = PROGRAMS / "cupti/libcupti.so.13"

NO_GPU = "needs a GPU"  # The only reason for a skip that CI accepts.
TIMEOUT = 120


def execute(*command, status=0, env=None, **options):
    """Runs a command with `env` added to the environment, and checks its exit status unless that is None."""
    result = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
        check=False,
        **options,
    )
    assert status in (None, result.returncode), f"exit status {result.returncode}\n{result.stderr}"
    return result


def cudump(*arguments, **options):
    return execute(CUDUMP, *arguments, **options)


def preloaded(*command, env=None, **options):
    """Runs a command on the simulator with LD_PRELOAD alone, without `cudump run`."""
    variables = {"LD_PRELOAD": LIBRARY, "LD_LIBRARY_PATH": SIMULATOR.parent} | (env or {})
    variables["ASAN_OPTIONS"] = "verify_asan_link_order=0:" + variables.get("ASAN_OPTIONS", "")
    return execute(*command, env=variables, **options)


@contextlib.contextmanager
def background(*arguments, **options):
    """Starts cudump in its own session. Nothing of it outlives the block or the timeout."""
    command = [str(word) for word in (CUDUMP, *arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options) as process:

        def kill_group():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        watchdog = threading.Timer(TIMEOUT, kill_group)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            kill_group()


def call_lines(text):
    return [line for line in text.splitlines() if not line.startswith("cudump: ")]


def notices(text):
    return [line for line in text.splitlines() if line.startswith("cudump: ")]


@dataclass
class Trace:
    folder: str = "trace"
    run: subprocess.CompletedProcess = None

    def show(self, *options):
        return cudump("show", self.folder, *options)

    def lines(self, *options):
        return self.show(*options).stdout.splitlines()

    def calls(self, name=None):
        calls = [json.loads(line) for line in self.lines("--json")]
        return [call for call in calls if name in (None, call["name"])]

    def names(self):
        return [call["name"] for call in self.calls()]


def record(program, *arguments, driver=None, options=(), folder="trace", **run_options):
    """Traces one of tests/programs, or any absolute path, on the simulator unless given a driver."""
    choice = ["--driver", driver] if driver else ["--sim"]
    run = cudump("run", "-o", folder, *choice, *options, "--", PROGRAMS / program, *arguments, **run_options)
    return Trace(folder, run)


def assert_lines(lines, *patterns):
    """Each line equals its pattern, in which `0x..` stands for a hex number and `...` for any text."""

    def matches(line, pattern):
        expression = re.escape(pattern).replace(re.escape("..."), ".*").replace(re.escape("0x.."), "0x[0-9a-f]+")
        return re.fullmatch(expression, line)

    # Putting the pattern in place of each line that matches leaves a diff of the others.
    seen = [pattern if matches(line, pattern) else line for line, pattern in zip(lines, patterns, strict=False)]
    assert seen + lines[len(patterns) :] == list(patterns)


def assert_error(result, *causes):
    """The whole output is one line on stderr, which mentions each cause."""
    assert result.stdout == ""
    assert_lines(result.stderr.splitlines(), "cudump: ...")
    for cause in causes:
        assert str(cause) in result.stderr


def exported_symbols(library):
    return [line.split()[-1] for line in execute("nm", "-D", "--defined-only", library).stdout.splitlines()]
