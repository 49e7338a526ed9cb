"""cudump modules, on images that nvcc makes and on broken ones. cuobjdump is the reference."""

import json
import re
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest

from helpers import BUILD, CUDA_INCLUDE, SOURCE, assert_error, assert_lines, cudump, execute, notices, record

READ_IMAGE = BUILD / "tests/modules/read_image"
PTX = b".version 8.0\n.target sm_90\n.entry used(.param .u32 n) {}\n.entry idle() {}\n"
ZSTD = 0x8000
OBFUSCATED = 0x10000


@pytest.fixture(scope="session")
def cuobjdump():
    places = [build / "conda/cuobjdump/bin/cuobjdump" for build in (BUILD, SOURCE / "build")]
    found = next(filter(None, map(shutil.which, places)), None)
    if found is None:
        pytest.skip(f"needs conda-forge's cuobjdump at {places[0]}; make test installs it if there is micromamba")
    return found


@pytest.fixture(scope="session")
def kernels_ptx(nvcc, tmp_path_factory):
    """Compiled once: the rest of nvcc is quick."""
    path = tmp_path_factory.mktemp("nvcc") / "kernels.ptx"
    execute(nvcc, "-ptx", "-arch=sm_80", SOURCE / "tests/programs/support/kernels.cu", "-o", path)
    return path


def entry(payload, name=b"", flags=0, unpacked_size=0):
    sizes = (64 + len(name), len(payload), len(payload) if unpacked_size else 0)
    header = struct.pack("<HHIQI8xIIIQ8xQ", 1, 0x101, *sizes, 90, 64, len(name), flags, unpacked_size)
    return header + name + payload


def fatbin(*entries, size=None):
    body = b"".join(entries)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, size or len(body)) + body


def load(*images, launch=(), **options):
    names = [f"image{number}" for number in range(len(images))]
    for name, image in zip(names, images, strict=True):
        Path(name).write_bytes(image)
    return record("load_images", *names, "--", *launch, **options)


def listed(*options):
    return [json.loads(line) for line in cudump("modules", "trace", "--json", *options).stdout.splitlines()]


def contents(folder, pattern="*"):
    return sorted(path.read_bytes() for path in Path(folder).glob(pattern))


@pytest.mark.parametrize(
    ("option", "packings"),
    [
        ("--compress-mode=none", {"plain"}),
        ("--compress-mode=speed", {"lz4"}),
        ("--compress-mode=balance", {"zstd"}),
        ("--compress-mode=size", {"zstd"}),
        ("-rdc=true", {"zstd"}),
    ],
)
def test_extracted_files_equal_cuobjdumps(nvcc, cuobjdump, kernels_ptx, option, packings):
    targets = ["-gencode=arch=compute_80,code=[sm_80,compute_80]", "-gencode=arch=compute_100,code=sm_100"]
    execute(nvcc, "-fatbin", option, *targets, kernels_ptx, "-o", "code.fatbin")
    Path("theirs").mkdir()
    for kind in ("-xelf", "-xptx"):
        execute(cuobjdump, kind, "all", "../code.fatbin", cwd="theirs")
    trace = load(Path("code.fatbin").read_bytes(), launch=["scale"])
    assert trace.run.stdout == "scale 0:1 4:4 8:8\n"

    [image] = listed("--extract", "ours")
    assert sorted((each["kind"], each["architecture"]) for each in image["entries"]) == [
        ("cubin", "sm_100"),
        ("cubin", "sm_80"),
        ("ptx", "sm_80"),
    ]
    assert packings <= {each["packing"] for each in image["entries"]}
    assert [kernel["name"] for kernel in image["kernels"]] == ["by_value", "large", "nothing", "scale"]
    for pattern in ("*.cubin", "*.ptx"):
        assert contents("ours", pattern) == contents("theirs", pattern)


@pytest.mark.parametrize("options", [["-fatbin"], ["-cubin"], ["-cubin", "-rdc=true"]])
def test_layouts_and_variables(nvcc, kernels_ptx, options):
    execute(nvcc, *options, "-arch=sm_80", kernels_ptx, "-o", "code")
    lines = execute(READ_IMAGE, "symbols", "code", 80).stdout.splitlines()
    expected = ["by_value 0:2:u16 8:16:", "counters[16]", "factor[4]", "large 0:4:u32 4:5000:", "nothing"]
    expected.append("scale 0:1:u8 4:4:f32 8:8:u64")
    assert sorted(lines) == [line if "-fatbin" in options else re.sub(r"[uf]\d+", "", line) for line in expected]

    load(Path("code").read_bytes())
    assert listed()[0]["size"] == Path("code").stat().st_size


def test_all_of_cublaslt_unpacks(cuobjdump):
    places = (folder.glob("lib*/libcublasLt.so.*") for folder in CUDA_INCLUDE.parents[:3])
    library = next((path for paths in places for path in paths), None)
    if library is None:
        pytest.skip("needs a CUDA toolkit that has cuBLASLt")
    sections = execute("readelf", "--sections", "--wide", library).stdout
    offset, size = (int(text, 16) for text in re.search(r" \.nv_fatbin +\w+ +\w+ (\w+) (\w+)", sections).groups())
    with library.open("rb") as file:
        file.seek(offset)
        row = file.read(size)
    Path("row").write_bytes(row)
    count, *entries = execute(READ_IMAGE, "entries", "row").stdout.splitlines()
    Path("row").unlink()

    assert count == f"{row.count(fatbin()[:8])} fatbins"
    theirs = execute(cuobjdump, "--list-elf", "--list-ptx", library).stdout
    expected = Counter(f"{kind} {target} ok" for target, kind in re.findall(r"\.(sm_\w+)\.(cubin|ptx)$", theirs, re.M))
    assert len(entries) > 1000
    # cuobjdump's names leave out the f of a family target, such as sm_120f.
    assert Counter(re.sub(r"^(cubin sm_\d+)f", r"\1", line) for line in entries) == expected
    print(count, len(entries), "entries")


