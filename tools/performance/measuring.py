"""Emits, builds and measures the directories that the tables ask about, each of them once.

A table is a function of `Answers`. It is called twice: first with none, which only collects its questions, and again
once they are measured. So what a table asks must not depend on an answer.
"""

import contextlib
import io
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fieldgen.backends.accounts import Account
from fieldgen.backends.base import Harness
from fieldgen.bench.ciphers import measure_cipher
from fieldgen.bench.floors import with_floors
from fieldgen.bench.footprints import linked_flash
from fieldgen.bench.measurement import Floor, Result, measure
from fieldgen.commands.emit import Options, emit
from fieldgen.commands.emitted import built
from fieldgen.interface.choices import Choices
from fieldgen.interface.manifest import CipherEntry, Goal, Manifest, SetEntry


class Build(NamedTuple):
    """The arguments of one `fieldgen emit`."""

    target: str | None
    set: str
    only: tuple[str, ...] = ()
    goal: Goal = "speed"
    choices: Choices = Choices()

    @property
    def chip(self) -> str:
        return self.choices.mcu or self.target or ""


class _Directory:
    """Each method answers one kind of question."""

    def __init__(self, path: Path, manifest: Manifest, harness: Harness) -> None:
        self._path, self._manifest, self._harness = path, manifest, harness
        self._entry: SetEntry | CipherEntry = (manifest.sets or manifest.ciphers)[0]
        self._results: dict[str, Result] = {}

    def result(self, name: str) -> Result:
        if name not in self._results:
            function, _, case = name.partition("/")
            job = self._harness, self._manifest, self._entry, {f.name: f for f in self._entry.functions}[function]
            is_cipher = isinstance(self._entry, CipherEntry)
            self._results[name] = measure_cipher(*job, int(case)) if is_cipher else measure(*job, case or None)
        return self._results[name]

    def floor(self, name: str) -> Floor:
        (result,) = with_floors([self.result(name)], self._manifest, self._path)
        assert result.floor, f"{result.set} {name} has no floor on {self._manifest.target}"
        return result.floor

    def flash(self, *names: str) -> int | None:
        if not names:
            return linked_flash(self._harness, self._manifest)
        return self._harness.flash([self._entry.prefix + name for name in names])

    def longest_masked(self) -> int:
        return self._manifest.longest_masked

    def bounded_flash(self) -> int:
        assert self._manifest.fit
        return self._manifest.fit.flash


Question = tuple[str, ...]  # a method of _Directory, and its arguments


def answer(build: Build, questions: Iterable[Question]) -> dict[Question, Any]:
    with tempfile.TemporaryDirectory() as out:
        options = Options(
            [build.set], build.target, Path(out), build.goal, build.only, True, extras=["none"], choices=build.choices
        )
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            emit(options)
        with built(Path(out)) as opened:
            directory = _Directory(Path(out), *opened)
            return {question: getattr(directory, question[0])(*question[1:]) for question in questions}


class Answers:
    """Without `measured`, it notes each question in `asked`, and gives a placeholder."""

    def __init__(self, measured: Mapping[Build, Mapping[Question, Any]] | None = None) -> None:
        self._measured = measured
        self.asked: dict[Build, dict[Question, None]] = {}

    def result(self, build: Build, function: str) -> Result:
        """The function is named as `bench` does, such as sok_agree/g1 or seal/16."""
        return self._ask(build, ("result", function), Result(build.set, function, 1, 1, 1, 1, per_byte=1))

    def cost(self, build: Build, functions: str) -> int:
        """In cycles, or else instructions. a+b is a sum."""
        return sum(self.result(build, function).cost or 0 for function in functions.split("+"))

    def deepest(self, build: Build, functions: Collection[str]) -> int:
        return max(self.result(build, function).stack or 0 for function in functions)

    def floor(self, build: Build, function: str) -> Floor:
        return self._ask(build, ("floor", function), Floor(1, dict.fromkeys(Account, 1)))

    def flash(self, build: Build, *functions: str) -> int:
        """Of one image with these functions, or with none named, of all that the directory was asked for."""
        return self._ask(build, ("flash", *functions), 1)

    def longest_masked(self, build: Build) -> int:
        return self._ask(build, ("longest_masked",), 1)

    def bounded_flash(self, build: Build) -> int:
        """What `emit` states for a directory with a limit."""
        return self._ask(build, ("bounded_flash",), 1)

    def _ask(self, build: Build, question: Question, placeholder: Any) -> Any:
        self.asked.setdefault(build, {})[question] = None
        return placeholder if self._measured is None else self._measured[build][question]


Table = Callable[[Answers], Any]


def questions_of(tables: Iterable[Table]) -> dict[Build, dict[Question, None]]:
    collecting = Answers()
    for table in tables:
        table(collecting)
    return collecting.asked


def measured(table: Table) -> Any:
    """One table, in this process."""
    return table(Answers({build: answer(build, questions) for build, questions in questions_of([table]).items()}))
