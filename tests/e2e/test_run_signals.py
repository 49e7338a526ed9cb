"""cudump run passes on input, output, signals and exit status."""

import fcntl
import os
import signal
import sys
import termios
import time

import pytest

from helpers import PROGRAMS, TIMEOUT, background, cudump, execute

LIST_SIGNALS = ["run", "--live", "--", PROGRAMS / "list_signals"]


def wait_until_ready(run):
    assert run.stdout.readline() == "ready\n"


def remaining_signals(run):
    # Pending signals are taken lowest first, so this one is forwarded last.
    run.send_signal(signal.SIGRTMIN)
    rest = [int(line) for line in run.stdout]
    assert run.wait() == 0
    return rest


@pytest.fixture
def terminal():
    """The keyboard end of a new terminal, and the options that start a process on it."""
    keyboard, device = (os.fdopen(descriptor, "r+b", buffering=0) for descriptor in os.openpty())
    with keyboard, device:
        yield keyboard, {"stdin": device, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}


@pytest.mark.unsanitized
def test_input_output_and_status():
    result = cudump("run", "--live", "sh", "-c", "cat; echo error >&2; exit 42", input="input", status=42)
    assert (result.stdout, result.stderr) == ("input", "error\n")


@pytest.mark.unsanitized
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGSEGV, signal.SIGKILL])
def test_dies_of_the_same_signal(number):
    result = cudump("run", "--live", "sh", "-c", f"ulimit -c 0; kill -{int(number)} $$", status=None)
    assert result.returncode == -number


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signal_is_forwarded(number):
    with background(*LIST_SIGNALS) as run:
        wait_until_ready(run)
        run.send_signal(number)
        assert remaining_signals(run) == [number]


def test_ctrl_c_arrives_once(terminal):
    keyboard, on_terminal = terminal
    with background(*LIST_SIGNALS, **on_terminal) as run:
        wait_until_ready(run)
        # With cudump held back, a second delivery cannot merge with the first.
        run.send_signal(signal.SIGSTOP)
        os.waitpid(run.pid, os.WUNTRACED)
        keyboard.write(b"\x03")
        assert int(run.stdout.readline()) == signal.SIGINT
        run.send_signal(signal.SIGCONT)
        assert remaining_signals(run) == []


def test_hang_up_reaches_the_program(terminal):
    keyboard, on_terminal = terminal
    with background(*LIST_SIGNALS, **on_terminal) as run:
        wait_until_ready(run)
        keyboard.close()
        assert int(run.stdout.readline()) == signal.SIGHUP


def test_killing_cudump_kills_the_program():
    with background(*LIST_SIGNALS) as run:
        wait_until_ready(run)
        started = time.monotonic()
        run.kill()
        assert run.stdout.read() == ""
        assert time.monotonic() - started < TIMEOUT / 2, "only the watchdog ended the program"


@pytest.mark.unsanitized
def test_ignored_and_blocked_signals_are_inherited():
    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGUSR2])

    report = """from signal import *
print(*(getsignal(number) == SIG_IGN for number in (SIGHUP, SIGCHLD, SIGTERM)))
print(*map(int, pthread_sigmask(SIG_BLOCK, [])))
exit(7)"""
    result = cudump("run", "--live", sys.executable, "-c", report, status=7, preexec_fn=prepare)
    assert result.stdout == f"True True False\n{int(signal.SIGUSR2)}\n"


@pytest.mark.unsanitized
def test_program_gets_no_extra_file_descriptor():
    assert cudump("run", "-o", "trace", "ls", "/proc/self/fd").stdout == execute("ls", "/proc/self/fd").stdout
