"""Readers pass over calls and parts of launches that they have met before. With an override they read each whole."""

import re
from pathlib import Path

import pytest

from helpers import cudump, preloaded
from patterns import report
from scripts import record_script, usual_python, write_script
from test_why_recordings import unpack


def assert_same_when_read_whole(*command, status):
    Path("idle.toml").write_text('[arguments]\n"cuMemAllocManaged:bytesize" = "hex"\n')
    whole = cudump(*command, "--json", "--formatters", "idle.toml", status=status).stdout
    assert cudump(*command, "--json", status=status).stdout == whole


@pytest.mark.parametrize(
    ("a", "b", "options", "status"),
    [
        ("prefetch_loader.0", "prefetch_loader.1", [], 0),
        ("prefetch_loader.0", "prefetch_loader.1", ["--strict"], 1),
        ("prefetch_loader.0", "prefetch_loader.LR", [], 1),
        ("prefetch_loader.0", "prefetch_loader.BATCH", [], 1),
        ("prefetch_loader.0", "prefetch_loader.BATCH", ["--ignore", "cuLaunchKernel:gridDimX"], 1),
        ("jax_autotuned.0", "jax_autotuned.1", [], 1),
        ("healthy-type-float16-attention-flash", "fault-root-type-float16", [], 1),
    ],
)
def test_diff(a, b, options, status):
    assert_same_when_read_whole("diff", unpack(a, "tensor_runs"), unpack(b, "tensor_runs"), *options, status=status)


def test_diff_of_threads_that_set_their_contexts():
    runs = Path(unpack("healthy", "healthy_runs"))
    assert_same_when_read_whole("diff", runs / "jax_control_flow.driver", runs / "loader_processes.driver", status=1)


def test_diff_of_a_context_that_is_set_both_anew_and_again():
    """With a pool of events, it is left out only if it is the current one."""
    script = """
        import threading
        cuda.start()
        contexts = cuda.make("cuDevicePrimaryCtxRetain", 0), cuda.make("cuCtxCreate_v2", 0, 0)
        event = cuda.make("cuEventCreate", 0)
        def work():
            for turn in range(40):
                cuda.call("cuCtxSetCurrent", contexts[turn // 4 % 2])
            cuda.call("cuEventRecord", event, None)
        work()
        threading.Thread(target=work).start()
    """
    record_script(script)
    assert_same_when_read_whole("diff", "trace", "trace", status=0)


def test_fold_tells_apart_the_events_that_get_one_handle():
    trace = unpack("prefetch_loader.0", "tensor_runs")
    plain, folded = (cudump("show", trace, "--brief", *options).stdout for options in ([], ["--fold"]))
    waits = re.compile(r"[Ww]ait.*event#\d+")
    assert len(set(waits.findall(plain))) == 32
    assert waits.findall(folded) == waits.findall(plain)


def test_check_judges_a_query_again_once_its_event_is_destroyed():
    script = """
        import ctypes
        cuda.start()
        first, second = cuda.make("cuEventCreate", 0), cuda.make("cuEventCreate", 0)
        for event in first, second:
            cuda.call("cuEventRecord", event, None)
        cuda.synchronize()
        def ask():
            cuda.driver.cuEventElapsedTime(ctypes.byref(ctypes.c_float()), first, second)
        ask(), ask()
        cuda.call("cuEventDestroy_v2", second)
        ask()
    """
    record_script(script)
    assert [found["id"] for found in report()["findings"]] == ["destroyed-handle"]


@pytest.mark.parametrize(("ending", "expected"), [("", ["hang"]), ("time.sleep(1.2); ask()", [])])
def test_check_sees_that_a_program_has_given_up_polling(ending, expected):
    script = f"""
        import ctypes, os, time
        cuda.start()
        def ask():
            cuda.call("cuCtxGetDevice", ctypes.byref(ctypes.c_int()))
        cuda.launch("fill", cuda.allocate(64))
        for poll in range(12):
            assert cuda.driver.cuStreamQuery(None) != 0
            ask()
            time.sleep(0.1)
        cuda.driver.cuStreamQuery(None)
        {ending}
        os._exit(1)
    """
    variables = write_script(script) | {"CUDUMP_SIM_NOT_READY": 100, "CUDUMP_DIR": "trace"}
    preloaded(usual_python(), "-S", "job.py", env=variables, status=1)
    assert [found["id"] for found in report()["findings"]] == expected


@pytest.mark.parametrize(("name", "status"), [("prefetch_loader.0", 0), ("reused_early", 1), ("no_wait", 1)])
def test_check(name, status):
    assert_same_when_read_whole("check", unpack(name, "tensor_runs"), "--possible", status=status)
