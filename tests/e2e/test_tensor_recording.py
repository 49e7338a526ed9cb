"""Tensors are recorded however libc10 is loaded, and change nothing else."""

import json
import os
import shutil

import pytest

from helpers import PROGRAMS, SANITIZED, cudump
from tensors import C10, record_torch

PROGRAM = """
x = full(100, 1)
c10.report_block(size_t(4096), ctypes.c_int64(64), 0)  # on the CPU
y = combine(x)
del x
profiled = ctypes.CDLL(os.path.join(os.environ["C10"], "libc10.so")).profiled
print(profiled())
"""
# Each report adds 3 and its size.
PROFILED = f"{4 * 3 + 512 + 64}\n"


def events(trace):
    lines = [json.loads(line) for line in trace.lines("--tensors", "--json")]
    return [(line["event"], line["line"] and line["line"]["line"]) for line in lines if "event" in line]


MODES = {"local": os.RTLD_LOCAL, "global": os.RTLD_GLOBAL} | ({} if SANITIZED else {"deep": os.RTLD_DEEPBIND})


@pytest.mark.parametrize("mode", MODES)
def test_each_birth_and_death_is_recorded_with_its_line_and_passed_on(mode):
    trace = record_torch(PROGRAM, env={"C10_MODE": MODES[mode]})
    assert trace.run.stdout == PROFILED
    assert events(trace)[:3] == [("born", 2), ("born", 4), ("freed", 5)]


def test_a_library_that_is_there_from_the_start_is_seen():
    text = PROGRAM.replace("x = full", "assert 'libc10' in os.environ['LD_PRELOAD']; x = full")
    variables = {"LD_PRELOAD": C10 / "libc10_cuda.so", "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"}
    assert events(record_torch(text, env=variables))[:2] == [("born", 2), ("born", 4)]


def test_each_copy_of_the_library_gets_its_own_calls():
    shutil.copy(C10 / "libc10.so", "second.so")
    text = """
        second = ctypes.CDLL("./second.so")
        x = full(100, 1)
        report = second["_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"]
        report(size_t(x.address + 512), ctypes.c_int64(1024), size_t(0), size_t(0), 1)
        print(second.profiled())
    """
    trace = record_torch(text)
    assert trace.run.stdout == "1024\n"
    assert events(trace)[:2] == [("born", 3), ("born", 5)]


def test_the_calls_and_their_numbers_are_as_without_tensors():
    runs = record_torch(PROGRAM), record_torch(PROGRAM, "--no-tensors", folder="without")
    assert [(call["seq"], call["name"]) for call in runs[0].calls()] == [
        (call["seq"], call["name"]) for call in runs[1].calls()
    ]
    assert (runs[1].run.stdout, events(runs[1])) == (PROFILED, [])


def test_an_unknown_version_is_left_alone_with_a_notice():
    trace = record_torch(PROGRAM, env={"C10": PROGRAMS / "tensors/unknown"})
    assert (trace.run.stdout, events(trace)) == (PROFILED, [])
    assert "cudump: warning: tensors are not recorded: cudump does not know this version" in trace.run.stderr


def test_a_forked_worker_that_frees_a_tensor_leaves_no_process():
    text = "\nx = full(100, 1)\nif os.fork() == 0:\n    del x\n    os._exit(0)\nos.wait()"
    trace = record_torch(text)
    assert len(trace.lines("--about")) == 1
    assert events(trace)[0] == ("born", 2)


def test_no_event_is_lost_at_a_kill_or_in_an_archive():
    text = "\nfor _ in range(20000): Tensor(1)\nos.kill(os.getpid(), 9)"
    trace = record_torch(text, status=None)
    cudump("pack", "trace", "-o", "trace.zip")
    assert len(events(trace)) == 40000
    trace.folder = "trace.zip"
    assert len(events(trace)) == 40000
