"""The page of `stats --memory --html`, as Chromium reads it."""

import re

import pytest

from browser import Page
from helpers import assert_error, cudump, record
from tensors import record_torch

OWN_TAGS = "html head meta style title body h1 h2 p svg path text table tbody tr th td span"
OWN_ATTRIBUTES = "lang charset http-equiv content name class title viewbox role aria-label d x y text-anchor"


def draw(trace="trace"):
    assert cudump("stats", trace, "--memory", "--html", "page.html").stdout == ""
    return Page("page.html")


def heights(page):
    """Of each band and the outline, at their highest, by their last class."""
    found = {}
    for tag, attributes in page.elements:
        if tag == "path" and attributes["class"].startswith(("band", "outline")):
            levels = [float(level) for level in re.findall(r"V([\d.]+)", attributes["d"])]
            axis = float(re.match(r"M[\d.]+ ([\d.]+)", attributes["d"])[1])
            found[attributes["class"].split()[-1]] = axis - min(levels)
    return found


def test_lines_are_stacked_under_the_reserved_memory():
    small = "".join(f"\nsmall{number} = full(1 << 12, 0)" for number in range(9))
    script = f"\nhalf = full(1 << 17, 0)\nquarter = full(1 << 16, 0){small}\nfull(1 << 20, 0)"
    record_torch(script, env={"CUDUMP_SIM_MEMORY": 1 << 20}, status=1)
    page = draw()
    drawn = heights(page)
    assert len(drawn) == 10
    shares = [drawn[name] / drawn["outline"] for name in ("c0", "c1", "others")]
    assert shares == pytest.approx([1 / 2, 3 / 4, 3 / 4 + 9 / 64], abs=0.001)
    for text in [("text", "peak, 912.0 KiB"), ("text", "out of memory"), ("title", "at job.py:2 in <module>")]:
        assert text in page.texts
    assert [tag for tag, _ in page.elements].count("tr") == 1 + 11


def test_a_trace_with_no_tensors_is_drawn_by_function():
    record("fill_memory")
    page = draw()
    for text in [("title", "by cuMemAlloc_v2"), ("title", "by cuMemCreate"), ("text", "peak, 15.0 MiB")]:
        assert text in page.texts
    assert ("text", "out of memory") in page.texts
    assert [tag for tag, _ in page.elements].count("svg") == 2


def test_allocations_are_drawn_by_line_if_they_have_one():
    record_torch("\nfull(1024, 0)", "--no-tensors")
    assert ("title", "at job.py:2 in <module>") in draw().texts


def test_text_of_the_program_stays_text():
    name = "\"'><img src=x onerror=alert(1)><script>&lt;<!--"
    loop = "for _ in range(20): kept.append(full(128, 0))"
    record_torch(f"\nkept = []\nexec(compile({loop!r}, {name!r}, 'exec'))", folder=name)
    page = draw(name)
    assert {tag for tag, _ in page.elements} <= set(OWN_TAGS.split())
    assert {key for _, attributes in page.elements for key in attributes} <= set(OWN_ATTRIBUTES.split())
    for text in [f"Device memory of {name}", f"made under {name}:1", f"at {name}:1"]:
        assert text in page.text()
    (policy,) = [attributes for _, attributes in page.elements if "http-equiv" in attributes]
    assert policy["content"].startswith("default-src 'none';")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--html", "page.html"], "needs --memory"),
        (["--memory", "--html", "page.html", "--json"], "cannot go with --json"),
        (["--memory", "--html", "trace"], "would overwrite the input"),
        (["--memory", "--html", "missing/page.html"], "missing/page.html"),
    ],
)
def test_bad_options(options, cause):
    record("fill_memory")
    result = cudump("stats", "trace", *options, status=2)
    result.stderr = result.stderr.splitlines()[-1]  # behind the notice of the simulator
    assert_error(result, cause)
