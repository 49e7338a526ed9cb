"""The generator refuses wrong annotations, and leaves nothing unexplained."""

import json
import shutil
from pathlib import Path

import pytest

from helpers import BUILD, CODEGEN, CUDA_INCLUDE, SOURCE, execute

HEADER_VERSION = json.loads((BUILD / "generated/schema.json").read_text())["header_version"]
pytestmark = pytest.mark.skipif(HEADER_VERSION != 13000, reason="the annotations are strict only for CUDA 13.0")


def generate(annotation, status):
    shutil.copytree(SOURCE / "annotations", "annotations")
    Path("annotations/driver/wrong.toml").write_text(annotation)
    folders = [CUDA_INCLUDE, SOURCE / "dark_api/declarations", SOURCE / "annotations"]
    flags = [*(f"-isystem{folder}" for folder in folders), f"-idirafter{SOURCE}/codegen/stand_ins"]
    return execute(CODEGEN, "annotations", "out", "--core-only", *flags, status=status)


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ('[function.cuMemAlloc]\npointer = "out"', "has no argument or field pointer"),
        ('[struct.CUlaunchConfig]\nattributes = "in"', "has no argument or field attributes"),
        ('[function.cuMemAlloc_v2]\ndptr = "count=length"', "there is no argument, field or constant length"),
        ('[function.cuMemAlloc_v2]\ndptr = "output"', "there is no word output"),
    ],
)
def test_a_mistake_is_reported_with_file_and_line(annotation, message):
    error = generate(annotation, status=1).stderr
    assert error.startswith("codegen: annotations/driver/wrong.toml:2: ")
    assert message in error


def test_nothing_is_unclassified():
    report = (BUILD / "generated/unclassified.txt").read_text().splitlines()
    assert [line for line in report if line.startswith(("driver:", "export_tables:"))] == []


def test_the_report_lists_a_pointer_with_no_annotation():
    generate('[function.cuMemAlloc_v2]\ndptr = ""', status=0)
    assert "driver: pointer cuMemAlloc_v2: CUdeviceptr *dptr" in Path("out/unclassified.txt").read_text().splitlines()
