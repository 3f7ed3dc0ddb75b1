"""Brings a directory in line with what was generated: all of it or none, and never at the cost of a hand edit."""

import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from fieldgen.errors import BadInput
from fieldgen.manifest import digest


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
        present = {name: digest(path.read_bytes()) for name, path in paths.items() if path.exists()}
        written = {name: content for name, content in wanted.items() if present.get(name) != digest(content)}
        removed = [name for name in present if name not in wanted]
        precious = [name for name in (*written, *removed) if name in present and present[name] != recorded.get(name)]
        return cls(directory, written, removed, precious)

    def apply(self) -> None:
        """Everything is written aside first, so that only renames are left to go wrong, and those can be undone."""
        if not self.written and not self.removed:
            return
        try:
            with ExitStack() as undo:
                for parent in reversed(
                    [path for path in (self.directory, *self.directory.parents) if not path.exists()]
                ):
                    if not parent.exists():  # as with new/.., which exists once new does
                        parent.mkdir()
                        undo.callback(parent.rmdir)
                with tempfile.TemporaryDirectory(prefix=".fieldgen-", dir=self.directory) as staging:
                    self._swap_in(Path(staging))
                undo.pop_all()
        except OSError as error:
            raise BadInput(f"cannot write to {self.directory}: {error.strerror}; nothing was changed") from None

    def _swap_in(self, staging: Path) -> None:
        for name, content in self.written.items():
            (staging / f"new-{name}").write_bytes(content)
        with ExitStack() as undo:
            for name in (*self.removed, *self.written):
                path, old, new = self.directory / name, staging / f"old-{name}", staging / f"new-{name}"
                if path.exists():
                    undo.callback(_restore, old, path)
                    path.replace(old)
                else:
                    undo.callback(path.unlink, missing_ok=True)
                if name in self.written:
                    new.replace(path)
            undo.pop_all()


def _restore(old: Path, path: Path) -> None:
    with suppress(FileNotFoundError):  # the interruption came before it was moved
        old.replace(path)
