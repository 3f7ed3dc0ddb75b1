"""Loops over the words of an element, whatever the field. `plan.looped` has the contracts."""

from collections.abc import Iterator
from contextlib import contextmanager

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import Operation, Register, at, next_at
from fieldgen.backends.msp430.kernels.words import double, flipped, inverted, unless, zero_mask
from fieldgen.interface.functions import Status
from fieldgen.plan.looped import MODULUS_PADDING_WORDS
from fieldgen.sets.numbers import MAX_FIELD_BITS

# The loops serve fields that are chosen at run time, so the limit on masking must hold for the longest.
MOST_WORDS = MAX_FIELD_BITS // isa.WORD_BITS
MOST_ROUNDS = MOST_WORDS + MODULUS_PADDING_WORDS


def length_in_bytes(b: Builder, field: Register) -> Register:
    double(b, [length := b.load(at(field))])
    return length


def put(b: Builder, value: Source, pointer: Register, stride: int = 2) -> None:
    """A destination cannot auto-increment."""
    b.emit(isa.MOV, value, at(pointer))
    b.move(pointer, stride)


@contextmanager
def each_word(b: Builder, field: Register) -> Iterator[None]:
    with b.repeat(at(field), MOST_WORDS):
        yield


@contextmanager
def in_runs(b: Builder, count: Source, *, on_stack: bool = False) -> Iterator[Register]:
    """Strip-mines a loop into runs, between which interrupts can be let in. The body counts its run down to 0.

    Where no register is free for the count of the remaining iterations, that is kept `on_stack`.
    """
    run = b.load(count)
    if not b.longest_run:
        yield run
        return
    with b.loop(isa.JNE):
        left = b.spill("left", [0])[0] if on_stack else b.load(0)
        b.emit(isa.CMP, b.longest_run + 1, run)
        with b.unless(isa.JNC):
            b.emit(isa.SUB, b.longest_run, run)
            b.copy([run, b.longest_run], [left, run])
        yield run
        b.emit(isa.ADD, left, run)


@contextmanager
def each_round(b: Builder, run: Register) -> Iterator[None]:
    with b.loop(isa.JNE, b.longest_run or MOST_ROUNDS, is_run=True):
        yield
        b.emit(isa.SUB, 1, run)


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
    b.set_result(found)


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
    b.set_result(carry)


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
    b.set_result(failed)
