"""The data file that holds every measured figure, and the view of it that the tables get.

A table is a function of `Figures`. To learn what must be measured, it is first called with placeholders, which only
collects its questions. So what a table asks must not depend on an answer.
"""

import csv
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tools.performance.builds import Build

ROOT = Path(__file__).parents[2]
DATA = ROOT / "docs" / "performance" / "figures.csv"


class Key(NamedTuple):
    """The columns that identify a line of the data file."""

    target: str
    options: str
    set: str
    function: str
    quantity: str


class Question(NamedTuple):
    build: Build
    function: str  # as `bench` names it, such as sok_agree/g1 or seal/16; a+b for several; empty for the whole build
    quantity: str

    @property
    def key(self) -> Key:
        return Key(self.build.platform, " ".join(self.build.flags), self.build.set, self.function, self.quantity)


Values = Mapping[Key, str]


def read(path: Path = DATA) -> dict[Key, str]:
    with path.open(encoding="utf-8", newline="") as file:
        _, *lines = csv.reader(file)
    return {Key(*key): value for *key, value in lines}


def write(values: Values, path: Path = DATA) -> None:
    """The lines are sorted, so that a diff shows only the figures that changed."""
    with path.open("w", encoding="utf-8", newline="") as file:
        lines = [(*Key._fields, "value"), *((*key, values[key]) for key in sorted(values))]
        csv.writer(file, lineterminator="\n").writerows(lines)


class MissingFigure(Exception):
    pass


class Figures:
    """Without `values`, every figure is a placeholder."""

    def __init__(self, values: Values | None = None) -> None:
        self._values = values
        self.asked: dict[Question, None] = {}

    def cost(self, build: Build, functions: str) -> int:
        """Cycles, or instructions where the target counts no cycles. For a+b it is their sum."""
        return self.number(build, functions, build.unit)

    def stack(self, build: Build, *functions: str) -> int:
        """The deepest stack of these functions."""
        return self.number(build, "+".join(functions), "stack")

    def flash(self, build: Build, *functions: str) -> int:
        """The size of one image with these functions. If none is named, it has all that the build was asked for."""
        return self.number(build, "+".join(functions), "flash")

    def number(self, build: Build, function: str, quantity: str) -> int:
        return int(self.text(build, function, quantity))

    def text(self, build: Build, function: str, quantity: str) -> str:
        question = Question(build, function, quantity)
        self.asked[question] = None
        if self._values is None:
            return "1"
        if question.key not in self._values:
            raise MissingFigure(f"{DATA.name} lacks {','.join(question.key)}; run `make performance TABLES=missing`")
        return self._values[question.key]


Table = Callable[[Figures], Any]


def questions_of(tables: Iterable[Table]) -> list[Question]:
    collecting = Figures()
    for table in tables:
        table(collecting)
    return list(collecting.asked)
