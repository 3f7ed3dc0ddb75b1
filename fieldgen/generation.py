"""From parameter sets to the text of every file in an emitted directory."""

from collections import Counter
from collections.abc import Iterable

from fieldgen import __version__
from fieldgen import interface as fn
from fieldgen.backends.base import EmittedField, Target
from fieldgen.errors import BadInput
from fieldgen.locations import RUNTIME
from fieldgen.manifest import VERSION, Defaults, Goal, Manifest, SetEntry, digest
from fieldgen.plan import looped
from fieldgen.plan.representation import FEWEST_LOOPED_WORDS, largest_looped_c
from fieldgen.rendering import emit_command, render
from fieldgen.sets import ParameterSet
from fieldgen.sets.numbers import MAX_FIELD_BITS

_ADEQUATE_SECURITY_BITS = 112
_SHARED_FILES = ("fg_status.h",)


def generate(
    sets: Iterable[ParameterSet], target: Target, goal: Goal, defaults: Defaults
) -> tuple[Manifest, dict[str, bytes]]:
    texts = {name: (RUNTIME / name).read_text(encoding="utf-8") for name in _SHARED_FILES}
    entries = []
    frame: dict[str, object] = {"command": emit_command(target.name, goal), "policy": target.policy}
    for parameters in sets:
        field = target.emit_field(parameters.name, parameters.field, goal)
        texts |= {f"fg_{parameters.name}.h": _header(parameters, field, frame), **field.files}
        entries.append(field.entry)
        if looped.PM[fn.MUL].name in field.entry.routines:
            texts["fg_pm.h"] = _pseudo_mersenne_header(field.representation.word_bits, frame)
    _check_symbols(entries)
    texts |= target.shared_files({name for entry in entries for name in entry.routines})
    files = {name: text.encode() for name, text in sorted(texts.items())}
    manifest = Manifest(
        version=VERSION,
        generator=__version__,
        target=target.name,
        optimize=goal,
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
    if security.broken:
        return f"{parameters.name} is broken ({security.reason}) and protects nothing."
    return (
        f"{parameters.name} gives about {security.bits} bits of security ({security.reason}); "
        f"new designs should have at least {_ADEQUATE_SECURITY_BITS}."
    )


def _header(parameters: ParameterSet, field: EmittedField, frame: dict[str, object]) -> str:
    return render(
        "field.h",
        **frame,
        set=parameters,
        notes=list(filter(None, (parameters.provenance.caveat, security_warning(parameters)))),
        prefix=field.entry.prefix,
        layout=field.representation,
    )


def _pseudo_mersenne_header(word_bits: int, frame: dict[str, object]) -> str:
    return render(
        "pm.h",
        **frame,
        functions=looped.PM.values(),
        fewest_words=FEWEST_LOOPED_WORDS,
        most_words=MAX_FIELD_BITS // word_bits,
        largest_c=largest_looped_c(word_bits),
    )


def _check_symbols(entries: list[SetEntry]) -> None:
    """The sets x and x_fe_mul would both declare fg_x_fe_mul_wide."""
    symbols = Counter(entry.prefix + name for entry in entries for name in ("fe", "wide", *entry.routines))
    if shared := [symbol for symbol, count in symbols.items() if count > 1]:
        raise BadInput(f"two of the sets would both declare {shared[0]}; give one another name: in its parameter file")
