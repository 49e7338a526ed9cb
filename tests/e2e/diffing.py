"""Recording variations of one job, and comparing them."""

import json
import shutil

from helpers import SOURCE, cudump, record
from scripts import usual_python, write_script


def run_job(folder, *variations, **environment):
    record("variations", *variations, folder=folder, env=environment)
    return folder


def train(folder, *changes):
    variables = write_script("")
    shutil.copy(SOURCE / "tests/programs/python/framework.py", "site-packages")
    shutil.copy(SOURCE / "tests/programs/python/trainer.py", ".")
    record(usual_python(), "-S", "trainer.py", *changes, folder=folder, env=variables)
    return folder


def diff(*arguments, status, **options):
    result = cudump("diff", *arguments, status=status, **options)
    assert result.stderr == ""
    return result.stdout


def report(*arguments, status):
    found = json.loads(diff(*arguments, "--json", status=status))
    assert found["different"] is bool(status)
    return found


def summary(*arguments):
    """The differences of two runs that must differ, as (edit, function, path, count)."""
    rows = report(*arguments, status=1)["summary"]
    return [(row["edit"], row["function"], row["change"]["path"], row["count"]) for row in rows]


def section(text, title):
    (found,) = [part for part in text.split("\n\n") if part.startswith(title)]
    return [line.strip() for line in found.splitlines()[1:]]
