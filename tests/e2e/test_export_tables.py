"""The undocumented tables behind cuGetExportTable, on the mock driver."""

import json

import pytest

from helpers import MOCK_DRIVER, assert_lines, record

UNKNOWN = "{69A28E9F-2449-8B47-B030-C5DA330EA4E9}"


def scenario(name, **options):
    return record("tables", name, driver=MOCK_DRIVER, **options)


def without_requests(trace):
    return [line for line in trace.lines() if not line.startswith("cuGetExportTable(")]


def test_table_is_wrapped_in_place():
    trace = scenario("ordinary")
    assert trace.run.stdout == "wrapped\n"
    assert_lines(trace.lines(), f"cuGetExportTable(ppExportTable: 0x.., pExportTableId: {UNKNOWN}) -> CUDA_SUCCESS")


def test_known_slots_have_names_and_types():
    assert_lines(
        without_requests(scenario("named")),
        "{CONTEXT_STORAGE}::put(context: NULL, key: 0x1230, value: 0x4560, ...) -> CUDA_SUCCESS",
        "{CONTEXT_STORAGE}::get(value: 0x4560, context: NULL, key: 0x1230) -> CUDA_SUCCESS",
        "{RUNTIME_INTERFACE}::primary_context(...: 0xc0de7, ...: 7) -> CUDA_SUCCESS",
    )


def test_unknown_slots_are_logged_raw_and_forwarded_whole():
    # The program checks results that depend on every stack and floating-point argument.
    assert_lines(
        without_requests(scenario("unknown")),
        f"{UNKNOWN}::24(0x1, 0x2, 0x3, 0x4, 0x5, 0x6) -> 0x123456789abc",
        f"{UNKNOWN}::2(0x2, 0x.., 0x.., 0x.., 0x.., 0x..) -> 0x..",
    )


def test_nested_calls_are_indented_after_their_parent():
    trace = scenario("nested")
    assert_lines(
        without_requests(trace),
        f"{UNKNOWN}::1(...) -> 0x0",
        f"    {UNKNOWN}::1(...) -> 0x0",
        "        cuInit(...) -> CUDA_SUCCESS",
        "cuInit(...) -> CUDA_SUCCESS",
    )
    assert [call["depth"] for call in trace.calls()] == [0, 0, 1, 2, 0]


def test_integrity_table_is_untouched_and_the_trace_says_so_once():
    trace = scenario("integrity")
    assert trace.run.stdout == "untouched\n"
    assert trace.names() == ["cuGetExportTable"] * 2
    remarks = json.loads(trace.show("--about").stdout)["remarks"]
    assert sum("integrity" in remark for remark in remarks) == 1


@pytest.mark.parametrize("switch", [{"options": ["--no-export-tables"]}, {"env": {"CUDUMP_NO_EXPORT_TABLES": 1}}])
def test_wrapping_can_be_switched_off(switch):
    assert scenario("ordinary", **switch).run.stdout == "untouched\n"
    assert scenario("named", folder="named", **switch).names() == ["cuGetExportTable"] * 3
