"""Any number of driver libraries, in any order or in layers, get typed calls, each once."""

import shutil
import sys
from pathlib import Path

import pytest

from helpers import MOCK_DRIVER, PROGRAMS, SIMULATOR, Trace, assert_lines, notices, preloaded, record
from patterns import HEADER_VERSION, LENIENT_DRIVER

pytestmark = pytest.mark.unsanitized  # Python is not built with them.

THIN_DRIVER = PROGRAMS / "healthy/thin/libcuda.so.1"
VERSIONS = {SIMULATOR: HEADER_VERSION, MOCK_DRIVER: 4242, LENIENT_DRIVER: 12345}

ASK_EACH = """
import ctypes, sys
drivers = [ctypes.CDLL(path) for path in sys.argv[1:]]
for driver in drivers * 2:
    driver.cuDriverGetVersion(ctypes.byref(ctypes.c_int()))
"""

# As the runtime does, it asks the resolver for itself, and then for the rest.
ASK_BY_EXPORT_AND_POINTER = """
import ctypes
def resolve(resolver, name):
    function = ctypes.CFUNCTYPE(ctypes.c_int)()
    assert resolver(name, ctypes.byref(function), 12000, ctypes.c_uint64(0), None) == 0
    return function
driver = ctypes.CDLL("libcuda.so.1")
version = ctypes.byref(ctypes.c_int())
driver.cuDriverGetVersion(version)
resolver = resolve(driver.cuGetProcAddress_v2, b"cuGetProcAddress")
resolve(resolver, b"cuDriverGetVersion")(version)
"""


def version_line(driver):
    return f"cuDriverGetVersion(driverVersion: {VERSIONS[driver]}) -> CUDA_SUCCESS"


def preload_and_open(name, **variables):
    run = preloaded(PROGRAMS / "open_and_call", name, env={"CUDUMP_DIR": "trace", **variables})
    return Trace("trace", run)


@pytest.mark.parametrize("drivers", [(SIMULATOR, MOCK_DRIVER), (MOCK_DRIVER, SIMULATOR)], ids=["first", "second"])
def test_three_drivers_side_by_side(drivers):
    third = shutil.copy(drivers[0], "./libcuda.so.1.1")
    preloaded(sys.executable, "-S", "-c", ASK_EACH, *drivers, third, env={"CUDUMP_DIR": "trace"})
    assert Trace().lines() == [version_line(driver) for driver in (*drivers, drivers[0])] * 2


def test_a_thin_driver_in_front_of_the_real_one():
    env = {"CUDUMP_DIR": "trace", "LD_LIBRARY_PATH": THIN_DRIVER.parent, "INNER_DRIVER": SIMULATOR}
    preloaded(sys.executable, "-S", "-c", ASK_BY_EXPORT_AND_POINTER, env=env)
    assert_lines(
        Trace().lines(),
        version_line(SIMULATOR),
        'cuGetProcAddress_v2(symbol: "cuGetProcAddress", ...) -> CUDA_SUCCESS',
        'cuGetProcAddress_v2(symbol: "cuDriverGetVersion", ...) -> CUDA_SUCCESS',
        version_line(SIMULATOR),
    )


@pytest.mark.parametrize("name", ["libcuda.so.1", LENIENT_DRIVER], ids=["usual name", "own path"])
def test_a_chosen_driver_with_no_soname_is_opened_before_the_machines(name):
    trace = record("open_and_call", name, driver=LENIENT_DRIVER, env={"LD_LIBRARY_PATH": MOCK_DRIVER.parent})
    assert trace.lines() == [version_line(LENIENT_DRIVER)]


def test_a_chosen_driver_with_no_soname_serves_a_linked_program():
    env = {"LD_LIBRARY_PATH": SIMULATOR.parent}
    trace = record("healthy/patterns", "optional_kernel", driver=LENIENT_DRIVER, env=env)
    assert trace.lines()[-1].endswith("CUDA_ERROR_NO_BINARY_FOR_GPU")


def test_with_preloading_alone_it_is_found_by_a_link_of_the_usual_name():
    Path("libcuda.so.1").symlink_to(LENIENT_DRIVER)
    trace = preload_and_open("libcuda.so.1", CUDUMP_DRIVER=LENIENT_DRIVER, LD_LIBRARY_PATH=Path.cwd())
    assert trace.lines() == [version_line(LENIENT_DRIVER)]
    assert not any("beside" in notice for notice in notices(trace.run.stderr))


def test_with_no_such_link_the_other_driver_is_not_traced_silently():
    trace = preload_and_open("libcuda.so.1", CUDUMP_DRIVER=LENIENT_DRIVER, LD_LIBRARY_PATH=MOCK_DRIVER.parent)
    assert trace.lines() == [version_line(MOCK_DRIVER)]
    assert_lines(
        notices(trace.run.stderr),
        "cudump: ...libcuda.so.1 is loaded beside the chosen driver ...liblenient.so, "
        "whose SONAME is not libcuda.so.1...",
    )
