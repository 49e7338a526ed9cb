#!/usr/bin/env python3
"""Checks doctor, and a job of four ranks under torchrun: its labels, diff --ranks and pack.

Exits with 0 if every check passed, 1 if any failed, and 77 if there is no GPU.
"""

import importlib.util
import json
import re
import sys
from pathlib import Path

from harness.installation import Installation
from harness.process import run
from harness.script import Verdicts, run_checks

# The ranks share one GPU, and rank 2 takes a step more.
RANK = """
import os, torch
rank = int(os.environ["RANK"])
x = torch.ones(4096, device="cuda")
for step in range(11 if rank == 2 else 10):
    x = x * 2
os.write(1, f"RESULT {rank} {os.getpid()} {x.sum().item()}\\n".encode())
"""


def check(cudump: Installation, folder: Path) -> Verdicts:
    doctor = run([cudump.program, "doctor"]).checked().stdout
    yield "\nGPU " in doctor and "\nyes  --capture" in doctor, doctor
    if importlib.util.find_spec("torch") is None:
        print(f"skip torchrun: {sys.executable} has no torch")
        return
    (folder / "rank.py").write_text(RANK)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=4", "--master-addr=127.0.0.1"]
    trace, packed = folder / "job", folder / "job.zip"
    job = run(cudump.recording_command(trace, [*torchrun, folder / "rank.py"])).checked()
    said = sorted((int(rank), int(pid)) for rank, pid in re.findall(r"RESULT (\d+) (\d+)", job.stdout))
    processes = map(json.loads, run([cudump.program, "show", trace, "--about"]).checked().stdout.splitlines())
    labels = sorted((each["rank"], each["pid"]) for each in processes if each["rank"] is not None)
    yield len(said) == 4 and labels == said, f"ranks and pids: {labels}"
    yield True, run([cudump.program, "pack", trace, "-o", packed, "--no-modules"]).checked().stdout
    report = run([cudump.program, "diff", "--ranks", packed])
    yield report.status == 1 and report.stdout.endswith("\nDeparting from the others: rank 2.\n"), report.stdout


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, check))
