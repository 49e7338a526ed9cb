"""An installed cudump, outside the checkout. CUDUMP_TEST_PREFIX may name one to test in place of this build's."""

import os
import re
import shutil
from pathlib import Path

import pytest

from helpers import BUILD, SOURCE, execute

pytestmark = pytest.mark.unsanitized
GIVEN = os.environ.get("CUDUMP_TEST_PREFIX")
OLDEST_GLIBC = (2, 35)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    return folder


def from_cmake(folder, _request):
    execute("cmake", "--install", BUILD, "--prefix", folder / "first place", "--strip")
    return (folder / "first place").rename(folder / "moved here")


def from_archive(folder, request):
    execute("tar", "-xf", *request.getfixturevalue("packages").glob("*.tar.gz"), "-C", folder)
    (prefix,) = folder.iterdir()
    return prefix


def from_deb(folder, request):
    (folder / "var/lib/dpkg/updates").mkdir(parents=True)
    # This root has no libc6.
    dpkg = ["dpkg", f"--root={folder}", f"--log={folder}/log", "--force-depends", "--force-not-root"]
    execute(*dpkg, "--force-bad-path", "--install", *request.getfixturevalue("packages").glob("*.deb"))
    return folder / "usr"


@pytest.fixture(scope="module", params=[None] if GIVEN else [from_cmake, from_archive, from_deb])
def prefix(request, tmp_path_factory):
    return Path(GIVEN) if GIVEN else request.param(tmp_path_factory.mktemp("root"), request)


def test_installed_cudump_traces_with_a_plug_in_built_against_it(prefix):
    shutil.copytree(prefix / "share/doc/cudump/examples/plugin", "my plug-in")
    execute("cmake", "-G", "Ninja", "-S", "my plug-in", "-B", "built", f"-DCMAKE_PREFIX_PATH={prefix}")
    execute("cmake", "--build", "built")
    assert "/usr/include/fmt" not in execute("ninja", "-C", "built", "-t", "deps").stdout
    cudump, plugin = prefix / "bin/cudump", ["--formatters", "built/formatter_plugin.so"]
    live = execute(
        cudump, "run", "--sim", "--live", "-o", "trace", *plugin, "--", shutil.copy(BUILD / "bin/saxpy", "./saxpy")
    )
    for text in (live.stderr, execute(cudump, "show", "trace", *plugin).stdout):
        assert re.search(r"^cuMemcpyHtoD_v2\(.* ByteCount: \d+ floats\)", text, re.MULTILINE)
    assert f"Driver   {prefix}/lib/cudump/sim/libcuda.so.1" in execute(cudump, "doctor", "--sim").stdout


def test_installed_programs_need_only_an_old_enough_glibc(prefix):
    for part in ("bin/cudump", "lib/libcudump.so", "lib/cudump/probe", "lib/cudump/sim/libcuda.so.1"):
        text = execute("readelf", "--dynamic", "--version-info", prefix / part).stdout
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", text)
        assert "libc.so.6" in needed
        assert all(re.match(r"libc\.|libm\.|ld-linux", name) for name in needed), part
        assert max((int(a), int(b)) for a, b in re.findall(r"GLIBC_(\d+)\.(\d+)", text)) <= OLDEST_GLIBC, part
        assert "PATH)" not in text


def test_installed_man_page(prefix):
    page = execute("groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/cudump.1")
    assert page.stderr == ""
    for text in ("cudump run [OPTIONS] -- PROGRAM...", "--no-buffers", "[CUDUMP_SIM]", "--skip 'cuCtx*'"):
        assert text in page.stdout


@pytest.mark.parametrize(
    ("words", "offered"),
    [("d", "diff doctor"), ("diff a --ra", "--ranks --rank --rank-b"), ("show t", ""), ("run -- compge", "compgen")],
)
def test_installed_completion(prefix, words, offered):
    script = 'source "$0"; COMP_WORDS=(cudump "$@"); COMP_CWORD=$#; _cudump; echo "${COMPREPLY[*]}"'
    completion = prefix / "share/bash-completion/completions/cudump"
    assert execute("bash", "-c", script, completion, *words.split()).stdout.strip() == offered


def test_pip_is_told_all_that_the_build_lacks():
    bare = [
        "-DCMAKE_FIND_ROOT_PATH=nothing",
        *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("LIBRARY", "INCLUDE")),
    ]
    told = " ".join(
        execute("cmake", "-G", "Ninja", "-S", SOURCE, "-B", "built", "-DSKBUILD=2", *bare, status=1).stderr.split()
    )
    needed = set(re.findall(r"\blib\S+-dev", (SOURCE / "scripts/setup.sh").read_text())) - {"librapidcheck-dev"}
    assert needed <= set(told.split())
    assert "set CUDA_HOME" in told


def test_the_deb_states_the_oldest_glibc_as_the_manual_does(packages):
    version = ".".join(map(str, OLDEST_GLIBC))
    assert execute("dpkg-deb", "--field", *packages.glob("*.deb"), "Depends").stdout == f"libc6 (>= {version})\n"
    assert f"glibc {version}" in (SOURCE / "docs/install.md").read_text()
