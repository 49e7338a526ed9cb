"""`check` on real runs on an H100.

healthy/ has the programs of tests/gpu/healthy, and the smaller ones also with `--api all`. In faulty/, a PyTorch
training loop was recorded with `run --no-modules`. At its fourth step it has a bad token id (assert; graph, in a CUDA
graph), or a Triton kernel with a bad stride (illegal; blocking, under CUDA_LAUNCH_BLOCKING=1). To make the fixture:

    CUDUMP_TEST_KEEP=healthy python3 tests/gpu/healthy_programs.py --prefix build
    tar --sort=name --owner=0 --group=0 -c healthy/*.driver healthy/{cu,n,r}*.all faulty | xz -9e > healthy_runs.tar.xz

A trace holds its command line, so record in a folder whose path may be published. In these it was replaced afterwards.
"""

import json
import tarfile

import pytest

from helpers import SOURCE, Trace, cudump
from patterns import report

ALSO_WITH_ALL_APIS = ["cuda_python", "cupy_memory", "nccl_distributed", "numba_streams", "runtime_features"]
PROGRAMS = [
    *ALSO_WITH_ALL_APIS,
    *("compiled_graphs", "generate_text", "jax_control_flow", "loader_processes"),
    *("serving_threads", "shared_tensors", "torch_libraries"),
]
HEALTHY = [f"{name}.driver" for name in PROGRAMS] + [f"{name}.all" for name in ALSO_WITH_ALL_APIS]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("healthy_runs")
    with tarfile.open(SOURCE / "tests/fixtures/healthy_runs.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(folder)
    return folder


def launched(call):
    return json.dumps(call["args"]["f"])


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_program_has_no_findings(runs, name):
    found = report(trace=runs / "healthy" / name)
    assert found["calls"] > 500
    assert (found["findings"], found["not_judged"]) == ([], [])


@pytest.mark.parametrize(
    ("name", "error", "count", "culprit"),
    [
        ("assert", "CUDA_ERROR_ASSERT", 108, "gather"),
        ("graph", "CUDA_ERROR_ASSERT", 25, "gather"),
        ("illegal", "CUDA_ERROR_INVALID_ADDRESS_SPACE", 109, "my_row_copy"),
    ],
)
def test_the_faulty_kernel_is_among_the_suspects(runs, name, error, count, culprit):
    (found,) = report(trace=runs / "faulty" / name)["findings"]
    assert found["message"].startswith(f"{error} comes from earlier work")
    assert len(found["related"]) == count
    assert any(culprit in launched(suspect["call"]) for suspect in found["related"])


def test_under_launch_blocking_it_is_named_alone(runs):
    (found,) = report(trace=runs / "faulty/blocking")["findings"]
    assert "comes from this launch of my_row_copy:" in found["message"]
    assert "my_row_copy" in launched(found["call"])
    assert found["related"] == []


def test_what_is_true_of_every_trace_is_only_in_about(runs):
    trace = Trace(runs / "healthy/runtime_features.driver")
    (remark,) = json.loads(trace.show("--about").stdout)["remarks"]
    assert "{INTEGRITY} are not traced" in remark
    assert [cudump(command, trace.folder).stderr for command in ("show", "stats", "check")] == [""] * 3


def test_the_fixture_has_no_gpu_code_and_nothing_private(runs):
    folders = list(runs.glob("*/*"))
    assert len(folders) == len(HEALTHY) + 4
    for folder in folders:
        assert len(list(folder.glob("blobs/*"))) == 1  # the schema
        for process in map(json.loads, Trace(folder).lines("--about")):
            assert set(process["environment"]) <= {"CUDA_HOME", "CUDA_VERSION", "CUDA_LAUNCH_BLOCKING"}
