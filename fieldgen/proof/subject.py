"""One set's routines, and how to call them on symbolic operands."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, permutations
from random import Random
from typing import NamedTuple, Self

from fieldgen.checks.cases import Cases
from fieldgen.checks.trial import Shared, aliasings
from fieldgen.interface.certificates import Claim
from fieldgen.interface.functions import RETURNED, Function, Kind, bare, forms, wrapped
from fieldgen.interface.storage import BinaryStorage, PrimeStorage, Storage
from fieldgen.machine.terms import Input, Pool, Row, Term, Value, joined, split
from fieldgen.proof.arguments import number_limit
from fieldgen.proof.execution import Code, Summary, World, prime_words, reachable
from fieldgen.proof.memory import Memory, Region
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import Leak, NotProved, Refuted, Unsupported, Verdict

Words = tuple[Value, ...]  # lowest first
Ranges = Mapping[str, tuple[int, int]]  # of some operands, by name; the others may be anything valid
Effects = Mapping[Function, Callable[..., Value | None]]  # each takes the call, then the arguments

_ANY_OPERANDS: Ranges = {}
_SAMPLES = 64


@dataclass
class Subject:
    """The field that a contract is proved for, with its code."""

    code: Code
    prefix: str
    storage: Storage
    verdict: Callable[[Function], Verdict]  # proves a callee, once
    reached: set[str]  # gathers the routines that run
    stack_bytes: int  # the room that a run assumes; see `with_room`
    form: Function | None = None  # the one to run, of the function that is being proved

    @property
    def word_bits(self) -> int:
        return 8 * self.code.word_bytes

    @property
    def words(self) -> int:
        """The number of words in an element."""
        return self.storage.element_bytes // self.code.word_bytes

    def split(self, element: Value) -> Words:
        return split(element, self.words, self.word_bits)

    def symbol(self, function: Function) -> str:
        return function.symbol(self.prefix)

    def working_form(self, function: Function) -> Function:
        """The form that a proof runs: the one that is asked for, or else the bare one if the files define it."""
        if self.form in (function, wrapped(function)):
            return self.form
        return bare(function) if self.symbol(bare(function)) in self.code.routines else function

    def calls(self, function: Function, callee: Function, *, directly: bool = False) -> bool:
        reached = reachable(self.code, self.symbol(self.working_form(function)), self.code.routines if directly else ())
        return any(self.symbol(form) in reached for form in forms(callee))

    def limit(self, kind: Kind) -> int:
        """The first integer that is no valid operand."""
        return self.storage.limit(kind) if kind.is_pointer else number_limit(self.code, kind)

    def every_call(
        self, function: Function, cases: Sequence[Ranges] = (_ANY_OPERANDS,), effects: Effects | None = None
    ) -> Iterator["Call"]:
        """Runs it under every aliasing, in `cases` that together cover all operands.

        Runs that end in the same terms need only one proof, so only the first of them is yielded. One in which only
        inputs coincide needs none: the first run holds for any values at any addresses, so also for equal ones.
        """
        pool, seen = Pool(), set()
        for shared in aliasings(function):
            is_implied = shared and not any(function.parameters[name].is_writable for name in shared)
            calls = [Call(self, function, pool, effects).run(shared, ranges) for ranges in cases]
            require_same_path(calls)
            for call in calls:
                if (key := (*call.inputs.items(), *call.outputs.items(), *call.notes)) not in seen:
                    seen.add(key)
                    if not is_implied:
                        yield call

    def new_world(self, pool: Pool) -> World:
        tables = isinstance(self.storage, BinaryStorage) and self.code.hides_addresses
        memory, words = Memory(pool, self.code.addresses), prime_words(self.code, self.storage)
        claims: dict[Term, Claim] | None = {} if isinstance(self.storage, PrimeStorage) else None
        return World(pool, memory, self.stack_bytes, tables, words, reached=self.reached, claims=claims)


class _Use(NamedTuple):
    """Words that a callee's effect reads or writes through one of its arguments."""

    argument: Value
    region: Region
    offsets: range
    is_write: bool


