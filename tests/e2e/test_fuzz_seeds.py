"""Each fuzz target links, and gets through its seeds."""

import sys
from pathlib import Path

import pytest

from helpers import BUILD, SOURCE, execute

TARGETS = [path.stem for path in SOURCE.glob("tests/fuzz/*.cpp") if path.stem != "run_seeds"]


@pytest.mark.parametrize("target", sorted(TARGETS))
def test_seeds(target, nvcc):
    Path("seeds").mkdir()
    execute(sys.executable, SOURCE / "tests/fuzz/seeds.py", target, BUILD, "seeds", env={"NVCC": nvcc})
    count = len(list(Path("seeds").iterdir()))
    assert count >= 4
    assert execute(BUILD / f"tests/fuzz/fuzz_{target}", "seeds").stdout == f"{count} seeds\n"
