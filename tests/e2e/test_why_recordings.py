"""`why` on real runs of tests/gpu/faulty on an H200. To make the fixture:

    CUDUMP_TEST_KEEP=. python3 tests/gpu/faulty_programs.py --prefix build

Then delete every blob but the schema, since the others are kernel images, and pack the traces that are named here.
"""

import tarfile
from pathlib import Path

import pytest

from helpers import SOURCE
from scripts import why, why_json


def unpack(name, fixture="faulty_runs"):
    with tarfile.open(SOURCE / f"tests/fixtures/{fixture}.tar.xz") as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(members=[member for member in archive if member.name.split("/")[0] == name])
    return name


@pytest.mark.parametrize(
    ("name", "cause", "kernel", "line"),
    [
        ("train-default", "gpu-fault", "copy_rows", "train.py:16"),
        ("fault-illegal-breadcrumbs", "gpu-fault", "my_row_copy", "fault.py:50"),
        ("fault-graph-breadcrumbs", "gpu-assert", "vectorized_gather_kernel<16, long>", "model.py:30"),
        ("cupy_faults-offset-default", "gpu-fault", "shift_rows", "cupy_faults.py:25"),
        ("jax_faults-pallas-default", "gpu-fault", "place_block", "jax_faults.py:32"),
        ("jax_faults-pallas-breadcrumbs", "gpu-fault", "place_block", "jax_faults.py:32"),
        ("solver-null-default", "gpu-fault", "add_source", None),
        ("solver-assert-breadcrumbs", "gpu-assert", "verify", "solver.cu:63"),
        ("hang-default", "hang", "wait_for_peer", "hang.py:28"),
        ("hang-breadcrumbs", "hang", "wait_for_peer", "hang.py:28"),
    ],
)
def test_the_culprit_comes_first_and_with_breadcrumbs_alone(name, cause, kernel, line):
    answer = why_json(trace=unpack(name))
    first = answer["suspects"][0]
    assert (answer["cause"], first["kernel"]) == (cause, kernel)
    place = first["call"].get("line")
    assert (place and f"{Path(place['file']).name}:{place['line']}") == line
    if name.endswith("breadcrumbs"):
        assert [one["launches"] for one in answer["suspects"]] == [1]
    assert kernel in "\n".join(why(trace=name)[:4])


def test_the_readme_has_the_program_that_was_run():
    assert (SOURCE / "tests/gpu/faulty/train.py").read_text() in (SOURCE / "README.md").read_text()
