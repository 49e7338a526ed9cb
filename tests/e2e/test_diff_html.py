"""The HTML report, as Chromium reads it."""

from pathlib import Path

from browser import Page
from diffing import diff, run_job

OWN_TAGS = "html head meta style title body h1 h2 p b br del ins mark div table tbody tr th td ul li details summary"
OWN_ATTRIBUTES = "lang charset http-equiv content name class title colspan open"


def test_both_sides_are_shown():
    verdict = diff(run_job("a"), run_job("b", "height", "extra"), "--html", "page.html", status=1)
    assert verdict == "The runs differ: 1 changed, 0 only in A, 1 only in B, 113 the same.\n"
    page = Page("page.html")
    assert ("h1", verdict.strip()) in page.texts
    assert "pCopy.Height: 64 → 32" in page.text()
    assert page.text().count("Height: 64 }") == page.text().count("Height: 32 }") == 1
    rows = [attributes.get("class") for tag, attributes in page.elements if tag == "tr"]
    assert (rows.count("changed"), rows.count("inserted")) == (1, 1)


def test_hostile_text_stays_text():
    def attack(place):
        return f"'></td></title><script>document.write(1)</script><img src=x onerror=alert(1)>&lt;<!--{place}"

    kernel = "_Z1fI3imgEv6script"  # a template's brackets make a tag
    folder = '"><img src=x onerror=alert(1)>'
    run_job("a", KERNEL=kernel, LABEL="harmless")
    run_job(folder, "grid", attack("command"), KERNEL=kernel, LABEL=attack("string"), CUDA_EXAMPLE=attack("variable"))
    diff("a", folder, "--html", "page.html", status=1)
    page = Page("page.html")
    assert {tag for tag, _ in page.elements} <= set(OWN_TAGS.split())
    assert {name for _, attributes in page.elements for name in attributes} <= set(OWN_ATTRIBUTES.split())
    for text in ["f<img>(script)", folder, attack("command"), attack("string"), attack("variable")]:
        assert text in page.text()
    (policy,) = [attributes for _, attributes in page.elements if "http-equiv" in attributes]
    assert policy["content"].startswith("default-src 'none';")


def test_link_is_written_through():
    Path("page.html").write_text("old")
    Path("link").symlink_to("page.html")
    diff(run_job("a"), "a", "--html", "link", status=0)
    assert Path("link").is_symlink()
    assert "<h1>The runs are the same" in Path("page.html").read_text()
