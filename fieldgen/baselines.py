"""Published and measured figures that ours stand beside. docs/performance.md says where they come from."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fieldgen.sets import load_set


class Baseline(NamedTuple):
    kind: str  # paper: hand-written and published; peer: another tool's code, on a simulator
    target: str
    set: str
    function: str
    cycles: int
    source: str


@cache
def baselines() -> list[Baseline]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return [Baseline(kind, target, name, function, int(n), source) for kind, target, name, function, n, source in rows]


def find_baseline(target: str, prime: int, function: str) -> Baseline | None:
    """By the prime, so that it does not matter what a set is called."""
    rows = (row for row in baselines() if (row.target, row.function) == (target, function))
    return next((row for row in rows if load_set(row.set).field.prime == prime), None)
