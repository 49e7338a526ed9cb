"""seeds.py TARGET BUILD FOLDER: records test programs on the simulator, and cuts the result into seeds.

The seeds of `images` are made by the compiler that $NVCC names.
"""

import io
import json
import os
import re
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

PROGRAMS = [["allocate"], ["launches"], ["count_system_calls", "20"]]
ENTER = 2
AS_GIVEN, RAW, PACKED_COLUMNS = range(3)
REPEATS = (10, 11)
TESTS = Path(__file__).resolve().parents[1]


def payloads(segment: bytes) -> Iterator[bytes]:
    at = 8
    while at < len(segment) and (size := segment[at]):
        at += 4
        if size == 255:
            size = int.from_bytes(segment[at : at + 4], "little")
            at += 4
        yield segment[at : at + size]
        at += size


def body_start(payload: bytes) -> int:
    return 1 + (8 if payload[0] & 7 == 7 else payload[0] & 7)


def small_schema(build: Path, numbers: set[int]) -> bytes:
    """Keeps only what the records use, since parsing a whole schema for each input would take all the time."""
    schema = json.loads((build / "generated/schema.json").read_text())
    functions = [each for number, each in enumerate(schema["functions"]) if number in numbers]
    used = {member.get("type") for each in functions for member in [each["result"], *each.get("arguments", [])]}
    types = [
        each | {"enumerators": each.get("enumerators", [])[:3]} if index in used else {}
        for index, each in enumerate(schema["types"])
    ]
    return json.dumps({"edition": 99, "types": types, "functions": functions}, separators=(",", ":")).encode()


def renumber(build: Path, records: list[bytes], places: list[int | None]) -> tuple[bytes, list[bytes]]:
    """Gives a small schema, and the records with its function ids. `places` says where a record has one."""
    ids = [None if at is None else record[at : at + 2] for record, at in zip(records, places, strict=True)]
    numbers = sorted({int.from_bytes(each, "little") for each in ids if each})
    return small_schema(build, set(numbers)), [
        record[:at] + struct.pack("<H", numbers.index(int.from_bytes(each, "little"))) + record[at + 2 :]
        if each and at is not None
        else record
        for record, at, each in zip(records, places, ids, strict=True)
    ]


def without_hash(definitions: bytes) -> bytes:
    return re.sub(rb"[0-9a-f]{32}", b"#" * 32, definitions, count=1)


def format_1_seeds(build: Path) -> Iterator[bytes]:
    with zipfile.ZipFile(TESTS / "fixtures/format-1.zip") as fixture:
        process = "format-1/process-node-a-12780-0.rank0"
        definitions = without_hash(b"<R>".join(list(payloads(fixture.read(f"{process}/0.0")))[:3]))
        segment = fixture.read(f"{process}/1.0")
    begin, *rest = payloads(segment)
    for start in range(0, len(rest), 6):
        part = [begin, *rest[start : start + 6]]
        small, records = renumber(
            build, part, [body_start(each) + 1 if each[0] >> 3 == ENTER else None for each in part]
        )
        times = b"".join(record[: body_start(record)] for record in records)
        bodies = [record[body_start(record) :][:254] for record in records]
        lanes = {
            AS_GIVEN: segment[:512],
            RAW: b"<R>".join(records),
            PACKED_COLUMNS: times + b"<COLUMN>" + b"".join(bytes([len(body)]) + body for body in bodies),
        }
        for framing, lane in lanes.items():
            yield bytes([RAW << 2 | framing]) + b"<FILE>".join([small, definitions, lane, lane])


def chunks_of(buffer: bytes) -> Iterator[tuple[int, bytes]]:
    """Each chunk's lane and records. Those of a free one are still there."""
    at = 192
    while at + 64 <= len(buffer) and (fields := struct.unpack_from("<5I", buffer, at))[3]:
        lane, _, _, size, used = fields
        yield lane, buffer[at + 64 : at + 64 + used]
        at += size


def records_of(chunk: bytes) -> Iterator[bytes]:
    while chunk:
        size = 4 if chunk[0] in REPEATS else 16 + (struct.unpack_from("<I", chunk, 4)[0] + 3) // 4 * 4
        yield chunk[:size]
        chunk = chunk[size:]


