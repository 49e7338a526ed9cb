"""Tracing small Python programs, which use tests/programs/python/cuda.py as an installed package."""

import json
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

from helpers import SANITIZED, SOURCE, cudump, execute, record

SHARED_PYTHON = SOURCE / "build/conda/python-3.10"


def usual_python():
    """A sanitized tracer needs a program that starts the sanitizer first, so one is made around a libpython."""
    if not SANITIZED:
        return Path(sys.executable)
    program = Path("python").resolve()
    if not SHARED_PYTHON.exists():
        pytest.skip("needs conda-forge's Pythons: run scripts/setup-tests.sh")
    if not program.exists():
        source = (
            "int Py_BytesMain(int, char**); int main(int count, char** words) { return Py_BytesMain(count, words); }"
        )
        library = SHARED_PYTHON / "lib/libpython3.10.so"
        flags = ("-fsanitize=address", f"-Wl,-rpath,{library.parent}", "-o", program)
        execute("gcc", "-x", "c", "-", "-x", "none", library, *flags, input=source)
    return program


def write_script(text, name="job.py"):
    """Gives the variables to run it with. Its first line imports cuda, so the text starts at line 2."""
    packages = Path("site-packages").resolve()
    packages.mkdir(exist_ok=True)
    shutil.copy(SOURCE / "tests/programs/python/cuda.py", packages)
    Path(name).write_text("import cuda" + textwrap.dedent(text))
    # Python does not free its memory at exit.
    for_sanitizer = {"PYTHONHOME": SHARED_PYTHON, "ASAN_OPTIONS": "detect_leaks=0"} if SANITIZED else {}
    return for_sanitizer | {"PYTHONPATH": packages}


def record_script(text, *options, python=None, name="job.py", env=None, **run_options):
    variables = write_script(text, name) | (env or {})
    return record(python or usual_python(), "-S", name, options=options, env=variables, **run_options)


def line_of(part, name="job.py"):
    (number,) = [number for number, line in enumerate(Path(name).read_text().splitlines(), 1) if part in line]
    return number


def why(status=1, trace="trace"):
    lines = cudump("why", trace, status=status).stdout.splitlines()
    assert len(lines) <= 25
    return lines


def why_json(status=1, trace="trace"):
    return json.loads(cudump("why", trace, "--json", status=status).stdout)
