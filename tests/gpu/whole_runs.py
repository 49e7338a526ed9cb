#!/usr/bin/env python3
"""Replays whole runs, reduces a fault, traces a spoilt result, and compares counters with Nsight Compute's.

Exits with 0 if every case passed, 1 if any failed, and 77 if there is no GPU.
"""

import csv
import re
import sys
from collections.abc import Callable
from pathlib import Path

from harness.process import Failure, run
from harness.recording import workload_command
from harness.toolkit import compile_cuda, cuda_include
from replay import Bench, main

HERE = Path(__file__).parent
TRIES = 10
WORKLOADS = [
    "torch_train",
    "torch_graph",
    "torch_transformer",
    "jax_mlp",
    "cupy_libs",
    "triton_add",
    "torch_launch_bound",
]
COUNTERS = ["dram__bytes_read.sum", "dram__bytes_write.sum", "smsp__inst_executed.sum"]


def replay_often(bench: Bench) -> str:
    reports = [bench.cudump("replay", bench.folder / "trace", "--all").stdout for _ in range(TRIES)]
    bench.cudump("replay", bench.folder / "trace", "--all", "--relocate")
    if "Compared 0 B" in reports[0]:
        raise Failure(f"nothing was compared\n{reports[0][-500:]}")
    at_recorded = sum("at the recorded addresses" in report for report in reports)
    return f"{TRIES} of {TRIES} agree, {at_recorded} at the recorded addresses. {reports[0].splitlines()[-2]}"


def replayed(workload: str) -> Callable[[Bench], str]:
    def case(bench: Bench) -> str:
        bench.record("trace", workload_command(workload, bench.folder), "--replayable")
        return replay_often(bench)

    return case


def loader(bench: Bench) -> str:
    bench.record("trace", [sys.executable, HERE / "tensors/image_loader.py"], "--replayable")
    return replay_often(bench)


def many_features(bench: Bench) -> str:
    program = compile_cuda(HERE / "replayed/many_features.cu", bench.folder)
    if bench.record("trace", [program], "--replayable").stdout != run([program]).stdout:
        raise Failure("recording changes the result")
    return replay_often(bench)


def build(*arguments: str | Path) -> None:
    stubs = [f"-L{folder}" for folder in cuda_include().parent.glob("lib*/stubs")]
    run(["g++", f"-I{cuda_include()}", *arguments, *stubs, "-lcuda", "-ldl"]).checked()


def reduced_fault(bench: Bench) -> str:
    script = HERE / "faulty/fault.py"
    bench.cudump("run", "-o", bench.folder / "trace", "--replayable", "--", sys.executable, script, "illegal", status=1)
    error = re.findall(r"CUDA_ERROR_\w+", bench.cudump("why", bench.folder / "trace", status=1).stdout)[0]
    bench.cudump("replay", bench.folder / "trace", "--all")
    small = bench.folder / "small"
    reduced = bench.cudump("reduce", bench.folder / "trace", "-o", small)
    build(small / "main.cpp", "-o", small / "a.out")
    if error not in (printed := run([small / "a.out"]).stdout):
        raise Failure(f"the run had {error}, and the program says {printed}")
    replay = [bench.installation.program, "replay", small / "trace", "--all", "--relocate"]
    for command in ([small / "a.out"], replay):
        if "at my_row_copy" not in (report := run(["compute-sanitizer", *command]).stdout):
            raise Failure(f"the sanitizer blames no my_row_copy\n{report[:800]}")
    return f"{error} in {reduced.seconds:.1f} s: {reduced.stdout.splitlines()[0]}"


def spoilt_result(bench: Bench) -> str:
    """The shim spoils an activation in the middle of each training step."""
    shim = bench.folder / "shim.so"
    build("-shared", "-fPIC", HERE.parent / "programs/support/spoiling_driver.cpp", "-o", shim)
    bench.record("trace", workload_command("torch_train", bench.folder), "--replayable", "--checksums")
    spoiling = {"SPOILT_KERNEL": "launch_clamp_scalar", "SPOILT_PARAMETER": "2"}
    program, trace, small = bench.installation.program, bench.folder / "trace", bench.folder / "small"
    replay = run([program, "replay", trace, "--all", "--driver", shim], spoiling)
    if replay.status != 1 or "launch_clamp_scalar" not in replay.stdout.partition("DIFFERENT")[2]:
        raise Failure(f"the kernel is not named\n{replay.stdout[-800:]}{replay.stderr_tail()}")
    reduced = run([program, "reduce", trace, "-o", small, "--driver", shim], spoiling).checked()
    build(small / "main.cpp", "-o", small / "a.out")
    run([small / "a.out"]).checked()
    if "wrong data" not in run([small / "a.out"], spoiling | {"LD_PRELOAD": str(shim)}).stdout:
        raise Failure("the program does not show the difference")
    return f"{replay.stdout.partition('DIFFERENT')[2][:200]}\n{reduced.stdout.splitlines()[0]}"


def counters(bench: Bench) -> str:
    program = compile_cuda(HERE / "replayed/three_kernels.cu", bench.folder)
    table = run(["ncu", "--csv", "--print-units", "base", "--metrics", ",".join(COUNTERS), program]).checked().stdout
    rows = csv.DictReader(line for line in table.splitlines() if line.startswith('"'))
    theirs = [float(row["Metric Value"].replace(",", "")) for row in rows]
    bench.record("trace", [program], "--replayable", "--capture", "*")
    bench.cudump("replay", "--counters", "help")
    lines = []
    for options in ([], ["--all"]):
        report = bench.cudump("replay", bench.folder / "trace", *options, "--counters", ",".join(COUNTERS)).stdout
        ours = [float(number) for number in re.findall(r"\.sum +([\d.]+)", report)]
        errors = [one / other - 1 for one, other in zip(ours, theirs, strict=True)]
        lines.append(" ".join(f"{error:+.1%}" for error in errors))
        if max(map(abs, errors)) > 0.05:
            raise Failure(f"the counters are {ours}, and Nsight Compute's {theirs}")
    return "against Nsight Compute: " + "; with --all: ".join(lines)


CASES: dict[str, Callable[[Bench], str]] = {f"{name}.whole": replayed(name) for name in WORKLOADS} | {
    "torch_train.loader": loader,
    "many_features": many_features,
    "triton_add.fault": reduced_fault,
    "torch_train.spoilt": spoilt_result,
    "counters": counters,
}

if __name__ == "__main__":
    sys.exit(main(CASES, __doc__, alone=["counters"]))
