"""Runs a formula's trace on polynomials, once for each way through the cases of its specification."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple, Protocol, TypeVar

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Extent, Function, Kind
from fieldgen.interface.manifest import CurveEntry, SetEntry
from fieldgen.proof.contracts.prime import FORMULAS
from fieldgen.proof.formulas.algebra import Polynomial, Ring
from fieldgen.proof.formulas.scalars import Scalar, unity
from fieldgen.proof.formulas.trace import Constant, Flag, Invocation, Operand, Place, Span, Step, Trace
from fieldgen.proof.verdicts import NotProved, Refuted
from fieldgen.reference.pairings.fields import Quadratic

T = TypeVar("T")
Content = Polynomial | None  # None is anything, such as what a result held before
Unit = Literal["elements", "wides"]

# What C can do besides calling the field. An element of Fp2 is two operands, and what is fetched is read-only.
FE2_IS_ZERO, FE2_INV, FLIP, FETCH = (Function(stem, {}, "") for stem in ("fe2_is_zero", "fe2_inv", "flip", "fetch"))
_WITH_CASES = (fn.IS_ZERO, fn.INV, FE2_IS_ZERO, FE2_INV)
_MOST_CASES, _DEEPEST_CALL = 256, 8


class Formulas(Protocol):
    """Those of one set."""

    entry: SetEntry

    def trace(self, name: str) -> Trace: ...

    def constant(self, name: str) -> int:
        """An element that the set's C defines."""


@dataclass(eq=False)
class Struct:
    """What a specification passes by address. One struct may stand for several parameters."""

    name: str
    members: list[Content]
    is_writable: bool = False
    unit: Unit = "elements"


class Pointer(NamedTuple):
    struct: Struct
    start: int
    extent: Extent


