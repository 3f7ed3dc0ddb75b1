"""Gives a verdict to each routine that a directory has or should have, and to each of its other sources."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from fieldgen.interface.functions import (
    ADD_WIDE,
    BARE,
    HALF,
    LONG,
    MUL_PREPARED,
    PREPARE,
    SUB_WIDE,
    Function,
    Role,
    symbol_name,
    wrapped,
)
from fieldgen.interface.fused import FUSED
from fieldgen.interface.manifest import FILE_NAME, Manifest, SetEntry, digest
from fieldgen.proof.constants import constant_verdicts
from fieldgen.proof.declarations import STATUS_HEADER, faults_in_headers, header_name
from fieldgen.proof.execution import Code, reachable
from fieldgen.proof.formulas import FormulaProver
from fieldgen.proof.kernels import kernel_verdict, specification_of
from fieldgen.proof.moduli import faults_in_fields
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.released import released_signatures
from fieldgen.proof.safety import Safety
from fieldgen.proof.verdicts import NotProved, Outcome, Verdict
from fieldgen.support.workers import Progress, gathered, unshown

Verdicts = dict[str, Verdict]  # by symbol, or by the name of a file

_CONSTANTS, _IN_C = "Tables and constants", "{}, formulas in C"
_C_SUFFIXES, _UNREAD_SUFFIXES = (".c", ".h", ".inc"), (".s", ".sx", ".asm")
_COUNTED = ("_formula_point_double_run", "_formula_frobenius_run")  # The C passes these a public count.
# What C may call in only some fields of a kind. GCM, for one, keeps a product's table in its key.
_OPTIONAL = {"prime": (HALF, ADD_WIDE, SUB_WIDE, *FUSED.values()), "binary": (PREPARE, MUL_PREPARED)}


class DirectoryProver:
    def __init__(self, directory: Path, manifest: Manifest, code: Code) -> None:
        self._directory, self._manifest, self._code = directory, manifest, code
        self._sources = directory / manifest.source_directory
        self.signatures = manifest.signatures or released_signatures(manifest, code, self._sources)
        self._header_faults = faults_in_headers(manifest, code.word_bytes, self._sources)
        self._field_faults = faults_in_fields(manifest, code.word_bytes)

    @cached_property
    def altered(self) -> list[str]:
        """The files that differ from their digests."""
        files = self._manifest.files
        return [name for name in files if digest((self._directory / name).read_bytes()) != files[name]]

    def sections(self, progress: Progress = unshown) -> Iterator[tuple[str, Verdicts]]:
        """Yields each section of the report with its title.

        A symbol comes a second time only if it then fails, so no later verdict can clear an earlier one.
        """
        provers = [self.formula_prover(entry) for entry in self._manifest.fields]
        sound = [prover for prover in provers if not self._fault_in_premises(prover.entry)]
        self._attempt_functions(sound, progress)
        names = {entry.name for entry in self._manifest.fields}
        kernels = [symbol for symbol, signature in self.signatures.items() if signature.field not in names]
        jobs: dict[str, Callable[[], Verdicts]] = {symbol: partial(self.of_signed, symbol) for symbol in kernels}
        jobs[_CONSTANTS] = partial(constant_verdicts, self._manifest, self._sources, self._code)
        for prover in sound:
            jobs |= {symbol: partial(self.of_signed, symbol, prover) for symbol in self._formulas(prover.entry)}
            jobs[_IN_C.format(prover.entry.name)] = prover.in_c
        found = dict(
            zip(jobs, gathered([*jobs.values()], [1] * len(jobs), progress, "Formulas and kernels"), strict=True)
        )

        shared: Verdicts = {}
        decided: set[str] = set()
        for prover in provers:
            verdicts, symbols = self._of_field(prover, found), self._own_symbols(entry := prover.entry)
            own = {s: v for s, v in verdicts.items() if s in symbols and (v.fails or s not in decided)}
            # A routine that several sets share fails if it fails for one of them.
            shared |= {s: v for s, v in verdicts.items() if s not in own and not (s in shared and shared[s].fails)}
            decided |= own.keys()
            modulus = f"the polynomial {entry.modulus}" if entry.kind == "binary" else entry.modulus
            yield f"{entry.name}, modulo {modulus}", own
            yield _IN_C.format(entry.name), found.get(_IN_C.format(entry.name), {})
        shared = {symbol: shared[symbol] for symbol in sorted(shared.keys() - decided - {*kernels})}
        yield "Shared, for the sets above only", shared
        decided |= shared.keys()
        others = {s: v for kernel in kernels for s, v in found[kernel].items() if v.fails or s not in decided}
        yield "Other assembly", others | self._of_unsigned(decided | others.keys())
        yield _CONSTANTS, found[_CONSTANTS]
        yield "Files", self._of_files()

    def formula_prover(self, entry: SetEntry) -> FormulaProver:
        of_field = FieldProver(self._code, entry.prefix, entry.storage)
        return FormulaProver(entry, of_field, self.signatures, self._sources)

    def of_signed(self, symbol: str, prover: FormulaProver | None = None) -> Verdicts:
        """For a routine with a signature, and for its helpers. A formula needs the prover of its set."""
        entry = prover.entry if prover else None
        if fault := self._fault_in_signature(symbol, entry) or self._fault_in_definition(symbol):
            return {symbol: Verdict(Outcome.NOT_PROVED, fault)}
        if prover:
            return self._with_helpers(prover.safety(symbol)[0], prover.in_assembly(symbol))
        safety = Safety(self._code, symbol)
        verdict = safety.verdict(function := self.signatures[symbol].function(symbol))
        if safety.last_run and not verdict.fails:
            verdict = kernel_verdict(symbol, function, safety.last_run) or verdict
        return self._with_helpers(safety, verdict)

    def _attempt_functions(self, provers: Sequence[FormulaProver], progress: Progress) -> None:
        """Decides the fields' functions that C or a formula calls, on all cores."""
        jobs = [
            (prover, function)
            for prover in provers
            for function in prover.of_field.with_parts(
                self._called_by_c(prover.entry).values(), self._formulas(prover.entry)
            )
        ]
        attempts = [partial(prover.of_field.attempt, function) for prover, function in jobs]
        costs = [_rough_cost(prover.entry, function) for prover, function in jobs]
        for (prover, function), attempt in zip(jobs, gathered(attempts, costs, progress, "Fields"), strict=True):
            prover.of_field.attempts[function.name] = attempt
        for prover in provers:
            for function in self._called_by_c(prover.entry).values():
                prover.of_field.verdict(function)
            for callee in (each for symbol in self._formulas(prover.entry) for each in reachable(self._code, symbol)):
                with suppress(NotProved):  # The formula's own verdict will say so.
                    prover.of_field.proved_callee(callee)

    def _formulas(self, entry: SetEntry) -> list[str]:
        return [symbol for symbol, signature in self.signatures.items() if signature.field == entry.name]

    def _of_field(self, prover: FormulaProver, found: Mapping[str, Verdicts]) -> Verdicts:
        """The public functions come first, and the formulas last."""
        entry = prover.entry
        functions, formulas = self._called_by_c(entry), self._formulas(entry)
        stated = [*functions, *(symbol_name(entry.prefix, name) for name in entry.routines)]
        if fault := self._fault_in_premises(entry):
            return dict.fromkeys([*stated, *formulas], Verdict(Outcome.NOT_PROVED, fault))
        verdicts = {symbol: prover.of_field.verdict(function) for symbol, function in functions.items()}
        verdicts |= dict(sorted(prover.of_field.by_symbol().items()))
        faults = {symbol: self._fault_in_definition(symbol) for symbol in stated}
        verdicts |= {symbol: Verdict(Outcome.NOT_PROVED, fault) for symbol, fault in faults.items() if fault}
        of_formulas = {symbol: verdict for formula in formulas for symbol, verdict in found[formula].items()}
        return verdicts | {s: v for s, v in of_formulas.items() if s in formulas or s not in verdicts}

    def _called_by_c(self, entry: SetEntry) -> dict[str, Function]:
        """By symbol. C can call whatever the files define, even if an edited manifest denies that the field has it."""
        optional = (
            function
            for function in _OPTIONAL[entry.kind]
            if function.name in entry.routines or function.symbol(entry.prefix) in self._code.routines
        )
        functions = (*entry.storage.entry_points, *optional)
        wrappers = {wrapped(function).symbol(entry.prefix): function for function in functions}
        defined = {symbol: function for symbol, function in wrappers.items() if symbol in self._code.routines}
        return {function.symbol(entry.prefix): function for function in functions} | defined

    def _fault_in_premises(self, entry: SetEntry) -> str | None:
        symbols = self._called_by_c(entry)
        headers = (self._header_faults.get(name) for name in (header_name(entry), STATUS_HEADER))
        hidden = (self._fault_in_definition(symbol) for symbol in symbols if not self._code.routines.get(symbol, True))
        return next(filter(None, (self._field_faults.get(entry.name), *headers, *hidden)), None)

    def _fault_in_signature(self, symbol: str, entry: SetEntry | None) -> str | None:
        """An edited manifest must not lower what is asked of a routine, so the symbol has the last word."""
        signature = self.signatures[symbol]
        if signature.field and not entry:
            return f"the manifest has no field {signature.field}"
        for owner in self._manifest.sets:
            name = symbol.removeprefix(owner.prefix).removeprefix(BARE)
            if name.startswith(Role.FORMULA.value) and not (entry and symbol.startswith(entry.prefix)):
                return f"its signature does not say that it is a formula of {owner.name}"
        if signature.field and specification_of(symbol):
            return "its signature says that it is a formula, but its name is a kernel's"
        if signature.is_bare and not (entry and symbol.startswith(entry.prefix + BARE)):
            return "its signature says that it need not restore registers, but C may call it"
        if signature.has_count and not (entry and symbol.endswith(_COUNTED)):
            return "its signature says that a number is public, but C may pass it a secret"
        if any(symbol in self._called_by_c(field) for field in self._manifest.fields):
            return "the manifest gives it a signature, but it is a field's function, which has a contract to meet"
        return None

    def _fault_in_definition(self, symbol: str) -> str | None:
        if symbol not in self._code.routines:
            return "no assembly file defines it"
        if not self._code.routines[symbol]:
            return f"{symbol} is not .global, so firmware would link some other code"
        if self._manifest.source_path(file := self._code.file_of(symbol)) not in self._manifest.files:
            return f"it is in {file}, which the manifest does not list, so firmware may link some other code"
        return None

    def _own_symbols(self, entry: SetEntry) -> set[str]:
        """The routines that are listed under a field. Any other that its proofs reach counts as shared."""
        symbols = {
            *self._called_by_c(entry),
            *(entry.prefix + name for name in entry.routines),
        } - self.signatures.keys()
        return symbols | {*self._formulas(entry)}

    def _of_unsigned(self, decided: Collection[str]) -> Verdicts:
        """Decides the routines with no signature. A global one's verdict covers the local helpers that it calls."""
        routines, verdicts = self._code.routines, Verdicts()
        for symbol in sorted(routines, key=lambda symbol: not routines[symbol]):
            if symbol in decided or symbol in verdicts:
                continue
            # The file's name decides, since an edited manifest could pass a generated file off as the firmware's own.
            if self._code.file_of(symbol).startswith("fg_"):
                cause = "it has no signature, and no function of a set in the manifest runs it"
                verdicts[symbol] = Verdict(Outcome.NOT_PROVED, cause)
            else:
                safety = Safety(self._code, symbol)
                found = self._with_helpers(safety, safety.verdict_without_signature())
                verdicts |= {name: verdict for name, verdict in found.items() if name not in decided}
        return verdicts

    def _with_helpers(self, safety: Safety, verdict: Verdict) -> Verdicts:
        reached = () if verdict.fails else sorted(safety.reached - self.signatures.keys())
        helpers = (symbol for symbol in reached if not self._code.routines[symbol])
        return dict.fromkeys(helpers, Verdict(Outcome.SAFE, f"as {safety.symbol} calls it")) | {safety.symbol: verdict}

    def _of_files(self) -> Verdicts:
        faults = (fault.partition(": ") for fault in self._code.faults)
        verdicts = {place: Verdict(Outcome.NOT_PROVED, cause) for place, _, cause in faults}
        for path in sorted(self._sources.iterdir()):
            if path.suffix in _UNREAD_SUFFIXES:
                verdicts[path.name] = Verdict(Outcome.NOT_PROVED, "only assembly in .S files is read")
            elif path.suffix in _C_SUFFIXES:
                is_altered = self._manifest.source_path(path.name) in self.altered
                change = "it differs from its digest, and " if is_altered else ""
                verdicts[path.name] = Verdict(Outcome.NOT_CHECKED, f"{change}{_left_to_test(path.name)}")
        verdicts |= {name: Verdict(Outcome.REFUTED, fault) for name, fault in self._header_faults.items()}
        if self._field_faults:
            verdicts[FILE_NAME] = Verdict(Outcome.REFUTED, "; ".join(dict.fromkeys(self._field_faults.values())))
        return verdicts


def _rough_cost(entry: SetEntry, function: Function) -> int:
    """Of its proof, so that the longest start first. Inversions and roots are proved through their parts."""
    routine = entry.routines.get(function.name)
    return (routine.cost or 0) if routine and function not in LONG else entry.element_bytes**2


def _left_to_test(file: str) -> str:
    rest = "but for its tables, constants and formulas, " if file.endswith("_curve.c") else ""
    return f"{rest}C is left to `fieldgen test`"
