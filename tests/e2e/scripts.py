"""Tracing small Python programs, which use tests/programs/python/cuda.py as an installed package."""

import json
import shutil
import sys
import textwrap
from pathlib import Path

from helpers import SANITIZED, SOURCE, cudump, execute, record


def environment_for_python():
    """Python is not built with the sanitizer that the tracer may need, and does not free its memory at exit."""
    if not SANITIZED:
        return {}
    libraries = [execute("g++", f"-print-file-name={name}").stdout.strip() for name in ("libasan.so", "libstdc++.so")]
    return {"LD_PRELOAD": ":".join(libraries), "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"}


def write_script(text, name="job.py"):
    """Gives the variables to run it with. Its first line imports cuda, so the text starts at line 2."""
    packages = Path("site-packages").resolve()
    packages.mkdir(exist_ok=True)
    shutil.copy(SOURCE / "tests/programs/python/cuda.py", packages)
    Path(name).write_text("import cuda" + textwrap.dedent(text))
    return environment_for_python() | {"PYTHONPATH": packages}


def record_script(text, *options, python=sys.executable, name="job.py", env=None, **run_options):
    variables = write_script(text, name) | (env or {})
    return record(python, "-S", name, options=options, env=variables, **run_options)


def line_of(part, name="job.py"):
    (number,) = [number for number, line in enumerate(Path(name).read_text().splitlines(), 1) if part in line]
    return number


def why(status=1, trace="trace"):
    lines = cudump("why", trace, status=status).stdout.splitlines()
    assert len(lines) <= 25
    return lines


def why_json(status=1, trace="trace"):
    return json.loads(cudump("why", trace, "--json", status=status).stdout)
