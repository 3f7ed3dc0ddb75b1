"""From parameter sets to the text of every file in an emitted directory."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from fieldgen.backends.base import EmittedField, Frame, Guard, Target, frame_of
from fieldgen.emitter.extras.arduino import arduino_library
from fieldgen.emitter.extras.cipher_selftest import cipher_selftest_files
from fieldgen.emitter.extras.glue import glue_files
from fieldgen.emitter.extras.header import with_header
from fieldgen.emitter.extras.selftest import selftest_source
from fieldgen.emitter.fitting.fit import fit_entry, remembering, search_for
from fieldgen.emitter.fitting.offers import Setting
from fieldgen.emitter.fitting.search import fastest
from fieldgen.emitter.mix import Mix, SetMix
from fieldgen.emitter.runtime.cipher import emit_cipher
from fieldgen.emitter.runtime.curve import EmittedCurve, emit_curve, field_needs, supported_operations
from fieldgen.emitter.runtime.files import shared_runtime
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import VERSION, CipherEntry, Defaults, Goal, Manifest, SetEntry, digest
from fieldgen.interface.protocols import by_image
from fieldgen.interface.signatures import AssemblyText, Signature
from fieldgen.plan import looped
from fieldgen.plan.representation import FEWEST_LOOPED_WORDS, largest_looped_c
from fieldgen.sets import CipherSet, ParameterSet
from fieldgen.sets.numbers import MAX_FIELD_BITS
from fieldgen.support.errors import BadInput
from fieldgen.support.rendering import render, runtime_files
from fieldgen.support.version import __version__

_ADEQUATE_SECURITY_BITS = 112


@dataclass(frozen=True)
class Request:
    """All that decides a directory's bytes."""

    sets: Sequence[ParameterSet]
    target: Target
    goal: Goal
    operations: Collection[str]  # each set gets those that it supports
    extras: list[str]
    header: list[str]
    defaults: Defaults
    ciphers: Sequence[CipherSet] = ()

    @property
    def names(self) -> set[str]:
        return {each.name.lower() for each in self.sets} | {each.name.lower() for each in self.ciphers}

    def wanted(self, parameters: ParameterSet) -> list[str]:
        return [name for name in supported_operations(parameters) if name in self.operations]


def generate(
    request: Request, progress: Callable[[Sequence[ParameterSet]], Iterable[ParameterSet]] = iter
) -> tuple[Manifest, dict[str, bytes]]:
    goal, choices, frame = request.goal, request.target.choices, frame_of(request.target, request.goal)
    if not choices.limits:
        return generate_mix(request, Mix(goal, goal, goal), progress(request.sets))
    target = remembering(request.target, frame)
    search = search_for(Setting(target, frame, request.names), progress(request.sets), request.wanted, request.ciphers)
    fit = fastest(search, goal, choices.max_flash, choices.max_stack, target.capacity)
    manifest, files = generate_mix(replace(request, target=target), fit.mix, request.sets)
    manifest.fit = fit_entry(fit, manifest.sets, bool(manifest.ciphers))
    return manifest, files


