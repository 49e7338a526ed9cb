"""Recording variations of one job, and comparing them."""

import json

from helpers import cudump, record


def run_job(folder, *variations, **environment):
    record("variations", *variations, folder=folder, env=environment)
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
