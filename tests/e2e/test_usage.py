"""Help, and mistakes on the command line."""

import os
import re

import pytest

from helpers import assert_error, cudump


def test_usage_line_of_run_names_the_program():
    assert "cudump run [OPTIONS] [--] PROGRAM...\n" in cudump("run", "--help").stdout


def test_version():
    assert re.fullmatch(r"cudump \d+\.\d+\.\d+\n", cudump("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "command is required"),
        (["frob"], "unknown command frob"),
        (["a\nb"], "unknown command a"),
        (["run"], "PROGRAM is required"),
        (["run", "--"], "PROGRAM is required"),
        (["run", "-o"], "--output"),
        (["run", "--frob", "--", "true"], "unknown option --frob"),
        (["run", "--columns", "time,colour", "--", "true"], "colour"),
        (["run", "--sim", "--driver", "x", "--", "true"], "--sim and --driver"),
        (["show"], "TRACE"),
        (["show", "trace", "--frob"], "--frob"),
    ],
)
def test_mistake_gets_one_line(arguments, cause):
    assert_error(cudump(*arguments, status=2), cause)
    assert os.listdir() == []