def generate_mix(request: Request, mix: Mix, sets: Iterable[ParameterSet]) -> tuple[Manifest, dict[str, bytes]]:
    """`sets` are the request's, which may report progress as they are taken."""
    target, frame = request.target, frame_of(request.target, request.goal)
    texts: dict[str, str] = {}
    entries, fields, curves = [], list[EmittedField](), list[EmittedCurve]()
    for parameters in sets:
        field, curve = _emit_set(request, parameters, mix.of(parameters.name), frame)
        entries.append(field.entry)
        for each in (field, curve.order) if curve and curve.order else (field,):
            fields.append(each)
            texts |= _field_files(request, each, _notes(parameters) if each is field else [], frame)
        if curve:
            curves.append(curve)
            texts[f"{field.entry.prefix}curve.c"] = curve.source
            texts |= curve.assembly
    has_selftest = "selftest" in request.extras
    ciphers = [
        emit_cipher(each, target, mix.ciphers, request.names, _notes(each), frame, has_selftest=has_selftest)
        for each in request.ciphers
    ]
    for cipher in ciphers:
        texts |= cipher.files | (cipher_selftest_files(cipher.entry, frame) if has_selftest else {})
        if cipher.field:
            cipher.field.entry.selftests = ["selftest"] * has_selftest
            fields.append(cipher.field)
            texts |= _field_files(request, cipher.field, [], frame)
    _check_symbols([field.entry for field in fields], [cipher.entry for cipher in ciphers])
    texts |= _shared_files(request, [field.entry for field in fields], curves, mix.kernels, frame)
    guard = target.guard([field.entry for field in fields], [cipher.primitive for cipher in ciphers])
    texts |= _guard_files(guard, request.extras, frame)

    manifest = Manifest(
        version=VERSION,
        generator=__version__,
        target=target.name,
        optimize=mix.level,
        yield_hook=target.yield_hook,
        choices=target.choices,
        extras=request.extras,
        has_header=bool(request.header),
        policy=target.policy,
        longest_masked=max(
            [f.longest_masked for f in fields] + [cipher.primitive.longest_masked for cipher in ciphers]
        ),
        defaults=request.defaults,
        sets=entries,
        ciphers=[cipher.entry for cipher in ciphers],
        signatures=_signatures(texts, [field.entry for field in fields]),
        files={},
    )
    if target.choices.layout == "arduino":
        texts = arduino_library(manifest, target, texts, frame)
    texts |= glue_files(manifest, request.sets, request.ciphers, target, texts, frame)
    files = {name: with_header(name, text, request.header).encode() for name, text in sorted(texts.items())}
    manifest.files = {name: digest(content) for name, content in files.items()}
    return manifest, files


def _emit_set(
    request: Request, parameters: ParameterSet, mix: SetMix, frame: Frame
) -> tuple[EmittedField, EmittedCurve | None]:
    wanted, curve = request.wanted(parameters), None
    needs = field_needs(parameters, wanted, is_trimmed=mix.is_trimmed)
    field = request.target.emit_field(parameters.name, parameters.field, mix.field, frame, needs)
    if wanted:
        curve = emit_curve(parameters, wanted, field, request.target, request.goal, request.names, mix.curve)
        field.entry.curve = curve.entry
    if "selftest" in request.extras:
        field.entry.selftests = [
            "selftest",
            "fe_selftest",
            *(f"{scheme}_selftest" for scheme in by_image(wanted) if scheme),
        ]
        if curve and curve.order:
            curve.order.entry.selftests = ["selftest"]
    return field, curve


def _notes(parameters: ParameterSet | CipherSet) -> list[str]:
    return [note for note in (parameters.provenance.caveat, security_warning(parameters)) if note]


def _field_files(request: Request, field: EmittedField, notes: list[str], frame: Frame) -> dict[str, str]:
    entry, word_bits = field.entry, field.representation.word_bits
    files = field.files | {f"fg_{entry.name}.h": _header(field, notes, frame)}
    if entry.selftests:
        files[f"{entry.prefix}selftest.c"] = selftest_source(entry, word_bits, request.target.yield_hook, frame)
    if looped.PM[fn.MUL].name in entry.routines:
        files["fg_pm.h"] = _pseudo_mersenne_header(entry, word_bits, frame)
    return files


