"""Every way of reaching the driver is traced, and nothing else is disturbed."""

import os
import re

import pytest

from helpers import (
    LIBRARY,
    MOCK_DRIVER,
    PROGRAMS,
    SIMULATOR,
    Trace,
    assert_lines,
    call_lines,
    execute,
    exported_symbols,
    notices,
    preloaded,
    record,
)


def allocate_lines(output):
    stream, memory = output.split()
    return [
        "cuInit(Flags: ...) -> CUDA_SUCCESS",
        "cuDevicePrimaryCtxRetain(pctx: 0x.., dev: 0) -> CUDA_SUCCESS",
        "cuCtxSetCurrent(ctx: 0x..) -> CUDA_SUCCESS",
        f"cuStreamCreate(phStream: {stream}, Flags: CU_STREAM_NON_BLOCKING) -> CUDA_SUCCESS",
        f"cuMemAlloc_v2(dptr: {memory}, bytesize: 4096) -> CUDA_SUCCESS",
        "cuDeviceGet(device: &0x.., ordinal: 99) -> CUDA_ERROR_INVALID_DEVICE",
        f"cuMemFree_v2(dptr: {memory}) -> CUDA_SUCCESS",
        f"cuStreamDestroy_v2(hStream: {stream}) -> CUDA_SUCCESS",
    ]


@pytest.mark.parametrize("bind_now", ["", "1"])
def test_linked_program(bind_now):
    trace = record("allocate", env={"LD_BIND_NOW": bind_now})
    assert_lines(trace.lines(), *allocate_lines(trace.run.stdout))


def test_preloading_alone_prints_text_and_leaves_no_file():
    result = preloaded(PROGRAMS / "allocate")
    assert_lines(call_lines(result.stderr), *allocate_lines(result.stdout))
    assert os.listdir() == []


def test_preloading_with_a_folder_records_instead(tmp_path):
    result = preloaded(PROGRAMS / "allocate", env={"CUDUMP_DIR": tmp_path / "trace"})
    assert call_lines(result.stderr) == []
    assert_lines(Trace().lines(), *allocate_lines(result.stdout))
    assert os.stat("trace").st_mode & 0o777 == 0o700


def test_program_survives_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").write_text("mine")
    result = preloaded(PROGRAMS / "allocate", env={"CUDUMP_DIR": tmp_path / "file/trace"})
    assert any("file/trace" in notice for notice in notices(result.stderr))
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so", str(SIMULATOR)], ids=["soname", "link", "path"])
def test_dlopen_and_dlsym(name):
    trace = record("open_and_call", name)
    assert trace.lines() == [f"cuDriverGetVersion(driverVersion: {int(trace.run.stdout)}) -> CUDA_SUCCESS"]


def test_driver_closed_and_opened_again():
    trace = record("open_and_call", "libcuda.so.1", 3, driver=MOCK_DRIVER)
    assert trace.lines() == ["cuDriverGetVersion(driverVersion: 4242) -> CUDA_SUCCESS"] * 3


@pytest.mark.parametrize(("version", "resolver"), [(1, "cuGetProcAddress"), (2, "cuGetProcAddress_v2")])
def test_get_proc_address(version, resolver):
    trace = record("get_proc_address", version)
    assert_lines(
        trace.lines(),
        f'{resolver}(symbol: "cuGetProcAddress", ...) -> CUDA_SUCCESS',
        f'{resolver}(symbol: "cuInit", ...) -> CUDA_SUCCESS',
        "cuInit(...) -> CUDA_SUCCESS",
        f'{resolver}(symbol: "cuDeviceTotalMem", ...) -> CUDA_SUCCESS',
        f"cuDeviceTotalMem_v2(bytes: {int(trace.run.stdout)}, dev: 0) -> CUDA_SUCCESS",
    )


def test_undeclared_export_is_logged_raw():
    assert record("undeclared", driver=MOCK_DRIVER).lines() == ["cuFoo(0x1, 0x2, 0x3, 0x4, 0x5, 0x6) -> 0x0"]


@pytest.mark.parametrize("folder", ["", "trace"])
def test_process_without_cuda_is_unaffected(tmp_path, folder):
    result = preloaded(PROGRAMS / "no_cuda", "hello", env={"CUDUMP_DIR": tmp_path / folder})
    assert (result.stdout, result.stderr) == ("hello|", "")
    assert os.listdir() == []


def test_library_exports_no_driver_function_and_no_cpp_library():
    unwanted = re.compile(r"cu[A-Z]|dlsym|_ZN?K?(St|3fmt)|ZSTD_|LZ4_|__cxa_")
    assert [name for name in exported_symbols(LIBRARY) if unwanted.match(name)] == []


@pytest.mark.unsanitized
def test_library_needs_only_glibc():
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", execute("readelf", "-d", LIBRARY).stdout)
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.match(r"lib(c|m|dl|rt|pthread)\.so|ld-linux", name)] == []