class Call:
    """One symbolic run of a routine. A contract calls `run`, or else lays out the operands itself and calls `enter`.

    A callee that has an entry in `effects` is not run. It must be proved, and its effect then stands in for it.
    An effect reaches memory only by `read` and `write`, from which it follows whether the operands overlap.
    """

    def __init__(self, subject: Subject, function: Function, pool: Pool, effects: Effects | None = None) -> None:
        if subject.symbol(subject.working_form(function)) not in subject.code.routines:
            raise NotProved("no assembly file defines it")
        self.subject, self.function, self.world = subject, function, subject.new_world(pool)
        self.memory = self.world.memory
        self.inputs: dict[str, Value] = {}
        self.outputs: dict[str, Words] = {}
        self.shared: Shared = ()
        self.notes: list[tuple[Function, Words]] = []  # what the effects of callees leave to be proved
        self._effects = {
            subject.symbol(form): (callee, form, effect)
            for callee, effect in (effects or {}).items()
            for form in forms(callee)
        }
        self._uses: list[_Use] = []  # by the effect that is being applied
        self.world.summaries = self._summary

    def run(self, shared: Shared = (), ranges: Ranges = _ANY_OPERANDS) -> Self:
        """Lays out the operands by their kinds, runs the routine, and collects its outputs."""
        subject, parameters = self.subject, self.function.parameters
        self.shared, arguments, regions = shared, [], dict[str, Region]()
        for name, kind in parameters.items():
            names = shared if name in shared else (name,)
            if kind.is_input:
                first = next(other for other in names if parameters[other].is_input)
                self.inputs[name] = self.world.pool.input(first, *ranges.get(first, (0, subject.limit(kind) - 1)))
            if not kind.is_pointer:
                arguments.append(self.inputs[name])
                continue
            unit, size = 1 if kind.is_bytes else subject.code.word_bytes, subject.storage.size(kind)
            writable = any(parameters[other].is_writable for other in names)
            region = regions.get(names[0]) or self.memory.add(name, range(size), unit, writable=writable)
            if name in self.inputs:
                units = split(self.inputs[name], size // unit, 8 * unit)
                region.cells = dict(zip(_offsets(kind, region), units, strict=True))
            regions[name] = region
            arguments.append(region.address)
        returned = self.enter(arguments)
        for name, kind in parameters.items():
            if not kind.is_input or kind is Kind.IN_OUT:
                address, unit = regions[name].address, regions[name].unit
                self.outputs[name] = tuple(self.memory.read(address + at, unit) for at in _offsets(kind, regions[name]))
        if self.function.returns != "void":
            self.outputs[RETURNED] = (returned,)
        return self

    def operand(self, name: str, words: Mapping[int, Value], written: range = range(0)) -> Region:
        """An operand with these words, by their index. It may only be read, unless some indices are `written`."""
        size, indices = self.subject.code.word_bytes, [*words, *written]
        extent = range(min(indices) * size, (max(indices) + 1) * size)
        region = self.memory.add(name, extent, size, writable=bool(written))
        region.cells = {index * size: word for index, word in words.items()}
        return region

    def constant(self, name: str, words: Sequence[Value]) -> Region:
        return self.operand(name, dict(enumerate(words)))

    def enter(self, arguments: Sequence[Value], function: Function | None = None) -> Value:
        form = self.subject.working_form(function or self.function)
        return self.subject.code.call(self.world, self.subject.symbol(form), form, arguments)

    def unit_bits(self, name: str) -> int:
        kind = self.function.parameters.get(name)
        return 8 if kind and kind.is_bytes else self.subject.word_bits

    def number(self, name: str) -> Value:
        """An output, as one integer."""
        return joined(self.outputs[name], self.unit_bits(name))

    def read(self, address: Value, count: int | None = None, stride: int = 1, start: int = 0) -> Words:
        """An element, or `count` words that lie `stride` words apart, from the word `start` on."""
        size, count = self.subject.code.word_bytes, count or self.subject.words
        self._note_use(address, range(start, start + count * stride, stride), is_write=False)
        return self.memory.read_all(address + start * size, count, size, stride * size)

    def write(self, address: Value, words: Sequence[Value], stride: int = 1, start: int = 0) -> None:
        size = self.subject.code.word_bytes
        self._note_use(address, range(start, start + len(words) * stride, stride), is_write=True)
        self.memory.write_all(address + start * size, words, size, stride * size)

    def fresh_words(self, count: int) -> Words:
        return tuple(self.memory.unknown(self.subject.word_bits) for _ in range(count))

    def samples(self) -> Samples:
        """Operands that provoke carries, as far as they lie in this call's ranges."""
        random = Random(0)
        cases = Cases(self.subject.storage, self.function, random)
        return Samples(self.rows([*cases.edges(3), *islice(cases.drawn(), _SAMPLES)]), random)

    def rows(self, cases: Iterable[Mapping[str, int]]) -> list[Row]:
        inputs = [value for value in self.inputs.values() if isinstance(value, Input)]
        return [{x: case[x.name] for x in inputs if x.low <= case[x.name] <= x.high} for case in cases]

    def _summary(self, symbol: str) -> Summary | None:
        if symbol not in self._effects:
            return None
        callee, form, effect = self._effects[symbol]
        if (verdict := self.subject.verdict(callee)).fails:
            raise Unsupported(f"it calls {symbol}, which is {verdict.outcome.value}", callee)
        return Summary(form, partial(self._stand_in, callee, effect))

    def _stand_in(self, callee: Function, effect: Callable[..., Value | None], *arguments: Value) -> Value | None:
        """A callee is proved only if what it writes lies apart from its other operands, or may be one of them."""
        self._uses = []
        result = effect(self, *arguments)
        for written, other in permutations(self._uses, 2):
            if written.is_write and written.region is other.region and set(written.offsets) & set(other.offsets):
                passed = zip(callee.parameters, arguments, strict=True)
                names = [name for name, value in passed if value in (written.argument, other.argument)]
                is_allowed = len(names) == 1 or {*names} <= {*callee.may_coincide}
                if written.argument != other.argument or not is_allowed:
                    raise NotProved(f"it passes {' and '.join(names)} of {callee.name} overlapping")
        return result

    def _note_use(self, address: Value, words: range, *, is_write: bool) -> None:
        (region, offset), size = self.memory.locate(address), self.subject.code.word_bytes
        if not isinstance(offset, int):
            raise Leak(f"secret data picks an operand in {region.name}", offset)
        offsets = range(offset + words.start * size, offset + words.stop * size, words.step * size)
        self._uses.append(_Use(address, region, offsets, is_write))


def require_same_path(calls: Sequence[Call]) -> None:
    """Within a narrow range of operands, a branch on them can look fixed. So the runs of all ranges are compared."""
    first, *others = ((c.world.jumps, c.memory.accesses, c.world.ports, c.world.quick_factors) for c in calls)
    if any(path != first for path in others):
        raise Refuted("its branches, its addresses or the time of a product depend on the range of an operand")


def _offsets(kind: Kind, region: Region) -> range:
    """The offsets of an operand's words or bytes, from the least significant up."""
    return region.extent[:: -1 if kind.is_bytes else region.unit]
