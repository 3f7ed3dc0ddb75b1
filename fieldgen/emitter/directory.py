"""Brings a directory in line with what was generated: all of it or none, and never at the cost of a hand edit."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fieldgen.interface.manifest import digest
from fieldgen.support.errors import BadInput
from fieldgen.support.saving import STAGING, File, blamed_on, save


@contextmanager
def writing(directory: Path) -> Iterator[None]:
    """Creates the directory, and keeps other runs out of it. If the body fails, what was created goes again."""
    with blamed_on(directory), ExitStack() as undo:
        _make(directory, undo)
        with locked(directory):
            yield
        undo.pop_all()


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Waits for any other run. The lock is on the directory itself, so it leaves no file and ends with its process."""
    with ExitStack() as cleanup:
        if sys.platform != "win32" and directory.is_dir():
            import fcntl

            cleanup.callback(os.close, descriptor := os.open(directory, os.O_RDONLY))
            with suppress(OSError):  # some network file systems have no such lock
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@dataclass(frozen=True)
class Changes:
    directory: Path
    written: dict[str, bytes]
    removed: list[str]
    precious: list[str]  # of those, the files whose present content fieldgen did not write

    @classmethod
    def between(cls, directory: Path, recorded: dict[str, str], wanted: dict[str, bytes]) -> "Changes":
        """`recorded` has the digests of the files that were written last time."""
        paths = {name: directory / name for name in (*wanted, *recorded)}
        if taken := [path for path in paths.values() if path.is_dir()]:
            raise BadInput(f"{taken[0]} is a directory, where a file belongs; nothing was changed")
        if taken := [up for name in wanted for up in Path(name).parents if (directory / up).is_file()]:
            raise BadInput(f"{directory / taken[0]} is a file, where a directory belongs; nothing was changed")
        present = {name: digest(path.read_bytes()) for name, path in paths.items() if path.exists()}
        written = {name: content for name, content in wanted.items() if present.get(name) != digest(content)}
        removed = [name for name in present if name not in wanted]
        precious = [name for name in (*written, *removed) if name in present and present[name] != recorded.get(name)]
        return cls(directory, written, removed, precious)

    def apply(self) -> None:
        for abandoned in self.directory.glob(f"{STAGING}*/"):  # by a run that was killed
            shutil.rmtree(abandoned)
        files: dict[Path, File | None] = dict.fromkeys(self.directory / name for name in self.removed)
        files |= {self.directory / name: File(content) for name, content in self.written.items()}
        with ExitStack() as undo:
            for path in files:
                _make(path.parent, undo)
            save(files, overwrite=True, aside=self.directory)
            undo.pop_all()
        for name in self.removed:
            for parent in Path(name).parents[:-1]:
                _remove_if_empty(self.directory / parent)


def _make(directory: Path, undo: ExitStack) -> None:
    for parent in reversed((directory, *directory.parents)):
        if not parent.exists():  # asked late, since new/.. exists once new does
            parent.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, parent)


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
