"""Kernels write their steps here, on values. Registers, spills and the frame come later."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from fieldgen.backends.arm import abi, isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.values import COPY, FETCH, RESCUE, RESULT, Value, Word, mentions, setting, substituted
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import (
    COMMENT,
    LABEL,
    ONES,
    WORD_BITS,
    WORD_BYTES,
    Address,
    Instruction,
    Label,
    Operation,
    Shifted,
    instruction,
)
from fieldgen.plan.program import Constant

Operand = Word | Shifted

_WITH_FLAGS = {isa.ADD: isa.ADDS, isa.ADC: isa.ADCS, isa.SUB: isa.SUBS, isa.SBC: isa.SBCS, isa.RSB: isa.RSBS}
# What does the same with the complement of an immediate, and with its negative.
_ON_COMPLEMENT = {isa.AND: isa.BIC, isa.BIC: isa.AND, isa.ADC: isa.SBC, isa.SBC: isa.ADC}
_ON_NEGATIVE = {isa.ADD: isa.SUB, isa.SUB: isa.ADD}


@dataclass(frozen=True)
class Carry:
    """Out of a step. That sets the flags only if its carry is used."""

    step: int


class Builder:
    def __init__(self, chip: Chip, function: Function, chunk: int = 1) -> None:
        """`chunk` words of an operand are loaded together, and as many are stored together."""
        self.chip, self.function, self.chunk = chip, function, chunk
        self.steps: list[Instruction] = []
        self.arguments = {name: Value() for name in function.parameters}
        self.arrivals = dict(zip(self.arguments.values(), abi.ARGUMENTS, strict=False))
        self.frame_bytes = 0
        self.tables: list[Constant] = []
        self._constants: dict[int, Value] = {}
        self._neighbours: dict[Value, list[Value]] = {}  # until one of them is first used
        self._residents: dict[tuple[str, int], list[Value]] = defaultdict(list)  # by parameter and offset
        self._flags_needed_to = -1

    def emit(self, operation: Operation, *operands: Any) -> None:
        step = Instruction(operation, operands)
        for value, _ in mentions(step) if self._neighbours else ():
            if value in self._neighbours:
                self.fetch(self._neighbours[value])
        if operation.sets_flags or operation.reads_carry:
            self._flags_needed_to = len(self.steps)
        self.steps.append(step)

    def phase(self, title: str) -> None:
        self.steps.append(Instruction(COMMENT, (title,)))

    def finish(self, result: Word) -> None:
        self.emit(RESULT, self.held(result))

    # Memory

    def operand(self, name: str, count: int, bound: int = 0) -> list[Value]:
        """The words that a parameter points to, of a number below `bound` if that is given."""
        words = self.resident(name, [Value() for _ in range(count)], WORD_BYTES)
        for index, word in enumerate(words if bound else ()):
            word.high = min(bound - 1 >> WORD_BITS * index, ONES)
        return words

    def resident(self, name: str, values: list[Value], size: int) -> list[Value]:
        """Gives values of `size` bytes their homes, one after the other, where a parameter points."""
        for index, value in enumerate(values):
            value.home = Address(self.arguments[name], size * index)
            for offset in range(size * index, size * (index + 1), WORD_BYTES):
                self._residents[name, offset].append(value)
            if self.chunk > 1:
                first = index - index % self.chunk
                self._neighbours[value] = values[first : first + self.chunk]
        return values

    def fetch(self, words: Iterable[Word]) -> None:
        values = [word for word in words if isinstance(word, Value)]
        for value in values:
            self._neighbours.pop(value, None)
        self.steps.append(Instruction(FETCH, tuple(values)))

    def load(self, address: Address, operation: Operation = isa.LDR) -> Value:
        self.emit(operation, value := Value(high=0xFF if operation is isa.LDRB else ONES), address)
        return value

    def overwrite(self, name: str, offsets: Iterable[int]) -> None:
        """Must precede a store through a parameter, which may point where another does."""
        coinciding = self.function.may_coincide
        names = coinciding if name in coinciding else [name]
        endangered = [value for offset in offsets for other in names for value in self._residents[other, offset]]
        self.steps.append(Instruction(RESCUE, tuple(endangered)))

    def store(self, name: str, words: Iterable[Word], start: int = 0) -> None:
        """From the word `start` on, as they come."""
        stream = enumerate(words, start)
        while chunk := {WORD_BYTES * index: word for index, word in islice(stream, self.chunk)}:
            self.overwrite(name, chunk)
            for offset, word in chunk.items():
                self.emit(isa.STR, self.held(word), Address(self.arguments[name], offset))

    def reserve(self, size: int) -> int:
        """Room in the frame, as an offset from SP."""
        self.frame_bytes += size
        return self.frame_bytes - size

    def table(self, constant: Constant) -> Value:
        """Its address."""
        self.tables.append(constant)
        address = Value()
        address.making = [instruction(isa.ADDRESS_OF, address, constant.name)]
        return address

    # Words

    def held(self, operand: Operand) -> Value:
        """In a register."""
        if isinstance(operand, Shifted):
            self.emit(isa.MOV, value := Value(), operand)
            return value
        if isinstance(operand, int) and operand not in self._constants:
            value = self._constants[operand] = Value(high=operand)
            value.making = setting(value, operand, self.chip)
        return self._constants[operand] if isinstance(operand, int) else operand

    def variable(self, first: Word) -> Value:
        """A copy, which steps may change."""
        copy = Value(getattr(first, "bank", "r"))
        for step in setting(copy, first, self.chip) if isinstance(first, int) else [instruction(COPY, copy, first)]:
            self.emit(step.operation, *step.operands)
        return copy

    def compute(self, operation: Operation, x: Any, y: Operand, high: int = ONES) -> Value:
        """`x` may be SP."""
        if isinstance(y, int) and not isa.is_immediate(y, self.chip):
            if operation in _ON_COMPLEMENT and isa.is_immediate(ONES - y, self.chip):
                operation, y = _ON_COMPLEMENT[operation], ONES - y
            elif operation in _ON_NEGATIVE and isa.is_immediate(ONES + 1 - y, self.chip):
                operation, y = _ON_NEGATIVE[operation], ONES + 1 - y
            else:
                y = self.held(y)
        self.emit(operation, result := Value(high=high), x if x == isa.SP else self.held(x), y)
        return result

    def add(self, x: Word, y: Operand, carry: Carry | None = None) -> tuple[Value, Carry]:
        x, y = (y, x) if isinstance(x, int) and isinstance(y, Value) else (x, y)
        return self._chained(isa.ADC if carry else isa.ADD, x, y, carry)

    def subtract(self, x: Word, y: Operand, carry: Carry | None = None) -> tuple[Value, Carry]:
        """The carry is set unless it borrows."""
        if x == 0 and isinstance(y, Value) and not carry:
            return self._chained(isa.RSB, y, 0, None)
        return self._chained(isa.SBC if carry else isa.SUB, x, y, carry)

    def bit(self, carry: Carry) -> Value:
        bit, _ = self.add(0, 0, carry)
        bit.high = 1
        return bit

    def borrow_mask(self, carry: Carry, anything: Value) -> Value:
        """All ones after a borrow, and otherwise zero."""
        return self.subtract(anything, anything, carry)[0]

    def _chained(self, operation: Operation, x: Word, y: Operand, carry: Carry | None) -> tuple[Value, Carry]:
        if carry:
            assert self._flags_needed_to <= carry.step, "two chains of carries cross"
            source = self.steps[carry.step]
            self.steps[carry.step] = source._replace(operation=_WITH_FLAGS.get(source.operation, source.operation))
        return self.compute(operation, x, y), Carry(len(self.steps) - 1)

    # Loops

    @contextmanager
    def loop(self, times: Word) -> Iterator[None]:
        """At least once. What the body takes from before it stays in registers, and the flags do not last."""
        counter, head = self.variable(times), Label()
        self.emit(LABEL, head)
        yield
        self.emit(isa.SUBS, counter, counter, 1)
        self.emit(isa.BNE, head)

    def assign(self, variable: Value, value: Word) -> None:
        """For the next pass. `value` must not be used again, since it may be computed in the variable's place."""
        if isinstance(value, Value) and (start := self._start_of(value, after=variable)) is not None:
            self.steps[start:] = (substituted(s, lambda v: variable if v is value else v) for s in self.steps[start:])
        elif getattr(value, "bank", "r") == "q":
            self.emit(isa.VORR, variable, value, value)
        else:
            self.emit(isa.MOV, variable, self.held(value))

    def _start_of(self, value: Value, after: Value) -> int | None:
        """The step that first writes it, if that is in this pass, and no later one mentions the other."""
        writes = (i for i, step in enumerate(self.steps) if (value, "w") in mentions(step))
        if (start := next(writes, None)) is None:
            return None
        later: Sequence[Instruction] = self.steps[start + 1 :]
        is_free = not any(s.operation is LABEL or any(v is after for v, _ in mentions(s)) for s in later)
        return start if is_free else None
