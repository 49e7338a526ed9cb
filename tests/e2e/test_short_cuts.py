"""Readers pass over calls and parts of launches that they have met before. With an override they read each whole."""

import re
from pathlib import Path

import pytest

from helpers import cudump
from scripts import record_script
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


@pytest.mark.parametrize(("name", "status"), [("prefetch_loader.0", 0), ("reused_early", 1), ("no_wait", 1)])
def test_check(name, status):
    assert_same_when_read_whole("check", unpack(name, "tensor_runs"), "--possible", status=status)
