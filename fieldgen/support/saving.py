"""Changes several files together or not at all, whichever write fails."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from fieldgen.support.errors import BadInput

# The names of temporary folders. `emit` holds a lock, so it may clear away the first kind, and only that.
STAGING, SAVING = ".fieldgen-staging-", ".fieldgen-saving-"


class File(NamedTuple):
    content: bytes
    is_secret: bool = False


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Names `place` in a failed write's error, not a temporary path. The body must undo its work if it fails."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"cannot write to {place}: {error.strerror}; nothing was changed") from None


def create(path: Path, file: File) -> None:
    """A secret has its mode from the start. It cannot be made again, so it must be on the disk before it counts."""
    path.touch(0o600 if file.is_secret else 0o666, exist_ok=False)
    path.write_bytes(file.content)
    if file.is_secret:
        with path.open("ab") as written:
            os.fsync(written.fileno())


def save(files: Mapping[Path, File | None], *, overwrite: bool, aside: Path | None = None) -> None:
    """None removes a file. Everything is written aside first, so that only renames are left, and those can be undone.

    That happens in one folder under `aside`, or else in one beside each file, since a rename cannot leave its disk.
    """
    folders: dict[Path, Path] = {}
    staged: dict[Path, tuple[Path, Path]] = {}  # where each file's new and old content lie meanwhile
    stranded: list[Path] = []
    try:
        for number, (path, file) in enumerate(files.items()):
            if (parent := aside or path.parent) not in folders:
                folders[parent] = Path(tempfile.mkdtemp(prefix=STAGING if aside else SAVING, dir=parent))
            new, _ = staged[path] = folders[parent] / f"new-{number}", folders[parent] / f"old-{number}"
            if file:
                create(new, file)
        with ExitStack() as undo:
            for path, (new, old) in staged.items():
                if overwrite and os.path.lexists(path):
                    undo.callback(_put_back, old, path, stranded)
                    path.replace(old)
                elif files[path]:
                    if not overwrite:
                        path.touch(exist_ok=False)  # since a rename would replace a file that has just appeared
                    undo.callback(path.unlink, missing_ok=True)
                if files[path]:
                    new.replace(path)
            undo.pop_all()
    finally:
        for folder in folders.values():
            if not any(old.parent == folder for old in stranded):
                shutil.rmtree(folder, ignore_errors=True)
        if stranded:
            places = (f"{path} is now {old}" for path, (_, old) in staged.items() if old in stranded)
            raise BadInput(f"a write failed, and so did putting the old files back: {', '.join(places)}") from None


def _put_back(old: Path, path: Path, stranded: list[Path]) -> None:
    with suppress(OSError):
        old.replace(path)
    if os.path.lexists(old):
        stranded.append(old)