class Trial:
    """One way through a specification."""

    def __init__(self, formulas: Formulas, name: str, trace: Trace, choices: list[int]) -> None:
        assert formulas.entry.curve
        self.formulas, self.name, self._trace, self._choices = formulas, name, trace, choices
        self.curve: CurveEntry = formulas.entry.curve
        self.ring = Ring(unity(formulas.entry))
        self.counts: list[int] = []  # of the options at each choice so far
        # Sums and products that are right off a law's exceptions extend to those in just one way, which the C relies
        # on. A test for zero or an inversion does not, so a specification allows them only if its cases cover all.
        self.covers_all_cases = False
        self._case: list[str] = []

    def either(self, *options: T) -> T:
        """The specification is tried with each."""
        if len(self.counts) == len(self._choices):
            self._choices.append(0)
        self.counts.append(len(options))
        return options[self._choices[len(self.counts) - 1]]

    def case(self, *descriptions: str) -> str:
        """The same, and a fault names the case, unless that is the empty one."""
        self._case.append(chosen := self.either(*descriptions))
        return chosen

    def flag(self) -> bool:
        return self.case("flag = 0", "flag = 1") == "flag = 1"

    def element(self, *halves: int) -> Polynomial:
        one = self.ring.one
        return self.ring.constant(one.of(*halves) if isinstance(one, Quadratic) else one.of(halves[0]))

    def halves(self, value: Polynomial) -> list[Content]:
        """Of an element of Fp2."""
        return [(value + value.conjugate) / 2, (value - value.conjugate) / self.element(0, 2)]

    def whole(self, halves: Sequence[Content]) -> Polynomial:
        low, high = map(known, halves)
        return low + high * self.element(0, 1)

    def run(self, *arguments: Struct | Pointer | bool, name: str | None = None) -> None:
        """Calls the formula that is being proved, or another."""
        passed = [Pointer(x, 0, Extent(len(x.members), x.unit)) if isinstance(x, Struct) else x for x in arguments]
        self._enter(name or self.name, self.formulas.trace(name) if name else self._trace, passed, 0)

    def require_equal(self, found: Content, expected: Polynomial | int, what: str) -> None:
        if not self.ring.is_zero(difference := known(found) - expected):
            if self.ring.is_seen_nonzero(difference):
                raise Refuted(f"{what} is wrong{self._in_case}{self._shown(difference)}")
            raise NotProved(f"{what} is not shown to be right{self._in_case}")

    def require_nonzero(self, found: Content, what: str) -> None:
        if not self.ring.is_multiple(known(found)):
            raise NotProved(f"{what} may be zero{self._in_case}")

    def require_multiple(self, found: Content, base: Polynomial, what: str) -> None:
        """By a factor that is not zero."""
        if not self.ring.is_multiple(known(found), base):
            raise NotProved(f"{what} is not shown to be right{self._in_case}")

    @property
    def _in_case(self) -> str:
        return f" where {' and '.join(cases)}" if (cases := [*filter(None, self._case)]) else ""

    def _shown(self, difference: Polynomial) -> str:
        return f", for {witness}" if (witness := self.ring.witness(difference)) else ""

    def _enter(self, name: str, trace: Trace, arguments: Sequence[Pointer | bool], depth: int) -> None:
        extents = [x.extent if isinstance(x, Pointer) else None for x in arguments]
        if extents != [parameter.extent for parameter in trace.parameters] or depth > _DEEPEST_CALL:
            raise NotProved(f"{name} does not have the parameters that it is called with")
        for (first, x), (second, y) in combinations(zip(trace.parameters, arguments, strict=True), 2):
            if (first.is_apart or second.is_apart) and _overlap(x, y):
                raise NotProved(f"the signature of {name} keeps apart what may be one object")
        frame = _Frame({parameter.name: x for parameter, x in zip(trace.parameters, arguments, strict=True)})
        for step in trace.steps:
            if isinstance(step, Invocation):
                passed = [frame.pointer(x) if isinstance(x, Span) else frame.flag(x) for x in step.arguments]
                self._enter(step.name, self.formulas.trace(step.name), passed, depth + 1)
            else:
                self._take(step, frame)

    def _take(self, step: Step, frame: "_Frame") -> None:
        if step.function.parameters and step.function is not fn.COPY:
            _require_separate(step, frame)
        results = self._apply(step.function, [self._value(operand, frame) for operand in step.operands])
        # What a reduction leaves of its operand is of no use.
        for place, value in zip(step.results, [*results, *[None] * (step.function is fn.REDUCE)], strict=True):
            frame.write(place, value)
        if step.function is FETCH and isinstance(first := step.results[0], Place):
            constant, _ = frame.member(first)
            constant.name, constant.is_writable = "a constant", False

    def _value(self, operand: Operand, frame: "_Frame") -> Content | int:
        if isinstance(operand, Constant):
            return self.element(operand.value)
        if isinstance(operand, Flag):
            return frame.flag(operand)
        return operand if isinstance(operand, int) else frame.read(operand)

    def _apply(self, function: Function, operands: list) -> Sequence[Content | bool]:  # type: ignore[type-arg]
        """The contracts of the field's functions, on the elements that their operands stand for."""
        if function in (fn.COPY, FETCH, fn.PREPARE):  # A table stands for its factor.
            return operands
        if function in _WITH_CASES and not self.covers_all_cases:
            raise NotProved(f"it calls {function.name}, for which its specification has no cases")
        takes_flag = function in (fn.CMOV, fn.CSWAP, FLIP)
        if any(x not in (0, 1) if takes_flag else isinstance(x, bool) for x in operands if isinstance(x, int)):
            raise NotProved(f"it passes {function.name} a flag for a factor, or a factor for a flag")
        if function in (fn.CMOV, fn.CSWAP):
            *pair, flag = operands
            return pair[:: -1 if flag else 1][: 1 if function is fn.CMOV else 2]
        values = [x if isinstance(x, int) else known(x) for x in operands]
        if function in (fn.IS_ZERO, FE2_IS_ZERO):
            return [self._is_zero(self.whole(operands) if function is FE2_IS_ZERO else operands[0])]
        if function is fn.INV:
            return [self._inverse(operands[0])]
        if function is FE2_INV:
            return self.halves(self._inverse(self.whole(operands)))
        if function is fn.HALF:
            return [operands[0] / 2]
        if function is FLIP and self.formulas.entry.kind == "binary":
            return [operands[0] + int(operands[1])]
        if (formula := FORMULAS.get(fn.MUL if function is fn.MUL_PREPARED else function)) is None:
            raise NotProved(f"no formula may call {function.name}")
        return [self.ring.of(formula(1, 1, *values))]  # type: ignore[arg-type]

    def _is_zero(self, value: Polynomial) -> bool:
        """Where the case does not settle it, the result must be right for both answers."""
        if (is_zero := self.ring.is_zero(value)) or self.ring.is_multiple(value):
            return is_zero
        answer = self.either(False, True)
        self.ring.samples_count &= all(answer != bool(sample) for sample in value.samples)
        return answer

    def _inverse(self, value: Polynomial) -> Polynomial:
        if self.ring.is_zero(value):
            return self.ring.of(0)
        self.require_nonzero(value, "what it inverts")
        return self.ring.inverse(value)


