"""Fixtures, and the rules on skipping. To run by hand: pytest tests/e2e, with CUDUMP_TEST_BUILD if not build/."""

import os
import shutil

import pytest

pytest.register_assert_rewrite("helpers")

from helpers import CUDA_INCLUDE, EMULATED, NO_GPU, SANITIZED  # noqa: E402

ALL_SKIPPED = 77


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test starts in an empty folder, with none of the user's settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("CUDUMP_", "SLURM_", "OMPI_COMM_", "PMI_")) or name in ("LD_PRELOAD", "RANK"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def nvcc():
    candidates = [*(folder / "bin/nvcc" for folder in CUDA_INCLUDE.parents[:3]), "nvcc"]
    found = next(filter(None, map(shutil.which, candidates)), None)
    if found is None:
        pytest.skip("needs nvcc, beside the CUDA headers or on PATH")
    return found


def pytest_collection_modifyitems(config, items):
    if marker := "unsanitized" if SANITIZED else "native" if EMULATED else None:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(marker)])
        items[:] = [item for item in items if not item.get_closest_marker(marker)]


def refuse_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") == "true" and NO_GPU not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"in CI only the lack of a GPU may skip a test: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    refuse_skip_in_ci((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    refuse_skip_in_ci((yield).get_result())


def pytest_sessionfinish(session, exitstatus):
    """Under CTest, a file of which nothing ran counts as skipped, not as passed."""
    stats = session.config.pluginmanager.get_plugin("terminalreporter").stats
    nothing_ran = "passed" not in stats and ("skipped" in stats or "deselected" in stats)
    if nothing_ran and exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        session.exitstatus = ALL_SKIPPED
