"""Running the patterns of tests/programs/healthy, and what `check` finds in them."""

import json
import re

import pytest

from helpers import CUDA_INCLUDE, PROGRAMS, cudump, record

LENIENT_DRIVER = PROGRAMS / "healthy/liblenient.so"
HEADER_VERSION = int(re.search(r"define CUDA_VERSION (\d+)", (CUDA_INCLUDE / "cuda.h").read_text())[1])
needs_cuda_13 = pytest.mark.skipif(HEADER_VERSION < 13000, reason="needs the headers of CUDA 13")


def run_pattern(words, **options):
    return record("healthy/patterns", *words.split(), driver=LENIENT_DRIVER, **options)


def report(*options, trace="trace"):
    result = cudump("check", trace, "--json", *options, status=None)
    assert result.returncode in (0, 1), result.stderr
    found = json.loads(result.stdout)
    assert result.returncode == bool(found["findings"])
    return found


def findings(*options, trace="trace"):
    """Each as its rule and function. A rule that was not judged would find nothing, so all must be."""
    found = report(*options, trace=trace)
    assert found["not_judged"] == []
    return named(found)


def named(found):
    return [f"{one['id']} {one['call']['name'].removesuffix('_v2')}" for one in found["findings"]]
