"""A report claims no more than the trace proves, and says what it leaves out."""

import os
import signal
from pathlib import Path

import pytest

from helpers import MOCK_CUPTI, MOCK_DRIVER, PROGRAMS, Trace, background, cudump, notices, record
from patterns import named, report

GPU_TIMES_LOST = "did not exit, so its last work has none"


def fail_last_launch(kernels, **variables):
    """Launches kernels of `interpret` by their numbers. The last launch returns an illegal address."""
    launches = [f"launch {kernel} 1 0 1 0 0 0 0" for kernel in kernels]
    Path("script").write_text("\n".join(["alloc 0 4096", *launches]))
    rule = f"cuLaunchKernel:error=CUDA_ERROR_ILLEGAL_ADDRESS:when={len(kernels)}"
    trace = record("interpret", "script", 0, options=["--inject", rule], env=variables, status=1)
    return trace.calls("cuLaunchKernel")


def suspects(finding):
    assert {one["role"] for one in finding["related"]} <= {"suspect"}
    return [one["call"] for one in finding["related"]]


def test_it_says_how_many_findings_possible_would_add():
    calls = len(record("order_faults", "two-kernels", "bad").lines())
    assert cudump("check", "trace").stdout == (
        f"No findings in {calls} calls.\n--possible would add 1 finding, which the trace cannot prove.\n"
    )
    assert report() == {"calls": calls, "findings": [], "possible_left_out": 1, "not_judged": []}
    assert named(report("--possible")) == ["possible-race cuLaunchKernel"]


@pytest.mark.parametrize(
    ("form", "options"), [("good", []), ("bad", ["--possible"]), ("bad", ["--disable", "possible-race"])]
)
def test_it_does_not_say_so_if_possible_would_add_nothing(form, options):
    record("order_faults", "two-kernels", form)
    assert "possible_left_out" not in report(*options)
    assert "would add" not in cudump("check", "trace", *options, status=int("--possible" in options)).stdout


def test_ten_suspects_are_all_shown():
    fail_last_launch([0] * 11)
    text = cudump("check", "trace", status=1).stdout
    assert text.count("  suspect (call") == 10
    assert "cut" not in text


def test_a_cut_list_of_suspects_says_so_and_json_has_all():
    launches = fail_last_launch([0, 1, 2] * 4 + [0])
    text = cudump("check", "trace", status=1).stdout
    assert text.count("  suspect (call") == 3  # the latest of each kernel
    assert "  This list is cut: 9 more are not shown. --json gives all 12.\n" in text
    (found,) = report()["findings"]
    assert suspects(found) == launches[:-1]


def test_a_blocking_launch_is_the_culprit_of_its_own_error():
    launches = fail_last_launch([0, 0, 2], CUDA_LAUNCH_BLOCKING=1)
    (found,) = report()["findings"]
    assert (found["id"], found["call"], suspects(found)) == ("sticky-error", launches[-1], [])
    assert found["message"].startswith("CUDA_ERROR_ILLEGAL_ADDRESS comes from this launch of unmangled:")


def test_launch_blocking_of_zero_leaves_the_earlier_launches_suspect():
    launches = fail_last_launch([0, 0, 2], CUDA_LAUNCH_BLOCKING=0)
    (found,) = report()["findings"]
    assert found["message"].startswith("CUDA_ERROR_ILLEGAL_ADDRESS comes from earlier work")
    assert suspects(found) == launches[:-1]


def test_history_is_not_judged_behind_a_call_with_no_declaration():
    record("undeclared", driver=MOCK_DRIVER)
    (unjudged,) = report()["not_judged"]
    assert unjudged["reason"] == "after call 0, as cudump has no declaration of cuFoo"
    assert {"race", "use-after-free"} <= set(unjudged["ids"])


@pytest.mark.skipif(not MOCK_CUPTI.exists(), reason="needs the header of CUPTI 13")
def test_gpu_times_that_a_kill_lost_are_told():
    command = ("run", "-o", "trace", "--sim", "--gpu-times", "--", PROGRAMS / "gpu_work", "each", "wait")
    with background(*command, env=os.environ | {"CUDUMP_CUPTI": str(MOCK_CUPTI)}) as process:
        assert process.stdout.readline() == "waiting\n"
        assert GPU_TIMES_LOST not in Trace().show().stderr
        os.kill(Trace().calls()[0]["pid"], signal.SIGKILL)
        process.wait()
    for reader in (["show"], ["stats", "--by", "kernel"], ["export", "-o", "timeline"]):
        assert sum(GPU_TIMES_LOST in line for line in notices(cudump(*reader, "trace").stderr)) == 1

    exited = record("gpu_work", options=["--gpu-times"], folder="exited", env={"CUDUMP_CUPTI": MOCK_CUPTI})
    assert GPU_TIMES_LOST not in exited.show().stderr
