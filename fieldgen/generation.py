"""From parameter sets to the text of every file in an emitted directory."""

from collections import Counter
from collections.abc import Iterable

from fieldgen import __version__
from fieldgen import interface as fn
from fieldgen.backends.base import EmittedField, Target
from fieldgen.errors import BadInput
from fieldgen.locations import RUNTIME
from fieldgen.manifest import VERSION, Defaults, Manifest, SetEntry, digest, symbol_prefix
from fieldgen.rendering import render
from fieldgen.sets import ParameterSet

_ADEQUATE_SECURITY_BITS = 112
_SHARED_FILES = ("fg_status.h",)


def generate(sets: Iterable[ParameterSet], target: Target, defaults: Defaults) -> tuple[Manifest, dict[str, bytes]]:
    texts = {name: (RUNTIME / name).read_text(encoding="utf-8") for name in _SHARED_FILES}
    entries = []
    for parameters in sets:
        field = target.emit_field(parameters.name, parameters.field.prime)
        texts |= {f"fg_{parameters.name}.h": _header(parameters, target, field), **field.files}
        entries.append(_entry(parameters, field))
    _check_symbols(entries)
    files = {name: text.encode() for name, text in sorted(texts.items())}
    manifest = Manifest(
        version=VERSION,
        generator=__version__,
        target=target.name,
        policy=target.policy,
        defaults=defaults,
        sets=entries,
        files={name: digest(content) for name, content in files.items()},
    )
    return manifest, files


def security_warning(parameters: ParameterSet) -> str | None:
    security = parameters.security
    if security is None or security.bits >= _ADEQUATE_SECURITY_BITS:
        return None
    return (
        f"{parameters.name} gives about {security.bits} bits of security ({security.reason}); "
        f"new designs should have at least {_ADEQUATE_SECURITY_BITS}."
    )


def _header(parameters: ParameterSet, target: Target, field: EmittedField) -> str:
    stored = field.representation
    return render(
        "field.h",
        target=target.name,
        policy=target.policy,
        set=parameters,
        notes=list(filter(None, (parameters.provenance.caveat, security_warning(parameters)))),
        prefix=symbol_prefix(parameters.name),
        encoded_bytes=stored.byte_length,
        word_bits=stored.word_bits,
        words=stored.words,
        functions=fn.PUBLIC,
    )


def _entry(parameters: ParameterSet, field: EmittedField) -> SetEntry:
    stored = field.representation
    return SetEntry(
        name=parameters.name,
        prime=hex(stored.prime),
        reduction=stored.description,
        element_bytes=stored.words * stored.word_bits // 8,
        radix_bits=stored.radix_bits,
        bound=hex(stored.bound),
        routines=field.routines,
    )


def _check_symbols(entries: list[SetEntry]) -> None:
    """The sets x and x_fe_mul would both declare fg_x_fe_mul_wide."""
    symbols = Counter(entry.prefix + name for entry in entries for name in ("fe", "wide", *entry.routines))
    if shared := [symbol for symbol, count in symbols.items() if count > 1]:
        raise BadInput(f"two of the sets would both declare {shared[0]}; give one another name: in its parameter file")
