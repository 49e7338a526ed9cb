"""Kernel names, parameters, and the saving of images."""

from pathlib import Path

import pytest

from helpers import assert_lines, call_lines, record

SAXPY = "0x.. <saxpy(int, float, float*)>"
VALUES = "[-3, 2.5, 0x7000]"
LAUNCHES = (
    f"cuLaunchKernel(f: {SAXPY}, gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 32, blockDimY: 1, blockDimZ: 1, "
    f"sharedMemBytes: 0, hStream: NULL, kernelParams: {VALUES}, extra: NULL) -> CUDA_SUCCESS",
    f"cuLaunchKernel(f: {SAXPY}, ...kernelParams: NULL, extra: {{ CU_LAUNCH_PARAM_BUFFER_POINTER: {VALUES}, "
    "CU_LAUNCH_PARAM_BUFFER_SIZE: 16 }) -> CUDA_SUCCESS",
    f"cuLaunchKernelEx(config: {{ ... }}, f: {SAXPY}, kernelParams: {VALUES}, extra: NULL) -> CUDA_SUCCESS",
    f"cuLaunchCooperativeKernel(f: {SAXPY}, ...kernelParams: {VALUES}) -> CUDA_SUCCESS",
    f"cuGraphAddKernelNode_v2(...{{ func: {SAXPY}, ...kernelParams: {VALUES}, extra: NULL...) -> CUDA_SUCCESS",
    f"cuLaunchKernel(f: {SAXPY}, gridDimX: 0, ...kernelParams: [-3, &0x10, 0x7000], extra: NULL) -> CUDA_ERROR_...",
    f"cuLaunchGrid(f: {SAXPY}, grid_width: 1, grid_height: 1) -> CUDA_SUCCESS [parameters: [7, 0.5, 0x9000]]",
    f'cuLaunchKernel(f: 0x.. <big(Huge)>, ...kernelParams: [x"01{"0" * 62}"...(32764 bytes)], ...CUDA_SUCCESS',
    "cuLaunchKernel(f: 0x.., gridDimX...kernelParams: &0x.., extra: NULL) -> CUDA_ERROR_INVALID_HANDLE",
    "cuLaunchKernel(f: 0x.. <other>, ...kernelParams: [0.125], extra: NULL) -> CUDA_SUCCESS",
    "cuLaunchKernel(f: 0x.. <plain>, ...kernelParams: [0x8000, 2.5, 4096, 0xabc], extra: NULL) -> CUDA_SUCCESS",
)


def launches(lines):
    return [line for line in lines if line.startswith(("cuLaunch", "cuGraphAddKernelNode"))]


def stored(image):
    return Path("trace/blobs", image["hash"])


@pytest.mark.parametrize("options", [[], ["--no-modules"]])
@pytest.mark.parametrize("no_queries", [0, 1])
def test_every_route_shows_name_and_parameters(options, no_queries):
    trace = record("launches", options=["--live", *options], env={"CUDUMP_SIM_NO_PARAM_INFO": no_queries})
    assert_lines(launches(trace.lines()), *LAUNCHES)
    assert call_lines(trace.run.stderr) == trace.lines()


def test_a_reused_handle_has_each_name_in_turn():
    trace = record("launches")
    handle = trace.run.stdout.strip()
    names = [
        call["args"]["hfunc"]["name"]
        for call in trace.calls("cuModuleGetFunction")
        if call["args"]["hfunc"]["handle"] == handle
    ]
    assert len(names) == 2 and names[0] != names[1] == "other"


def test_a_large_struct_is_kept_whole():
    trace = record("launches")
    whole = "01" + "00" * 32762 + "02"
    assert any(f'[x"{whole}"]' in line for line in trace.lines("--full"))
    assert [whole] in [call["args"]["kernelParams"] for call in trace.calls("cuLaunchKernel")]


def test_an_image_is_stored_once_and_named_on_the_line():
    trace = record("launches")
    first, second = (call["args"]["image"] for call in trace.calls("cuModuleLoadData"))
    assert trace.calls("cuLibraryLoadData")[0]["args"]["code"]["hash"] == first["hash"] != second["hash"]
    assert stored(second).read_bytes().endswith(b"other(.param .f64 d) { ret; }\n\0")
    assert f"<image {second['hash'][:12]}, {stored(second).stat().st_size} bytes>" in trace.show().stdout
    assert len(list(Path("trace/blobs").iterdir())) == 3  # with the schema


def test_no_modules_stores_none():
    image = record("launches", options=["--no-modules"]).calls("cuModuleLoadData")[0]["args"]["image"]
    assert not stored(image).exists()


def test_a_file_and_an_image_that_fails_to_load_are_saved():
    ptx = ".version 8.0\n.target sm_80\n.entry k() { ret; }\n"
    Path("k.ptx").write_text(ptx)
    trace = record("launches", "k.ptx")
    file = trace.calls("cuModuleLoad")[0]["args"]["fname"]
    assert (file["address"], stored(file).read_text()) == ("k.ptx", ptx)
    refused = trace.calls("cuModuleLoadData")[0]
    assert refused["failed"] and stored(refused["args"]["image"]).read_bytes() == b"not an image\0"
