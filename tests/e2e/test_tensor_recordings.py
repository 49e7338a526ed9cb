"""`diff`, `check` and `why` on real runs of PyTorch and JAX on an H100. To make the fixture:

    CUDUMP_TEST_KEEP=. python3 tests/gpu/tensor_programs.py --prefix build

Add two runs of tests/gpu/workloads/jax_mlp.py between which its autotuner chose otherwise. Then delete every blob but
the schema, since the others are kernel images, and pack the traces under the names that they have here.
"""

import json
from pathlib import Path

import pytest

from diffing import diff, report
from helpers import cudump
from scripts import why, why_json
from test_why_recordings import unpack

MISUSES = {
    "in_place": "tensor-race",
    "side_starts_early": "tensor-race",
    "product_not_awaited": "tensor-race",
    "reused_early": "tensor-race",
    "graph_outlives_input": "freed-tensor",
}


def recorded(name):
    return unpack(name, "tensor_runs")


def findings(name, *options):
    return json.loads(cudump("check", recorded(name), "--json", *options, status=1).stdout)["findings"]


@pytest.mark.parametrize("runs", ["prefetch_loader", "prefetch_loader.expandable"])
def test_equal_runs_of_a_pinning_loader_are_the_same(runs):
    pair = recorded(f"{runs}.0"), recorded(f"{runs}.1")
    sides = report(*pair, status=0)
    assert sides["a"]["calls"] != sides["b"]["calls"]


@pytest.mark.parametrize(("setting", "change"), [("LR", "0.99999 → 0.99998"), ("BATCH", "64 → 48")])
def test_a_changed_setting_is_named_first(setting, change):
    lines = diff(recorded("prefetch_loader.0"), recorded(f"prefetch_loader.{setting}"), status=1).splitlines()
    first = lines[lines.index("Work") + 1]
    assert change in first
    assert "prefetch_loader.py:" in first


def test_an_autotuners_other_choice_gets_one_line():
    pair = recorded("jax_autotuned.0"), recorded("jax_autotuned.1")
    assert "loop_reduce_fusion" in report(*pair, status=1)["other_code"]
    assert "Work\n  Other code, as when an autotuner chooses otherwise: loop_reduce_fusion" in diff(*pair, status=1)


@pytest.mark.parametrize(("name", "rule"), [*MISUSES.items(), ("d2h_no_wait", "tensor-race")])
def test_a_misused_tensor_is_found_with_its_lines_and_the_fix(name, rule):
    found = findings(name)[0]
    assert (found["id"], found["severity"]) == (rule, "error")
    places = [found["call"], found["related"][0]["call"], found["tensors"][0]]
    assert {Path(place["line"]["file"]).name for place in places} <= {"stream_uses.py", "prefetch_races.py"}
    assert found["advice"] != ""


@pytest.mark.parametrize("name", ["no_wait", "no_record", "kernel_no_wait"])
def test_without_the_kernels_code_a_pointer_in_a_struct_gives_only_a_possible_race(name):
    assert ("tensor-race", "possible") in {(found["id"], found["severity"]) for found in findings(name, "--possible")}
    assert cudump("check", name).stdout.startswith("No findings")


@pytest.mark.parametrize("name", ["ok", "slices", "prefetch_loader.0", *(f"{name}.mended" for name in MISUSES)])
def test_a_mended_program_has_no_finding(name):
    assert cudump("check", recorded(name)).stdout.startswith("No findings")


def test_a_planted_nan_is_traced_to_its_line_past_overflows_that_are_meant():
    answer = why_json(trace=recorded("fault-root-type-float16"))
    assert (answer["cause"], answer["call"]["line"]["function"]) == ("not-finite", "spoil")
    assert "sqrt_kernel_cuda" in answer["summary"]


def test_mixed_precision_with_a_causal_mask_is_healthy():
    assert len(why(trace=recorded("healthy-type-float16-attention-flash"), status=0)) == 1
