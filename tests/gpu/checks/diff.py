"""Two runs of a workload are the same. In torch_train, another batch size and another learning rate are found."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.process import Failure
from harness.recording import Recording, record_again

FIRST_SCREEN = 24


def _expect(recording: Recording, status: int, *arguments: str | Path) -> list[str]:
    command = [recording.cudump.program, "diff", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=recording.timeout)
    lines = (done.stdout + done.stderr).splitlines()
    if done.returncode != status:
        raise Failure("\n".join([f"diff gave {done.returncode}, not {status}", *lines[-12:]]))
    return lines


def check(recording: Recording) -> str:
    runs: dict[str, list[str]] = {"a": [], "b": []}
    if recording.workload == "torch_train":
        runs |= {"batch_48": ["48"], "faster": ["32", "0.002"]}
    with ThreadPoolExecutor() as pool:
        a, b, *changed = pool.map(lambda name: record_again(recording, name, *runs[name]), runs)
    verdict = _expect(recording, 0, a, b)[-1]
    if not changed:
        return verdict

    batch_48, faster = changed
    # The first kernel that sees the batch fills its 3 x 32 x 32 inputs.
    if not any("98304 → 147456" in line for line in _expect(recording, 1, a, batch_48)[:FIRST_SCREEN]):
        raise Failure("the first changed call of a larger batch is not on the first screen")
    _expect(recording, 0, a, faster)
    # Adam's first step size, -lr / (1 - 0.9), as a float.
    if not any("0xbc23d70a → 0xbca3d70a" in line for line in _expect(recording, 1, a, faster, "--noise", b)):
        raise Failure("--noise does not find the learning rate")
    return f"{verdict}; batch size and learning rate found"
