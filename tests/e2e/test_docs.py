"""The manual: its commands run, its links lead somewhere, and its list of options is the program's.

A block marked `sh` is run. One marked `sh gpu`, `sh cluster` or `sh build` needs that, and is not. One marked
`output NAME` is an excerpt of what manual_outputs.NAME gives.
"""

import os
import re
import shutil
from pathlib import Path

import pytest

import manual_outputs
from computing import KERNELS, compute, replayable
from helpers import BUILD, CUDUMP, LIBRARY, MOCK_CUPTI, PROGRAMS, SIMULATOR, SOURCE, assert_error, cudump, execute
from jobs import OPEN_MPI, run_ranks

PAGES = [SOURCE / "README.md", SOURCE / "sim/README.md", *sorted(SOURCE.glob("docs/*.md"))]
FENCE = re.compile(r"^```(.*?)\n(.*?)^```", re.DOTALL | re.MULTILINE)
BLOCKS = [(page, kind, text) for page in PAGES for kind, text in FENCE.findall(page.read_text())]
COMMANDS = re.findall(r"^  (\w+) ", cudump("--help").stdout, re.MULTILINE)


def furnish(script):
    """Stands in for the reader's programs and files, and for the traces that the script reads and does not record."""
    Path("tools").mkdir()
    Path("tools/python").write_text(f'#!/bin/sh\nexec "{PROGRAMS}/computes" train\n')
    Path("tools/python").chmod(0o700)
    Path("tools/cudump").symlink_to(CUDUMP)
    Path("program").symlink_to(PROGRAMS / "variations")
    Path("build").symlink_to(BUILD)
    Path("examples").symlink_to(SOURCE / "examples")
    for name in {"trace", "good", "good2", "bad"} & set(re.split(r"[\s()]", script)):
        if not re.search(rf"(-o |CUDUMP_DIR=){name}\b", script):
            compute("train", folder=name, options=["--capture", "scale"])
    if " job" in script and "-o job" not in script:
        run_ranks({2: "height"}, options=["-o", "job"])
    if ".log" in script:
        Path("app.log").write_text(cudump("show", "good").stdout)
    if "edited.ptx" in script:
        cudump("modules", "trace", "--extract", "extracted")
        shutil.copy(next(Path("extracted").glob("*.ptx")), "edited.ptx")


def run_script(script):
    furnish(script)
    env = KERNELS | OPEN_MPI | {"PATH": f"{Path('tools').resolve()}:{os.environ['PATH']}", "CUDUMP_CUPTI": MOCK_CUPTI}
    env |= {"LD_LIBRARY_PATH": f"{SIMULATOR.parent}:{LIBRARY.parent}"}
    for line in script.splitlines():
        result = execute("bash", "-c", line, env=env, status=None)
        may_find = re.match(r"cudump (diff|check|run --inject) ", line)
        assert result.returncode in ((0, 1) if may_find else (0,)), f"{line}\n{result.stderr}"
        assert not re.search("warning|no CUDA call|no launch was|cannot be preloaded", result.stderr), line


@pytest.mark.unsanitized
@pytest.mark.parametrize("script", [pytest.param(text, id=page.stem) for page, kind, text in BLOCKS if kind == "sh"])
def test_commands_of_the_manual(script):
    run_script(script)


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", COMMANDS)
def test_example_of_the_help(command):
    example = cudump(command, "--help").stdout.split("Example:")[1].strip()
    assert example.startswith(f"cudump {command}")
    if command == "reduce":
        replayable("train")
        cudump(*example.split()[1:], "--sim", env=KERNELS | {"CUDUMP_SIM_STALL": "scale:1:700"})
        return None
    if command in ("hold", "resume"):
        furnish(example)
        return assert_error(cudump(*example.split()[1:], status=2), "no process that is running")
    run_script(example)


def pattern_of(line):
    """`...` stands for any text. Addresses, ids of processes, times and hashes differ from run to run."""
    varying = r"(0x[0-9a-f]{4,}|\b[0-9a-f]{12,32}\b|(?<=process )\d+|(?<=thread )\d+|(?<=id\":)\d+|(?<=_ns\":)\d+)"
    parts = re.split(varying, line)
    parts[::2] = [re.escape(part).replace(re.escape("..."), ".*") for part in parts[::2]]
    parts[1::2] = [r"\w+"] * (len(parts) // 2)
    return "".join(parts)


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("name", "shown"), [pytest.param(kind[7:], text, id=kind[7:]) for _, kind, text in BLOCKS if kind[:7] == "output "]
)
def test_output_of_the_manual(name, shown):
    printed = getattr(manual_outputs, name)()
    rest = iter(printed.splitlines())
    for line in shown.splitlines():
        assert any(re.fullmatch(pattern_of(line), real) for real in rest), f"{line}\nis not in\n{printed}"


def test_every_block_says_what_it_is():
    assert [(page.name, text) for page, kind, text in BLOCKS if kind in ("", "json")] == []


def test_options_have_one_table():
    assert [page.name for page in PAGES if re.search(r"^\| Option\b", page.read_text(), re.MULTILINE)] == ["options.md"]


def test_no_command_hides_in_another_kind_of_block():
    for page, kind, text in BLOCKS:
        if re.search(r"^(cudump|make) [a-z]", text, re.MULTILINE):
            assert kind in ("sh", "sh gpu", "sh cluster", "sh build"), page


def test_the_page_of_options_is_the_programs():
    """To update it, replace all from its first command on with `cudump --reference markdown`."""
    assert (SOURCE / "docs/options.md").read_text().endswith(cudump("--reference", "markdown").stdout)


def test_every_variable_is_listed():
    listed = (SOURCE / "docs/options.md").read_text()
    sources = [path for folder in ("cli", "dump") for path in (SOURCE / folder).rglob("*.cpp")]
    used = {name for path in sources for name in re.findall(r'"(CUDUMP_[A-Z_]+)"', path.read_text())}
    assert "CUDUMP_DIR" in used
    assert {name for name in used if not re.search(rf"\b{name}\b", listed)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_readme_leads_to_every_page_and_the_architecture_names_every_folder():
    readme, architecture = (SOURCE / "README.md").read_text(), (SOURCE / "docs/architecture.md").read_text()
    assert [page.name for page in SOURCE.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
    folders = re.findall(r"add_subdirectory\((\w+)\)", (SOURCE / "CMakeLists.txt").read_text())
    assert [folder for folder in folders if f"`{folder}/`" not in architecture] == []
