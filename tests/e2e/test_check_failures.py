"""A refusal that a healthy program expects is no error: a probe, or a lack of memory that it gets over."""

from pathlib import Path

import pytest

from helpers import record
from patterns import findings, named, report, run_pattern

WORK = """\
cuMemAlloc_v2(dptr: 0x7f1000000000, bytesize: 4096) -> CUDA_SUCCESS
cuMemsetD8_v2(dstDevice: 0x7f1000000000, uc: 0, N: 16) -> CUDA_SUCCESS
"""
GET_KERNEL = 'cuLibraryGetKernel(pKernel: 0x0, library: 0x55d000002000, name: "fast")'
MIB = 1 << 20


def findings_in_log(text):
    Path("log").write_text("cuInit(Flags: 0) -> CUDA_SUCCESS\n" + text)
    return named(report(trace="log"))


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        (
            'cuGetProcAddress_v2(symbol: "cuGraphNodeGetParams", pfn: 0x0, cudaVersion: 99000, flags: 0)',
            "INVALID_VALUE",
        ),
        (GET_KERNEL, "NO_BINARY_FOR_GPU"),
        (GET_KERNEL, "NOT_FOUND"),
        ('cuModuleGetFunction(hfunc: 0x0, hmod: 0x55d000002000, name: "fast")', "NO_BINARY_FOR_GPU"),
        ("cuKernelGetFunction(pFunc: 0x0, kernel: 0x55d000003000)", "NO_BINARY_FOR_GPU"),
        ("cuMemHostGetDevicePointer_v2(pdptr: 0x0, p: 0x55d000004000, Flags: 0)", "INVALID_VALUE"),
        ("cuMemRetainAllocationHandle(handle: 0x0, addr: 0x55d000004000)", "INVALID_VALUE"),
        ("cuMemPoolCreate(pool: 0x0, poolProps: 0x7ffd00000010)", "NOT_SUPPORTED"),
        ("cuDeviceGetAttribute(pi: 0, attrib: 999, dev: 0)", "INVALID_VALUE"),
        ("cuDeviceGetDefaultMemPool(pool_out: 0x0, dev: 0)", "NOT_SUPPORTED"),
        ("cuCtxGetLimit(pvalue: 0, limit: 6)", "UNSUPPORTED_LIMIT"),
        ("cuStreamIsCapturing(hStream: 0x0, captureStatus: 0)", "STREAM_CAPTURE_IMPLICIT"),
        ("cuDevicePrimaryCtxSetFlags_v2(dev: 0, flags: 0)", "PRIMARY_CONTEXT_ACTIVE"),
    ],
    ids=lambda text: text.split("(")[0],
)
def test_an_answer_is_no_failure_but_another_error_is(call, answer):
    function = call.split("(")[0].removesuffix("_v2")
    assert findings_in_log(f"{call} -> CUDA_ERROR_{answer}\n{WORK}") == []
    assert findings_in_log(f"{call} -> CUDA_ERROR_UNKNOWN\n{WORK}") == [f"failed-call {function}"]


@pytest.mark.parametrize(
    ("line", "function"),
    [
        ("cuModuleLoadData(module: 0x0, image: 0x55d000003000) -> CUDA_ERROR_NO_BINARY_FOR_GPU", "cuModuleLoadData"),
        ("cuMemAlloc_v2(dptr: 0x0, bytesize: 0) -> CUDA_ERROR_INVALID_VALUE", "cuMemAlloc"),
    ],
    ids=["load", "allocation"],
)
def test_the_same_error_from_a_call_that_is_no_probe(line, function):
    assert findings_in_log(f"{line}\n{WORK}") == [f"failed-call {function}"]


def test_a_launch_of_the_kernel_that_was_not_found():
    launch = "cuLaunchKernel(f: 0x0, gridDimX: 1, hStream: 0x0) -> CUDA_ERROR_INVALID_HANDLE\n"
    log = f"{GET_KERNEL} -> CUDA_ERROR_NO_BINARY_FOR_GPU\n{WORK}{launch}"
    assert findings_in_log(log) == ["failed-call cuLaunchKernel"]


@pytest.mark.parametrize("words", ["", "works", "works killed"])
def test_a_program_does_without_a_kernel(words):
    run_pattern(f"optional_kernel {words}", status=None)
    found = report()
    assert found["calls"] >= 5
    assert named(found) == []


def test_a_probe_is_named_if_the_program_dies_with_no_more_work():
    run_pattern("optional_kernel killed", status=None)
    (found,) = report()["findings"]
    assert found["message"] == "fails with CUDA_ERROR_NO_BINARY_FOR_GPU, and no work follows"


@pytest.mark.parametrize(
    ("steps", "failures"),
    [
        pytest.param(["free 0", f"alloc 1 {8 * MIB}"], 0, id="again after a free"),
        pytest.param([f"alloc 1 {3 * MIB}"], 0, id="for less"),
        pytest.param([f"try_alloc 1 {6 * MIB}", f"alloc 1 {3 * MIB}"], 0, id="for less, twice"),
        pytest.param([], 1, id="never again"),
        pytest.param([f"try_alloc 1 {8 * MIB}"], 2, id="in vain"),
        pytest.param(["alloc 1 512"], 1, id="for something else"),
        pytest.param(["upload 0 0 16", "free 0", f"alloc 1 {8 * MIB}"], 1, id="only after other work"),
    ],
)
def test_memory_that_was_refused_is_asked_for(steps, failures):
    Path("script").write_text("\n".join([f"alloc 0 {8 * MIB}", f"try_alloc 1 {8 * MIB}", *steps]))
    trace = record("interpret", "script", 0, env={"CUDUMP_SIM_MEMORY": 12 * MIB})
    assert trace.lines("--failed")[0].endswith("CUDA_ERROR_OUT_OF_MEMORY")
    assert findings() == ["failed-call cuMemAlloc"] * bool(failures)
    assert sum(found["count"] for found in report()["findings"]) == failures
