"""Gives each formula of a set its verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gmpy2 import bit_scan1

from fieldgen.interface.functions import BARE, Extent, Function, Role
from fieldgen.interface.manifest import SetEntry
from fieldgen.interface.signatures import Signature
from fieldgen.proof.c_source import read_source
from fieldgen.proof.formulas import ate, eta, points
from fieldgen.proof.formulas.assembly import traced
from fieldgen.proof.formulas.c_formulas import CFormulas
from fieldgen.proof.formulas.trace import Trace, bit_of, one_pass
from fieldgen.proof.formulas.trial import Trial, try_all
from fieldgen.proof.prover import FieldProver
from fieldgen.proof.safety import Safety
from fieldgen.proof.verdicts import NotProved, Outcome, Refuted, Verdict

_RUN, _LADDER_RUN = "_run", "ladder_step_run"


@dataclass(eq=False)
class FormulaProver:
    """A formula goes by its name in the C, such as point_add."""

    entry: SetEntry
    of_field: FieldProver
    signatures: Mapping[str, Signature]
    sources: Path
    _safe: dict[str, tuple[Safety, Verdict]] = field(default_factory=dict)
    _traces: dict[str, Trace] = field(default_factory=dict)
    _of_c: dict[str, Verdict] = field(default_factory=dict)

    def safety(self, symbol: str) -> tuple[Safety, Verdict]:
        if symbol not in self._safe:
            safety = Safety(self.of_field.code, symbol, self.of_field.storage, self.of_field.proved_callee)
            self._safe[symbol] = safety, safety.verdict(self.signatures[symbol].function(symbol))
        return self._safe[symbol]

    def in_assembly(self, symbol: str) -> Verdict:
        """One that has no specification, such as the routine that yields, is only safe."""
        name = symbol.removeprefix(self.entry.prefix).removeprefix(BARE).removeprefix(Role.FORMULA.value)
        (safety, verdict), step = self.safety(symbol), name.removesuffix(_RUN)
        if verdict.fails or step not in self._specifications:
            return verdict

        def prove() -> None:
            if (name != step and name != _LADDER_RUN) != self.signatures[symbol].has_count:
                raise NotProved("its signature lacks the count of a run, or has one too many")
            bodies = [self._body(name, self._traced(symbol, count), count) for count in safety.runs]
            for trace in (body for index, body in enumerate(bodies) if body not in bodies[:index]):
                try_all(self, step, trace, self._specifications[step])

        return _verdict(prove, verdict.detail)

    @cached_property
    def _names_in_c(self) -> list[str]:
        """If the source cannot be read, the check of its constants says so."""
        try:
            return [*self._c.source.functions] if self._specifications else []
        except NotProved:
            return []

    def in_c(self, names: Sequence[str] | None = None) -> dict[str, Verdict]:
        return {f"{self.entry.prefix}curve.c:{name}": self._verdict_in_c(name) for name in names or self._names_in_c}

    def _verdict_in_c(self, name: str) -> Verdict:
        if name not in self._specifications:
            return Verdict(Outcome.NOT_PROVED, "no formula has this name")
        if name not in self._of_c:
            self._of_c[name] = Verdict(Outcome.NOT_PROVED, "it calls itself")
            self._of_c[name] = _verdict(lambda: try_all(self, name, self.trace(name), self._specifications[name]))
        return self._of_c[name]

    def trace(self, name: str) -> Trace:
        """Of the form that C calls."""
        if name not in self._traces:
            symbol = f"{self.entry.prefix}{Role.FORMULA.value}{name}"
            if name in self._names_in_c:
                self._traces[name] = self._c.trace(name)
            elif symbol not in self.signatures or symbol not in self.of_field.code.routines:
                raise NotProved(f"it needs {name}, which no file defines")
            elif (verdict := self.safety(symbol)[1]).fails:
                raise NotProved(f"it needs {symbol}, which is {verdict.outcome.value}")
            else:
                self._traces[name] = self._traced(symbol)
        return self._traces[name]

    def constant(self, name: str) -> int:
        return self._c.elements(name)[0]

    @cached_property
    def _specifications(self) -> Mapping[str, Callable[[Trial], None]]:
        """The first release's formulas had other conventions, so they have none."""
        if not (curve := self.entry.curve) or not curve.coordinates:
            return {}
        of_pairing = {None: {}, "symmetric": eta.SPECIFICATIONS}.get(curve.encoding, ate.SPECIFICATIONS)
        return points.SPECIFICATIONS | of_pairing

    @cached_property
    def _c(self) -> CFormulas:
        def field_function(symbol: str) -> Function | None:
            callee = self.of_field.proved_callee(symbol)
            return callee.function if callee and not callee.form.is_bare else None

        def require_proved(name: str) -> None:
            if name not in self._names_in_c or self._verdict_in_c(name).outcome is not Outcome.PROVED:
                raise NotProved(f"it calls {name}, which is not proved")

        source = read_source(self.sources / f"{self.entry.prefix}curve.c")
        return CFormulas(source, self.entry, self._word_bits, field_function, require_proved)

    @property
    def _word_bits(self) -> int:
        return 8 * self.of_field.code.word_bytes

    def _traced(self, symbol: str, count: int = 1) -> Trace:
        function = self.signatures[symbol].function(symbol)
        return traced(self.safety(symbol)[0].runs[count], function, self.of_field.storage, self._word_bits)

    def _body(self, name: str, trace: Trace, count: int) -> Trace:
        """A run is proved as one pass of it, and the other passes are shown to be the same."""
        if not name.endswith(_RUN):
            return trace
        steps = self._ladder_steps if name == _LADDER_RUN else count
        flags = Extent(-(-steps // self._word_bits), "words") if name == _LADDER_RUN else None
        last = trace.parameters[-1] if trace.parameters else None
        if not last or last.extent != flags:
            raise NotProved("its last parameter is neither a count nor a flag for each step of the ladder")
        return one_pass(trace, steps, (lambda done: bit_of(last.name, steps - 1 - done)) if flags else None)

    @property
    def _ladder_steps(self) -> int:
        """A clamped scalar's leading one, and the zeros that clear the cofactor, need only doublings."""
        assert self.entry.curve
        numbers = {name: int(number, 16) for name, number in self.entry.curve.numbers.items()}
        if "u" not in numbers:
            return numbers["order"].bit_length()
        return self.entry.storage.modulus.bit_length() - 1 - int(bit_scan1(numbers["cofactor"]) or 0)


def _verdict(prove: Callable[[], None], detail: str = "") -> Verdict:
    try:
        prove()
    except (NotProved, Refuted) as failure:
        return Verdict.of(failure)
    except RecursionError:
        return Verdict(Outcome.NOT_PROVED, "its values are nested too deeply to follow")
    return Verdict(Outcome.PROVED, detail)
