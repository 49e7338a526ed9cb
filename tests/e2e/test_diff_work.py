"""cudump diff of a training loop: the lines on the work, placement, short numbers and filters."""

import json
import re
from pathlib import Path

import pytest

from diffing import diff, report, section, summary, train
from helpers import SOURCE, assert_error, assert_lines, cudump
from scripts import line_of, record_script
from test_why_recordings import unpack


@pytest.fixture(autouse=True)
def good_run(isolated):
    train("a")


def at(part):
    return f"trainer.py:{line_of(part, 'trainer.py')}"


def work(*changes, options=(), status=1):
    """The lines under "Work", with x for the sign of times."""
    text = diff("a", train("b", *changes), *options, status=status)
    assert text.split("\n\n")[1].startswith("Work\n")
    return [re.sub(" +", " ", line.replace("\N{MULTIPLICATION SIGN}", "x")) for line in section(text, "Work")]


def test_replaced_kernel_leads_and_its_look_ups_are_one_line():
    assert_lines(
        work("tf32"),
        f"~ 10x kernel sm80_gemm_f32f32_f32f32_tile... → sm90_gemm_f32f32_tf32f32_tile... {at('sm80_gemm')}",
        f"+ 10x kernel clear_workspace: only in B {at('clear_workspace')}",
        "With it, 73 look-ups, queries and loads differ: cuGetProcAddress_v2 (40), ...",
    )
    text = diff("a", "b", status=1)
    assert "function: cuLaunchKernel → cuLaunchKernelEx" in section(text, "First difference in work")
    assert any(line.startswith("+") and "cuGetProcAddress" in line for line in section(text, "First divergence"))
    assert "cuGetProcAddress" not in "".join(section(text, "Summary"))


def test_modules_that_both_runs_load_are_the_same():
    rows = summary("a", train("b", "tf32"))
    assert [row for row in rows if row[1] == "cuModuleLoadData"] == [("inserted", "cuModuleLoadData", "", 1)]


def test_sizes_that_grow_together_are_one_line():
    assert_lines(
        work("batch=48"),
        f"~ 20x scalar multiply and 1 more kernel, kernelParams[0]: 512 → 768, all x1.5 {at('multiply')}",
        "~ 20x shape sm80_gemm... and 1 more kernel, gridDimX: 16 → 24, all x1.5 trainer.py:...",
        f"~ 10x copy cuMemsetD32Async, N: 32 → 48 {at('cuMemsetD32Async')}",
    )


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ("alpha=0.25", "multiply, kernelParams[3]+0x8: 0.5 → 0.25"),
        ("alpha=-1.234e-9", "multiply, kernelParams[3]+0x8: 0.5 → -1.234e-09"),
        ("rate=0.003", "update, kernelParams[3]+0x0: 0.001 → 0.003"),
        ("rate=0.5", "update, kernelParams[3]+0x0: 0.001 → 0.5"),
    ],
)
def test_short_number_in_a_struct_counts(change, line):
    assert_lines(work(change), f"~ 10x scalar {line} trainer.py:...")


@pytest.mark.parametrize("pair", ["half_of_pointer", "start_of_heap", "inside_heap"])
def test_stale_address_that_reads_as_a_short_number_is_no_difference(pair):
    """Equal runs of torch_train.py on a GPU."""
    runs = Path(unpack(pair, "stale_words"))
    assert "The runs are the same but for opaque bytes" in diff(runs / "a", runs / "b", status=0)


@pytest.mark.parametrize(("source_apart", "status"), [(4096, 0), (2048, 1), (8192 + 64, 1)])
def test_end_of_a_buffer_is_not_the_next_one_that_happens_to_abut(source_apart, status):
    for folder, second, source in (("abutting", 4096, 4096), ("apart", 8192, source_apart)):
        script = f"""
            import ctypes, mmap, sys
            sys.path.append({str(SOURCE / "tests/programs/python")!r})
            import framework
            cuda.start()
            memory = mmap.mmap(-1, 1 << 16)
            base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            for offset in 0, {second}:
                cuda.call("cuMemHostRegister_v2", ctypes.c_void_p(base + offset), ctypes.c_size_t(4096), 2)
            framework.launch("multiply", None, 1, ctypes.c_void_p(base), ctypes.c_void_p(base + {source}))
        """
        record_script(script, folder=folder)
    diff("abutting", "apart", "--strict", status=status)
    diff("apart", "abutting", "--strict", status=status)