def known(content: Content) -> Polynomial:
    if content is None:
        raise NotProved("it depends on a value that was never computed")
    return content


def try_all(formulas: Formulas, name: str, trace: Trace, specification: Callable[[Trial], None]) -> None:
    choices: list[int] = []
    for _ in range(_MOST_CASES):
        specification(trial := Trial(formulas, name, trace, choices))
        while choices and choices[-1] + 1 == trial.counts[len(choices) - 1]:
            choices.pop()
        if not choices:
            return
        choices[-1] += 1
    raise NotProved(f"it has over {_MOST_CASES} cases")


class _Frame:
    """The parameters and the temporaries of one call."""

    def __init__(self, arguments: dict[str, Pointer | bool]) -> None:
        self._pointers = {name: x for name, x in arguments.items() if isinstance(x, Pointer)}
        self._flags = {name: x for name, x in arguments.items() if isinstance(x, bool)}
        self._temporaries: dict[str, Struct] = defaultdict(lambda: Struct("a temporary", [], is_writable=True))

    def pointer(self, span: Span) -> Pointer:
        (variable, start), extent = span
        if outer := self._pointers.get(variable):
            return Pointer(outer.struct, outer.start + start, extent)
        struct = self._temporaries[variable]
        struct.members += [None] * (start + extent.length - len(struct.members))
        return Pointer(struct, start, extent)

    def member(self, place: Place) -> tuple[Struct, int]:
        return self.pointer(Span(place, Extent(1, "elements")))[:2]

    def flag(self, flag: Flag) -> bool:
        if flag.name not in self._flags:
            raise NotProved("it depends on a flag that it was not given")
        return self._flags[flag.name] != flag.is_inverted

    def read(self, place: Place) -> Content:
        struct, index = self.member(place)
        return struct.members[index]

    def write(self, place: Place | Flag, value: Content | bool) -> None:
        if isinstance(place, Flag):
            self._flags[place.name] = bool(value)
            return
        assert not isinstance(value, bool)
        struct, index = self.member(place)
        if not struct.is_writable:
            raise Refuted(f"it writes to {struct.name}, which it may only read")
        struct.members[index] = value


def _overlap(x: Pointer | bool, y: Pointer | bool) -> bool:
    if isinstance(x, bool) or isinstance(y, bool):
        return False
    return x.struct is y.struct and x.start < y.start + y.extent.length and y.start < x.start + x.extent.length


def _require_separate(step: Step, frame: _Frame) -> None:
    """A contract may keep a result apart from an operand."""
    function = step.function
    written = [name for name, kind in function.parameters.items() if kind.is_writable]
    read = [name for name, kind in function.parameters.items() if kind.is_input and kind is not Kind.STATE]
    for result, place in zip(written, step.results, strict=False):
        for name, operand in zip(read, step.operands, strict=True):
            may_coincide = result == name or {result, name} <= {*function.may_coincide}
            if not may_coincide and isinstance(place, Place) and isinstance(operand, Place):  # noqa: SIM102
                if frame.member(place) == frame.member(operand):
                    raise Refuted(f"it passes one object as {result} and {name} of {function.name}")


def scalar_of(value: Polynomial) -> Scalar:
    """Of a constant."""
    return value.samples[0]
