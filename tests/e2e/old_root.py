"""What scripts/old-root.sh asks of each package, beside the tests of interception."""

import json
import os
import sys
from pathlib import Path

from helpers import BUILD, SOURCE, cudump, execute, record


def test_the_loader_is_that_of_glibc_2_28():
    assert os.confstr("CS_GNU_LIBC_VERSION") == "glibc 2.28"
    assert "/ld-2.28.so" in Path("/proc/self/maps").read_text()


def test_the_demo(tmp_path):
    trace = record(BUILD / "bin/saxpy", folder=tmp_path / "trace")
    assert "cuLaunchKernel" in trace.names()
    assert "Nothing went wrong" in cudump("why", trace.folder).stdout
    assert "Tracing works." in cudump("doctor", "--sim").stdout


def test_threads_and_forks(tmp_path):
    assert record("threads", 8, 1000, folder=tmp_path / "threads").names().count("cuDeviceGet") == 8000
    assert len({call["pid"] for call in record("forks", folder=tmp_path / "forks").calls()}) > 1


def test_native_stacks_need_no_new_function_of_the_loader(tmp_path):
    trace = record(BUILD / "bin/saxpy", options=["--stacks", "cuLaunchKernel"], folder=tmp_path / "trace")
    stack = trace.calls("cuLaunchKernel")[0]["stack"]
    assert "main" in [frame.get("function") for frame in stack]
    assert stack[0]["object"] == str(BUILD / "bin/saxpy")


def test_python_lines_and_the_reader(tmp_path):
    python = BUILD / "bin/python" if (BUILD / "bin/python").exists() else sys.executable
    script = tmp_path / "job.py"
    script.write_text("import cuda\ncuda.start()\ncuda.allocate(64)\n")
    trace = record(python, script, folder=tmp_path / "trace", env={"PYTHONPATH": SOURCE / "tests/programs/python"})
    reading = "import cudump, sys; print(cudump.open(sys.argv[1]).filter('cuMemAlloc')[0].args['bytesize'])"
    assert (
        execute(python, "-c", reading, trace.folder, env={"PYTHONPATH": BUILD / "lib/cudump/python"}).stdout == "64\n"
    )
    (call,) = map(json.loads, trace.lines("--json", "--frames", 9, "--only", "cuMemAlloc"))
    assert {"function": "<module>", "file": str(script), "line": 3} in call["python_stack"]


def test_the_wheel_is_small():
    (wheel,) = (SOURCE / "build").glob("cudump-*-py3-none-manylinux_2_28_x86_64.whl")
    assert wheel.stat().st_size < 15_000_000
