"""`--checksums` and `--find-nan` scan the tensors that each call reaches."""

import json

import pytest

from diffing import diff, report
from helpers import assert_lines, cudump
from scripts import line_of, why
from tensors import record_torch

STEPS = """
import os
junk = [full(128, float(os.environ.get("JUNK", 0)) + index) for index in range(4)]
del junk
weights = to_gpu([1.0] * 100)
def step(number):
    batch = to_gpu([float(number + 1 + (os.environ.get("OTHER") == str(number)))] * 100)
    hidden = combine(batch, weights)
    combine(hidden, weights, a=0.5, out=weights)
    return total(hidden)
for number in range(4): loss = step(number)
graph = Graph(lambda: combine(weights, a=2, out=weights))
if "BEFORE_GRAPH" in os.environ: ctypes.c_float.from_address(weights.address).value = 7
graph.replay()
loss.item()
"""


def summed(folder, **variables):
    return record_torch(STEPS, "--checksums", folder=folder, env=variables).folder


def test_equal_runs_have_equal_data_whatever_their_blocks_held():
    data = report(summed("a"), summed("b", POLLS=2), status=0)["data"]
    assert (data["compared"], data["different"]) == (23, 0)
    # The fills themselves differ, and no call behind them does.
    assert report("a", summed("junk", JUNK=100), status=1)["data"]["different"] == 4


def test_the_first_call_with_other_data_is_named():
    first = report(summed("a"), summed("b", OTHER=2), status=1)["data"]["first"]
    assert (first["row"]["a"]["name"], first["bytes_a"]) == ("cuMemcpyHtoDAsync_v2", 400)
    assert f"at job.py:{line_of('batch = to_gpu')} in step" in diff("a", "b", status=1)


def test_a_graph_launch_has_a_checksum():
    first = report(summed("a"), summed("b", BEFORE_GRAPH=1), status=1)["data"]["first"]
    assert first["row"]["a"]["name"] == "cuGraphLaunch"


def test_nothing_is_copied_to_the_host():
    (process,) = map(json.loads, cudump("show", summed("a"), "--about").stdout.splitlines())
    assert "cuMemcpy" not in process["own_calls"]
    assert process["own_calls"]["cuLaunchKernel"] > 0


def test_sums_from_the_host_are_not_compared_with_those_from_the_gpu():
    record_torch(STEPS, "--checksums", "--no-tensors", folder="b")
    assert report(summed("a"), "b", status=0)["data"]["compared"] == 0


def test_a_long_run_uses_its_rings_again():
    text = """
x = full(1, 1)
for _ in range(12000): x = combine(x, a=-1)
big = [full(1 << 18, 1).count for _ in range(70)]"""
    folders = [record_torch(text, "--checksums", folder=name).folder for name in "ab"]
    assert report(*folders, status=0)["data"]["compared"] == 12071


INF = "float('inf')"
# The culprit's line ends in "# here".
FOUND = {
    "an overflow": (
        "wrote an infinity from finite inputs",
        "x = full(100, 1e30)\ny = combine(x, x)  # here\ntotal(combine(y, a=0))",
    ),
    "a NaN in a parameter that spreads": (
        "wrote a NaN that it was given",
        "x = full(100, 1)\ncombine(b=float('nan'), out=x.part(7, 1))  # here\ntotal(x)",
    ),
    "a mask that meets a zero": (
        "wrote a NaN from inputs that were finite but for a mask",
        f"mask, zeros = full(100, -{INF}), full(100, 0)\ny = combine(mask, zeros)  # here\ntotal(y)",
    ),
    "a negative infinity that reaches the host": (
        "wrote a negative infinity from finite inputs",
        "x = full(100, 1e30)\ny = combine(x, x, a=-1)  # here\ntotal(y).item()",
    ),
    "a sum that overflows, once it is read": (
        "wrote an infinity from finite inputs",
        "x = full(100, 3e38)\ny = total(x)  # here\ny.item()",
    ),
    "a block that held NaNs before": (
        "wrote a NaN from inputs that were finite but for a mask",
        f"mask, zeros, out = full(500, -{INF}), full(500, 0), full(500, 0)\nfull(512, float('nan'))\n"
        "y = combine(mask, zeros)  # here\ncombine(y, out=out)",
    ),
    "a block that held a mask before": (
        "wrote an infinity from finite inputs",
        f"x = full(100, 1e30)\nfull(100, -{INF})\ny = combine(x, x)  # here",
    ),
}
HEALTHY = {
    "a mask that is added": f"mask = full(100, -{INF})\ncombine(mask, b=1)",
    "a mask from the host": f"combine(to_gpu([-{INF}] * 100), a=-1)",
    "a start for a minimum": f"combine(full(100, {INF}), b=1)",
    "new memory that is filled with NaN first": "x = full(100, float('nan'))\ncombine(out=x)\ntotal(x).item()",
    "stale NaNs behind a tensor": "full(128, float('nan'))\nx = full(3, 1)\ntotal(combine(x)).item()",
    "a loss in such a block, filled with NaN first": (
        "full(128, float('nan'))\nloss = full(1, 0)\ncombine(b=float('nan'), out=loss)\ncombine(out=loss).item()"
    ),
    "the same infinity in the same blocks again": (
        f"x, kept = full(1, {INF}), []\nfor _ in range(3): kept.append(combine(combine(combine(x, b=1), b=1), b=1))"
    ),
    "negative integers": "x = Pinned([0.0] * 100)\nctypes.memset(x.address, 255, 400)\nTensor(100).copy_from(x).item()",
}


