"""From parameter sets to the text of every file in an emitted directory."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fieldgen.backends.base import EmittedField, Guard, Target
from fieldgen.backends.units import AssemblyUnit, File, Files
from fieldgen.emitter.configuration import Configuration, SetConfiguration
from fieldgen.emitter.extras.arduino import arduino_library
from fieldgen.emitter.extras.cipher_selftest import cipher_selftest_files
from fieldgen.emitter.extras.glue import glue_files
from fieldgen.emitter.extras.header import with_header
from fieldgen.emitter.extras.selftest import selftest_source
from fieldgen.emitter.fields import having_generated, remembering
from fieldgen.emitter.fitting.fit import fit_entry, search_for
from fieldgen.emitter.fitting.search import fastest
from fieldgen.emitter.runtime.cipher import emit_cipher
from fieldgen.emitter.runtime.curve import emit_set, fields_of_set, supported_operations, wanted_fields
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import VERSION, CipherEntry, Defaults, Goal, Manifest, SetEntry, digest
from fieldgen.interface.protocols import by_image
from fieldgen.interface.signatures import Signature
from fieldgen.plan import looped
from fieldgen.plan.curves.kernels import Kernel
from fieldgen.plan.representation import FEWEST_LOOPED_WORDS, largest_looped_c
from fieldgen.sets import CipherSet, ParameterSet
from fieldgen.sets.numbers import MAX_FIELD_BITS
from fieldgen.support.errors import BadInput
from fieldgen.support.locations import RUNTIME
from fieldgen.support.rendering import Template, runtime_files, stack_files
from fieldgen.support.version import __version__
from fieldgen.support.workers import Progress, gathered, unshown

_ADEQUATE_SECURITY_BITS = 112

_Signatures = dict[str, dict[str, Signature]]  # by file, and then by symbol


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

    @property
    def command(self) -> str:
        """The options that decide the code, for the top of each file."""
        words = ["fieldgen emit --target", self.target.name, *self.target.choices.flags]
        return " ".join([*words, "--optimize size"] if self.goal == "size" else words)


@dataclass(frozen=True)
class _Printed:
    """A set's files as text, and what else its directory needs to know of it."""

    entry: SetEntry
    texts: dict[str, str]
    signatures: _Signatures
    kernels: list[Kernel]


def generate(request: Request, progress: Progress = unshown) -> tuple[Manifest, dict[str, bytes]]:
    goal, choices = request.goal, request.target.choices
    if not choices.limits:
        return generate_configured(request, Configuration(goal, goal, goal), progress)
    target = remembering(request.target)
    search = search_for(target, request.names, request.sets, request.wanted, request.ciphers, progress)
    fit = fastest(search, goal, choices.max_flash, choices.max_stack, target.capacity)
    manifest, files = generate_configured(replace(request, target=target), fit.config, progress)
    manifest.fit = fit_entry(fit, manifest)
    return manifest, files


def generate_configured(
    request: Request, config: Configuration, progress: Progress = unshown
) -> tuple[Manifest, dict[str, bytes]]:
    """The fields are generated side by side, and then the sets are, around them."""
    has_selftest, sets = "selftest" in request.extras, request.sets
    wanted = [
        field
        for each in sets
        for field in wanted_fields(each, request.wanted(each), request.target, config.of(each.name), request.names)
    ]
    target = having_generated(request.target, wanted, progress)
    jobs = [partial(_printed_set, replace(request, target=target), each, config.of(each.name)) for each in sets]
    printed = gathered(jobs, [len(request.wanted(each)) for each in sets], progress, "Writing sets")

    entries = [each.entry for each in printed]
    pairs = (fields_of_set(each, request.wanted(each), target, config.of(each.name), request.names) for each in sets)
    fields = [field for pair in pairs for field in pair if field]
    field_entries = [field for entry in entries for field in (entry, entry.curve and entry.curve.order) if field]
    files: dict[str, File] = {name: text for each in printed for name, text in each.texts.items()}
    ciphers = [
        emit_cipher(each, target, config.ciphers, request.names, _notes(each), has_selftest=has_selftest)
        for each in request.ciphers
    ]
    for cipher in ciphers:
        files |= cipher.files
        if has_selftest:
            files |= cipher_selftest_files(cipher.entry)
        if cipher.field:
            fields.append(cipher.field)
            field_entries.append(cipher.field.entry)
            files |= _field_files(request, cipher.field)
    _check_symbols(field_entries, [cipher.entry for cipher in ciphers])
    files |= _shared_files(request, fields, printed, config.kernels)
    guard = target.guard(field_entries, [cipher.primitive for cipher in ciphers])
    files |= _guard_files(guard, request.extras)
    signatures = _signatures(files, field_entries)
    for each in printed:
        signatures |= each.signatures

    manifest = Manifest(
        version=VERSION,
        generator=__version__,
        target=target.name,
        optimize=config.level,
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
        signatures={symbol: each for name in sorted(signatures) for symbol, each in signatures[name].items()},
        files={},
    )
    if target.choices.layout == "arduino":
        files = dict(arduino_library(manifest, target, files))
    files |= glue_files(manifest, request.sets, request.ciphers, target, files, request.command)
    contents = {name: with_header(name, text, request.header).encode() for name, text in _texts(files, request).items()}
    manifest.files = {name: digest(content) for name, content in contents.items()}
    return manifest, contents


