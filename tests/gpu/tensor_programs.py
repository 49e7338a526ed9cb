#!/usr/bin/env python3
"""What cudump makes of PyTorch's tensors: quiet diffs, races, the peak of memory, checksums and the first NaN.

CUDUMP_TEST_PARTS chooses some of loaders, races and data. With CUDUMP_TEST_KEEP=DIR, the traces are left there.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from harness.installation import Installation
from harness.process import Command, Failure, Run, Variables, run
from harness.script import run_checks

FOLDER = Path(__file__).resolve().parent / "tensors"
TRAINING = FOLDER / "mixed_training.py"
LOADERS = ["image_loader", "prefetch_loader", "text_loader"]
EXPANDABLE: Variables = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
# So many runs at once also load every core.
EQUAL_PAIRS, AT_ONCE, PATIENCE = 10, 20, 150
RACES = ["no_wait", "no_record", "kernel_no_wait", "d2h_no_wait"]
MISUSES = ["in_place", "side_starts_early", "product_not_awaited", "reused_early", "graph_outlives_input"]
HEALTHY_TRAINING = [
    *(f"type={kind} attention={way}" for kind in ("bfloat16", "float16") for way in ("flash", "added", "filled")),
    "exact=1 attention=filled",
    *(f"type=float16 length={length} steps=12" for length in (77, 333, 501)),
]
FAULTS = ["fault=root", "fault=overflow", "fault=element", "fault=product type=float16", "fault=root type=float16"]
Verdict = tuple[bool, str]
Recorded = Future[tuple[Path, Run]]
Judgement = Callable[[], Verdict]


class Trial:
    """Each part starts its recordings, and gives what judges them once they have ended."""

    def __init__(self, cudump: Installation, traces: Path, pool: ThreadPoolExecutor) -> None:
        self.cudump = cudump
        self.traces = traces
        self.pool = pool

    def record(
        self, name: str, script: Path, words: str = "", option: str = "", env: Variables | None = None
    ) -> Recorded:
        trace = self.traces / re.sub("[ =]", "-", name)
        recorder: Command = [self.cudump.program, "run", "-o", trace, *option.split(), "--"]
        command: Command = [*recorder, sys.executable, script, *words.split()]
        return self.pool.submit(lambda: (trace, run(command, env, PATIENCE).checked(name)))

    def ask(self, command: str, *recorded: Recorded, options: str = "") -> Run:
        return run([self.cudump.program, command, *(one.result()[0] for one in recorded), *options.split()])

    def expect(self, status: int, command: str, *recorded: Recorded, pattern: str = "", lines: int = 25) -> Judgement:
        def judge() -> Verdict:
            answer = self.ask(command, *recorded)
            start = "\n".join(line[:200] for line in answer.stdout.splitlines()[:lines])
            is_right = answer.status == status and re.search(pattern, start) is not None
            title = f"{command} {recorded[-1].result()[0].name}: exit {answer.status}"
            return is_right, title if is_right else f"{title}\n{start}"

        return judge

    def expect_equal(self, runs: list[Recorded]) -> Judgement:
        def judge() -> Verdict:
            different = [found for other in runs[1:] if (found := self.ask("diff", runs[0], other)).status != 0]
            title = f"{runs[0].result()[0].name}: {EQUAL_PAIRS - len(different)} of {EQUAL_PAIRS} pairs are the same"
            return not different, "\n".join([title, *(different[0].stdout.splitlines()[3:15] if different else [])])

        return judge

    def expect_peak(self, recorded: Recorded) -> Judgement:
        def judge() -> Verdict:
            (device,) = json.loads(self.ask("stats", recorded, options="--memory --json").stdout)["memory"]
            ours, theirs = device["tensors"]["peak"]["bytes"], int(recorded.result()[1].value("allocated"))
            return abs(ours - theirs) <= theirs / 100, f"a peak of {ours} bytes, where PyTorch has {theirs}"

        return judge

    def loaders(self) -> Iterator[Judgement]:
        for name in LOADERS:
            script = FOLDER / f"{name}.py"
            for way, env in (("expandable", EXPANDABLE), ("usual", {})):
                runs = [
                    self.record(f"{name}.{way}.{n}", script, "", "--no-modules", env) for n in range(EQUAL_PAIRS + 1)
                ]
                yield self.expect_equal(runs)
                yield self.expect(0, "check", runs[0])
            for setting, value in (("LR", "0.002"), ("BATCH", "48")):
                changed = self.record(f"{name}.{setting}", script, "", "--no-modules", {setting: value})
                yield self.expect(1, "diff", runs[0], changed, pattern=r"Work\n~ +\d+. scalar .*loader\.py:", lines=5)

    def races(self) -> Iterator[Judgement]:
        both_lines = r"(?s)^error.*\.py:\d+.*\.py:\d+.*tensor was made at \w+\.py:\d+"
        for script, modes in ((FOLDER / "prefetch_races.py", RACES), (FOLDER / "stream_uses.py", MISUSES)):
            for mode in modes:
                yield self.expect(1, "check", self.record(mode, script, mode), pattern=both_lines)
        yield self.expect(0, "check", self.record("ok", FOLDER / "prefetch_races.py", "ok"))
        for words in [*(f"{mode} mended" for mode in MISUSES), "slices"]:
            yield self.expect(0, "check", self.record(words, FOLDER / "stream_uses.py", words))

    def data(self) -> Iterator[Judgement]:
        for words in HEALTHY_TRAINING:
            recorded = self.record(f"healthy {words}", TRAINING, words, "--find-nan")
            yield self.expect(0, "why", recorded)
        yield self.expect_peak(recorded)
        yield self.expect_peak(self.record("expandable", TRAINING, env=EXPANDABLE))
        yield self.expect_peak(self.record("profiled", FOLDER / "profiled.py"))
        lines = TRAINING.read_text().splitlines()
        for words in FAULTS:
            mark = "# " + words.split()[0].removeprefix("fault=")
            (line,) = [number for number, text in enumerate(lines, 1) if text.endswith(mark)]
            recorded = self.record(words, TRAINING, words, "--find-nan")
            yield self.expect(1, "why", recorded, pattern=rf"call \d+, at mixed_training\.py:{line} ")
        programs = [(TRAINING, "attention=filled"), (FOLDER.parent / "workloads/torch_graph.py", "")]
        for script, words in [*programs, *((FOLDER / f"{name}.py", "") for name in LOADERS[:2])]:
            runs = [self.record(f"{script.stem}.sums.{n}", script, words, "--checksums --no-modules") for n in range(3)]
            for other in runs[1:]:
                yield self.expect(0, "diff", runs[0], other)


def checks(cudump: Installation, folder: Path) -> Iterator[Verdict]:
    traces = Path(os.environ.get("CUDUMP_TEST_KEEP", folder))
    traces.mkdir(exist_ok=True)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        trial = Trial(cudump, traces, pool)
        parts = os.environ.get("CUDUMP_TEST_PARTS", "loaders races data").split()
        for judge in [judgement for part in parts for judgement in getattr(trial, part)()]:
            try:
                yield judge()
            except Failure as failure:
                yield False, str(failure)


if __name__ == "__main__":
    sys.exit(run_checks(__doc__, checks))
