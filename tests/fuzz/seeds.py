"""seeds.py TARGET BUILD FOLDER: records test programs on the simulator, and cuts the result into seeds.

The seeds of `images` are made by the compiler that $NVCC names.
"""

import io
import json
import os
import struct
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROGRAMS = ["allocate", "launches"]
ENTER = 2
AS_GIVEN, RAW, PACKED, PACKED_COLUMNS = range(4)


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


def with_small_schema(schema: dict[str, Any], records: list[bytes]) -> tuple[bytes, list[bytes]]:
    """Keeps only what the records use, since parsing a whole schema for each input would take all the time."""
    functions: list[dict[str, Any]] = []
    renumbered = []
    for record in records:
        at = body_start(record) + 1
        number = int.from_bytes(record[at : at + 2], "little")
        known = record[0] >> 3 == ENTER and number < len(schema["functions"])
        renumbered.append(record[:at] + len(functions).to_bytes(2, "little") + record[at + 2 :] if known else record)
        functions += [schema["functions"][number]] if known else []
    used = {member.get("type") for each in functions for member in [each["result"], *each.get("arguments", [])]}
    types = [
        each | {"enumerators": each.get("enumerators", [])[:3]} if index in used else {}
        for index, each in enumerate(schema["types"])
    ]
    return json.dumps({"types": types, "functions": functions}, separators=(",", ":")).encode(), renumbered


def trace_seeds(build: Path, trace: Path) -> Iterator[bytes]:
    schema = json.loads((build / "generated/schema.json").read_text())
    process = next(trace.glob("process-*"))
    definitions = b"<R>".join(payloads((process / "0.0").read_bytes()))
    for blob in (trace / "blobs").iterdir():
        definitions = definitions.replace(blob.stem.encode(), b"#" * 32)
    segment = (process / "1.0").read_bytes()
    begin, *rest = payloads(segment)
    for start in range(0, len(rest), 6):
        small, records = with_small_schema(schema, [begin, *rest[start : start + 6]])
        times = b"".join(record[: body_start(record)] for record in records)
        bodies = [record[body_start(record) :][:254] for record in records]
        lanes = {
            AS_GIVEN: segment[:512],
            RAW: b"<R>".join(records),
            PACKED: b"<R>".join(records),
            PACKED_COLUMNS: times + b"<COLUMN>" + b"".join(bytes([len(body)]) + body for body in bodies),
        }
        for framing, lane in lanes.items():
            yield bytes([RAW << 2 | framing]) + b"<FILE>".join([small, definitions, lane, lane])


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


def main(target: str, build: Path, folder: Path) -> None:
    if target == "images":
        for number, seed in enumerate(image_seeds()):
            (folder / f"image-{number}").write_bytes(seed)
        return
    for program in PROGRAMS:
        with tempfile.TemporaryDirectory() as scratch:
            command = [f"{build}/bin/cudump", "run", "--sim", "-o", "trace", "--", f"{build}/tests/programs/{program}"]
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            cut = {"archive": archive_seeds, "text_log": text_log_seeds, "trace": trace_seeds}[target]
            seeds = cut(build, Path(scratch, "trace"))
            for number, seed in enumerate(seeds):
                (folder / f"{program}-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]))
