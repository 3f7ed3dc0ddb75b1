"""Every link within the manual leads to a file and a heading that exist."""

import re

from tests.support import ROOT
from tools.performance.pages import PAGES


def prose(path):
    return re.sub(r"(?s)```.*?```", "", path.read_text(encoding="utf-8"))


def anchors(path):
    """GitHub drops a heading's punctuation, and joins its words with hyphens."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(path):
    for link in re.findall(r"\]\((?!https?:)(.*?)\)", prose(path)):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_no_link_is_broken():
    pages = [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("examples/*/README.md")]
    assert [f"{path.relative_to(ROOT)}: {link}" for path in pages for link in broken_links(path)] == []


def test_a_broken_link_is_noticed(tmp_path):
    (page := tmp_path / "page.md").write_text("# The `AVR`'s page\n[a](#the-avrs-page) [b](#arm) [c](gone.md)\n")
    assert list(broken_links(page)) == ["#arm", "gone.md"]
