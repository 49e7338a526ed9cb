"""With every API and option on, the result is the same, `check` is clean, and launches nest under library calls."""

import json
from collections import Counter
from pathlib import Path

from checks.misuse import expect_clean
from harness.process import Failure, stream_lines
from harness.recording import Recording, run_again

EVERYTHING = {
    "CUDUMP_API": "runtime,cublas,cudnn,nccl,cufft",
    "CUDUMP_STACKS": "cuLaunchKernel*",
    "CUDUMP_GPU_TIMES": "1",
    "CUDUMP_NVTX": "1",
}
FOR_FAULTS = {"CUDUMP_BREADCRUMBS": "1", "CUDUMP_GPU_CORE": "1"}
LIBRARIES = ("cublas", "cudnn", "nccl", "cufft")
MUST_LAUNCH = {"torch_train": ("cublas", "cudnn")}


def _launches_beneath(recording: Recording, trace: Path) -> Counter[str]:
    """For each library, the driver's launches that one of its calls encloses."""
    counts: Counter[str] = Counter()
    enclosing: dict[tuple[int, int], list[str]] = {}
    for line in stream_lines([recording.cudump.program, "show", trace, "--json"]):
        call = json.loads(line)
        names = enclosing.setdefault((call["pid"], call["tid"]), [])
        del names[call["depth"] :]
        if call["name"].startswith("cuLaunchKernel"):
            counts.update(library for library in LIBRARIES if any(name.startswith(library) for name in names))
        names.append(call["name"])
    return counts


def check(recording: Recording) -> str:
    trace = recording.folder / "everything"
    traced = run_again(recording, trace, variables=EVERYTHING)
    (recording.folder / "everything.stderr").write_text(traced.stderr)
    result = traced.checked("the run with everything on").value("RESULT")
    untraced = recording.untraced.checked("the untraced run").value("RESULT")
    if result != untraced:
        raise Failure(f"{result} with everything on, but {untraced} untraced")
    for_faults = recording.folder / "for_faults"
    watched = run_again(recording, for_faults, variables=FOR_FAULTS).checked("the run with breadcrumbs").value("RESULT")
    if watched != untraced:
        raise Failure(f"{watched} with --breadcrumbs and --gpu-core, but {untraced} untraced")
    expect_clean(recording, for_faults)
    launches = _launches_beneath(recording, trace)
    for library in MUST_LAUNCH.get(recording.workload, ()):
        if not launches[library]:
            raise Failure(f"no launch is beneath a {library} call")
    return f"{result} in {traced.seconds:.0f} s, launches beneath {dict(launches)}; {expect_clean(recording, trace)}"
