"""`why` on core dumps. A real one holds NVIDIA's code, so these are made here, around a program of the host's."""

import json
import struct
import zipfile
from pathlib import Path

import pytest

from helpers import cudump, execute
from scripts import record_script, why, why_json

MULTIPROCESSORS, WARPS, RELOCATED_IMAGE = 0x8000000B, 0x8000000E, 0x80000007
KERNELS = """\
void fill(int* data) { *data = 1; }
void copy_rows(int* data) {
  __asm__("before: nop");
  __asm__("fault: nop");
}
"""
JOB = """
    import os
    cuda.start()
    print(os.environ["CUDA_COREDUMP_FILE"].replace("%p", str(os.getpid())), flush=True)
    data = cuda.allocate(64)
    for kernel in ("fill", "copy_rows", "cupy_add"):
        cuda.launch(kernel, data)
    os.abort()
"""


def elf_file(sections):
    """Each section is its type, the size of an entry, and its bytes."""
    body, headers = b"", bytes(64)
    for kind, entry_size, data in sections:
        headers += struct.pack("<IIQQQQIIQQ", 0, kind, 0, 0, 64 + len(body), len(data), 0, 0, 1, entry_size)
        body += data + bytes(-len(data) % 8)
    fields = (4, 0xBE, 1, 0, 0, 64 + len(body), 0, 64, 0, 0, 64, len(sections) + 1, 0)
    return struct.pack("<16sHHIQQQIHHHHHH", b"\x7fELF\x02\x01\x01\x33", *fields) + body + headers


def core_dump(table, *flags):
    Path("kernels.c").write_text(KERNELS)
    execute("gcc", *flags, "-shared", "-nostdlib", "kernels.c", "-o", "image")
    symbols = {line.split()[2]: int(line.split()[0], 16) for line in execute("nm", "image").stdout.splitlines()}
    entries = {
        MULTIPROCESSORS: [struct.pack("<12xIQ", valid, symbols["fault"] if valid else 0) for valid in (0, 1)],
        WARPS: [struct.pack("<Q16xI4x", symbols["fault"] if valid else symbols["fill"], valid) for valid in (0, 1)],
    }[table]
    image = Path("image").read_bytes()
    return elf_file(
        [(table, len(entries[0]), b"".join(entries)), (RELOCATED_IMAGE, 0, b"junk"), (RELOCATED_IMAGE, 0, image)]
    )


@pytest.fixture
def dump():
    """Where the driver was told to write it."""
    return Path(record_script(JOB, "--gpu-core", status=-6).run.stdout.strip())


@pytest.mark.parametrize("table", [MULTIPROCESSORS, WARPS])
def test_the_line_in_the_kernel(dump, table):
    dump.write_bytes(core_dump(table, "-g"))
    source = str(Path("kernels.c").resolve())
    assert why()[:2] == [
        "The GPU faulted, in copy_rows: the driver wrote a core dump.",
        f"  The faulting instruction is at {source}:4, in copy_rows.",
    ]
    assert why_json()["in_kernel"] == {"function": "copy_rows", "file": source, "line": 4}


def test_a_call_that_returns_the_fault_waits_for_the_dump():
    Path("whole").write_bytes(core_dump(WARPS, "-g"))
    script = """
        import os, threading, time
        def write_as_the_driver_does():
            whole = open("whole", "rb").read()
            with open(os.environ["CUDA_COREDUMP_FILE"].replace("%p", str(os.getpid())), "wb", 0) as dump:
                dump.write(whole[:100])
                time.sleep(1.5)
                dump.write(whole[100:])
            os.abort()
        cuda.start()
        cuda.launch("copy_rows", cuda.allocate(64))
        threading.Thread(target=write_as_the_driver_does, daemon=True).start()
        cuda.driver.cuStreamSynchronize(None)
        os._exit(1)
    """
    record_script(script, "--gpu-core", env={"CUDUMP_SIM_STALL": "copy_rows:1:700"}, status=-6)
    assert why_json()["in_kernel"]["line"] == 4


def test_a_dump_that_the_driver_gives_up_lets_the_program_go_on():
    Path("whole").write_bytes(core_dump(WARPS, "-g"))
    script = """
        import os
        assert "skip_constbank_memory" in os.environ["CUDA_COREDUMP_GENERATION_FLAGS"]
        with open(os.environ["CUDA_COREDUMP_FILE"].replace("%p", str(os.getpid())), "wb") as dump:
            dump.write(open("whole", "rb").read()[:100])
        cuda.start()
        cuda.launch("copy_rows", cuda.allocate(64))
        os._exit(3 if cuda.driver.cuStreamSynchronize(None) == 700 else 4)
    """
    record_script(script, "--gpu-core", env={"CUDUMP_SIM_STALL": "copy_rows:1:700"}, status=3)
    assert why_json()["suspects"][0]["kernel"] == "copy_rows"


def test_a_kernel_with_no_lines(dump):
    dump.write_bytes(core_dump(WARPS))
    assert why()[1] == "  The faulting instruction is in copy_rows. Build it with -lineinfo for its line."


def test_a_dump_that_is_cut_short_leaves_the_suspects(dump):
    whole = core_dump(WARPS, "-g")
    for size in (0, 3, 64, 200, len(whole) // 2, len(whole) - 1):
        dump.write_bytes(whole[:size])
        answer = why_json()
        assert len(answer["suspects"]) == 3
        assert answer["afterwards"][0].startswith("The dump does not tell where: ")


def test_pack_takes_it_unless_modules_are_left_out(dump):
    dump.write_bytes(core_dump(WARPS, "-g"))
    assert "dumps      of GPU faults" in cudump("pack", "trace", "-o", "whole.zip").stdout
    assert why_json(trace="whole.zip")["in_kernel"]["line"] == 4
    cudump("pack", "trace", "-o", "bare.zip", "--no-modules")
    assert not any("gpu-core" in name for name in zipfile.ZipFile("bare.zip").namelist())


def test_the_driver_is_not_told_to_dump_by_default():
    trace = record_script("\ncuda.start()")
    assert not any("COREDUMP" in name for name in json.loads(trace.lines("--about")[0])["environment"])
