"""cudump reduce, and the programs that it writes, on the simulator."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from computing import KERNELS, SPOILING_DRIVER, on_spoiling_driver, replay, replayable
from helpers import CUDA_INCLUDE, SIMULATOR, Trace, assert_error, background, cudump, execute, record


def fault_in(kernel):
    return {"CUDUMP_SIM_STALL": f"{kernel}:1:700"}


def reduce(*options, status=0, folder="trace", **variables):
    return cudump("reduce", folder, "-o", "small", "--sim", *options, status=status, env=KERNELS | variables)


def build_and_run(driver_folder=SIMULATOR.parent, status=1, **variables):
    execute("g++", "-Wall", "-Werror", "main.cpp", f"-I{CUDA_INCLUDE}", f"-L{SIMULATOR.parent}", "-lcuda", cwd="small")
    return execute("small/a.out", status=status, env=KERNELS | {"LD_LIBRARY_PATH": driver_folder} | variables).stdout


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("step", "kernel"),
    [("chase", "chase"), ("packed", "packed"), ("tally", "tally"), ("shape", "shape"), ("mapped", "scale"),
     ("graph", "scale"), ("shared", "scale"), ("streams", "scale"), ("updated", "scale"), ("threads", "scale")],
)  # fmt: skip
def test_a_fault_becomes_a_small_trace_and_a_program(step, kernel):
    replayable("pool" if kernel != "scale" else "large", step)
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in reduce(**fault_in(kernel)).stdout
    names = Trace("small/trace").names()
    assert len(names) <= 20
    assert names.count("cuLaunchKernel") <= 1
    assert "The fault is that of the recording" in replay("--all", folder="small/trace", **fault_in(kernel)).stdout
    assert build_and_run(**fault_in(kernel)) == "cuCtxSynchronize: CUDA_ERROR_ILLEGAL_ADDRESS\n"
    assert execute("small/a.out", env=KERNELS | {"LD_LIBRARY_PATH": SIMULATOR.parent}).stdout == "no failure\n"
    assert {path.name for path in Path("small").iterdir()} - {"data"} == {"a.out", "main.cpp", "modules", "trace"}


@pytest.mark.unsanitized
def test_a_difference_between_two_drivers_is_reduced():
    replayable("chase", "train")
    assert (
        "cuLaunchKernel of scale, is the first to leave other data"
        in on_spoiling_driver("reduce", "-o", "small", status=0).stdout
    )
    assert build_and_run(status=0) == "no failure\n"
    spoilt = {"LD_PRELOAD": SPOILING_DRIVER, "SPOILT_KERNEL": "scale", "SPOILT_OFFSET": 20}
    assert build_and_run(**spoilt).startswith("wrong data: byte 4 ")
    shutil.rmtree("trace")
    shutil.move("small/trace", "trace")
    replay("--all")
    on_spoiling_driver("replay", "--all", status=1)


def test_an_archive_is_reduced_and_why_reads_the_result():
    replayable("scale")
    cudump("pack", "trace")
    reduce(folder="trace.zip", CUDUMP_SIM_STALL="scale:1:700")
    assert cudump("why", "small/trace", status=1).stdout.startswith("The GPU faulted, in scale")


def test_work_that_the_failure_needs_is_kept():
    """The simulator counts launches, so no saved contents can stand for the first two."""
    replayable("chase", "scale")
    reduce(CUDUMP_SIM_STALL="scale:3:700")
    assert [call["name"] for call in Trace("small/trace").calls()].count("cuLaunchKernel") == 3
    assert "chase" not in Path("small/main.cpp").read_text()


def test_a_run_that_does_not_fail_is_not_reduced():
    replayable("scale")
    assert_error(reduce(status=2), "no fault", "--reference")
    assert_error(on_spoiling_driver("reduce", "-o", "small", kernel="no_such", status=2), "the same data")
    assert not Path("small").exists()


def test_a_kernel_that_never_ends_meets_the_time_limit():
    replayable("scale")
    assert_error(reduce("--time-limit", "1", status=2, CUDUMP_SIM_STALL="scale:1:0"), "time limit")


def reducing(kernel_run, **options):
    variables = {name: str(value) for name, value in KERNELS.items()} | {"CUDUMP_SIM_STALL": kernel_run}
    words = ["reduce", "trace", "-o", "small", "--sim"]
    return background(*words, stderr=subprocess.PIPE, env=os.environ | variables, **options)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_writes_the_least_that_has_failed(interruption):
    """No launch can be removed, and it would take thousands of replays to learn that."""
    replayable(*["train"] * 100)
    with reducing("scale:1200:700", preexec_fn=lambda: signal.signal(interruption, signal.SIG_DFL)) as process:
        assert any("calls left" in line for line in process.stderr)
        process.send_signal(interruption)  # twice, as `timeout` does
        time.sleep(0.001)
        os.killpg(process.pid, interruption)
        assert "interrupted, so more might be removed" in process.communicate()[1]
        assert process.returncode == 0
    assert not Path("small/.scratch").exists()
    assert "fault is that of the" in replay("--all", folder="small/trace", CUDUMP_SIM_STALL="scale:1200:700").stdout


def test_an_early_interruption_leaves_nothing():
    replayable("scale")
    with reducing("scale:1:0") as process:
        while process.poll() is None and not Path("small/.scratch").exists():
            time.sleep(0.01)
        process.terminate()
        assert "interrupted before a smaller run" in process.communicate()[1]
        assert process.returncode == 2
    assert not Path("small").exists()


def test_bad_input_is_refused_and_nothing_is_lost():
    record("computes", "scale", folder="plain", env=KERNELS)
    assert_error(reduce(folder="plain", status=2), "--replayable")
    replayable("scale")
    assert_error(reduce("--time-limit", "soon", status=2), "whole number of seconds")
    assert_error(reduce("--reference", "trace/cudump-trace", status=2), "as the driver")
    assert_error(cudump("reduce", "trace", status=2), "-o")
    Path("small").mkdir()
    Path("small/main.cpp").write_text("mine")
    assert_error(reduce(status=2, **fault_in("scale")), "not empty")
    assert Path("small/main.cpp").read_text() == "mine"


def test_a_program_passes_registered_memory_by_its_new_address():
    replayable("shared")
    reduce(CUDUMP_SIM_STALL="scale:5:700")
    assert "CUdeviceptr parameter0 = host" in Path("small/main.cpp").read_text()
