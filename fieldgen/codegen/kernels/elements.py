"""Encodings, tests and selections, for either kind of field."""

from collections.abc import Callable
from functools import cache

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.numbers import Chain
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Element, Value, Word, constant_words
from fieldgen.interface.functions import Status
from fieldgen.machine.load_store import WORD_BYTES, Address
from fieldgen.plan.layout import Layout


def nonzero_mask(b: Builder, word: Word) -> Value:
    negative, carry = b.subtract(0, word)
    return b.borrow_mask(carry, negative)


def is_zero(b: Builder, a: Element, *, field: Layout) -> Word:
    """Zero may be stored as any multiple of the order."""
    zeros = [constant_words(zero, field.words) for zero in range(0, a.bound, field.order)]
    differences: list[Word] = []
    for index, word in enumerate(a):
        new = [b.compute(Op.XOR, word, zero[index]) if zero[index] else word for zero in zeros]
        differences = [b.compute(Op.OR, *pair) for pair in zip(differences, new, strict=True)] if index else new
    answer: Word = 0
    for difference in differences:
        answer, _ = b.add(answer, 0, b.subtract(0, difference)[1])
    return answer


def low_bit(b: Builder, a: Element) -> Word:
    return b.compute(Op.AND, a[0], 1)


def _changes(b: Builder, x: Element, y: Element, flag: Word) -> Callable[[int], Value]:
    """For each word, what turns that of x into that of y if the flag is set."""
    mask = nonzero_mask(b, flag)
    return lambda index: b.compute(Op.AND, b.compute(Op.XOR, x[index], y[index]), mask)


def selected(b: Builder, x: Element, y: Element, flag: Word) -> Element:
    """x if the flag is 0, and otherwise y."""
    bound = max(x.bound, y.bound)
    if not b.processor.has_quick_products:
        change = _changes(b, x, y, flag)
        return Element(len(x), bound, lambda index: b.compute(Op.XOR, x[index], change(index)))
    bit = b.compute(Op.AND, nonzero_mask(b, flag), 1)

    def by_product(index: int) -> Word:
        old, new = b.in_register(x[index]), Value()
        b.processor.multiply_low(b, Op.ADD, new, old, bit, b.compute(Op.SUB, y[index], old))
        return new

    return Element(len(x), bound, by_product)


def swapped(b: Builder, x: Element, y: Element, flag: Word) -> tuple[Element, Element]:
    """Unless the flag is 0."""
    change, bound = _changes(b, x, y, flag), max(x.bound, y.bound)

    @cache
    def pair(index: int) -> list[Value]:
        difference = change(index)
        return [b.compute(Op.XOR, element[index], difference) for element in (x, y)]

    return Element(len(x), bound, lambda index: pair(index)[0]), Element(len(y), bound, lambda index: pair(index)[1])


# These are whole routines, since they work on bytes or decide a status.


def _reverse(b: Builder, target: str, source: str, length: int) -> None:
    """Byte by byte, since one of them may lie at any address."""
    out, last = b.variable(b.arguments[target]), b.compute(Op.ADD, b.arguments[source], length - 1)
    with b.loop(length):
        b.write(b.read(Address(last, -1, advances=True), 1), Address(out, 1, advances=True), 1)


def encode(b: Builder, field: Layout) -> None:
    _reverse(b, "out", "a", field.byte_length)


def decode(b: Builder, field: Layout) -> None:
    whole = field.byte_length // WORD_BYTES
    b.store("r", [0] * (field.words - whole), whole)
    _reverse(b, "r", "in", field.byte_length)
    if field.order == 256**field.byte_length:
        b.return_value(Status.OK)
        return
    b.phase("keep it only if it is in the field")
    chain = Chain(b)
    *_, top = chain.subtract(b.operand("r", field.words), constant_words(field.order, field.words))
    is_valid = chain.borrow_mask(top)
    b.store("r", (b.compute(Op.AND, word, is_valid) for word in b.operand("r", field.words)))
    b.return_value(b.compute(Op.ADD, is_valid, Status.ENCODING))


def root_result(b: Builder, field: Layout) -> None:
    mask = b.compute(Op.SUB, 0, b.arguments["found"])
    b.store("r", (b.compute(Op.AND, word, mask) for word in b.operand("a", field.words)))
    b.return_value(b.compute(Op.AND_NOT, Status.NO_ROOT, mask))
