"""Opens an emitted directory for `test` and `bench`, which take its files as they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fieldgen.backends.base import Harness
from fieldgen.backends.registry import find_target
from fieldgen.errors import BadInput, CheckFailed
from fieldgen.manifest import FILE_NAME, Manifest, read_manifest


@contextmanager
def built(directory: Path, simulator: str = "native") -> Iterator[tuple[Manifest, Harness]]:
    manifest = read_manifest(directory)
    if not manifest.sets:
        raise CheckFailed(f"{directory / FILE_NAME} lists no set, so there is nothing to run")
    sources = [directory / name for name in manifest.files]
    if missing := [source.name for source in sources if not source.is_file()]:
        raise BadInput(f"{directory} lacks {', '.join(missing)}; restore it, or run `fieldgen emit` again")
    with find_target(manifest.target).harness(sources, simulator) as harness:
        yield manifest, harness
