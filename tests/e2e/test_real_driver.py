"""NVIDIA's own driver library, which loads and answers without a GPU."""

import json
import re

import pytest

from helpers import BUILD, CUDA_INCLUDE, PROGRAMS, SOURCE, cudump, execute, exported_symbols, record


@pytest.fixture
def driver(tmp_path, monkeypatch):
    # A sanitized build shares the download of the ordinary one.
    places = [build / "conda/cuda-compat/cuda-compat/libcuda.so.1" for build in (BUILD, SOURCE / "build")]
    library = next((place for place in places if place.exists()), None)
    if library is None:
        pytest.skip(f"needs conda-forge's cuda-compat at {places[0]}; make test installs it if there is micromamba")
    # The driver is to find neither a GPU nor an MPS server, even on a machine that has them.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(tmp_path))
    return library


@pytest.mark.unsanitized
def test_program_built_by_nvcc(tmp_path, driver, nvcc):
    program = tmp_path / "program"
    execute(nvcc, SOURCE / "tests/programs/support/static_runtime.cu", "-o", program)
    untraced = execute(program, env={"LD_LIBRARY_PATH": driver.parent}, status=None)
    assert untraced.returncode > 0

    trace = record(program, driver=driver, status=untraced.returncode)
    names = trace.names()
    assert 400 <= names.count("cuGetProcAddress_v2") <= 500
    assert "cuGetExportTable" in names
    assert trace.calls("cuInit")[0]["result"].startswith("CUDA_ERROR_")


def test_every_export_is_traced_and_behaves_as_untraced(driver):
    exports = [name for name in exported_symbols(driver) if re.match("cu[A-Z]", name)]
    assert len(exports) > 600
    untraced = execute(PROGRAMS / "call_exports", *exports, env={"LD_LIBRARY_PATH": driver.parent})
    trace = record("call_exports", *exports, driver=driver)
    assert set(exports) - set(trace.names()) == set()
    assert trace.run.stdout.splitlines() == untraced.stdout.splitlines()


@pytest.mark.unsanitized
def test_the_real_runtime_nests_the_real_driver(driver):
    runtimes = [path for folder in ("lib64", "lib") for path in (CUDA_INCLUDE.parent / folder).glob("libcudart.so.*")]
    if not runtimes:
        pytest.skip("needs libcudart beside the CUDA headers")
    trace = record("apis/runtime_user", "open", runtimes[0], driver=driver, options=["--api", "runtime"])
    assert trace.calls("cudaSetDevice")[0]["result"].startswith("cudaError")
    assert trace.calls("cuInit")[0]["depth"] == 1


@pytest.mark.unsanitized
def test_doctor_names_its_version_and_what_it_has_that_the_headers_lack(driver):
    found = json.loads(cudump("doctor", "--driver", driver, "--json", status=1).stdout)
    assert (found["driver"], found["driver_version"]) == (str(driver.resolve()), 13020)
    assert found["problem"].startswith("cuInit gives CUDA_ERROR_")
    declared = {function["name"] for function in json.loads((BUILD / "generated/schema.json").read_text())["functions"]}
    exported = {name for name in exported_symbols(driver) if re.match("cu[A-Z]", name)}
    assert set(found["raw_functions"]) == exported - declared