def test_listing_shows_each_image_once_with_its_launches():
    load(PTX, PTX, launch=["used", "used"])
    assert_lines(
        cudump("modules", "trace").stdout.splitlines(),
        f"image ...: ptx, {len(PTX) + 1} bytes, in 2 calls, first #... cuModuleLoadData",
        f"  ptx sm_90, {len(PTX)} bytes",
        "  kernel idle",
        "  kernel used..., 2 launches",
    )


def test_names_in_an_image_stay_text(tmp_path):
    names = [b"../escaped", bytes(tmp_path / "absolute"), b'\x1b[2J\n"\xff\0']
    load(fatbin(*(entry(PTX, name) for name in names)))
    before = set(tmp_path.iterdir())
    output = cudump("modules", "trace", "--extract", "out").stdout
    assert "\x1b" not in output
    assert len(output.splitlines()) == 6
    assert set(tmp_path.iterdir()) - before == {tmp_path / "out"}
    assert sorted(path.name[32:] for path in Path("out").iterdir()) == [f".{n}.sm_90.ptx" for n in (1, 2, 3)]
    assert listed()[0]["entries"][2]["source"] == '\x1b[2J\n"\ufffd\0'


def test_damage_is_reported_and_the_rest_comes_out():
    load(
        fatbin(entry(b"not zstd", flags=ZSTD, unpacked_size=100), entry(PTX)),
        fatbin(entry(b"enormous", flags=ZSTD, unpacked_size=1 << 50), entry(b"a secret", flags=OBFUSCATED)),
        fatbin(entry(PTX), size=1 << 62),
        b"plain words",
    )
    assert_lines(
        [line for line in notices(cudump("modules", "trace", "--extract", "out").stderr) if ", entry " in line],
        "cudump: image ..., entry 1: the zstd data is damaged: ...",
        f"cudump: image ..., entry 1: the entry declares {1 << 50} unpacked bytes, past the limit of 1 GiB",
        "cudump: image ..., entry 2: the entry is obfuscated",
        f"cudump: image ..., entry 2: the fatbin declares {1 << 62} bytes of entries, but has {64 + len(PTX)}",
        "cudump: image ..., entry 1: not PTX, a cubin or a fatbin",
    )
    assert contents("out", "*.ptx") == [PTX, PTX]
    assert contents("out", "*.raw") == [b"a secret", b"enormous", b"not zstd", b"plain words\0"]


def test_extracting_replaces_nothing():
    load(fatbin(entry(PTX), entry(PTX)))
    first, second = (Path("out", each["file"]) for each in listed("--extract", "out")[0]["entries"])
    cudump("modules", "trace", "--extract", "out")
    first.write_text("edited")
    second.unlink()
    assert f"{first}: it exists" in cudump("modules", "trace", "--extract", "out", status=2).stderr
    assert (first.read_text(), second.read_bytes()) == ("edited", PTX)
    assert_error(cudump("modules", "trace", "--extract", first, status=2), "cannot create the folder", first)


def test_no_modules_is_named_as_the_cause():
    load(PTX, launch=["used"], env={"CUDUMP_NO_MODULES": 1})
    result = cudump("modules", "trace", "--extract", "out")
    assert "--no-modules" in result.stderr
    assert "kernel used" in result.stdout
    assert contents("out") == []


def test_a_graph_node_is_not_counted_as_a_launch():
    record("launches")
    kernels = {kernel["signature"]: kernel for kernel in listed()[0]["kernels"]}
    saxpy = kernels["saxpy(int, float, float*)"]
    assert (saxpy["launches"], saxpy["graph_nodes"]) == (5, 1)


@pytest.mark.parametrize("target", ["sm_90", "sm_90a", "sm_100", "sm_100a", "sm_100f"])
def test_a_bare_cubin_keeps_the_suffix_of_its_target(nvcc, target):
    Path("kernel.ptx").write_text(f".version 8.8\n.target {target}\n.address_size 64\n.entry scale() {{ ret; }}\n")
    execute(nvcc, "-cubin", f"-arch={target}", "kernel.ptx", "-o", "code")
    load(Path("code").read_bytes())
    assert [each["architecture"] for each in listed()[0]["entries"]] == [target]


def header_of(kind, header_size, payload_size, architecture):
    return struct.pack("<HHIQ12xI32x", kind, 0x101, header_size, payload_size, architecture)


def extracted():
    [image] = listed("--extract", "out")
    return [(each["kind"], each["architecture"], Path("out", each["file"]).read_bytes()) for each in image["entries"]]


def test_cubins_that_share_one_entry(nvcc, kernels_ptx):
    """As `fatbinary --concat` makes them: each has a header in a table, with its offset in place of a header's size."""
    cubins = {}
    table = payload = b""
    for architecture in (80, 90):
        execute(nvcc, "-cubin", f"-arch=sm_{architecture}", kernels_ptx, "-o", "code")
        cubin = cubins[f"sm_{architecture}"] = Path("code").read_bytes()
        table += header_of(2, len(payload), len(cubin), architecture)
        payload += cubin
    table = struct.pack("<II", len(cubins), 8 + len(table)) + table
    load(fatbin(header_of(0x100, 64 + len(table), len(payload), 0) + table + payload))
    assert extracted() == [("cubin", target, cubin) for target, cubin in cubins.items()]


def test_tile_ir():
    code = b"\x7fTileIR\0" + bytes(range(24))
    load(fatbin(header_of(0x80, 64, len(code), 100) + code))
    assert extracted() == [("tileir", "sm_100", code)]
