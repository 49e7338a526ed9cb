"""The judges of the GPU runs, tested without a GPU: one that passed everything would go unnoticed."""

import json
from collections import Counter
from pathlib import Path

import pytest

from checks.calls import compare, witnessed_calls
from harness.installation import Installation
from harness.process import Failure, run, stream_lines
from harness.sanitizer import Verdict


def test_witness_counts_are_summed_over_processes() -> None:
    report = "WITNESS call cuInit 1\nWITNESS kernels 9\nnoise\nWITNESS call cuInit 2\n"
    assert witnessed_calls(report) == {"cuInit": 3}


def test_one_lost_call_is_reported() -> None:
    missing, _ = compare(Counter(cuInit=1, cuLaunchKernel=5), Counter(cuInit=2, cuLaunchKernel=4, cuLaunchKernelEx=9))
    assert missing == ["cuLaunchKernel: CUPTI counted 5, the trace has {'cuLaunchKernel': 4}"]


def test_suffixes_are_folded_only_where_the_exact_name_falls_short() -> None:
    witnessed = Counter(cuMemAlloc_v2=1, cuMemcpyHtoD=2)
    traced = Counter(cuMemAlloc_v2=1, cuMemcpyHtoD_v2_ptds=2)
    assert compare(witnessed, traced) == ([], ["cuMemcpyHtoD as cuMemcpyHtoD_v2_ptds"])


def test_folding_does_not_count_a_call_twice() -> None:
    missing, folded = compare(Counter(cuCtxGetDevice=3, cuCtxGetDevice_v2=3), Counter(cuCtxGetDevice_v2=3))
    assert (len(missing), folded) == (1, [])


def test_an_argument_called_name_is_not_taken_for_the_function(tmp_path: Path) -> None:
    call = {"seq": 1, "name": "cuModuleGetFunction", "args": {"name": "saxpy"}}
    lines = [json.dumps(call), json.dumps(call), json.dumps(call, sort_keys=True), json.dumps({"name": "{TABLE}::get"})]
    cudump = Installation(tmp_path)
    cudump.program.parent.mkdir()
    cudump.program.write_text('#!/bin/sh\ncat "$2"\n')
    cudump.program.chmod(0o700)
    (tmp_path / "trace").write_text("\n".join(lines))
    assert cudump.count_calls(tmp_path / "trace") == {"cuModuleGetFunction": 3, "{TABLE}::get": 1}


def test_a_hung_program_is_ended() -> None:
    with pytest.raises(Failure, match="timed out"):
        run(["sh", "-c", "sleep 600 & wait"], timeout=0.2).checked()


def test_a_failure_after_some_output_is_not_hidden() -> None:
    with pytest.raises(Failure, match="status 3\ndamaged"):
        list(stream_lines(["sh", "-c", "echo line; echo damaged >&2; exit 3"]))


def test_sanitizer_findings_are_told_from_errors_that_it_passes_on() -> None:
    lines = [
        "COMPUTE-SANITIZER",
        "Program hit CUDA_ERROR_INVALID_VALUE (error 1) on CUDA API call to cuMemFree_v2.",
        "    Saved host backtrace up to driver entry point at error",
        "Invalid __global__ write of size 4 bytes",
        "Leaked 1,000 bytes at 0x7f0000000000",
        "Error: process didn't terminate successfully",
        "LEAK SUMMARY: 1000 bytes leaked in 1 allocations",
        "ERROR SUMMARY: 3 errors",
        "Error: Race reported between Write access at mirror+0x40",
    ]
    verdict = Verdict.parse("".join(f"========= {line}\n" for line in lines))
    assert verdict == Verdict(own=[lines[3], lines[8]], leaks=[lines[4]], api_errors=[lines[1]], trouble=[])


@pytest.mark.parametrize("output", ["", "========= Error: Device not supported.\n"])
def test_sanitizer_that_did_not_run_has_found_nothing(output: str) -> None:
    verdict = Verdict.parse(output)
    assert verdict.trouble and not verdict.own
