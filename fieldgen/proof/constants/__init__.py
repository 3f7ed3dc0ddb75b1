"""Checks the tables and constants of a directory's C against the parameters.

The expected values come from the manifest's numbers and the reference, so they share no code with the generator.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fieldgen.interface.manifest import Manifest, SetEntry
from fieldgen.proof.c_source import CSource, read_source
from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.curves import curve_verdicts
from fieldgen.proof.constants.hashes import SHA2, of_hash_field
from fieldgen.proof.constants.values import object_verdicts
from fieldgen.proof.execution import Code
from fieldgen.proof.moduli import faults_in_fields
from fieldgen.proof.verdicts import NotProved, Verdict

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)([^/\n]*)", re.MULTILINE)


class _File(NamedTuple):
    name: str
    prefix: str  # of its verdicts' keys
    check: Callable[[CSource], Iterable[tuple[str, Verdict]]]


def constant_verdicts(manifest: Manifest, sources: Path, code: Code) -> dict[str, Verdict]:
    """By the name in each object's FG_TABLE. A file in which none can be judged gets one verdict for them all.

    Version 1 does not record the form of its tables, so they get no verdict.
    """
    if manifest.version == 1:
        return {}
    verdicts: dict[str, Verdict] = {}
    for file in _files(manifest, sources, code):
        try:
            found = file.check(_read(manifest, sources, file.name))
            keyed = [(file.prefix + name.removeprefix("fg_").lower(), verdict) for name, verdict in found]
        except NotProved as failure:
            keyed = [(f"{file.name.removesuffix('.c')}_constants", Verdict.of(failure))]
        for key, verdict in keyed:
            # Two objects can have one key, and then a later verdict must not clear an earlier one.
            if key not in verdicts or not verdicts[key].fails:
                verdicts[key] = verdict
    return verdicts


def _files(manifest: Manifest, sources: Path, code: Code) -> Iterator[_File]:
    faults, word_bits = faults_in_fields(manifest, code.word_bytes), 8 * code.word_bytes

    def of_curve(entry: SetEntry, source: CSource) -> list[tuple[str, Verdict]]:
        assert entry.curve
        if fault := faults.get(entry.name) or faults.get((entry.curve.order or entry).name):
            raise NotProved(fault)
        file = CurveFile(entry, entry.curve, source, word_bits)
        return curve_verdicts(file, _switches(sources, source.includes), hides_addresses=code.hides_addresses)

    for entry in manifest.sets:
        if entry.curve:
            yield _File(f"{entry.prefix}curve.c", entry.prefix, partial(of_curve, entry))
    for cipher in manifest.ciphers:
        if cipher.field and cipher.field.radix_bits:
            known = of_hash_field(cipher.field, word_bits)
            yield _File(f"{cipher.prefix}cipher.c", cipher.prefix, partial(object_verdicts, known=known, needed=known))
    for name, known in SHA2.items():
        if manifest.source_path(name) in manifest.files or (sources / name).exists():
            yield _File(name, "fg_", partial(object_verdicts, known=known, needed=known))


def _read(manifest: Manifest, sources: Path, name: str) -> CSource:
    source = read_source(sources / name)
    for included in source.includes:
        if manifest.source_path(included) not in manifest.files:
            raise NotProved(f"{name} includes {included}, which the manifest does not list")
    return source


def _switches(sources: Path, includes: Sequence[str]) -> set[str]:
    """The names in the conditions that are sure to be evaluated, since only an include guard lies around them."""
    names, found = list(includes), set[str]()
    for name in names:  # grows as it goes
        path, depth = sources / name, 0
        text = path.read_text(errors="replace") if path.suffix == ".inc" and path.is_file() else ""
        for directive, rest in _DIRECTIVE.findall(text):
            if depth <= 1 and directive == "if":
                found.update(re.findall(r"\w+", rest))
            elif depth <= 1 and directive == "include" and (included := rest.strip().strip('"')) not in names:
                names.append(included)
            depth += directive.startswith("if") - (directive == "endif")
    return found
