"""cudump doctor."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from helpers import BUILD, CUDA_INCLUDE, MOCK_CUPTI, MOCK_DRIVER, SIMULATOR, assert_error, cudump, execute


def doctor(*options, status=0, **env):
    result = cudump("doctor", "--json", *options, status=status, env=env)
    assert result.stderr == ""
    found = json.loads(result.stdout)
    assert all(part["works"] or part["detail"] for part in found["parts"])
    return found | {part["name"]: part for part in found["parts"]}


def test_the_simulator(tmp_path):
    found = doctor("--sim", TMPDIR=tmp_path, CUDUMP_ONLY="none", CUDUMP_DIR="mine", CUDUMP_INJECT="cuInit:error=1")
    version = int(re.search(r"define CUDA_VERSION (\d+)", (CUDA_INCLUDE / "cuda.h").read_text())[1])
    assert (found["driver"], found["header_version"], found["problem"]) == (str(SIMULATOR), version, None)
    assert found["driver_version"] == version
    assert found["devices"]
    assert found["--capture, --checksums, replay"]["detail"] == "the simulator runs no GPU code"
    assert os.listdir() == []
    text = cudump("doctor", "--sim").stdout
    assert f"Driver   {SIMULATOR} (the simulator)\n" in text
    assert text.endswith("\nTracing works.\n")


def test_the_driver_is_the_one_that_the_loader_finds():
    assert doctor(LD_LIBRARY_PATH=SIMULATOR.parent)["driver"] == str(SIMULATOR)


def test_a_driver_that_does_not_load():
    Path("libcuda.so.1").write_text("not a library")
    found = doctor(status=1, LD_LIBRARY_PATH=Path.cwd())
    assert found["driver"] is None
    assert "cannot load the CUDA driver" in found["problem"]
    assert found["--sim"]["works"]
    assert not found["--gpu-times"]["works"]


def test_functions_that_the_headers_lack():
    found = doctor("--driver", MOCK_DRIVER, status=1)
    assert "the driver lacks" in found["problem"]
    assert found["raw_functions"]
    declared = (BUILD / "generated/schema.json").read_text()
    for name in found["raw_functions"]:
        assert f'"{name}"' not in declared
        assert name in cudump("doctor", "--driver", MOCK_DRIVER, status=1).stdout


@pytest.mark.skipif(not MOCK_CUPTI.exists(), reason="needs the header of CUPTI 13")
def test_gpu_times_are_tried():
    assert doctor("--sim", CUDUMP_CUPTI=MOCK_CUPTI)["--gpu-times"]["works"]
    part = doctor("--sim", CUDUMP_CUPTI=SIMULATOR)["--gpu-times"]
    assert not part["works"]
    assert "is not CUPTI" in part["detail"]


def test_missing_programs():
    assert doctor("--sim", PATH="/nowhere")["checks under Valgrind"]["detail"] == "valgrind is not on PATH"


def test_an_incomplete_installation():
    Path("bin").mkdir()
    assert_error(execute(shutil.copy(BUILD / "bin/cudump", "bin"), "doctor", status=2), "libcudump.so is missing")
