"""Writes straight-line code on virtual registers. The passes later assign real registers and pointers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from fieldgen.backends.avr import abi, isa
from fieldgen.backends.avr.isa import Operation
from fieldgen.backends.avr.routine import Page
from fieldgen.interface.certificates import Claim
from fieldgen.interface.functions import Function

T = TypeVar("T")


@dataclass(eq=False)
class Buffer:
    """What a parameter points to, or else a part of the frame."""

    name: str
    size: int = 0
    argument_pair: int | None = None  # the register pair that holds the pointer on entry
    may_coincide: bool = False  # whether it may alias the other buffers that have this flag


class Place(NamedTuple):
    buffer: Buffer
    offset: int

    @property
    def alias_key(self) -> object:
        """It is equal for two places that may alias."""
        return self.offset if self.buffer.may_coincide else self


@dataclass(eq=False, slots=True)
class Byte:
    """A virtual register, which is written once."""

    high: int = 0xFF  # its upper bound
    memory_operand: Place | None = None  # where it can be loaded from, if no step computes it
    constant: int | None = None
    spill_slot: Place | None = None  # the preferred one, if it is evicted from its register
    claim: Claim | None = None  # for the certificate


@dataclass(eq=False, slots=True)
class Carry:
    """The flag, as a step left it. It is kept as a mask if another step overwrites it too soon."""

    step: int
    mask: Byte | None = None


class Pseudo(Enum):
    """Steps that the allocator expands into instructions."""

    MASK = auto()  # saves the carry as 0x00 or 0xFF
    UNMASK = auto()  # puts such a mask back into the carry
    LOAD = auto()
    LOOKUP = auto()
    COPY_BIT = auto()
    RETURN = auto()


class Step(NamedTuple):
    operation: Operation | Pseudo
    outputs: tuple[Byte, ...] = ()
    inputs: tuple[Byte, ...] = ()
    detail: Any = None


Value = Byte | int


def high(value: Value) -> int:
    return value if isinstance(value, int) else value.high


def places(buffer: Buffer, start: int = 0, stop: int | None = None) -> list[Place]:
    return [Place(buffer, offset) for offset in range(start, buffer.size if stop is None else stop)]


class Builder:
    def __init__(self, function: Function, chunk: int, picks: Mapping[str, int] | None = None) -> None:
        """Long sums that are computed side by side take turns every `chunk` bytes."""
        self.function, self.chunk, self._picks = function, chunk, picks or {}
        self.choices: dict[str, int] = {}  # each name that `choose` was given, with its number of options
        self.incoming: dict[Byte, int] = {}  # the arguments that are numbers, with their registers
        self.page: Page | None = None
        self._registers = dict(
            zip(function.parameters, abi.argument_registers(function.parameters.values()), strict=True)
        )
        self._steps: list[Step] = []
        self._masks: dict[int, Byte] = {}  # by the step that they follow
        self._flag: Carry | None = None
        self._constants: dict[int, Byte] = {}

    @property
    def steps(self) -> list[Step]:
        found = []
        for index, step in enumerate(self._steps):
            found.append(step)
            if index in self._masks:
                found.append(Step(Pseudo.MASK, (self._masks[index],)))
        return found

    def choose(self, name: str, *options: T) -> T:
        """Any of them gives right code. The first is taken, unless a search has picked another."""
        distinct = list(dict.fromkeys(options))
        self.choices[name] = len(distinct)
        return distinct[self._picks.get(name, 0) % len(distinct)]

    def phase(self, comment: str) -> None:
        self._steps.append(Step(isa.COMMENT, detail=comment))

    def places(self, name: str, size: int) -> list[Place]:
        """Of the bytes that a parameter points at."""
        return places(Buffer(name, size, self._registers[name].start, name in self.function.may_coincide))

    def operand(self, name: str, size: int) -> list[Value]:
        return self.contents(self.places(name, size))

    def argument(self, name: str) -> list[Value]:
        self.incoming |= (found := {Byte(): register for register in self._registers[name]})
        return list(found)

    @staticmethod
    def contents(where: Sequence[Place]) -> list[Value]:
        return [Byte(memory_operand=place) for place in where]

    def load(self, values: Iterable[Value]) -> None:
        """X has no displacement, so this loads the values now, in the order in which X can step through them."""
        self._steps += [Step(Pseudo.LOAD, (), (value,)) for value in values if isinstance(value, Byte)]

    def store(self, place: Place, value: Value) -> None:
        self._steps.append(Step(isa.ST, (), (self._byte(value),), place))

    def in_memory(self, name: str, values: Sequence[Value]) -> Place:
        """The start of an array that holds them. It is a copy, unless they already lie in one."""
        sources = [value.memory_operand if isinstance(value, Byte) else None for value in values]
        if (first := sources[0]) and sources == places(first.buffer, first.offset, first.offset + len(values)):
            return first
        return self.in_memory(name, self.in_new_array(name, values, len(values)))

    def in_new_array(self, name: str, values: Iterable[Value], length: int) -> list[Value]:
        """The same values, each stored in a new array as soon as it is computed."""
        array = places(Buffer(name, length))
        for place, value in zip(array, values, strict=True):
            self.store(place, value)
        return self.contents(array)

    def call(self, function: Function, *pointers: Place, results: Sequence[int] = ()) -> list[Value]:
        """Calls an inner routine, which clobbers every register. It returns values in the registers `results`."""
        self._steps.append(Step(isa.CALL, values := tuple(Byte() for _ in results), (), (function, pointers, results)))
        self._flag = None
        return list(values)

    def set_result(self, value: Value) -> None:
        self._steps.append(Step(Pseudo.RETURN, (), (self._byte(value),)))

    def add(self, x: Value, y: Value, carry: Carry | None = None) -> tuple[Value, Carry | None]:
        """A carry that is None is known to be clear."""
        if carry is None and (x == 0 or y == 0):
            return y if x == 0 else x, None
        most = high(x) + high(y) + bool(carry)
        total = self._compute(isa.ADC if carry else isa.ADD, x, y, carry=carry, most=min(most, 0xFF))
        return total, self._flag if most > 0xFF else None

    def subtract(self, x: Value, y: Value, borrow: Carry | None = None) -> tuple[Value, Carry | None]:
        if borrow is None and y == 0:
            return x, None
        return self._compute(isa.SBC if borrow else isa.SUB, x, y, carry=borrow), self._flag

    def multiply(self, x: Value, y: Value) -> tuple[Value, Value]:
        """The low byte and the high one."""
        if y in (0, 1) or x in (0, 1):
            return (0 if 0 in (x, y) else x if y == 1 else y), 0
        most = high(x) * high(y)
        self._steps.append(Step(isa.MUL, halves := (Byte(min(most, 0xFF)), Byte(most >> 8)), self._bytes(x, y)))
        self._flag = None
        return halves[0], halves[1] if most > 0xFF else 0

    def xor(self, x: Value, y: Value) -> Value:
        return y if x == 0 else x if y == 0 else self._compute(isa.EOR, x, y)

    def or_(self, x: Value, y: Value) -> Value:
        return y if x == 0 else x if y == 0 else self._compute(isa.OR, x, y)

    def and_(self, x: Value, y: Value) -> Value:
        if x == 0 or y == 0:
            return 0
        return y if x == 0xFF else x if y == 0xFF else self._compute(isa.AND, x, y, most=min(high(x), high(y)))

    def unary(self, operation: Operation, x: Value) -> Value:
        return self._compute(operation, x)

    def halved(self, values: Sequence[Value]) -> list[Value]:
        """A signed integer, lowest byte first."""
        halves: list[Value] = [self._compute(isa.ASR, values[-1])]
        for value in reversed(values[:-1]):
            halves.insert(0, self._compute(isa.ROR, value, carry=self._flag))
        return halves

    def mask(self, carry: Carry | None) -> Value:
        """All ones if it is set."""
        if carry is None:
            return 0
        carry.mask = carry.mask or self._masks.setdefault(carry.step, Byte())
        return carry.mask

    @staticmethod
    def carry_of(mask: Value) -> Carry | None:
        assert isinstance(mask, Byte) or mask == 0
        return Carry(-1, mask) if isinstance(mask, Byte) else None

    def ones(self) -> Byte:
        return self._byte(0xFF)

    def look_up(self, page: Page, index: Value) -> Value:
        assert self.page in (None, page), "Z stays at one page"
        self.page = page
        self._steps.append(Step(Pseudo.LOOKUP, (entry := Byte(),), self._bytes(index)))
        return entry

    def copy_bit(self, into: Value, position: int, source: Value, source_position: int) -> Value:
        self._steps.append(
            Step(Pseudo.COPY_BIT, (result := Byte(),), self._bytes(into, source), (position, source_position))
        )
        return result

    def _compute(self, operation: Operation, *inputs: Value, carry: Carry | None = None, most: int = 0xFF) -> Byte:
        if carry and carry is not self._flag:
            self._steps.append(Step(Pseudo.UNMASK, (), self._bytes(self.mask(carry))))
        self._steps.append(Step(operation, (result := Byte(most),), self._bytes(*inputs)))
        if "C" in operation.writes:
            self._flag = Carry(len(self._steps) - 1)
        return result

    def _bytes(self, *values: Value) -> tuple[Byte, ...]:
        return tuple(map(self._byte, values))

    def _byte(self, value: Value) -> Byte:
        return value if isinstance(value, Byte) else self._constants.setdefault(value, Byte(value, constant=value))