def test_json_keeps_the_bits_of_a_short_number():
    (row,) = report("a", train("b", "alpha=0.25"), status=1)["summary"]
    reading = {"path": "kernelParams[3]+0x8", "before": "0.5", "after": "0.25", "short": True}
    bits = {"path": "kernelParams[3]+0x8", "before": "0x3f000000", "after": "0x3e800000", "opaque": True}
    assert row["change"] == bits | {"reading": reading}
    assert (row["topic"], row["line"]) == ("scalar", at("multiply"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("rows=4", "kernelParams[3]+0x0…0x4: 3, 21 → 4, 28 (opaque)"),
        ("alpha=0.123456", "kernelParams[3]+0x8: 0.5 → 0.123456 (opaque)"),
        ("alpha=2e20", "kernelParams[3]+0x8: 0x3f000000 → 0x612d78ec (opaque)"),
        ("rate=0.0123456789", "kernelParams[3]+0x0: 0.001 → 0.0123456789 (opaque)"),
    ],
)
def test_other_opaque_words_are_shown_and_not_counted(change, words):
    text = diff("a", train("b", change), status=0)
    assert section(text, "Opaque bytes")[1] == words
    assert text.splitlines()[-1].startswith("The runs are the same but for opaque bytes in 10 calls")


@pytest.mark.parametrize("steps", [6, 9, 11, 30])
def test_changed_step_is_found_in_a_run_of_another_length(steps):
    found = report("a", train("b", f"steps={steps}", "bad_step=4"), status=1)
    same_length = report("a", train("c", "bad_step=4"), status=1)
    assert found["changed"] == 1
    assert found["first_work"]["a"]["seq"] == same_length["first_work"]["a"]["seq"]


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ("shift=512", "3 blocks lie elsewhere (mem#1... → mem#1+0x...)"),
        ("shift=4096", "3 blocks lie elsewhere (mem#1... → mem#1+0x...)"),
        ("events=5", "... calls take another event"),
    ],
)
def test_placement_counts_only_if_strict(change, line):
    assert_lines(work(change, status=0), "The launches, ...", f"Placement (counted only with --strict): {line}")
    assert report("a", "b", "--strict", status=1)["placement"] == {"blocks": 0, "swapped_events": 0}


def test_step_within_a_block_is_no_placement():
    assert report("a", train("b", "shift=4"), status=1)["changed"] == 40


def test_block_that_is_written_and_read_elsewhere_is_placement():
    train("first", "loss_written=256", "loss_read=256")
    found = report("first", train("b", "loss_written=512", "loss_read=512"), status=0)
    assert found["placement"]["blocks"] == 1


@pytest.mark.parametrize(("in_a", "in_b"), [(256, 256), (512, 512), (256, 768), (768, 512), (768, 768)])
def test_read_of_another_block_counts_unless_its_writer_has_moved_with_it(in_a, in_b):
    train("first", f"loss_written={in_a}", "loss_read=256")
    train("b", f"loss_written={in_b}", "loss_read=512")
    assert summary("first", "b") == [("changed", "cuMemcpyDtoH_v2", "srcDevice", 1)]


def test_wrong_tensor_is_found_among_moved_ones():
    assert_lines(
        work("shift=4096", "wrong_tensor=2"),
        "~ 1x pointer update, kernelParams[2]: mem#1+0x1000 → mem#1+0x1000 (A's mem#1) trainer.py:...",
        "Placement ...",
    )


def test_wrong_wait_is_found_among_swapped_events():
    assert summary("a", train("b", "events=5", "wrong_wait=4")) == [("changed", "cuStreamWaitEvent", "hEvent", 1)]


def test_filters_choose_what_is_compared():
    train("b", "tf32", "alpha=0.25", "batch=48")
    assert summary("a", "b", "--only", "cuMemset*") == [("changed", "cuMemsetD32Async", "N", 10)]
    assert {row[1] for row in summary("a", "b", "--skip", "cuLaunch*,cuMod*,cuFunc*,cuGet*,cuCtx*")} == {
        "cuMemsetD32Async"
    }
    for either_side in ("sm80*", "sm90*"):
        rows = summary("a", "b", "--kernel", either_side, "--only", "cuLaunch*")
        assert ("changed", "cuLaunchKernel", "f", 10) in rows
    found = report("a", "b", "--kernel", "update", status=0)
    assert found["same"] == found["a"]["compared"] == len(cudump("show", "a", "--kernel", "update").stdout.splitlines())


def test_filter_that_nothing_passes_is_an_error():
    assert_error(cudump("diff", "a", "a", "--kernel", "updat", status=2), "no call of either run passes")


def test_page_has_the_order_of_the_text():
    train("b", "tf32", "rows=4")
    diff("a", "b", "--html", "page.html", status=1)
    titles = [title.split(" (")[0] for title in re.findall("<h2>(.*)</h2>", Path("page.html").read_text())]
    in_text = [part.splitlines()[0].split(" (")[0] for part in diff("a", "b", status=1).split("\n\n")[1:-1]]
    assert titles == [*in_text, "Later divergences"]
    assert in_text[:3] == ["Work", "First difference in work", "First divergence"]


def test_json_has_the_work():
    found = json.loads(diff("a", train("b", "batch=48"), "--json", status=1))
    rows = [(row["example"]["topic"], row["example"]["count"], row["subjects"], row["factor"]) for row in found["work"]]
    assert rows == [("scalar", 20, 2, "1.5"), ("shape", 20, 2, "1.5"), ("copy", 10, 1, None)]
