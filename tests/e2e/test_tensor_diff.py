"""`diff` names pointers by tensor, and what allocators decide by timing is no difference."""

import pytest

from diffing import diff, report, summary
from scripts import line_of
from tensors import record_torch

LOADER = """
import os, threading
CHANGE = os.environ.get("CHANGE")
side, context = Stream(), cuda.make("cuDevicePrimaryCtxRetain", 0)
weights, bias = full(1 << 16, 1), full(1 << 16, 2)
def pin(batches):
    cuda.call("cuCtxSetCurrent", context)
    batches.append(Pinned([1.0] * (1 << 16)))
for step in range(8):
    batches = []
    if step == 0: thread = threading.Thread(target=pin, args=[batches]); thread.start(); thread.join()
    else: pin(batches)
    with on(side): batch = Tensor(1 << 16).copy_from(batches.pop())
    main.wait_stream(side)
    batch.record_stream(main)
    is_changed = lambda name: CHANGE == name and step == 5
    hidden = combine(batch, bias if is_changed("list") else weights)
    axpy(hidden, weights if is_changed("typed") else bias)
    total(batch if is_changed("struct") else hidden, stale=bias if is_changed("stale") else weights)
    total(hidden.part(256 if is_changed("part") else 0, 16))
    combine(weights, a=0.25 if CHANGE == "rate" else 0.5, out=weights)
"""


def run(folder, *options, **variables):
    return record_torch(LOADER, *options, folder=folder, env=variables).folder


@pytest.mark.parametrize("polls", [1, 3, 7])
def test_other_segments_pinned_blocks_and_polls_are_no_difference(polls):
    runs = run("a"), run("b", POLLS=polls)
    assert report(*runs, status=0)["same"] > 50
    assert report(*runs, "--strict", status=1)["inserted"] != 0


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ("list", "kernelParams[3]+0x10"),
        ("typed", "kernelParams[1]"),
        ("struct", "kernelParams[0]+0x0"),
        ("part", "kernelParams[0]+0x0"),
    ],
)
def test_a_launch_that_takes_another_tensor_is_changed(change, path):
    assert summary(run("a"), run("b", CHANGE=change, POLLS=3)) == [("changed", "cuLaunchKernel", path, 1)]


def test_the_report_names_the_tensors_and_the_line():
    text = diff(run("a"), run("b", CHANGE="typed", POLLS=3), status=1)
    assert f"~ 1× pointer axpy, kernelParams[1]: tensor#2 → tensor#1  job.py:{line_of('axpy(')}\n" in text  # noqa: RUF001


def test_a_stale_word_in_a_struct_is_no_difference():
    report(run("a"), run("b", CHANGE="stale"), status=0)


def test_a_changed_number_is_all_that_shows_among_other_placement():
    assert summary(run("a"), run("b", CHANGE="rate", POLLS=3)) == [("changed", "cuLaunchKernel", "kernelParams[1]", 8)]


def test_a_query_that_follows_a_new_pinned_block_is_left_out_when_it_repeats():
    text = """
        x, status = full(16, 1), ctypes.c_int()
        kept = [Pinned([1.0]) for _ in range(int(os.environ["BLOCKS"]))]
        for _ in range(3): cuda.call("cuStreamIsCapturing", main.handle, ctypes.byref(status))
    """
    report(*(record_torch(text, folder=f"with{count}", env={"BLOCKS": count}).folder for count in (0, 1)), status=0)


def test_a_run_with_no_tensors_is_compared_by_allocation():
    assert "tensor#" not in diff(run("a"), run("b", "--no-tensors", CHANGE="typed"), status=1)
