"""Published and measured figures that ours stand beside. docs/performance.md says where they come from."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fieldgen.sets import PrimeField, load_set


class Baseline(NamedTuple):
    kind: str  # paper: hand-written and published; peer: another tool's code, on a simulator
    target: str
    optimize: str
    set: str
    function: str
    cycles: int
    source: str


@cache
def baselines() -> list[Baseline]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return [Baseline(kind, target, goal, name, f, int(n), source) for kind, target, goal, name, f, n, source in rows]


def find_baseline(target: str, goal: str, modulus: int, function: str) -> Baseline | None:
    """By the modulus, so that it does not matter what a set is called."""
    rows = (row for row in baselines() if (row.target, row.optimize, row.function) == (target, goal, function))
    return next((row for row in rows if _modulus(row.set) == modulus), None)


def _modulus(name: str) -> int:
    field = load_set(name).field
    return field.prime if isinstance(field, PrimeField) else field.polynomial
