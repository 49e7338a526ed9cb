"""Diffs of real runs on an H200, recorded without modules by `tests/gpu/run_workloads.py --checks diff --keep DIR`."""

import tarfile

import pytest

from diffing import diff, report
from helpers import SOURCE
from test_why_recordings import unpack


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu_runs")
    with tarfile.open(SOURCE / "tests/fixtures/gpu_runs.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("workload", ["torch_train", "jax_mlp", "cupy_libs"])
def test_two_runs_are_the_same(runs, workload):
    assert "The runs are the same" in diff(runs / workload / "a", runs / workload / "b", status=0)


def test_the_report_does_not_depend_on_which_run_is_read_faster(runs):
    """Unrelated runs have many ties, and two releases know different things of one function."""
    jax, faulty = unpack("jax_autotuned.1", "tensor_runs"), unpack("jax_faults-pallas-breadcrumbs")
    for pair in ((jax, faulty), (runs / "jax_mlp/b", unpack("kernel_no_wait", "tensor_runs"))):
        assert len({diff(*pair, "--strict", "--json", status=1) for _ in range(8)}) == 1


def test_batch_size_is_in_the_first_lines(runs):
    lines = diff(runs / "torch_train/a", runs / "torch_train/batch_48", status=1).splitlines()
    factors = [line.split()[2] for line in lines[:15] if line.endswith("1.5")]
    assert factors == ["scalar", "shape"]
    assert any("implicit_convolve_sgemm" in line and "→ sm80_xmma_fprop" in line for line in lines[:15])
    assert "kernelParams[0]: 98304 → 147456" in [line.strip() for line in lines[:24]]


def test_learning_rate_is_in_the_first_lines(runs):
    lines = diff(runs / "torch_train/a", runs / "torch_train/faster", status=1).splitlines()
    assert "multi_tensor_apply_kernel" in lines[4]
    assert lines[4].endswith("-0.01 → -0.02")


def test_noise_shows_the_learning_rate_of_every_step(runs):
    a, b, faster = (runs / "torch_train" / name for name in ("a", "b", "faster"))
    rows = report(a, faster, "--noise", b, status=1)["summary"]
    found = [row for row in rows if (row["change"]["before"], row["change"]["after"]) == ("0xbc23d70a", "0xbca3d70a")]
    assert [row["count"] for row in found] == [20] * 6  # each step, for each tensor
    assert all("multi_tensor_apply_kernel" in row["kernel"] for row in found)
