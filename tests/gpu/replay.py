#!/usr/bin/env python3
"""Captures launches of real programs and replays them, and compares runs by their checksums.

Exits with 0 if every case passed, 1 if any failed, and 77 if there is no GPU.
"""

import argparse
import json
import shlex
import sys
import tempfile
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.installation import Installation
from harness.process import Command, Failure, Run, run
from harness.recording import private_caches, why_unavailable, workload_command
from harness.script import SKIPPED
from harness.toolkit import compile_cuda, why_no_gpu

KERNELS = Path(__file__).with_name("data_kernels.cu")


@dataclass(frozen=True)
class Bench:
    """The folder of one case, and the commands that it runs there."""

    installation: Installation
    folder: Path
    timeout: float

    def cudump(self, *arguments: str | Path, status: int = 0) -> Run:
        done = run([self.installation.program, *arguments], private_caches(self.folder), self.timeout)
        if done.status != status:
            raise Failure(f"{arguments[0]} gave {done.status}, not {status}\n{done.stdout[-2500:]}{done.stderr_tail()}")
        return done

    def record(self, name: str, command: Command, *options: str) -> Run:
        return self.cudump("run", "-o", self.folder / name, *options, "--", *command)

    def record_checksums(self, **commands: Command) -> list[Run]:
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda name: self.record(name, commands[name], "--checksums"), commands))

    def data_diff(self, status: int) -> dict[str, Any]:
        paths = self.folder / "a", self.folder / "b"
        self.cudump("diff", *paths, status=status)  # A failure shows the text.
        data: dict[str, Any] = json.loads(self.cudump("diff", *paths, "--json", status=status).stdout)["data"]
        if data["compared"] == 0 or data["one_sided"] != 0:
            raise Failure(f"checksums are missing: {data}")
        return data

    def replay_exactly(self, trace: str, least: int) -> str:
        """At the recorded addresses if the driver allows, and at others."""
        text = self.cudump("replay", self.folder / trace).stdout
        self.cudump("replay", self.folder / trace, "--relocate")
        working = text.count("equal bit for bit") - text.count("changed 0 bytes")
        if working < least:
            raise Failure(f"only {working} launches changed memory\n{text[-2000:]}")
        kernels = [line.partition(": ")[2][:40] for line in text.splitlines() if line.startswith("launch ")]
        return (
            f"{len(kernels)} launches equal bit for bit, {text.count('at the recorded addresses')} at the recorded"
            f" addresses, and all when relocated; the first is {kernels[0]}"
        )


def captured(workload: str, *kernels: str, least: int = 1) -> Callable[[Bench], str]:
    def case(bench: Bench) -> str:
        command = workload_command(workload, bench.folder)
        with ThreadPoolExecutor() as pool:
            untraced = pool.submit(run, command, private_caches(bench.folder / "untraced"), bench.timeout)
            traced = bench.record("trace", command, *(word for kernel in kernels for word in ("--capture", kernel)))
        if traced.value("RESULT") != untraced.result().value("RESULT"):
            raise Failure("capturing changes the result")
        if workload == "torch_graph" and "is not captured: it goes into a graph" not in traced.stderr:
            raise Failure(f"no note tells of the launch in the stream capture\n{traced.stderr_tail()}")
        return bench.replay_exactly("trace", least)

    return case


def pointers_and_edited_ptx(bench: Bench) -> str:
    bench.record("trace", [compile_cuda(KERNELS, bench.folder)], "--capture", "*")
    summary = bench.replay_exactly("trace", least=5)
    (bench.folder / "ptx").mkdir()
    ptx = compile_cuda(KERNELS, bench.folder / "ptx", "-ptx")
    replay: Command = ["replay", bench.folder / "trace", "--launch", "2", "--module", ptx, "--as", "f32"]
    bench.cudump(*replay)
    ptx.write_text(ptx.read_text().replace("mul.f32", "add.f32", 1))
    report = bench.cudump(*replay, status=1).stdout
    if "buffer 0 differs in 256 f32 values" not in report:
        raise Failure(f"the mismatch is not reported\n{report}")
    return f"{summary}\n{report}"