def _shared_files(
    request: Request, fields: list[SetEntry], curves: list[EmittedCurve], goal: Goal, frame: Frame
) -> dict[str, str]:
    target, has_selftest = request.target, "selftest" in request.extras
    has_runtime = bool(curves or request.ciphers)
    files, pairings = target.shared_files(fields, frame), {name for curve in curves for name in curve.pairing_files}
    files["fg_status.h"] = render(
        "status.h", has_protocols=has_runtime, has_selftest=has_selftest, has_pairing=bool(pairings)
    )
    if has_runtime:
        files |= shared_runtime(target, {body for curve in curves for body in curve.bodies}, pairings, goal, frame)
        files |= target.kernel_files(dict.fromkeys(k for curve in curves for k in curve.kernels), goal, frame)
    if has_selftest and fields:
        files |= runtime_files("selftest", ["fg_selftest.inc", "fg_checksum.inc"])
        files |= runtime_files("shared", ["fg_constants.inc"])
    if target.yield_hook:
        files["fg_yield.c"] = render("yield.c", **frame, hook=target.yield_hook)
    return files


def _guard_files(guard: Guard | None, extras: Collection[str], frame: Frame) -> dict[str, str]:
    files = {"fieldgen_guard.h": render("guard.h", **frame, guard=guard)}
    if guard and guard.of_assembly and "guard" in extras:
        files["fg_guard.S"] = render("guard.S", **frame, checks=guard.of_assembly)
    return files


def _signatures(texts: dict[str, str], fields: list[SetEntry]) -> dict[str, Signature]:
    """Of every routine in assembly that is not a field's, so that `prove` knows what to expect."""
    of_fields = {fn.symbol_name(entry.prefix, name) for entry in fields for name in entry.routines}
    names = {entry.prefix: entry.name for entry in fields}
    return {
        symbol: Signature.of(function, names.get(text.prefix))
        for _, text in sorted(texts.items())
        if isinstance(text, AssemblyText)
        for symbol, function in text.functions.items()
        if symbol not in of_fields
    }


def security_warning(parameters: ParameterSet | CipherSet) -> str | None:
    security = parameters.security
    if security is None or security.bits >= _ADEQUATE_SECURITY_BITS:
        return None
    if security.broken:
        return f"{parameters.name} is broken ({security.reason}) and protects nothing."
    return (
        f"{parameters.name} gives about {security.bits} bits of security ({security.reason}); "
        f"new designs should have at least {_ADEQUATE_SECURITY_BITS}."
    )


def _header(field: EmittedField, notes: list[str], frame: Frame) -> str:
    entry = field.entry
    return render(
        "field.h",
        **frame,
        name=entry.name,
        notes=notes,
        prefix=entry.prefix,
        layout=field.representation,
        curve=entry.curve,
        sizes=entry.protocol_sizes,
        selftests=entry.selftest_functions,
        is_assembly=bool(entry.routines),
    )


def _pseudo_mersenne_header(entry: SetEntry, word_bits: int, frame: Frame) -> str:
    """Inversion takes the most stack: nine numbers, and a rest that is the same for every field."""
    rest = entry.routines[looped.PM[fn.INV].name].stack - 9 * entry.element_bytes
    return render(
        "pm.h",
        **frame,
        functions=looped.PM.values(),
        fewest_words=FEWEST_LOOPED_WORDS,
        most_words=MAX_FIELD_BITS // word_bits,
        fixed_stack=-(-rest // 20) * 20,
        largest_c=largest_looped_c(word_bits),
    )


def _types(entry: SetEntry) -> tuple[str, ...]:
    return ("fe", "wide", *(("fe2", "g1", "g2", "gt") if entry.curve and entry.curve.encoding else ()))


def _check_symbols(entries: list[SetEntry], ciphers: list[CipherEntry]) -> None:
    """The sets x and x_fe_mul would both declare fg_x_fe_mul_wide."""
    names = [
        (entry, (*_types(entry), *(f.name for f in entry.functions), *entry.routines, *entry.selftests))
        for entry in entries
    ]
    symbols = Counter(entry.prefix + name for entry, declared in names for name in dict.fromkeys(declared))
    symbols.update(cipher.prefix + name for cipher in ciphers for name in ("key", "selftest", *cipher.stack))
    if shared := [symbol for symbol, count in symbols.items() if count > 1]:
        raise BadInput(f"two of the sets would both declare {shared[0]}; give one another name: in its parameter file")
