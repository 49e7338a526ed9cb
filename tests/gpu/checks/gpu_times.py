"""`--gpu-times` times as many kernels as the witness counted in the shared run, each with its call."""

import json
import re

from harness.process import Failure, run, stream_lines
from harness.recording import Recording, private_caches, record_again


def check(recording: Recording) -> str:
    witnessed = sum(map(int, re.findall(r"WITNESS kernels (\d+)", recording.traced.stderr)))
    if not witnessed:
        raise Failure("the witness counted no kernel")
    # Cold, as the shared run was: what tunes itself runs fewer kernels once it has a cache.
    variables = {"CUDUMP_GPU_TIMES": "1", **private_caches(recording.folder / "timed-cache")}
    trace = record_again(recording, "timed", variables=variables)
    stats = run([recording.cudump.program, "stats", trace, "--by", "kernel", "--json"]).checked()
    timed = sum(row.get("gpu_runs", 0) for row in json.loads(stats.stdout)["calls"])
    lines = stream_lines([recording.cudump.program, "show", trace, "--json"])
    joined = sum(line.count(b'{"type":"kernel"') for line in lines)
    summary = f"{timed} kernels timed, {joined} joined to a call; the witness counted {witnessed}"
    if not timed == joined == witnessed:
        raise Failure(f"{summary}\n{stats.stderr_tail()}")
    return summary
