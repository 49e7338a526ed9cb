"""run --checksums, and the data in cudump diff."""

import shlex
from pathlib import Path

import pytest

from computing import KERNELS, compute, launches, told
from diffing import diff, report
from helpers import PROGRAMS, assert_lines, cudump


def run(folder, *steps, options=(), **variables):
    return compute(*steps, options=["--checksums", *options], folder=folder, **variables)


def first_difference(*arguments):
    return report("a", "b", *arguments, status=1)["data"]["first"]


@pytest.mark.parametrize(
    ("step", "count"),
    [("train", 36), ("chase", 6), ("tally", 3), ("mapped", 2), ("graph", 6), ("copies", 2), ("packed", 1)],
)
def test_equal_runs_are_the_same_whatever_their_addresses(step, count):
    assert run("a", step).run.stdout == compute(step, options=[]).run.stdout
    run("b", step)
    data = report("a", "b", status=0)["data"]
    assert data == {"compared": count, "different": 0, "one_sided": 0, "noisy": 0, "first": None}


def test_a_changed_input_names_its_copy():
    trace = run("a", "train")
    run("b", "train", WRONG_INPUT=10)
    first = first_difference()
    assert first["row"]["a"]["seq"] == trace.calls("cuMemcpyHtoD_v2")[9]["seq"]
    assert (first["is_launch"], first["inputs_equal"], first["bytes_a"]) == (False, False, 1024)
    assert "--capture 'scale#10'" in first["capture"]
    assert "To capture the first launch that differs after it" in diff("a", "b", status=1)


def test_a_wrong_kernel_is_named_and_its_command_captures_it():
    run("a", "train")
    run("b", "train", WRONG_SCALE=4)
    lines = diff("a", "b", status=1).splitlines()
    assert_lines(
        [*lines[3:10], lines[-1]],
        "First different data (A: process ...)",
        "   A  B",
        "  ... cuLaunchKernel(f: ...scale...",
        "  The launch wrote other data (1020 bytes).",
        "  Its inputs were still equal: ...",
        "  To capture it:",
        f"    cudump run --capture 'scale#4' -- {shlex.quote(str(PROGRAMS / 'computes'))} train",
        "The runs make the same calls, but their data differs in 2 of 36 copies and launches.",
    )
    cudump("run", "--sim", "-o", "trace", *shlex.split(lines[9])[2:], env=KERNELS)
    assert launches() == ["scale #4"]
    diff("a", "b", "--html", "page.html", status=1)
    assert "<code>cudump run --capture &#39;scale#4&#39;" in Path("page.html").read_text()


def test_a_launch_that_replaces_another_is_its_pair():
    run("a", "replaced")
    run("b", "replaced", OTHER_KERNEL=1)
    first = first_difference()
    assert (first["row"]["b"]["name"], first["is_replaced"]) == ("cuLaunchKernelEx", True)
    assert "It is another kernel in B" in diff("a", "b", status=1)


def test_the_command_keeps_the_filters_that_launches_were_counted_under():
    run("a", "train", options=["--only", "cuLaunch*"])
    run("b", "train", options=["--only", "cuLaunch*"], WRONG_SCALE=2)
    command = first_difference()["capture"]
    assert "--capture 'scale#2' --only 'cuLaunch*' -- " in command
    cudump("run", "--sim", "-o", "trace", *shlex.split(command)[2:], env=KERNELS)
    assert launches() == ["scale #2"]


def test_inputs_that_already_differed_are_told():
    run("a", "train")
    run("b", "train", WRONG_INPUT=3)
    first = first_difference("--ignore", "cuMemcpyHtoD")
    assert (first["is_launch"], first["arguments_equal"], first["inputs_equal"]) == (True, True, False)


@pytest.mark.parametrize(("one", "other"), [(0, 1), (2, 3)])
def test_stale_bytes_do_not_count(one, other):
    run("a", "pool", STALE=one)
    run("b", "pool", STALE=other)
    assert report("a", "b", status=0)["data"]["compared"] == 6


def test_one_wrong_bit_is_found_among_stale_bytes():
    run("a", "pool", STALE=1)
    run("b", "pool", STALE=2, WRONG_SCALE=2)
    first = first_difference()
    assert "'scale#2'" in first["capture"]
    assert first["inputs_equal"]


def test_a_graph_launch_has_a_checksum():
    run("a", "graph")
    run("b", "graph", WRONG_SCALE=2)
    first = first_difference()
    assert first["row"]["a"]["name"] == "cuGraphLaunch"
    assert first["inputs_equal"]


def test_only_the_rows_of_a_copy_count():
    run("a", "copies")
    run("between_rows", "copies", WRONG_INPUT=6)
    run("b", "copies", WRONG_INPUT=10)
    report("a", "between_rows", status=0)
    assert first_difference()["row"]["a"]["name"] == "cuMemcpy2D_v2"


def test_noise_leaves_out_data_that_good_runs_disagree_on():
    run("a", "train")
    run("a2", "train", WRONG_INPUT=2)
    run("b", "train", WRONG_INPUT=2, WRONG_SCALE=9)
    assert "'scale#9'" in first_difference("--noise", "a2")["capture"]


def test_checksums_on_one_side_are_no_difference():
    run("a", "train")
    compute("train", options=[], folder="b", WRONG_INPUT=2)
    assert "only one run has the checksums of 36 calls" in diff("a", "b", status=0)


def test_a_launch_past_the_limit_has_no_checksum_and_says_so():
    said = told(run("a", "large", options=["--capture-limit", "1M"]))
    assert said == ["cudump: warning: a launch or a copy has no checksum: it reaches more memory than --capture-limit"]
    assert "has no checksum" in diff("a", "a", status=0)
