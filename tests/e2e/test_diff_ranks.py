"""Comparing the ranks of a job with each other, and with those of another job."""

import shlex
from pathlib import Path

import pytest

from diffing import diff, report, summary
from helpers import assert_error, cudump
from jobs import on_host, run_ranks, torchrun


def departures(*options):
    found = report("--ranks", "trace", *options, status=1)["departures"]
    return {
        each["rank"]: [(row["edit"], row["function"], *list(row["change"].values())[:3]) for row in each["summary"]]
        for each in found
    }


def test_equal_ranks():
    run_ranks()
    assert diff("--ranks", "trace", status=0).endswith("\nNo rank departs from the others.\n")


@pytest.mark.parametrize("odd", [0, 1, 3])
def test_the_rank_with_another_argument(odd):
    run_ranks({odd: "height"})
    assert departures() == {odd: [("changed", "cuMemcpy2D_v2", "pCopy.Height", "64", "32")]}


@pytest.mark.parametrize("odd", [0, 2])
def test_the_rank_with_another_call(odd):
    run_ranks({odd: "extra"})
    assert departures() == {odd: [("inserted", "cuMemAlloc_v2", "", "", "")]}


def test_two_ranks_that_depart_each_in_its_way():
    run_ranks({0: "grid", 2: "height"})
    assert departures() == {
        0: [("changed", "cuLaunchKernel", "gridDimX", "4", "8")],
        2: [("changed", "cuMemcpy2D_v2", "pCopy.Height", "64", "32")],
    }
    assert list(departures("--ignore", "cuLaunchKernel:gridDimX")) == [2]
    assert list(departures("--rank", "1-3")) == [2]


def test_the_rank_whose_call_fails():
    run_ranks(place=lambda rank: torchrun(rank) | ({"CUDUMP_INJECT": "cuMemAlloc:error=2:when=3"} if rank == 1 else {}))
    assert ("changed", "cuMemAlloc_v2", "result", "CUDA_SUCCESS", "CUDA_ERROR_OUT_OF_MEMORY") in departures()[1]


def test_the_report_gives_the_host_and_the_command_for_more():
    run_ranks({3: "height"}, place=lambda rank: torchrun(rank) | on_host(f"node-{rank // 2}"))
    text = diff("--ranks", "trace", status=1)
    assert "Rank 3 on node-1 (B), against rank 0 (A)" in text
    command = shlex.split(text.split("For the calls around: cudump diff ")[1].splitlines()[0])
    assert summary(*command) == [("changed", "cuMemcpy2D_v2", "pCopy.Height", 1)]
    assert "(rank 3 on node-1)" in diff(*command, status=1)


def test_a_value_without_a_majority_goes_by_rank():
    run_ranks({1: "height", 3: "height"})
    (own,) = report("--ranks", "trace", status=0)["own_values"]
    assert (own["path"], own["groups"]) == ("pCopy.Height", [[0, 2], [1, 3]])


def test_a_call_without_a_majority_counts():
    run_ranks({2: "long", 3: "long"})
    assert "cuCtxSynchronize: ranks 0-1 against ranks 2-3" in diff("--ranks", "trace", status=1)


def test_a_rank_that_left_no_calls():
    run_ranks(ranks=[0, 1, 3])
    assert diff("--ranks", "trace", status=1).endswith("\nNo call was recorded of rank 2.\n")


def test_two_jobs_are_compared_rank_by_rank():
    run_ranks({1: "height"}, options=["-o", "a"])
    run_ranks({2: "height"}, options=["-o", "b"])
    assert summary("a", "b") == [("changed", "cuMemcpy2D_v2", "pCopy.Height", 2)]
    diff("a", "b", "--rank", "0,3", status=0)
    diff("a", "b", "--rank", 1, "--rank-b", 2, status=0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--ranks", "--rank", "0-1"], "three ranks"),
        (["--ranks", "trace"], "no B"),
        (["--ranks", "--html", "page"], "--html"),
        (["--ranks", "--noise", "trace"], "--noise"),
        (["--rank", "1"], "B is required"),
        (["--rank", "1", "--rank-b", "7"], "no rank 7"),
        (["log", "--rank", "1"], "text log"),
    ],
)
def test_mistakes(arguments, cause):
    run_ranks()
    Path("log").write_text("cuInit(Flags: 0) -> CUDA_SUCCESS\n")
    assert_error(cudump("diff", "trace", *arguments, status=2), cause)
