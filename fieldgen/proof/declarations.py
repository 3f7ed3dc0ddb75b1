"""The headers that firmware is compiled with, checked against the manifest that the proofs go by."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fieldgen.interface.functions import FIELD_STATUSES, MUL, Function, Status
from fieldgen.interface.manifest import CipherEntry, Manifest, SetEntry
from fieldgen.interface.protocols import EDDSA_INIT
from fieldgen.plan.looped import PM
from fieldgen.support.locations import RUNTIME

STATUS_HEADER = "fg_status.h"

_CONTINUATION = re.compile(r"\\\r?\n")
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_MACRO = re.compile(r"^\s*#\s*(define|undef)\s+(\w+)(.*)", re.MULTILINE)
_DIRECTIVE = re.compile(r"^\s*#.*", re.MULTILINE)
_DECLARATION = re.compile(r"^(?:typedef (?:struct \{[^}]*\}|\w+) (\w+ ?;)|\w[\w ]* (\w+\()[^;]*;)", re.MULTILINE)
_TOKEN = re.compile(r"\w+|\S")


@dataclass
class _Header:
    """What one must say. A declaration is keyed by its name and the token after that, which may occur only once."""

    declarations: dict[str, str]
    macros: Mapping[str, int] = field(default_factory=dict)
    prefix: str | None = None  # of which it may declare no other function

    def faults(self, source: str) -> Iterator[str]:
        source = _COMMENT.sub(" ", _CONTINUATION.sub("", source))
        text, macros = _spaced(source), _MACRO.findall(source)
        code = _spaced(_DIRECTIVE.sub(";", source))
        for key, declaration in self.declarations.items():
            if not _stands_alone(declaration, code) or text.count(_spaced(key)) != 1:
                yield f"does not declare `{declaration}`, once, as the manifest implies"
        for name, value in self.macros.items():
            if [(verb, rest.strip()) for verb, macro, rest in macros if macro == name] != [("define", str(value))]:
                yield f"does not define `{name} {value}`, once, as the manifest implies"
        declared = set(_TOKEN.findall(" ".join(self.declarations.values())))
        yield from (f"makes a macro of `{name}`" for _, name, _ in macros if name in declared)
        if re.search(" (# pragma|_Pragma) ", text):
            yield "has a pragma, which may change how its structs are aligned"
        functions = re.findall(rf" ({self.prefix}\w+) \(", text) if self.prefix else ()
        yield from (f"declares {name}, which the manifest lacks" for name in functions if name not in declared)


def header_name(entry: SetEntry | CipherEntry) -> str:
    return f"fg_{entry.name}.h"


def faults_in_headers(manifest: Manifest, word_bytes: int, directory: Path) -> dict[str, str]:
    """The first fault of each faulty header, by file name."""

    def source(name: str) -> str:
        path = directory / name
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""

    headers = {header_name(entry): _of_field(entry, word_bytes) for entry in manifest.fields}
    headers |= {header_name(entry): _of_cipher(entry, word_bytes) for entry in manifest.ciphers}
    headers[STATUS_HEADER] = _of_statuses(source(STATUS_HEADER))
    shared = (path for path in (RUNTIME / "shared").glob("*.h") if manifest.source_path(path.name) in manifest.files)
    headers |= {path.name: _of_runtime(path) for path in sorted(shared)}
    if any(PM[MUL].name in entry.routines for entry in manifest.fields):
        descriptor = {"fg_pm_field ;": "typedef struct { uint16_t words; uint16_t c; } fg_pm_field;"}
        headers["fg_pm.h"] = _Header(descriptor | _prototypes("", PM.values()))
    faults = {name: next(header.faults(source(name)), None) for name, header in headers.items()}
    return {name: f"{name} {fault}" for name, fault in faults.items() if fault}


def _of_field(entry: SetEntry, word_bytes: int) -> _Header:
    return _Header(
        _struct(f"{entry.prefix}fe", entry.element_bytes, word_bytes)
        | _struct(f"{entry.prefix}wide", 2 * entry.element_bytes, word_bytes)
        | {f"{entry.prefix}{name} ;": f"typedef {body} {entry.prefix}{name};" for name, body in protocol_types(entry)}
        | _prototypes(entry.prefix, [*entry.functions, *entry.selftest_functions]),
        entry.macros,
        entry.prefix,
    )


def protocol_types(entry: SetEntry) -> Iterator[tuple[str, str]]:
    prefix, sizes = entry.prefix, entry.protocol_sizes
    if EDDSA_INIT in entry.functions:
        strings = f"sig[{sizes['SIGNATURE']}], pub[{sizes['PUBLIC']}]"
        yield "eddsa_verifier", f"struct {{ fg_sha512_context hash; uint8_t {strings}; }}"
    if entry.curve and entry.curve.encoding:
        members = {"g1": "fe x, y", "fe2": "fe c0, c1", "g2": "fe2 x, y", "gt": "fe2 c[6]"}
        if entry.curve.encoding == "symmetric":
            members = {"g1": "fe x, y", "gt": "fe c[4]"}
            yield "g2", f"{prefix}g1"
        yield from ((name, f"struct {{ {prefix}{each}; }}") for name, each in members.items())


def _of_runtime(original: Path) -> _Header:
    """It is copied as it is, so it must still say all that the original does."""
    source = _COMMENT.sub(" ", original.read_text())
    lengths = {name: int(value) for _, name, value in _MACRO.findall(source) if value.strip().isdigit()}
    return _Header({found[1] or found[2]: found[0] for found in _DECLARATION.finditer(source)}, lengths)


def _of_cipher(entry: CipherEntry, word_bytes: int) -> _Header:
    key = _struct(f"{entry.prefix}key", entry.key_bytes, word_bytes)
    functions = _prototypes(entry.prefix, [*entry.functions, *entry.selftest_functions])
    return _Header(key | functions, entry.macros, entry.prefix)


def _of_statuses(source: str) -> _Header:
    """Besides the fields' statuses, the header has only those that the directory can return."""
    names = {status: f"FG_ERROR_{status.name}" if status else "FG_OK" for status in Status}
    named = set(_TOKEN.findall(_COMMENT.sub(" ", source)))
    wanted = (status for status in Status if status in FIELD_STATUSES or names[status] in named)
    return _Header({names[status]: f"{names[status]} = {status.value}" for status in wanted})


def _struct(name: str, size: int, word_bytes: int) -> dict[str, str]:
    return {f"{name} ;": f"typedef struct {{ uint{8 * word_bytes}_t words[{size // word_bytes}]; }} {name};"}


def _prototypes(prefix: str, functions: Iterable[Function]) -> dict[str, str]:
    return {f"{function.symbol(prefix)} (": f"{function.prototype(prefix)};" for function in functions}


def _stands_alone(declaration: str, code: str) -> bool:
    """A token before it could change its type, and one after an enumerator its value."""
    end = "" if declaration.endswith(";") else "[,}]"
    return bool(re.search(f"[;{{}},]( FG_MUST_USE)?{re.escape(_spaced(declaration))}{end}", code))


def _spaced(source: str) -> str:
    return f" {' '.join(_TOKEN.findall(source))} "
