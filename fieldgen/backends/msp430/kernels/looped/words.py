"""Loops over the words of an element, whatever the field. `plan.looped` has the contracts."""

from collections.abc import Iterator
from contextlib import contextmanager

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import Operation, Register, at, next_at
from fieldgen.backends.msp430.kernels.words import double, flipped, inverted, unless, zero_mask
from fieldgen.interface import Status


def length_in_bytes(b: Builder, field: Register) -> Register:
    double(b, [length := b.load(at(field))])
    return length


def put(b: Builder, value: Source, pointer: Register, stride: int = 2) -> None:
    """A destination cannot auto-increment."""
    b.emit(isa.MOV, value, at(pointer))
    b.move(pointer, stride)


@contextmanager
def each_word(b: Builder, field: Register) -> Iterator[None]:
    with b.repeat(at(field)):
        yield


def carry_on(b: Builder, operation: Operation, source: Source, word: Register, carry: Register) -> None:
    """ADDC or SUBC with the carry kept as 0 or 1 in a register, since a loop's own test changes the flag."""
    b.emit(isa.RRA, None, carry)
    b.emit(operation, source, word)
    b.emit(isa.ADDC, carry, carry)


def set_to(b: Builder) -> None:
    r, low, high, field = b.parameters()
    with each_word(b, field):
        put(b, low, r)
        b.copy([high, 0], [low, high])


def copy(b: Builder) -> None:
    r, a, field = b.parameters()
    with each_word(b, field):
        put(b, next_at(a), r)


def exclusive_or(b: Builder) -> None:
    r, x, y, field = b.parameters()
    with each_word(b, field):
        put(b, flipped(b, next_at(x), next_at(y)), r)


def select(b: Builder, *, swap: bool) -> None:
    x, y, flag, field = b.parameters()
    keep = zero_mask(b, flag)
    with each_word(b, field):
        b.emit(isa.BIC, keep, difference := flipped(b, next_at(x), next_at(y)))
        for pointer in (x, y) if swap else (x,):
            b.emit(isa.XOR, difference, at(pointer, -2))


def is_zero(b: Builder) -> None:
    a, field = b.parameters()
    bits = b.load(0)
    with each_word(b, field):
        b.emit(isa.BIS, next_at(a), bits)
    b.emit(isa.AND, 1, found := zero_mask(b, bits))
    b.give_result(found)


def reverse(b: Builder) -> None:
    out, source, unused, field = b.parameters()
    b.emit(isa.SUB, unused, end := length_in_bytes(b, field))
    b.move(end, out)
    with b.until(end, out):
        b.move(end, -1)
        b.emit(isa.MOV, next_at(source), at(end), byte=True)


def add_or_subtract(b: Builder, operation: Operation) -> None:
    r, x, y, field = b.parameters()
    carry = b.load(int(operation is isa.SUBC))
    with each_word(b, field):
        carry_on(b, operation, next_at(y), word := b.load(next_at(x)), carry)
        put(b, word, r)
    b.move(carry, -(operation is isa.SUBC))
    b.give_result(carry)


def check(b: Builder) -> None:
    r, limit, field = b.parameters()
    not_below, reader = b.load(1), b.load(r)
    with each_word(b, field):
        carry_on(b, isa.SUBC, next_at(limit), b.load(next_at(reader)), not_below)
    _copy_unless(b, inverted(b, zero_mask(b, not_below)), r, b.load(r), field, Status.ENCODING)


def root_result(b: Builder) -> None:
    r, a, found, field = b.parameters()
    _copy_unless(b, zero_mask(b, found), r, a, field, Status.NO_ROOT)


def _copy_unless(b: Builder, failed: Register, r: Register, a: Register, field: Register, status: Status) -> None:
    with each_word(b, field):
        put(b, unless(b, failed, next_at(a)), r)
    b.emit(isa.AND, status, failed)
    b.give_result(failed)
