"""What kernels compute with, before there are registers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.machine.load_store import ONES, Address, Instruction, Operation, Register, Shifted, instruction


@dataclass(eq=False)
class Value:
    bank: str = "r"
    high: int = ONES  # the most that a word can be
    home: Address | None = None  # where it lies at first
    making: list[Instruction] = field(default_factory=list)  # what gives a constant, again whenever it is needed
    halves: int = 2  # of a q that lie at its home


class Half(NamedTuple):
    """A d register."""

    whole: Value
    position: int


Word = Value | int

# Steps that only the allocator sees.
COPY = Operation("copy", "wr")  # which costs nothing if it is the source's last use
FETCH = Operation("fetch", "*")  # loads these together, into rising registers
RESCUE = Operation("rescue", "")  # the homes of these are about to be overwritten
RESULT = Operation("result", "r")


def highest(word: Word) -> int:
    return word if isinstance(word, int) else word.high


def mentions(step: Instruction) -> Iterator[tuple[Value, str]]:
    """Each value, and whether it is read, written or modified."""
    form = "r" * len(step.operands) if step.operation is FETCH else step.operation.form.lower()
    for kind, operand in zip(form, step.operands, strict=False):
        if isinstance(operand, Address):
            parts = [(operand.base, "m" if operand.advances else "r"), (operand.offset, "r")]
        else:
            parts = [(operand, kind if kind in "wm" else "r")]
        for part, role in parts:
            inner = part[0] if isinstance(part, Shifted | Half) else part
            if isinstance(inner, Value):
                yield inner, role


def substituted(step: Instruction, replacement: Callable[[Value], Any]) -> Instruction:
    def replaced(operand: Any) -> Any:
        match operand:
            case Value():
                return replacement(operand)
            case Half(whole, position):
                new = replacement(whole)
                return Half(new, position) if isinstance(new, Value) else Register("d", 2 * new.number + position)
            case Shifted(inner, kind, amount):
                return Shifted(replaced(inner), kind, amount)
            case Address(base, offset, advances):
                return Address(replaced(base), replaced(offset), advances)
        return operand

    return Instruction(step.operation, tuple(map(replaced, step.operands)))


def setting(target: Any, number: int, chip: Chip) -> list[Instruction]:
    """Puts a number in a core register, with no load and no change to the flags."""
    for operation, immediate in ((isa.MOV, number), (isa.MVN, ONES - number)):
        if isa.is_immediate(immediate, chip):
            return [instruction(operation, target, immediate)]
    if chip.is_v7:
        low, high = instruction(isa.MOVW, target, number & 0xFFFF), instruction(isa.MOVT, target, number >> 16)
        return [low, high] if number >> 16 else [low]
    ways = ((isa.MOV, isa.ORR, _in_bytes(number)), (isa.MVN, isa.BIC, _in_bytes(ONES - number)))
    start, go_on, (first, *rest) = min(ways, key=lambda way: len(way[2]))
    return [instruction(start, target, first), *(instruction(go_on, target, target, part) for part in rest)]


def _in_bytes(number: int) -> list[int]:
    """As the immediates of ARM state: eight bits each, at even positions."""
    if not number:
        return []
    part = number & 0xFF << ((number & -number).bit_length() - 1 & ~1)
    return [part, *_in_bytes(number - part)]
