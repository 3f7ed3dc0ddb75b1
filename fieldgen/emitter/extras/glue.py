"""The files that describe a directory as a whole: for Make, for CMake and for people."""

import textwrap
from collections.abc import Collection, Iterable, Sequence

from fieldgen.backends.base import Target
from fieldgen.backends.units import Files
from fieldgen.emitter.configuration import LEVELS
from fieldgen.emitter.extras import COMMON_FILES, NAMES
from fieldgen.emitter.runtime.curve import supported_operations
from fieldgen.interface.ciphers import MODES
from fieldgen.interface.manifest import Manifest
from fieldgen.interface.protocols import FIELD
from fieldgen.sets import CipherSet, ParameterSet, is_bundled, load_any
from fieldgen.support.rendering import Template

_FILES = {"make": "fieldgen.mk", **COMMON_FILES}
_TIMED = ("fe_add", "fe_mul", "fe_sqr", "fe_inv", "fe_sqrt")
_LINE_WIDTH = 110


def glue_files(
    manifest: Manifest,
    sets: Sequence[ParameterSet],
    ciphers: Sequence[CipherSet],
    target: Target,
    files: Iterable[str],
    command: str,
) -> Files:
    sources = sorted(name for name in files if name.endswith((".c", ".S")))
    assembly = [name for name in sources if name.endswith(".S")]
    values = {
        "sources": sources,
        "assembly": assembly,
        "headers": "".join(f"/{part}" for part in manifest.source_directory.parts),
        "is_arduino": manifest.choices.layout == "arduino",
        "is_firmware": bool(assembly),
        "target": target,
        "sets": list(zip(sets, manifest.sets, strict=True)),
        "ciphers": list(zip(ciphers, manifest.ciphers, strict=True)),
        "modes": MODES,
        "fields": manifest.fields,
        "extras": manifest.extras,
        "longest_masked": manifest.longest_masked,
        "level": f" {LEVELS[manifest.optimize]}" if manifest.choices.max_flash else "",
        "timed": _TIMED,
        "regeneration": _command(manifest, sets, ciphers, command),
    }
    return {name: Template(name, **values) for extra, name in _FILES.items() if extra in manifest.extras}


def _command(manifest: Manifest, sets: Sequence[ParameterSet], ciphers: Sequence[CipherSet], start: str) -> str:
    """Paths differ between machines, so they are left for the reader to fill in."""
    given: list[ParameterSet | CipherSet] = [*sets, *ciphers]
    names = [s.name if is_bundled(s.name) and load_any(s.name) == s else f"{s.name}.yaml" for s in given]
    emitted = _union(entry.curve.operations for entry in manifest.sets if entry.curve)
    is_insecure = any(parameters.security and parameters.security.insecure for parameters in sets)
    is_complete = emitted == _union(map(supported_operations, sets)) and bool(emitted or not is_insecure)
    words = [start.replace("emit", " ".join(["emit", *names]), 1)]
    if not is_complete:
        words.append(f"--only {','.join(emitted or [FIELD])}")
    if (is_insecure and emitted) or any(cipher.security.insecure for cipher in ciphers):
        words.append("--allow-insecure")
    if manifest.yield_hook:
        words.append(f"--yield-hook {manifest.yield_hook}")
    if len(manifest.extras) < len(NAMES):
        words.append(f"--extras {','.join(manifest.extras)}")
    if manifest.has_header:
        words.append("--header FILE")
    words.append("--out DIR")
    return " \\\n    ".join(textwrap.wrap(" ".join(words), _LINE_WIDTH, break_on_hyphens=False, break_long_words=False))


def _union(lists: Iterable[Collection[str]]) -> list[str]:
    return sorted({name for names in lists for name in names})
