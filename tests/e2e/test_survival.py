"""Nothing is lost, whatever the program does."""

import os
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from helpers import CUDUMP, LIBRARY, PROGRAMS, SIMULATOR, Trace, assert_lines, background, call_lines, execute, record
from segments import lanes_of_calls

MISHAPS = PROGRAMS / "mishaps"
IN_FLIGHT = "cuLaunchHostFunc(...) -> UNFINISHED"


def mark(ordinal):
    return f"cuDeviceGet(...ordinal: {ordinal}) -> CUDA_..."


def untraced(scenario):
    return execute(MISHAPS, scenario, env={"LD_LIBRARY_PATH": SIMULATOR.parent}, status=None)


def marks(trace):
    """The ordinals that each thread asked for."""
    asked = defaultdict(list)
    for call in trace.calls("cuDeviceGet"):
        asked[call["pid"], call["tid"]].append(call["args"]["ordinal"])
    return list(asked.values())


@pytest.mark.parametrize("scenario", ["kill", "fault", "_exit", "exit"])
def test_death_inside_a_call(scenario):
    trace = record("mishaps", scenario, status=untraced(scenario).returncode)
    assert trace.run.returncode != 0
    assert_lines(trace.lines()[3:], mark(1), IN_FLIGHT)


def test_exec_inside_a_call():
    lines = [line.split("] ", 1)[1] for line in record("mishaps", "exec").lines()]
    assert_lines(lines[3:5] + lines[8:], mark(1), IN_FLIGHT, mark(1), mark(2))


def test_callbacks_nest():
    trace = record("mishaps", "nest", options=["--live"])
    host = "cuLaunchHostFunc(...) -> CUDA_SUCCESS"
    assert_lines(trace.lines()[4:], host, "    " + host, "        " + mark(3), "    " + mark(4), mark(2))
    assert call_lines(trace.run.stderr) == trace.lines()


def test_a_jump_out_of_a_call_leaves_it_unfinished():
    lines = record("mishaps", "longjmp").lines()
    assert_lines(lines[4:], IN_FLIGHT, "cuLaunchHostFunc(...) -> CUDA_SUCCESS", mark(2))


def test_a_blocked_thread_stalls_no_other():
    trace = record("mishaps", "block")
    assert marks(trace) == [[1] + [3] * 20000 + [2]]
    assert trace.calls("cuLaunchHostFunc")[0]["unfinished"]


@pytest.mark.unsanitized  # The sanitizers' allocator can deadlock in the child of a threaded program.
def test_fork_while_threads_log():
    counts = Counter(map(tuple, marks(record("mishaps", "fork"))))
    assert counts == {(1, 2): 1, tuple(range(100, 20100)): 3, (3,) * 1000: 20}


def test_closed_descriptors_and_another_folder():
    assert untraced("close").returncode == 0
    assert sorted(marks(record("mishaps", "close"))) == [[1] + [3] * 20000 + [2], [3] * 20000]


@pytest.mark.native
def test_ten_thousand_short_threads_share_one_lane():
    calls = record("mishaps", "short").calls("cuDeviceGet")
    assert [call["args"]["ordinal"] for call in calls] == [1, *range(100, 10100), 2]
    assert lanes_of_calls() == {1, 2}


def test_calls_from_a_signal_handler():
    trace = record("mishaps", "signals")
    rows = execute(CUDUMP, "stats", "trace", "--csv").stdout
    counts = [
        re.search(rf'^"{name}",(\d+),', rows, re.MULTILINE)[1] for name in ("cuCtxGetCurrent", "cuDriverGetVersion")
    ]
    assert counts == trace.run.stdout.split()
    assert lanes_of_calls() in ({1}, {1, 2})  # however often it interrupts


def check_order(threads, calls):
    """Streams the text, which is too large to hold."""
    record("threads", threads, calls)
    program = r"/cuDeviceGet/ { if ($6 + 0 != 100 + seen[$2]++) bad++ } END { for (t in seen) print seen[t], bad + 0 }"
    with subprocess.Popen([CUDUMP, "show", "trace"], stdout=subprocess.PIPE) as show:
        assert execute("awk", program, stdin=show.stdout).stdout.splitlines() == [f"{calls} 0"] * threads


@pytest.mark.unsanitized
@pytest.mark.native
def test_eight_threads_with_a_million_calls_each():
    check_order(8, 1_000_000)


def test_eight_threads_briefly():
    check_order(8, 30_000)


@pytest.mark.unsanitized
@pytest.mark.native
def test_two_hundred_kills_lose_no_finished_call():
    env = os.environ | {"LD_PRELOAD": str(LIBRARY), "LD_LIBRARY_PATH": str(SIMULATOR.parent), "CUDUMP_DIR": "trace"}
    chance = random.Random(5)
    stopped_at = set()
    for _ in range(200):
        with subprocess.Popen([MISHAPS, "count"], env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as victim:
            victim.stdout.readline()
            time.sleep(chance.uniform(0, 0.004))
            victim.kill()
        finished = int.from_bytes(Path("count").read_bytes(), "little")
        shown = Trace().show()
        lines = shown.stdout.splitlines()[4:]
        assert len(shown.stderr.splitlines()) == 1  # the simulator, and no damage
        assert len(lines) in (finished, finished + 1)
        assert "UNFINISHED" not in "".join(lines[:finished])
        assert not lines or f"ordinal: {99 + len(lines)})" in lines[-1]
        stopped_at.add(finished)
        shutil.rmtree("trace")
        os.remove("count")
    assert len(stopped_at) > 10


@pytest.mark.native  # qemu-user makes up the start time in a process's own /proc/PID/stat.
def test_follow_shows_a_stalled_call_and_then_its_end():
    with background("run", "--sim", "-o", "trace", "--", MISHAPS, "wait", stdin=subprocess.PIPE) as run:
        run.stdout.readline()
        with background("show", "--follow", "trace") as show:
            assert_lines([show.stdout.readline().strip() for _ in range(5)][3:], mark(1), IN_FLIGHT)
            assert_lines(Trace().lines()[3:], mark(1), IN_FLIGHT)
            run.stdin.close()
            assert_lines(show.stdout.read().splitlines(), "cuLaunchHostFunc(...) -> CUDA_SUCCESS", mark(2))
            assert show.wait() == 0


def test_follow_ends_when_its_reader_does():
    with background("run", "--sim", "-o", "trace", "--", MISHAPS, "wait", stdin=subprocess.PIPE) as run:
        run.stdout.readline()
        with background("show", "--follow", "trace") as show:
            for _ in range(5):
                show.stdout.readline()
            show.stdout.close()
            assert show.wait() in (0, -signal.SIGPIPE)
