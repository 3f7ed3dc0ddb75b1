"""A simulator's C, compiled for this computer on first use."""

import hashlib
import platform
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fieldgen.support.errors import BadInput, MissingProgram
from fieldgen.support.host import host_compiler
from fieldgen.support.locations import cache_directory

# Counters that are raised together as a vector make each simulated instruction wait for the last one's store.
C_FLAGS = ("-std=c11", "-O2", "-fno-tree-slp-vectorize", "-fPIC", "-shared", "-fvisibility=hidden")


def cached_library(name: str, sources: Sequence[Path], flags: Sequence[str], way_out: str) -> Path:
    """The shared library for these sources and this kind of host, compiled unless the cache has it."""
    digest = hashlib.sha256(repr((platform.system(), platform.machine(), flags)).encode())
    for source in sources:
        digest.update(source.read_bytes())
    library = cache_directory() / f"{name}-{digest.hexdigest()[:16]}.so"
    if library.exists():
        return library
    try:
        library.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=library.parent)
    except OSError as error:
        raise BadInput(
            f"Cannot keep the simulator in {library.parent}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a directory that you can write."
        ) from error
    with scratch:
        # The rename is atomic, so a process that builds at the same time never loads half a file.
        output = Path(scratch.name) / library.name
        _compile(output, sources, flags, way_out)
        output.replace(library)
    return library


def _compile(output: Path, sources: Sequence[Path], flags: Sequence[str], way_out: str) -> None:
    compiler = host_compiler()
    command = [*compiler, *(str(source) for source in sources if source.suffix == ".c"), *flags, "-o", str(output)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise MissingProgram(f"{compiler[0]} could not build the simulator. {way_out}\n{result.stderr.strip()}")
