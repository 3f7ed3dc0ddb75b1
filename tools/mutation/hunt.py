"""Tries mutants against the checks of `fieldgen test`, on one subject after another, until a check fails."""

import hashlib
import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast
from unittest.mock import patch

from fieldgen.backends.base import Loaded
from fieldgen.backends.portable.harness import _Harness, _Process
from fieldgen.backends.shared.toolchain import own_folder, run_compiler
from fieldgen.checks.machine import RANDOM_SOURCE
from fieldgen.interface.manifest import CipherEntry, Manifest, SetEntry
from fieldgen.support.errors import CheckFailed
from fieldgen.support.host import host_compiler
from tools.mutation.operators import Mutant
from tools.mutation.schemata import numbers_in, schema
from tools.mutation.subjects import Subject
from tools.mutation.tape import Recorder

_HERE = Path(__file__).parent
# A simulator faults on a stray or unaligned access, and the sanitizers stand in for that.
_WATCHED = ("-O0", "-fsanitize=address,alignment", "-fsanitize-undefined-trap-on-error", "-w")
_TRUSTED = re.compile(r"fg_\w+_field\.c|fg_kernels\.c")


class Fate(Enum):
    UNBUILT = "only in the C of other targets"
    UNREACHED = "not reached"
    SURVIVED = "survived"
    KILLED = "killed"


@dataclass
class Hunt:
    mutants: Sequence[Mutant]
    cache: Path  # of objects
    seed: int = 1
    fates: dict[Mutant, Fate] = field(init=False)

    def __post_init__(self) -> None:
        self.fates = dict.fromkeys(self.mutants, Fate.UNBUILT)

    def run(self, subjects: Iterable[Subject]) -> dict[Mutant, Fate]:
        for subject in subjects:
            if living := [mutant for mutant, fate in self.fates.items() if fate is not Fate.KILLED]:
                with TemporaryDirectory(prefix="fieldgen-") as scratch, ExitStack() as cleanup:
                    self._on(subject, dict(enumerate(living, 1)), Path(scratch), cleanup)
        return self.fates

    def _on(self, subject: Subject, living: dict[int, Mutant], scratch: Path, cleanup: ExitStack) -> None:
        manifest = subject.emit(out := scratch / "out")
        numbers = {mutant: number for number, mutant in living.items()}
        for file in {mutant.file for mutant in numbers}:
            if (path := out / Path(file).name).exists():
                path.write_text(schema(file, numbers))
        sources = {path: _preprocessed(path, out) for path in (*out.glob("*.c"), RANDOM_SOURCE, _HERE / "schemata.c")}
        built = set[int]().union(*map(numbers_in, sources.values()))
        if not built:
            return
        self._advance((living[number] for number in built), Fate.UNREACHED)

        flags = (*_WATCHED, f"-ftrivial-auto-var-init={subject.stack}")
        compiler = [*host_compiler(), *flags, f"-I{scratch}", f"-I{out}", f"-I{_HERE}"]
        objects = [
            self._object(text, ("-O2",) if _TRUSTED.fullmatch(path.name) else flags) for path, text in sources.items()
        ]
        harness = _RecordingHarness(compiler, scratch, cleanup, objects)
        for recorder, checks in _recorded(manifest, harness, subject, self.seed):
            (tape := scratch / "tape").write_bytes(recorder.tape)
            steps, *lines = _output(harness.replayers[recorder.machine], tape, *map(str, built)).splitlines()
            for number, verdict in ((int(number), verdict) for number, verdict in map(str.split, lines)):
                is_killed = verdict == "wrong" or (verdict == "unsure" and _fails(checks, recorder, number, steps))
                self._advance([living[number]], Fate.KILLED if is_killed else Fate.SURVIVED)
                built -= {number} if is_killed else set()

    def _advance(self, mutants: Iterable[Mutant], fate: Fate) -> None:
        for mutant in mutants:
            self.fates[mutant] = max(self.fates[mutant], fate, key=list(Fate).index)

    def _object(self, preprocessed: str, flags: Sequence[str]) -> Path:
        path = self.cache / f"{hashlib.sha256(f'{flags}{preprocessed}'.encode()).hexdigest()}.o"
        if not path.exists():
            path.with_suffix(".i").write_text(preprocessed)
            run_compiler(host_compiler(), *flags, "-c", path.with_suffix(".i"), "-o", path)
        return path


def _preprocessed(source: Path, directory: Path) -> str:
    return _output(*host_compiler(), "-E", "-P", f"-I{directory}", "-include", _HERE / "schemata.h", source)


def _output(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{command[0]} ended with status {result.returncode}:\n{result.stderr[-2000:]}")
    return result.stdout


@dataclass
class _RecordingHarness(_Harness):
    """Each of its machines has a program that replays its calls."""

    recorders: dict[object, Recorder] = field(default_factory=dict)
    replayers: dict[object, Path] = field(default_factory=dict)

    def check_header(self, entry: SetEntry | CipherEntry) -> None:
        """No header is mutated."""

    def load(self, entry: SetEntry | CipherEntry | None, *functions: str) -> Loaded:
        loaded = super().load(entry, *functions)
        process = cast(_Process, loaded.machine)
        if process not in self.recorders:
            self.recorders[process] = Recorder(process, process._numbers)
            self.replayers[process] = self.scratch / f"replay{len(self.replayers)}"
            calls = f"-I{own_folder(self.scratch)}"
            run_compiler(self.compiler, calls, _HERE / "replay.c", *self.objects, "-o", self.replayers[process])
        return replace(loaded, machine=self.recorders[process])


def _recorded(
    manifest: Manifest, harness: _RecordingHarness, subject: Subject, seed: int
) -> Iterator[tuple[Recorder, Callable[[], int]]]:
    """Runs each check of the C on the unchanged code, and gives the machine that then has its calls."""
    for check in subject.checks_of_c(manifest, harness, seed):
        for recorder in harness.recorders.values():
            recorder.tape.clear()
        check()
        yield from ((recorder, check) for recorder in [*harness.recorders.values()] if recorder.tape)


def _fails(check: Callable[[], int], recorder: Recorder, number: int, steps: str) -> bool:
    """Runs the check itself, for a mutant that leaves other private state."""
    process = cast(_Process, recorder.machine)
    try:
        with patch.dict(os.environ, MUTANT_AND_STEPS=f"{number} {steps}"):
            process.stop()
            check()
    except CheckFailed:
        return True
    finally:
        process.stop()
    return False
