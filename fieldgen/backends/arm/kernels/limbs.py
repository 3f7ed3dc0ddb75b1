"""Polynomials in NEON's registers, in limbs of 64 bits. Two limbs that share a q are worked on together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fieldgen.backends.arm import isa
from fieldgen.codegen.builder import Builder
from fieldgen.codegen.values import Part, Value
from fieldgen.machine.load_store import WORD_BYTES, Address, Operation, Register, instruction

LIMB_BITS, LIMB_BYTES = 64, 8


@dataclass(frozen=True)
class Half(Part):
    """A d register."""

    position: int

    def within(self, whole: Value | Register) -> "Half | Register":
        return Half(whole, self.position) if isinstance(whole, Value) else isa.parts_of(whole)[self.position]


Limbs = Sequence[Half | int]  # lowest first, with 0 for one that is zero


def limbs_for(bits: int) -> int:
    return -(-bits // LIMB_BITS)


def halves(vector: Value) -> list[Half]:
    return [Half(vector, 0), Half(vector, 1)]


def fresh(count: int) -> list[Half]:
    return [half for _ in range(0, count, 2) for half in halves(Value("q"))][:count]


def vector(b: Builder, operation: Operation, *operands: Any) -> Value:
    b.emit(operation, result := Value("q"), *operands)
    return result


def limb(b: Builder, operation: Operation, *operands: Any) -> Half:
    b.emit(operation, result := Half(Value("q", size=LIMB_BYTES), 0), *operands)
    return result


def constants(*limbs: tuple[Operation, int]) -> list[Half]:
    """One or two, each made by a VMOV whenever it is needed."""
    made = halves(whole := Value("q"))[: len(limbs)]
    whole.rematerialization = [
        instruction(operation, half, n) for half, (operation, n) in zip(made, limbs, strict=True)
    ]
    return made


def operand(b: Builder, name: str, count: int) -> list[Half]:
    wholes = [Value("q", size=LIMB_BYTES * min(count - start, 2)) for start in range(0, count, 2)]
    return [half for whole in b.in_memory(name, wholes, 2 * LIMB_BYTES) for half in halves(whole)][:count]


def store(b: Builder, name: str, limbs: Limbs, count: int) -> None:
    b.before_store(name, range(0, LIMB_BYTES * count, WORD_BYTES))
    (zero,) = constants((isa.VMOV_BYTES, 0))
    for index, each in enumerate([*limbs, *[0] * count][:count]):
        b.emit(isa.VSTR, each or zero, Address(b.arguments[name], LIMB_BYTES * index))


def _whole_at(limbs: Limbs, index: int) -> Value | None:
    first = limbs[index]
    return first.whole if isinstance(first, Half) and list(limbs[index : index + 2]) == halves(first.whole) else None


def each(b: Builder, operation: Operation, *numbers: Limbs, amount: int | None = None) -> list[Half | int]:
    """Limb by limb. Where all of them but one are zero, that one passes unchanged if there is no `amount`."""
    length, more = max(map(len, numbers)), [] if amount is None else [amount]
    padded = [[*number, *[0] * (length - len(number))] for number in numbers]
    result: list[Half | int] = []
    shared: dict[int, Value] = {}
    while (index := len(result)) < length:
        present = [number[index] for number in padded if number[index]]
        if all(wholes := [_whole_at(number, index) for number in padded]):
            result += halves(vector(b, operation, *wholes, *more))
        elif len(present) < len(numbers):
            result.append(present[0] if present else 0)
        else:
            result.append(Half(shared.setdefault(index // 2, Value("q")), index % 2))
            b.emit(operation, result[-1], *present, *more)
    return result


def add(b: Builder, xs: Limbs, ys: Limbs) -> list[Half | int]:
    return each(b, isa.VEOR, xs, ys)


def paired(b: Builder, limbs: Limbs) -> list[Half]:
    """The same limbs, with each even one in the low half of a q, and the next beside it."""
    result: list[Half] = []
    for index in range(0, len(limbs), 2):
        pair = [half for half in limbs[index : index + 2] if isinstance(half, Half)]
        if _whole_at(limbs, index) or [half.position for half in pair] == [0]:
            result += pair
        elif [half.position for half in pair] == [1, 0]:
            result += halves(vector(b, isa.VEXT, pair[0].whole, pair[1].whole, LIMB_BYTES))
        else:
            result += fresh(len(pair))
            for new, old in zip(result[index:], pair, strict=True):
                b.emit(isa.VORR, new, old, old)
    return result


def changed(b: Builder, limbs: Limbs, index: int, *steps: tuple[Operation, Half | int]) -> list[Half | int]:
    """One limb, in its own register, so that it stays beside its neighbour. The old limbs must not be used again."""
    old = limbs[index]
    assert isinstance(old, Half)
    new = b.variable(old.whole)
    for operation, other in steps:
        b.emit(operation, Half(new, old.position), Half(new, old.position), other)
    return [Half(new, x.position) if isinstance(x, Half) and x.whole is old.whole else x for x in limbs]
