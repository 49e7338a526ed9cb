"""What reaches the trace from threads, child processes and programs that are killed."""

import os
import signal
from collections import defaultdict

import pytest

from helpers import MOCK_DRIVER, PROGRAMS, Trace, assert_lines, background, record


@pytest.mark.parametrize("victim", ["program", "program and cudump"])
def test_kill_shows_the_call_in_flight(tmp_path, victim):
    arguments = ["run", "-o", "trace", "--driver", MOCK_DRIVER, "--", PROGRAMS / "hang"]
    with background(*arguments, env=os.environ | {"TMPDIR": str(tmp_path)}) as run:
        pid = int(run.stdout.readline())
        assert run.stdout.readline() == "hanging\n"
        while_hanging = Trace().lines()
        os.kill(pid if victim == "program" else -run.pid, signal.SIGKILL)
        assert run.wait() == -signal.SIGKILL

    assert_lines(
        Trace().lines(), "cuInit(...) -> CUDA_SUCCESS", "cuMemAlloc_v2(dptr: &0x.., bytesize: 4096) -> UNFINISHED"
    )
    assert Trace().lines() == while_hanging
    finished, unfinished = Trace().calls()
    assert not finished.get("unfinished")
    assert (unfinished["result"], unfinished["unfinished"]) == (None, True)


def test_threads_lose_nothing_and_keep_their_order():
    calls = record("threads", 4, 5000).calls("cuDeviceGet")
    ordinals = defaultdict(list)
    for call in calls:
        ordinals[call["tid"]].append(call["args"]["ordinal"])
    assert list(ordinals.values()) == [list(range(100, 5100))] * 4
    assert len({call["seq"] for call in calls}) == len(calls)


def test_thread_column_appears_with_the_second_thread():
    trace = record("threads", 1, 1)
    assert_lines(trace.lines(), "cuInit(...", f"[tid {trace.calls()[1]['tid']}] cuDeviceGet(...")


def test_forked_child_has_its_own_stream():
    trace = record("forks")
    parent, child = map(int, trace.run.stdout.split())
    calls = trace.calls()
    assert sorted((call["args"]["ordinal"], call["pid"]) for call in calls) == [(1, parent), (2, child), (3, parent)]
    assert_lines(trace.lines(), *(f"[pid {call['pid']}] cuDeviceGet(..." for call in calls))


@pytest.mark.unsanitized
def test_programs_started_by_a_script_are_traced_from_any_folder():
    trace = record("/bin/sh", "-c", 'cd / && "$0" && "$0"', PROGRAMS / "allocate")
    assert len({call["pid"] for call in trace.calls("cuMemAlloc_v2")}) == 2
    assert sum(name.startswith("process-") for name in os.listdir("trace")) == 2


@pytest.mark.native
def test_a_call_costs_no_system_call():
    calls = 50_000
    trace = record("count_system_calls", calls)
    # The lower bound is the program's own share. Growing the file takes a few more.
    assert calls // 1000 <= int(trace.run.stdout) < calls // 100
    assert sum(line.startswith("cuCtxGetCurrent(") for line in trace.lines()) == calls
