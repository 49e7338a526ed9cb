"""cudump replay, on the simulator with kernels that run on the host."""

from pathlib import Path

import numpy
import pytest

from computing import KERNELS, capture, replay
from helpers import SIMULATOR, assert_error, assert_lines, cudump
from segments import damaged, definition_segments

STEPS = {"scale": 3, "chase": 1, "packed": 1, "tally": 2, "shape": 1, "mapped": 1}


def recorded_ptx():
    cudump("modules", "trace", "--extract", "images")
    return next(Path("images").rglob("*.ptx")).read_text().rstrip("\0")


def adding_module():
    Path("edited.ptx").write_text(recorded_ptx().replace("mul.f32", "add.f32"))
    return "--module", "edited.ptx"


@pytest.mark.parametrize("step", STEPS)
def test_launches_replay_bit_for_bit_wherever_memory_is(step):
    capture(step)
    for text in (replay().stdout, replay("--relocate").stdout, replay(CUDUMP_SIM_NO_VIRTUAL_MEMORY=1).stdout):
        assert text.count("equal bit for bit") == STEPS[step]
        assert "changed 0 bytes" not in text
    # Nothing but the kernel makes the outputs.
    assert replay(status=1, CUDUMP_SIM_KERNELS="").stdout.count("DIFFERENT") == STEPS[step]


def test_memory_gets_its_recorded_addresses():
    capture("mapped")
    assert_lines(
        replay().stdout.splitlines(),
        "launch 1: scale #1, process ...",
        "  grid 4x1x1, block 64x1x1, 0 B shared, 4.0 MiB in 4 buffers",
        "  memory is at the recorded addresses",
        "  the kernel took ... us",
        "  equal bit for bit; the recorded launch changed ... bytes",
    )


def test_relocation_is_told():
    capture("chase")
    assert "  4 buffers moved to other addresses; 4 pointers relocated\n" in replay("--relocate").stdout


def test_an_edited_kernel_is_reported():
    capture("scale")
    assert_lines(
        replay("--launch", "1", *adding_module(), "--as", "f32", status=1).stdout.splitlines()[4:],
        "  buffer 0 differs in 100 f32 values",
        "    first at offset 64 (parameter 0 + 0): recorded 32, replayed 18",
        "    largest error 113 at offset 460 (parameter 0 + 396): recorded 230, replayed 117",
        "  DIFFERENT",
    )


def test_without_a_type_bytes_are_counted():
    capture("scale", "scale#1")
    assert_lines(
        replay(status=1, WRONG_SCALE=1).stdout.splitlines()[4:],
        "  buffer 0 differs in 1 byte",
        "    first at offset 84 (parameter 0 + 20): recorded 0, replayed 1",
        "  DIFFERENT",
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ([], 1),
        (["--tolerance", "4e-6"], 0),
        (["--tolerance", "3e-6"], 1),
        (["--relative-tolerance", "1e-7"], 0),
        (["--relative-tolerance", "8e-8"], 1),
    ],
)
def test_tolerances(options, status):
    capture("scale", "scale#1")
    text = replay("--as", "f32", *options, status=status, WRONG_SCALE=1).stdout
    assert "largest error 3.81e-06 at offset 84" in text
    assert ("equal within the tolerance" in text) is (status == 0)


def test_one_mismatch_among_several_launches_gives_status_1():
    capture("scale")
    verdicts = [
        line for line in replay(status=1, WRONG_SCALE=2).stdout.splitlines() if "equal" in line or "DIF" in line
    ]
    assert_lines(verdicts, "  equal...", "  DIFFERENT", "  equal...")