def process_definition() -> bytes:
    """The fuzzer puts its schema's hash in place of the marks."""
    text, mapping, definition = 16 << 3 | 1, 22 << 3 | 1, 5
    entries = b"".join(bytes([text, len(word)]) + word for word in (b"define", b"process", b"schema", b"#" * 32))
    body = bytes([mapping, len(entries)]) + entries
    return struct.pack("<BBHIQ", definition, 0, 0, len(body), 0) + body + bytes(-len(body) % 4)


def format_2_seeds(build: Path, trace: Path) -> Iterator[bytes]:
    chunks = list(chunks_of(next(trace.glob("process-*/buffer")).read_bytes()))
    # The chunk that defined the process has been used again.
    definitions = process_definition() + next(records for lane, records in chunks if lane == 0)
    for lane, chunk in chunks:
        part = list(records_of(chunk))[:24]
        small, records = renumber(build, part, [2 if each[0] == ENTER else None for each in part])
        for mode in range(8) if lane != 0 else ():
            yield bytes([mode]) + b"<FILE>".join([small, b"", definitions, *[b"".join(records)] * 3])


def text_log_seeds(build: Path, trace: Path) -> Iterator[bytes]:
    lines = subprocess.check_output([build / "bin/cudump", "show", trace]).splitlines(keepends=True)
    for start in range(0, len(lines), 3):
        text = b"".join(lines[start : start + 3])
        yield text + b"<FILE>[pid 1 tid 2] " + text
        yield text.decode().encode("utf-16")
    yield (Path(__file__).parents[1] / "e2e/zluda_style.log").read_bytes() + b"<FILE>" + b"".join(lines[:12])


def archive_seeds(build: Path, trace: Path) -> Iterator[bytes]:
    packed = trace.with_suffix(".zip")
    subprocess.check_output([build / "bin/cudump", "pack", trace, "-o", packed], stderr=subprocess.DEVNULL)
    yield packed.read_bytes()
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        made = io.BytesIO()
        with zipfile.ZipFile(made, "w", method) as archive:
            for path in trace.rglob("*"):
                archive.write(path, path.relative_to(trace))
        yield made.getvalue()
    for mode in ("w", "w:gz"):
        made = io.BytesIO()
        with tarfile.open(fileobj=made, mode=mode) as tar:
            tar.add(trace, "trace")
        yield made.getvalue()


def image_seeds() -> Iterator[bytes]:
    def compiled(source: Path, name: str, *flags: str) -> bytes:
        subprocess.run([os.environ["NVCC"], *flags, source, "-o", name], cwd=scratch, check=True)
        return Path(scratch, name).read_bytes()

    with tempfile.TemporaryDirectory() as scratch:
        yield compiled(
            Path(__file__).resolve().parents[1] / "programs/support/kernels.cu", "k.ptx", "-ptx", "-arch=sm_90"
        )
        ptx = Path(scratch, "k.ptx")
        yield compiled(ptx, "relocatable", "-cubin", "-arch=sm_100", "-rdc=true")
        yield compiled(ptx, "cubin", "-cubin", "-arch=sm_90")
        modes = ("none", "speed", "size")
        fatbins = [compiled(ptx, mode, "-fatbin", "-arch=sm_90", f"--compress-mode={mode}") for mode in modes]
    yield from fatbins
    yield b"".join(fatbins[1:])
    # A version 2 wrapper, with offsets for pointers: its list is at 24 and its fatbin at 64.
    yield struct.pack("<IIQQQ32x", 0x466243B1, 2, 64, 24, 64) + fatbins[2]


def recorded_seeds(target: str, build: Path) -> Iterator[bytes]:
    cut = {"archive": archive_seeds, "text_log": text_log_seeds, "format_2": format_2_seeds}[target]
    # Without `cudump run`, the buffer stays.
    tracing = {
        "LD_PRELOAD": f"{build}/lib/libcudump.so",
        "LD_LIBRARY_PATH": f"{build}/lib/cudump/sim",
        "CUDUMP_DIR": "trace",
    }
    env = os.environ | tracing | {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    for name, *arguments in PROGRAMS:
        with tempfile.TemporaryDirectory() as scratch:
            command = [f"{build}/tests/programs/{name}", *arguments]
            subprocess.run(command, cwd=scratch, env=env, check=True, capture_output=True)
            yield from cut(build, Path(scratch, "trace"))


def main(target: str, build: Path, folder: Path) -> None:
    if target == "images":
        seeds = image_seeds()
    else:
        seeds = format_1_seeds(build) if target == "format_1" else recorded_seeds(target, build)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]))
