"""The tables of docs/performance.md, which are also the record that the tests hold each figure to."""

import re
from collections.abc import Collection
from pathlib import Path

from fieldgen.bench.baselines import Baseline
from tools.performance.builds import build_of
from tools.performance.comparisons import BY_DEFAULT, OURS, ROWS

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
README = PAGE.parents[1] / "README.md"


def _place(page: str, name: str) -> re.Match[str]:
    found = re.search(rf"(?s)<!-- table: {name} -->\n(.*?)<!-- end -->", page)
    assert found, f"the page has no place for the table {name}"
    return found


def rows(page: str, name: str) -> list[dict[str, str]]:
    header, _, *lines = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in _place(page, name)[1].splitlines()
    )
    return [dict(zip(header, line, strict=True)) for line in lines]


def with_table(page: str, name: str, text: str) -> str:
    start, end = _place(page, name).span(1)
    return f"{page[:start]}{text}\n{page[end:]}"


def figures(page: str) -> dict[Baseline, int]:
    """Ours, for every baseline."""
    return _column(page, OURS)


def default_figures(page: str) -> dict[Baseline, int]:
    """Ours with every guarantee, for the baselines whose options give one up."""
    return _column(page, [BY_DEFAULT])


def _column(page: str, titles: Collection[str]) -> dict[Baseline, int]:
    found = {}
    for name, baselines in ROWS.items():
        stated = {(line["Target"], line["Set"], line["Function"]): line for line in rows(page, name)}
        for row in baselines:
            line = stated.get((build_of(row).chip, row.set, row.function), {})
            for title in line.keys() & titles:
                found[row] = int(line[title].replace(",", ""))
    return found
