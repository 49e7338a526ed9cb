"""The trace holds every call that CUPTI saw, and export-table calls, which CUPTI cannot see."""

import re
from collections import Counter

from harness.process import Failure
from harness.recording import Recording


def witnessed_calls(stderr: str) -> Counter[str]:
    """Sums the witness's report over all processes."""
    counts: Counter[str] = Counter()
    for name, count in re.findall(r"WITNESS call (\w+) (\d+)", stderr):
        counts[name] += int(count)
    return counts


def _base_name(name: str) -> str:
    return re.sub(r"(_v\d+)?(_ptsz|_ptds)?$", "", name, count=1)


def _variants(counts: Counter[str], name: str) -> Counter[str]:
    return Counter({other: count for other, count in counts.items() if _base_name(other) == _base_name(name)})


def compare(witnessed: Counter[str], traced: Counter[str]) -> tuple[list[str], list[str]]:
    """Returns the functions that lack calls, and those that match only once version suffixes are dropped."""
    missing, folded = [], []
    for name, count in sorted(witnessed.items()):
        if traced[name] >= count:
            continue
        # Whole families are compared, so that no traced call is counted for two of CUPTI's names.
        variants = _variants(traced, name)
        if variants.total() >= _variants(witnessed, name).total():
            folded.append(f"{name} as {'+'.join(sorted(variants))}")
        else:
            missing.append(f"{name}: CUPTI counted {count}, the trace has {dict(variants) or 'none'}")
    return missing, folded


def check(recording: Recording) -> str:
    traced = recording.cudump.count_calls(recording.trace)
    witnessed = witnessed_calls(recording.traced.stderr)
    table_calls = sum(count for name, count in traced.items() if name.startswith("{"))
    summary = (
        f"{traced.total()} traced, {table_calls} of them in tables; "
        f"CUPTI saw {witnessed.total()} in {len(witnessed)} functions"
    )
    # CUPTI also sees the tracer's own queries of kernels, which the trace counts apart.
    missing, folded = compare(witnessed, traced + recording.cudump.own_calls(recording.trace))
    if not witnessed:
        raise Failure(f"the witness reported nothing ({summary})")
    if missing:
        raise Failure("\n".join([f"{len(missing)} functions lack calls ({summary})", *missing[:10]]))
    if not table_calls:
        raise Failure(f"no export-table call ({summary})")
    return f"{summary}; folded {', '.join(folded)}" if folded else summary
