"""What the scripts of the GPU suite share."""

import argparse
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from harness.installation import Installation
from harness.process import Failure
from harness.toolkit import why_no_gpu

SKIPPED = 77
Verdicts = Iterable[tuple[bool, str]]


def run_checks(description: str, checks: Callable[[Installation, Path], Verdicts]) -> int:
    """Runs checks in a temporary folder. Gives 0 if all passed, 1 if not, and SKIPPED if there is no GPU."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--prefix", required=True, type=Installation.from_argument, help="holds bin/cudump and lib/")
    cudump = parser.parse_args().prefix
    if reason := why_no_gpu():
        print(f"skipped: {reason}")
        return SKIPPED
    outcomes = []

    def tell(passed: bool, text: str) -> None:
        outcomes.append(passed)
        print("ok  " if passed else "FAIL", text, flush=True)

    try:
        with tempfile.TemporaryDirectory(prefix="cudump-gpu-") as folder:
            for verdict in checks(cudump, Path(folder).resolve()):
                tell(*verdict)
    except Failure as failure:
        tell(False, str(failure))
    return 0 if all(outcomes) else 1
