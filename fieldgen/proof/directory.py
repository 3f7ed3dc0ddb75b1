"""Gives a verdict to each routine that a directory has or should have, and to each of its other sources."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from fieldgen.interface.functions import (
    ADD_WIDE,
    BARE,
    HALF,
    MUL_PREPARED,
    PREPARE,
    SUB_WIDE,
    Function,
    symbol_name,
    wrapped,
)
from fieldgen.interface.fused import FUSED
from fieldgen.interface.manifest import FILE_NAME, Manifest, SetEntry, digest
from fieldgen.proof.constants import constant_verdicts
from fieldgen.proof.declarations import STATUS_HEADER, faults_in_headers, header_name
from fieldgen.proof.execution import Code
from fieldgen.proof.kernels import kernel_verdict
from fieldgen.proof.moduli import faults_in_fields
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.released import released_signatures
from fieldgen.proof.safety import Safety
from fieldgen.proof.verdicts import Outcome, Verdict

Verdicts = dict[str, Verdict]  # by symbol, or by the name of a file
Progress = Callable[[Collection[str], str], Iterable[str]]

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

    def sections(self, progress: Progress = lambda symbols, title: symbols) -> Iterator[tuple[str, Verdicts]]:
        """Yields each section of the report with its title, as soon as it is decided.

        A symbol comes a second time only if it then fails, so no later verdict can clear an earlier one.
        """
        shared: Verdicts = {}
        decided: set[str] = set()
        for entry in self._manifest.fields:
            verdicts, symbols = self._of_field(entry, progress), self._own_symbols(entry)
            own = {s: v for s, v in verdicts.items() if s in symbols and (v.fails or s not in decided)}
            # A routine that several sets share fails if it fails for one of them.
            shared |= {s: v for s, v in verdicts.items() if s not in own and not (s in shared and shared[s].fails)}
            decided |= own.keys()
            modulus = f"the polynomial {entry.modulus}" if entry.kind == "binary" else entry.modulus
            yield f"{entry.name}, modulo {modulus}", own
        kernels = [symbol for symbol in self.signatures if symbol not in decided]
        shared = {symbol: shared[symbol] for symbol in sorted(shared.keys() - decided - {*kernels})}
        yield "Shared, for the sets above only", shared
        decided |= shared.keys()
        others = {s: v for kernel in progress(kernels, "kernels") for s, v in self.of_signed(kernel).items()}
        others = {symbol: verdict for symbol, verdict in others.items() if symbol not in decided}
        yield "Other assembly", others | self._of_unsigned(decided | others.keys())
        yield "Tables and constants", constant_verdicts(self._manifest, self._sources, self._code)
        yield "Files", self._of_files()

    def of_signed(self, symbol: str, prover: FieldProver | None = None) -> Verdicts:
        """For a routine with a signature, and for its helpers. A formula needs the prover of its field."""
        if fault := self._fault_in_signature(symbol, prover) or self._fault_in_definition(symbol):
            return {symbol: Verdict(Outcome.NOT_PROVED, fault)}
        safety = Safety(self._code, symbol, *((prover.storage, prover.proved_callee) if prover else ()))
        verdict = safety.verdict(function := self.signatures[symbol].function(symbol))
        if not prover and not verdict.fails:
            verdict = kernel_verdict(self._code, symbol, function) or verdict
        return self._with_helpers(safety, verdict)

    def _of_field(self, entry: SetEntry, progress: Progress) -> Verdicts:
        """The public functions come first, and the formulas last."""
        functions = self._called_by_c(entry)
        stated = [*functions, *(symbol_name(entry.prefix, name) for name in entry.routines)]
        formulas = [symbol for symbol, signature in self.signatures.items() if signature.field == entry.name]
        if fault := self._fault_in_premises(entry, functions):
            return dict.fromkeys([*stated, *formulas], Verdict(Outcome.NOT_PROVED, fault))
        prover = FieldProver(self._code, entry.prefix, entry.storage)
        verdicts = {symbol: prover.verdict(functions[symbol]) for symbol in progress(functions, entry.name)}
        safe = {s: v for formula in progress(formulas, "formulas") for s, v in self.of_signed(formula, prover).items()}
        verdicts |= dict(sorted(prover.by_symbol().items()))
        faults = {symbol: self._fault_in_definition(symbol) for symbol in stated}
        verdicts |= {symbol: Verdict(Outcome.NOT_PROVED, fault) for symbol, fault in faults.items() if fault}
        return verdicts | {symbol: v for symbol, v in safe.items() if symbol in formulas or symbol not in verdicts}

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

    def _fault_in_premises(self, entry: SetEntry, symbols: Iterable[str]) -> str | None:
        headers = (self._header_faults.get(name) for name in (header_name(entry), STATUS_HEADER))
        hidden = (self._fault_in_definition(symbol) for symbol in symbols if not self._code.routines.get(symbol, True))
        return next(filter(None, (self._field_faults.get(entry.name), *headers, *hidden)), None)

    def _fault_in_signature(self, symbol: str, prover: FieldProver | None) -> str | None:
        """An edited manifest must not lower what is asked of a routine, so the symbol has the last word."""
        signature = self.signatures[symbol]
        if signature.field and not prover:
            return f"the manifest has no field {signature.field}"
        if signature.is_bare and not (prover and symbol.startswith(prover.prefix + BARE)):
            return "its signature says that it need not restore registers, but C may call it"
        if signature.has_count and not (prover and symbol.endswith(_COUNTED)):
            return "its signature says that a number is public, but C may pass it a secret"
        if any(symbol in self._called_by_c(entry) for entry in self._manifest.fields):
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
        return symbols | {symbol for symbol, signature in self.signatures.items() if signature.field == entry.name}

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
                verdicts[path.name] = Verdict(Outcome.NOT_CHECKED, f"{change}C is left to `fieldgen test`")
        verdicts |= {name: Verdict(Outcome.REFUTED, fault) for name, fault in self._header_faults.items()}
        if self._field_faults:
            verdicts[FILE_NAME] = Verdict(Outcome.REFUTED, "; ".join(dict.fromkeys(self._field_faults.values())))
        return verdicts
