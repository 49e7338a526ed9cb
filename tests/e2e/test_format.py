"""Traces that released versions have stored. Each must open whole, for good: add fixtures, and change none."""

import json
import lzma
import zipfile

import pytest

from computing import replay
from helpers import SOURCE, Trace, cudump

FIXTURES = SOURCE / "tests/fixtures"


def holds(found, stored):
    """A later version may add fields."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(found) == len(stored) and all(map(holds, found, stored))
    return found == stored


@pytest.fixture(params=["file", "folder"])
def trace(request):
    if request.param == "file":
        return Trace(FIXTURES / "format-1.zip")
    with zipfile.ZipFile(FIXTURES / "format-1.zip") as archive:
        archive.extractall()
    return Trace("format-1")


def test_format_1_has_its_processes_and_calls(trace):
    with lzma.open(FIXTURES / "format-1.jsonl.xz", "rt") as lines:
        stored = [json.loads(line) for line in lines]
    found = [json.loads(line) for line in trace.lines("--about") + trace.lines("--json")]
    assert len(found) == len(stored) > 1000
    for now, then in zip(found, stored, strict=True):
        assert holds(now, then), (now, then)


def test_format_1_has_its_modules_captures_and_checksums(trace):
    assert "kernel scale" in cudump("modules", trace.folder, "--rank", 0).stdout
    assert "equal bit for bit" in replay(folder=trace.folder).stdout
    report = json.loads(cudump("diff", trace.folder, "--rank", 0, "--rank-b", 1, "--json", status=1).stdout)
    assert "scale#2" in report["data"]["first"]["capture"]
