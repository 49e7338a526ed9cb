"""--api: the runtime, and what all optional APIs share."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import (
    BUILD,
    CODEGEN,
    CUDA_INCLUDE,
    PROGRAMS,
    SOURCE,
    assert_error,
    assert_lines,
    call_lines,
    cudump,
    execute,
    notices,
    preloaded,
    record,
)

USER = PROGRAMS / "apis/runtime_user"
RUNTIME = PROGRAMS / "apis/libcudart.so"
OLD_RUNTIME = PROGRAMS / "apis/old/libcudart.so.9"


def traced(*arguments, options=(), program=USER, **more):
    return record(program, *arguments, options=["--api", "runtime", *options], **more)


def schema_size(folder):
    return max(path.stat().st_size for path in Path(folder, "blobs").iterdir())


def test_driver_calls_nest_beneath_the_runtime():
    trace = traced("work")
    assert_lines(
        trace.lines()[-9:],
        "__cudaGetKernel(...scale(float*, float, int)...) -> cudaSuccess",
        "__cudaLaunchKernel(func: ...scale(float*, float, int)...2.5, 7]...) -> cudaSuccess",
        "    cuLaunchKernel(...scale(float*, float, int)...2.5, 7]...) -> CUDA_SUCCESS",
        "cudaStreamSynchronize(stream: 0x..) -> cudaSuccess",
        "    cuStreamSynchronize(hStream: 0x..) -> CUDA_SUCCESS",
        "cudaStreamDestroy(stream: 0x..) -> cudaSuccess",
        "    cuStreamDestroy_v2(hStream: 0x..) -> CUDA_SUCCESS",
        "cudaFree(devPtr: 0x..) -> cudaSuccess",
        "    cuMemFree_v2(dptr: 0x..) -> CUDA_SUCCESS",
    )
    assert notices(trace.run.stderr) == notices(record(USER, "work", folder="plain").run.stderr)


def test_a_launch_shows_its_kernel_without_the_driver_calls():
    assert_lines(
        traced("work", options=["--only", "cudaLaunchKernel"]).lines(),
        "cudaLaunchKernel(func: ...scale(float*, float, int)..., gridDim: { x: 2, y: 3, z: 4 }, ...2.5, 7]...",
    )


def test_without_the_option_only_the_driver_is_traced_and_described():
    trace = record(USER, "work")
    assert [name for name in trace.names() if "cuda" in name] == []
    traced("work", folder="with")
    assert schema_size("trace") < schema_size("with")


def test_live_text_and_overrides_work_with_the_variable():
    Path("mine.toml").write_text('[arguments]\n"cudaMalloc:size" = "hex"\n')
    run = preloaded(USER, "work", env={"CUDUMP_API": "all", "CUDUMP_FORMATTERS": "mine.toml"})
    assert_lines(call_lines(run.stderr)[2:3], "cudaMalloc(devPtr: 0x.., size: 0x100) -> cudaSuccess")


def test_an_unknown_api_is_refused_with_those_that_there_are():
    assert_error(cudump("run", "--api", "runtime,cubals", "--", USER, status=2), '"cubals"', "runtime")


def test_every_copy_is_decoded_and_another_major_version_is_raw():
    copies = [shutil.copy(RUNTIME, f"./{name}") for name in ("first.so", "second.so")]
    trace = traced("open", copies[0], OLD_RUNTIME, copies[1])
    assert trace.run.stdout.split() == ["1", "2", "3"]
    assert_lines(
        trace.lines("--only", "cudaGetDevice"),
        "cudaGetDevice(device: 1) -> cudaSuccess",
        "cudaGetDevice(0x.., ...",
        "cudaGetDevice(device: 3) -> cudaSuccess",
    )
    assert "libcudart.so.9 is logged raw: it is version 9, and this build decodes version" in trace.run.stderr


def test_a_static_runtime_is_pointed_out():
    trace = traced("work", program=PROGRAMS / "apis/static_runtime_user")
    assert "the CUDA runtime is linked statically" in trace.run.stderr
    assert trace.names().count("cuLaunchKernel") == 2


@pytest.mark.parametrize(
    ("rule", "failed"),
    [
        ("cu*Malloc:error=cudaErrorMemoryAllocation", ["cudaMalloc"]),
        ("cu*[aA]lloc:error=CUDA_ERROR_OUT_OF_MEMORY", ["cudaMalloc", "cuMemAlloc_v2"]),
    ],
)
def test_an_injected_error_goes_to_the_functions_that_have_it(rule, failed):
    trace = traced("work", options=["--inject", rule])
    assert trace.run.stdout == "error 2\n"
    assert [line.strip().split("(")[0] for line in trace.lines("--failed")] == failed


def test_check_finds_each_fault_once():
    traced("work", folder="good")
    cudump("check", "good")
    traced("faults")
    findings = json.loads(cudump("check", "trace", "--json", status=1).stdout)["findings"]
    assert [(finding["id"], finding["call"]["name"]) for finding in findings] == [
        ("failed-call", "cuMemAlloc_v2"),
        ("failed-call", "cudaMemcpy"),
        ("double-free", "cuMemFree_v2"),
        ("destroyed-handle", "cudaStreamSynchronize"),
    ]


def test_diff_and_stats_read_library_calls():
    for folder, size in (("a", 256), ("b", 256), ("c", 512)):
        traced("work", size, folder=folder)
    cudump("diff", "a", "b")
    assert "cudaMalloc" in cudump("diff", "a", "c", status=1).stdout
    assert '\n"cudaLaunchKernel",1,' in cudump("stats", "a", "--csv").stdout


def test_an_api_whose_header_is_missing_is_left_out():
    shutil.copytree(SOURCE / "annotations/driver", "annotations/driver")
    Path("annotations/absent").mkdir()
    Path("annotations/absent/api.toml").write_text('[api]\nheaders = ["absent.h"]\noptional = true\n')
    flags = [f"-isystem{CUDA_INCLUDE}", f"-idirafter{SOURCE}/codegen/stand_ins"]
    run = execute(CODEGEN, "annotations", "out", 1, *flags)
    assert run.stdout == "codegen: the absent API is left out: absent.h was not found\n"
    assert Path("out/optional_schema.json").read_text() == Path("out/schema.json").read_text()


def test_nothing_of_the_runtime_is_unclassified():
    report = (BUILD / "generated/unclassified.txt").read_text().splitlines()
    assert [line for line in report if line.startswith("runtime:")] == []