def same_data(workload: str) -> Callable[[Bench], str]:
    def case(bench: Bench) -> str:
        command = workload_command(workload, bench.folder)
        if workload != "torch_train":  # Both runs then find the compiled kernels.
            run(command, private_caches(bench.folder), bench.timeout).checked()
        runs = bench.record_checksums(a=command, b=command)
        if warning := next((line for line in runs[0].stderr.splitlines() if "no checksum" in line), None):
            raise Failure(warning)
        return f"{bench.data_diff(0)['compared']} copies and launches are equal; a run took {runs[0].seconds:.0f} s"

    return case


def changed_input(bench: Bench) -> str:
    command = [*workload_command("torch_train", bench.folder), "32", "1e-3"]
    bench.record_checksums(a=[*command, "1.0"], b=[*command, "1.5"])
    first = bench.data_diff(1)["first"]
    if not first["row"]["a"]["name"].startswith("cuMemcpyHtoD") or first["bytes_a"] != 4:
        raise Failure(f"the copy of the element is not the first difference: {first}")
    return bench.cudump("diff", bench.folder / "a", bench.folder / "b", status=1).stdout[:1200]


def changed_kernel(bench: Bench) -> str:
    (bench.folder / "wrong").mkdir()
    bench.record_checksums(
        a=[compile_cuda(KERNELS, bench.folder)], b=[compile_cuda(KERNELS, bench.folder / "wrong", "-DSLIGHTLY_WRONG")]
    )
    first = bench.data_diff(1)["first"]
    words = shlex.split(first["capture"])
    if words[:4] != ["cudump", "run", "--capture", "blend#1"] or not first["inputs_equal"]:
        raise Failure(f"the first launch of blend, with equal inputs, is not the first difference: {first}")
    bench.record("again", words[5:], *words[2:4])
    bench.replay_exactly("again", least=1)
    return bench.cudump("diff", bench.folder / "a", bench.folder / "b", status=1).stdout[:1500]


# A name starts with the workload that it needs, if any.
CASES: dict[str, Callable[[Bench], str]] = {
    "cupy_libs.raw_kernel": captured("cupy_libs", "scale"),
    "triton_add.kernel": captured("triton_add", "add"),
    "torch_train.elementwise": captured("torch_train", "*elementwise_kernel*#9", "*elementwise_kernel*#30"),
    "torch_train.one_step": captured("torch_train", *(f"*#{number}" for number in range(100, 145)), least=30),
    "torch_graph.cublas": captured("torch_graph", "*nvjet*", "*gemm*"),
    "torch_train.same_data": same_data("torch_train"),
    "torch_graph.same_data": same_data("torch_graph"),
    "cupy_libs.same_data": same_data("cupy_libs"),
    "torch_train.changed_input": changed_input,
    "pointers_and_edited_ptx": pointers_and_edited_ptx,
    "changed_kernel": changed_kernel,
}


def run_case(name: str, case: Callable[[Bench], str], bench: Bench) -> tuple[str, str]:
    if "." in name and (reason := why_unavailable(name.partition(".")[0])):
        return "skip", reason
    bench.folder.mkdir()
    try:
        return "ok", case(bench)
    except Failure as failure:
        return "FAIL", str(failure)


def main(cases: dict[str, Callable[[Bench], str]], description: str, alone: Collection[str] = ()) -> int:
    """The cases that need the GPU `alone` come last, one at a time."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--prefix", required=True, type=Installation.from_argument, help="holds bin/cudump and lib/")
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--jobs", type=int, default=len(cases), help="cases at a time")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for each run")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this folder, and keep the traces")
    options = parser.parse_args()
    if reason := why_no_gpu():
        print(f"skipped: {reason}")
        return SKIPPED
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="cudump-gpu-") as scratch, ThreadPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        together = [name for name in options.cases if name not in alone]
        for names in [together, *([name] for name in options.cases if name in alone)]:
            jobs = {
                pool.submit(run_case, name, cases[name], Bench(options.prefix, folder / name, options.timeout)): name
                for name in names
            }
            for job in as_completed(jobs):
                verdict, text = job.result()
                print(f"{jobs[job]:<26} {verdict:<4} {text.rstrip()}", flush=True)
                verdicts.append(verdict)
    print(f"{verdicts.count('ok')} passed, {verdicts.count('FAIL')} failed, {verdicts.count('skip')} skipped")
    return 1 if "FAIL" in verdicts else 0


if __name__ == "__main__":
    sys.exit(main(CASES, __doc__))