@pytest.mark.parametrize(
    ("kind", "dtype"), [("f32", "<f4"), ("f16", "<f2"), ("f64", "<f8"), ("i32", "<i4"), ("bf16", None), (None, "u1")]
)
def test_saved_buffers_load_in_numpy_and_give_the_reported_error(kind, dtype):
    capture("scale", "scale#1")
    text = replay(*adding_module(), "--save", "out/new", *(["--as", kind] if kind else []), status=1).stdout
    before, recorded, replayed = (
        numpy.load(f"out/new/launch1-buffer0-{stage}.npy") for stage in ("before", "recorded", "replayed")
    )
    ramp = numpy.arange(256, dtype="<f4")
    expected = ramp.view(dtype) if dtype else (ramp.view("<u2").astype("<u4") << 16).view("<f4")
    assert before.dtype == expected.dtype
    assert before.tobytes() == expected.tobytes()
    if kind:
        error = numpy.abs(recorded.astype("f8") - replayed.astype("f8")).max()
        assert f"largest error {error:.3g} at" in text


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_ptx_is_read_as_editors_save_it(encoding, ending):
    capture("scale")
    text = "// edited\n" + recorded_ptx().replace("mul.f32", "add.f32")
    Path("edited.ptx").write_text(text, encoding=encoding, newline=ending)
    assert "replayed 18" in replay("--launch", "1", "--as", "f32", "--module", "edited.ptx", status=1).stdout


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (".param .f32 k", ".param .f64 k", "takes other parameters than the 3 recorded"),
        ("entry scale", "entry other", "the module has no kernel scale"),
        (".u32 counter", ".u64 counter", "variable counter has 8 bytes, not 4"),
        (".version", "version", "is no PTX, cubin or fatbin"),
    ],
)
def test_a_module_that_does_not_fit_is_refused(old, new, cause):
    capture("scale")
    Path("edited.ptx").write_text(recorded_ptx().replace(old, new))
    run = replay("--module", "edited.ptx", status=2)
    assert cause in run.stderr
    assert "took" not in run.stdout


def test_a_cut_cubin_is_refused():
    capture("scale")
    Path("cut.cubin").write_bytes(SIMULATOR.read_bytes()[:5000])
    assert_error(replay("--module", "cut.cubin", status=2), "cut.cubin", "not whole")


@pytest.mark.parametrize("harm", ["delete", "cut", "flip"])
def test_damage_to_any_blob_is_found_before_a_driver_is_loaded(harm):
    capture("scale")
    blobs = sorted(Path("trace/blobs").iterdir())
    assert len(blobs) == 8  # the schema, the module, two variables, and x at four moments
    schema = next(Path("trace").glob("process-*/calls.*")).read_bytes()[8:40].decode()
    for blob in blobs:
        with damaged(blob, harm):
            if blob.name.startswith(schema):
                # The build that recorded it has the same schema in itself.
                run = replay()
            else:
                # With this variable, the simulator would complain as it starts.
                run = replay(status=2, CUDUMP_SIM_MEMORY="none")
                assert run.stdout == ""
                assert "simulator" not in run.stderr
            assert blob.name.removesuffix(".zst") in run.stderr


def test_cut_definitions_never_give_a_false_verdict():
    capture("chase")
    (segment,) = definition_segments()
    whole = segment.read_bytes()
    seen = set()
    for length in range(0, len(whole), 31):
        segment.write_bytes(whole[:length])
        run = replay(status=None)
        seen.add(
            next(text for text in ("no captured launch", "incomplete", "equal") if text in run.stderr + run.stdout)
        )
        assert run.returncode == (0 if "equal" in run.stdout else 2)
    assert seen >= {"no captured launch", "equal"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--launch", "4"], "has launches 1 to 3"),
        (["--launch", "0"], "has launches 1 to 3"),
        (["--as", "f8"], "f32, f16, bf16, f64 or i32"),
        (["--tolerance", "1"], "needs --as"),
        (["--as", "f32", "--tolerance", "nan"], "a number from 0"),
        (["--module", "missing.ptx"], "missing.ptx"),
        (["--device", "7"], "CUDA_ERROR_INVALID_DEVICE"),
        (["--save", "trace/cudump-trace"], "cannot create"),
    ],
)
def test_bad_options_are_refused(options, cause):
    capture("scale")
    assert_error(replay(*options, status=2), cause)


def test_another_driver_can_be_named():
    capture("scale")
    assert cudump("replay", "trace", "--driver", SIMULATOR, env=KERNELS).stdout.count("equal bit for bit") == 3
    assert_error(cudump("replay", "trace", "--driver", "trace/cudump-trace", status=2), "as the driver")
