"""Answers the tables' questions by emitting, building and running. Each build is emitted once."""

import contextlib
import io
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from fieldgen.backends.accounts import Account
from fieldgen.backends.base import Harness
from fieldgen.bench.floors import with_floors
from fieldgen.bench.footprints import linked_flash
from fieldgen.bench.measurement import Floor, Result, cases_of, measure
from fieldgen.checks.cases import Cases
from fieldgen.checks.trial import Trial
from fieldgen.commands.emit import emit
from fieldgen.commands.emitted import built
from fieldgen.interface.functions import MUL
from fieldgen.interface.manifest import CipherEntry, Manifest, SetEntry, read_manifest
from fieldgen.interface.project import Options
from fieldgen.interface.protocols import by_image, functions_of
from fieldgen.support.errors import BadInput
from tests.runtime.timing.cores import CORES
from tests.runtime.timing.traced import TracedHarness
from tools.performance.builds import Build
from tools.performance.figures import Figures, Key, Question, Table, questions_of


class Directory:
    """A build that is ready to run."""

    def __init__(self, path: Path, manifest: Manifest, harness: Harness) -> None:
        self._path, self._manifest, self._harness = path, manifest, harness
        self._entries = manifest.sets or manifest.ciphers
        self._entry: SetEntry | CipherEntry = self._entries[0]
        self._results: dict[tuple[str, str | None], Result] = {}
        self._floors: dict[str, Floor] = {}

    def value(self, function: str, quantity: str) -> int | str | None:
        """`fieldgen bench` measures each of these in the same way."""
        names = function.split("+") if function else []
        match quantity.split():
            case ["cycles" | "instructions" as unit]:
                return sum(max(getattr(result, unit) for result in self.results(name)) for name in names)
            case [_, "a", "byte"]:
                return round(self.results(function)[0].per_byte)
            case ["cycles", "in", "SHA-256"]:
                return sum(cycles for symbol, cycles in self.results(function)[0].profile.items() if "sha256" in symbol)
            case ["cycles", "on", account]:
                return self._floor(function).parts[Account(account)]
            case ["floor"]:
                return self._floor(function).cycles
            case ["stack"]:
                return max(result.stack for name in names for result in self.results(name))
            case ["flash"]:
                return self._flash(names) if names else linked_flash(self._harness, self._manifest)
            case ["flash", "of", "the", "largest", "scheme"]:
                schemes = by_image(self._entry.curve.operations).values()
                return max(self._flash(f.name for f in functions_of(operations)) for operations in schemes)
            case ["flash", "bound"]:
                return self._manifest.fit.flash
            case ["field"]:
                return re.search(r"(\w+) field", self._manifest.fit.choices[self._entry.name])[1]
            case ["longest", "masked"]:
                return self._manifest.longest_masked
        raise ValueError(f"nothing measures the quantity '{quantity}'")

    def results(self, name: str) -> list[Result]:
        """A name without a case, such as sok_agree, gets one result for each case of the function."""
        name, _, given = name.partition("/")
        function = {function.name: function for function in self._entry.functions}[name]
        job = self._harness, self._manifest, self._entry, function
        cases = [given] if given else cases_of(self._entry, function)
        for case in cases:
            if (name, case) not in self._results:
                self._results[name, case] = measure(*job, case)
        return [self._results[name, case] for case in cases]

    def _flash(self, names: Iterable[str]) -> int | None:
        return self._harness.flash([entry.prefix + name for name in names for entry in self._entries])

    def _floor(self, name: str) -> Floor:
        if name not in self._floors:
            (result,) = with_floors(self.results(name), self._manifest, self._path)
            assert result.floor, f"{result.set} {name} has no floor on {self._manifest.target}"
            self._floors[name] = result.floor
        return self._floors[name]


@contextlib.contextmanager
def opened(build: Build) -> Iterator[Directory]:
    with _emitted(build) as out, built(out) as (manifest, harness):
        yield Directory(out, manifest, harness)


def answer(build: Build, questions: Iterable[Question]) -> dict[Key, str]:
    values, directory = {}, None
    with contextlib.ExitStack() as stack:
        for question in questions:
            if build.core:
                value = _portable_product(build)
            elif question.quantity.startswith("least "):
                value = _least_limit(build, question.quantity.removeprefix("least "))
            else:
                directory = directory or stack.enter_context(opened(build))
                value = directory.value(question.function, question.quantity)
            values[question.key] = str(value)
    return values


def by_build(questions: Iterable[Question]) -> dict[Build, list[Question]]:
    grouped: dict[Build, list[Question]] = {}
    for question in questions:
        grouped.setdefault(question.build, []).append(question)
    return grouped


def measured(table: Table) -> Any:
    """Measures one table in this process, without the data file."""
    values: dict[Key, str] = {}
    for build, questions in by_build(questions_of([table])).items():
        values |= answer(build, questions)
    return table(Figures(values))


@contextlib.contextmanager
def _emitted(build: Build) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        sets, out = build.set.split(), Path(scratch) / "out"
        options = Options(sets, build.target, out, build.goal, build.only, True, extras=["none"], choices=build.choices)
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            emit(options)
        yield out


def _least_limit(build: Build, option: str) -> int:
    """`emit` names the smallest limit when it refuses one."""
    try:
        with _emitted(build._replace(choices=build.choices.but(**{option: 1}))):
            raise AssertionError(f"{build.set} fits a {option} of one byte")
    except BadInput as refusal:
        return int(re.search(r"the smallest possible is (\d+)", str(refusal))[1])


def _portable_product(build: Build) -> int:
    """These cores have no back end, so the tracer of the constant-time tests runs them."""
    with _emitted(build) as out:
        manifest = read_manifest(out)
        harness = TracedHarness(CORES[build.core], "gcc", ["-O2"], [out / name for name in manifest.files], out.parent)
        (entry,) = manifest.fields
        operands = next(Cases(entry.storage, MUL, Random(1), 32).drawn())
        return Trial(harness.load(entry).machine, entry.storage, MUL, Random(1)).run(operands).instructions