@pytest.mark.parametrize("name", FOUND)
def test_the_launch_that_makes_the_first_nan_or_infinity_is_named(name):
    message, text = FOUND[name]
    record_torch("\n" + text, "--find-nan")
    answer = json.loads(cudump("why", "trace", "--json", status=1).stdout)
    assert (answer["cause"], answer["call"]["line"]["line"]) == ("not-finite", line_of("# here"))
    assert message in answer["summary"]


@pytest.mark.parametrize("name", HEALTHY)
def test_what_is_meant_is_not_blamed(name):
    record_torch("\n" + HEALTHY[name], "--find-nan")
    assert len(why(status=0)) == 1


def test_the_answer_has_the_kernel_its_type_and_the_lines():
    record_torch("\n" + FOUND["an overflow"][1], "--find-nan")
    assert_lines(
        why(),
        "Numbers stopped being finite: elementwise<float> wrote an infinity from finite inputs (read as float).",
        "  call ..., at job.py:3 in <module>",
        "  into a tensor made at job.py:3 in <module> (512 B)",
        "To see the calls before it: cudump show ...",
    )


def test_a_program_with_no_tensors_is_scanned_by_allocation_and_an_unknown_type_is_said():
    text = """
        data = cuda.allocate(4096)
        cuda.call("cuMemsetD32_v2", data, 0x7f000000, ctypes.c_size_t(1024))
        cuda.call("cuCtxSynchronize")
        scale = b".version 8.0 .target sm_80 .entry scale(.param .u64 x, .param .f32 k, .param .u32 n) { ret; }"
        kernels["scale"] = cuda.make("cuModuleGetFunction", cuda.make("cuModuleLoadData", scale), b"scale")
        launch("scale", struct.pack("<Q", data.value), struct.pack("<f", 4), struct.pack("<I", 2))
    """
    record_torch(text, "--find-nan")
    assert "scale wrote an infinity from finite inputs (its element type is unknown)" in why(status=0)[-1]
    (found,) = json.loads(cudump("check", "trace", "--possible", "--json", status=1).stdout)["findings"]
    assert (found["id"], found["severity"]) == ("not-finite", "possible")


def test_a_tensor_whose_allocation_is_freed_untold_is_not_scanned():
    text = """
        x = full(128, 1)
        with on(Stream()): first, second = Tensor(128), Tensor(128)
        cuda.call("cuMemFree_v2", size_t(first.address))
        total(x, stale=second)
    """
    folders = [record_torch(text, "--checksums", folder=name).folder for name in "ab"]
    assert report(*folders, status=0)["data"]["compared"] == 2


def test_an_allocation_beyond_the_limit_is_left_out_with_a_warning():
    trace = record_torch("\nfull(1 << 19, 1)", "--find-nan", "--no-tensors", "--capture-limit", "1M")
    assert "some tensors are not scanned: an allocation with no tensors in it is larger" in trace.run.stderr


# Three times this float has a lower half that looks like a NaN of 16 bits.
CHANCE = """
import threading
x = to_gpu([struct.unpack("<f", struct.pack("<I", 0x3F807E00))[0] / 3] * 4)
scale = b".version 8.0 .target sm_80 .entry scale(.param .u64 x, .param .f32 k, .param .u32 n) { ret; }"
kernels["scale"] = cuda.make("cuModuleGetFunction", cuda.make("cuModuleLoadData", scale), b"scale")
def times(factor): launch("scale", struct.pack("<Q", x.address), struct.pack("<f", factor), struct.pack("<I", 2))
times(3)
def backward():
    cuda.start()
    times(3.4e38)
thread = threading.Thread(target=backward)
thread.start()
thread.join()
"""


def test_what_looks_like_a_nan_by_chance_is_not_blamed_for_another_threads_overflow():
    record_torch(CHANCE, "--find-nan")
    (found,) = json.loads(cudump("check", "trace", "--possible", "--json", status=1).stdout)["findings"]
    assert "wrote an infinity" in found["message"]
