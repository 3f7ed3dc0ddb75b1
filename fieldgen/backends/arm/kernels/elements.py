"""Encodings, tests and selections, for either kind of field."""

from collections.abc import Iterable
from itertools import islice

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.kernels.numbers import Chain, constant
from fieldgen.backends.arm.values import Value, Word
from fieldgen.interface.functions import Status
from fieldgen.machine.load_store import WORD_BYTES, Address
from fieldgen.plan.layout import Layout


def element(b: Builder, name: str, field: Layout) -> list[Value]:
    return b.operand(name, field.words, field.bound)


def nonzero_mask(b: Builder, word: Value) -> Value:
    negative, carry = b.subtract(0, word)
    return b.borrow_mask(carry, negative)


def _reverse(b: Builder, target: str, source: str, length: int) -> None:
    """Byte by byte, since one of them may lie at any address."""
    out, last = b.variable(b.arguments[target]), b.compute(isa.ADD, b.arguments[source], length - 1)
    with b.loop(length):
        b.emit(isa.STRB, b.load(Address(last, -1, advances=True), isa.LDRB), Address(out, 1, advances=True))


def encode(b: Builder, field: Layout) -> None:
    _reverse(b, "out", "a", field.byte_length)


def decode(b: Builder, field: Layout) -> None:
    whole = field.byte_length // WORD_BYTES
    b.store("r", [0] * (field.words - whole), whole)
    _reverse(b, "r", "in", field.byte_length)
    if field.order == 256**field.byte_length:
        b.finish(Status.OK)
        return
    b.phase("keep it only if it is in the field")
    chain = Chain(b)
    *_, top = chain.subtract(b.operand("r", field.words), constant(field.order, field.words))
    assert chain.carry
    is_valid = b.borrow_mask(chain.carry, b.held(top))
    b.store("r", (b.compute(isa.AND, word, is_valid) for word in b.operand("r", field.words)))
    b.finish(b.compute(isa.ADD, is_valid, Status.ENCODING))


def is_zero(b: Builder, field: Layout) -> None:
    """Zero may be stored as any multiple of the order."""
    zeros = [constant(zero, field.words) for zero in range(0, field.bound, field.order)]
    differences: list[Value] = []
    for index, word in enumerate(element(b, "a", field)):
        new = [_difference(b, word, zero[index]) for zero in zeros]
        differences = [b.compute(isa.ORR, *pair) for pair in zip(differences, new, strict=True)] if index else new
    answer: Word = 0
    for difference in differences:
        answer, _ = b.add(answer, 0, b.subtract(0, difference)[1])
    b.finish(answer)


def _difference(b: Builder, word: Value, number: Word) -> Value:
    return b.compute(isa.EOR, word, number) if number else word


def _changes(b: Builder, xs: Iterable[Value], ys: Iterable[Value]) -> Iterable[tuple[Value, Value, Value]]:
    """Each pair of words, and what turns one into the other if the flag is set."""
    mask = nonzero_mask(b, b.arguments["flag"])
    return ((x, y, b.compute(isa.AND, b.compute(isa.EOR, x, y), mask)) for x, y in zip(xs, ys, strict=True))


def move_if(b: Builder, field: Layout) -> None:
    changes = _changes(b, element(b, "r", field), element(b, "a", field))
    b.store("r", (b.compute(isa.EOR, old, change) for old, _, change in changes))


def swap_if(b: Builder, field: Layout) -> None:
    changes = _changes(b, element(b, "a", field), element(b, "b", field))
    swapped = ((b.compute(isa.EOR, x, change), b.compute(isa.EOR, y, change)) for x, y, change in changes)
    for start in range(0, field.words, b.chunk):
        for name, words in zip("ab", zip(*islice(swapped, b.chunk), strict=True), strict=True):
            b.store(name, words, start)


def low_bit(b: Builder) -> None:
    b.finish(b.compute(isa.AND, b.operand("a", 1)[0], 1))


def root_result(b: Builder, field: Layout) -> None:
    mask, _ = b.subtract(0, b.arguments["found"])
    b.store("r", (b.compute(isa.AND, word, mask) for word in element(b, "a", field)))
    b.finish(b.compute(isa.BIC, Status.NO_ROOT, mask))
