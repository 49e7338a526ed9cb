"""Under Memcheck, cudump reports bad arguments and buffers, marks what the driver wrote, and adds no error itself."""

import re

import pytest

from helpers import CUDA_INCLUDE, MOCK_DRIVER, PROGRAMS, Trace, cudump, preloaded

pytestmark = pytest.mark.unsanitized

UNSEEN_DRIVER = PROGRAMS / "unseen/libcuda.so.1"
FOUND_ERRORS = 9
VALGRIND = ["valgrind", "-q", f"--error-exitcode={FOUND_ERRORS}", "--leak-check=full", "--log-file=memcheck.log"]

UNDEFINED = "Uninitialised byte(s) found during client check request"
UNADDRESSABLE = "Unaddressable byte(s) found during client check request"

WRITTEN = [
    "count ++++",
    "name ++++..",
    "field ++++",
    "failed ..........",
    "linear .++..++++.",
    "rows .+++..+++.",
]


def under_valgrind(choice, program, *arguments, status=0):
    run = cudump("run", "-o", "trace", *choice, "--", *VALGRIND, PROGRAMS / program, *arguments, status=None)
    assert run.returncode == status, run.stderr + log()
    return Trace("trace", run)


def log():
    with open("memcheck.log", encoding="utf-8") as file:
        return file.read()


def headlines():
    """Stacks and the details of a report are indented."""
    return re.findall(r"^[=*]{2}\d+[=*]{2} (\S.*)", log(), re.MULTILINE)


def report_of(fault):
    return [f"cudump: {fault}", UNDEFINED if fault.endswith("defined") else UNADDRESSABLE]


def test_each_fault_is_reported_once_with_its_function_and_argument():
    under_valgrind(["--driver", UNSEEN_DRIVER], "memchecked", "faulty", status=FOUND_ERRORS)
    faults = [
        "cuMemcpyHtoD_v2: ByteCount is not defined",
        "cuArrayCreate_v2: pAllocateArray.Height is not defined",
        "cuDeviceGetName: name is not addressable",
        "cuGraphGetNodes: numNodes is not defined",
        "cuLaunchKernel: kernelParams[0] is not defined",
        "cuMemcpyHtoD_v2: the source srcHost is not defined",
        "cuMemcpyHtoD_v2: the source srcHost is not addressable",
        "cuMemcpyDtoH_v2: the destination dstHost is not addressable",
        "cuMemcpy: the source src is not defined",
        "cuMemcpy2D_v2: row 1 of the source pCopy.srcHost is not defined",
        "cuMemcpy3D_v2: row 1 of layer 1 of the destination pCopy.dstHost is not addressable",
        "cuMemcpyHtoDAsync_v2: the source srcHost is not defined",
    ]
    if "cuMemcpyBatchAsync_v2" in (CUDA_INCLUDE / "cuda.h").read_text():
        faults.append("cuMemcpyBatchAsync_v2: the source srcs[1] is not defined")
    expected = [line for fault in faults for line in report_of(fault)]
    # Memcheck takes the second download for the first, so it has a line alone.
    download = "cudump: cuMemcpyDtoH_v2: the destination dstHost is not addressable"
    expected.insert(expected.index(download) + 2, download)
    assert headlines() == expected
    assert "0 bytes after a block of size 63" in log()


def test_correct_calls_pass_and_only_what_was_written_becomes_defined():
    trace = under_valgrind(["--driver", UNSEEN_DRIVER, "--live"], "memchecked")
    assert log() == ""
    assert trace.run.stdout.splitlines() == WRITTEN
    assert len(trace.calls("cuMemcpyHtoD_v2")) == 5


def test_calls_that_a_filter_leaves_out_are_marked_too():
    env = {"LD_LIBRARY_PATH": UNSEEN_DRIVER.parent, "CUDUMP_DIR": "trace", "CUDUMP_ONLY": "cuDeviceGetCount"}
    run = preloaded(*VALGRIND, PROGRAMS / "memchecked", env=env, status=None)
    assert log() == ""
    assert (run.returncode, run.stdout.splitlines()) == (0, WRITTEN)
    assert Trace().names() == ["cuDeviceGetCount"]


def test_images_and_launches_are_recorded_without_an_error_of_the_tracer():
    trace = under_valgrind(["--sim"], "launches", status=FOUND_ERRORS)
    # The program's one bad pointer.
    assert headlines() == report_of("cuLaunchKernel: kernelParams[1] is not addressable")
    assert trace.calls("cuLaunchKernel")


def test_raw_registers_are_recorded_without_an_error():
    trace = under_valgrind(["--driver", MOCK_DRIVER], "tables", "unknown")
    assert log() == ""
    assert any(name.startswith("{") for name in trace.names())


def test_the_child_of_a_fork_has_no_leak_of_the_tracer():
    trace = under_valgrind(["--sim"], "forks")
    assert log() == ""
    assert len({call["pid"] for call in trace.calls()}) > 1