def _printed_set(request: Request, parameters: ParameterSet, config: SetConfiguration) -> _Printed:
    wanted = request.wanted(parameters)
    field, curve = emit_set(parameters, wanted, request.target, config, request.names)
    of_schemes = (fn.SCHEME_SELFTESTS[scheme] for scheme in by_image(wanted) if scheme)
    files = dict(_field_files(request, field, _notes(parameters), [fn.FIELD_SELFTEST, *of_schemes]))
    entries = [field.entry]
    if curve:
        files |= curve.files
        if curve.order:
            files |= _field_files(request, curve.order)
            entries.append(curve.order.entry)
    return _Printed(field.entry, _texts(files, request), _signatures(files, entries), [*curve.kernels] if curve else [])


def _texts(files: Files, request: Request) -> dict[str, str]:
    """The one place where the directory's templates get their context, and its assembly is printed."""
    context = {"command": request.command, "policy": request.target.policy}
    return {name: file if isinstance(file, str) else file.text(context) for name, file in sorted(files.items())}


def _notes(parameters: ParameterSet | CipherSet) -> list[str]:
    return [note for note in (parameters.provenance.caveat, security_warning(parameters)) if note]


def _field_files(
    request: Request, field: EmittedField, notes: Sequence[str] = (), selftests: Sequence[fn.Function] = ()
) -> Files:
    """`selftests` are those besides the one that every field has. The field's entry gets their names."""
    entry, word_bits = field.entry, field.representation.word_bits
    if "selftest" in request.extras:
        entry.selftests = [function.name for function in (fn.SELFTEST, *selftests)]
    files = {**field.files, f"fg_{entry.name}.h": _header(field, notes)}
    if entry.selftests:
        files[f"{entry.prefix}selftest.c"] = selftest_source(entry, word_bits, request.target.yield_hook)
    if looped.PM[fn.MUL].name in entry.routines:
        files["fg_pm.h"] = _pseudo_mersenne_header(entry, word_bits)
    return files


def _shared_files(request: Request, fields: list[EmittedField], sets: list[_Printed], goal: Goal) -> Files:
    target, has_selftest = request.target, "selftest" in request.extras
    curves = [each.entry.curve for each in sets if each.entry.curve]
    has_runtime = bool(curves or request.ciphers)
    files, has_pairing = dict(target.shared_files(fields)), any(curve.encoding for curve in curves)
    files["fg_status.h"] = Template(
        "status.h", has_protocols=has_runtime, has_selftest=has_selftest, has_pairing=has_pairing
    )
    if has_runtime:
        files |= runtime_files(*(path.name for path in (RUNTIME / "shared").glob("fg_*.c")))
        files |= stack_files(target.runtime_plan.architecture)
        files["fg_target.inc"] = Template("target.inc", target=target, goal=goal)
        files |= target.kernel_files(dict.fromkeys(k for each in sets for k in each.kernels), goal)
    if has_selftest and fields:
        files |= runtime_files("fg_selftest.inc")
    if target.yield_hook:
        files["fg_yield.c"] = Template("yield.c", hook=target.yield_hook)
    return files


def _guard_files(guard: Guard | None, extras: Collection[str]) -> Files:
    files = {"fieldgen_guard.h": Template("guard.h", guard=guard)}
    if guard and guard.of_assembly and "guard" in extras:
        files["fg_guard.S"] = Template("guard.S", checks=guard.of_assembly)
    return files


def _signatures(files: Files, fields: list[SetEntry]) -> _Signatures:
    """Of every routine in assembly that is not a field's, so that `prove` knows what to expect."""
    of_fields = {fn.symbol_name(entry.prefix, name) for entry in fields for name in entry.routines}
    names = {entry.prefix: entry.name for entry in fields}
    return {
        name: {
            routine.symbol: Signature.of(routine.function, names.get(unit.prefix))
            for routine in unit.routines
            if routine.symbol not in of_fields
        }
        for name, unit in files.items()
        if isinstance(unit, AssemblyUnit)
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


def _header(field: EmittedField, notes: Sequence[str]) -> Template:
    entry = field.entry
    return Template(
        "field.h",
        name=entry.name,
        notes=notes,
        prefix=entry.prefix,
        layout=field.representation,
        curve=entry.curve,
        sizes=entry.protocol_sizes,
        selftests=entry.selftest_functions,
        is_assembly=bool(entry.routines),
    )


def _pseudo_mersenne_header(entry: SetEntry, word_bits: int) -> Template:
    """Inversion takes the most stack: nine numbers, and a rest that is the same for every field."""
    rest = entry.routines[looped.PM[fn.INV].name].stack - 9 * entry.element_bytes
    return Template(
        "pm.h",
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
