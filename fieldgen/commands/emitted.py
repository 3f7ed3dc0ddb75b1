"""Opens an emitted directory for `test`, `prove` and `bench`, which take its files as they are."""

import shlex
import shutil
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fieldgen.backends.base import Build, Harness
from fieldgen.backends.registry import target_of
from fieldgen.commands.console import say
from fieldgen.emitter.configuration import LEVELS
from fieldgen.interface.manifest import FILE_NAME, Manifest, read_manifest
from fieldgen.support.errors import BadInput, CheckFailed, MissingProgram


def warn_of_strays(directory: Path, known: Container[str]) -> None:
    """Firmware compiles every source here, but fieldgen neither updates nor tests one that it does not list."""
    present = (path for pattern in ("fg_*.[Sch]", "src/fg_*.[Sch]") for path in directory.glob(pattern))
    if strays := sorted(name for path in present if (name := path.relative_to(directory).as_posix()) not in known):
        say(
            f"warning: {directory} has files that its manifest does not list, and they are ignored: {', '.join(strays)}"
        )


def checked_manifest(directory: Path) -> Manifest:
    """Reads the manifest, and checks that it lists a set and that all its files exist."""
    manifest = read_manifest(directory)
    if not manifest.entries:
        raise CheckFailed(f"{directory / FILE_NAME} lists no set, so there is nothing to run")
    if missing := [name for name in manifest.files if not (directory / name).is_file()]:
        raise BadInput(f"{directory} lacks {', '.join(missing)}; restore it, or run `fieldgen emit` again")
    headers = (manifest.source_path(f"fg_{entry.name}.h") for entry in manifest.fields)
    if missing := [name for name in headers if name not in manifest.files]:
        raise BadInput(f"{directory / FILE_NAME} does not list {missing[0]}; run `fieldgen emit --force`")
    return manifest


def users_build(cc: str | None, cflags: str | None, simulator: str = "native") -> Build:
    """Both are split as a shell would, unless `cc` is the path of a program."""
    try:
        compiler = [cc] if cc and shutil.which(cc) else shlex.split(cc or "")
        flags = shlex.split(cflags or "")
    except ValueError as error:
        raise BadInput(f"--cc or --cflags cannot be split into words: {str(error).lower()}") from None
    if cc is not None and not (compiler and shutil.which(compiler[0])):
        raise MissingProgram(f"the compiler '{cc}' is not there; give --cc its path, or a name that is on PATH")
    return Build(simulator, compiler, flags)


@contextmanager
def built(directory: Path, build: Build | None = None, more: Sequence[Path] = ()) -> Iterator[tuple[Manifest, Harness]]:
    """`more` are sources of the firmware's own."""
    manifest, build = checked_manifest(directory), build or Build()
    sources = [*(directory / name for name in manifest.files), *more]
    warn_of_strays(directory, manifest.files)
    includes = [f"-I{directory / manifest.source_directory}"] if more else []
    flags = [*(build.flags or [LEVELS[manifest.optimize]]), *includes]
    has_pairing = any(entry.curve and entry.curve.uses_pairing for entry in manifest.sets)
    with target_of(manifest).harness(sources, replace(build, flags=flags, has_pairing=has_pairing)) as harness:
        yield manifest, harness
