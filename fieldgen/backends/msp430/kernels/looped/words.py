"""Loops over the words of an element, whatever the field. `plan.looped` has the contracts."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import Operation, Register, at, next_at
from fieldgen.interface.functions import Status
from fieldgen.plan.looped import MODULUS_PADDING_WORDS
from fieldgen.sets.numbers import MAX_FIELD_BITS

# The loops serve fields that are chosen at run time, so the limit on masking must hold for the longest.
MOST_WORDS = MAX_FIELD_BITS // isa.WORD_BITS
MOST_ROUNDS = MOST_WORDS + MODULUS_PADDING_WORDS


def length_in_bytes(b: Builder, field: Register) -> Register:
    b.double([length := b.load(at(field))])
    return length


def each_word(b: Builder, field: Register) -> AbstractContextManager[None]:
    return b.repeat(at(field), MOST_WORDS)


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
        with b.skipped_by(isa.JNC):
            b.emit(isa.SUB, b.longest_run, run)
            b.copy([run, b.longest_run], [left, run])
        yield run
        b.emit(isa.ADD, left, run)


def each_round(b: Builder, run: Register) -> AbstractContextManager[None]:
    return b.counting_down(run, b.longest_run or MOST_ROUNDS, is_run=True)


def shift_out(b: Builder, total: list[Register], pointer: Register) -> None:
    """Stores the lowest word of an accumulator, and moves the others down."""
    b.put(total[0], pointer)
    b.copy([*total[1:], 0], total)


def carry_on(b: Builder, operation: Operation, source: Source, word: Register, carry: Register) -> None:
    """ADDC or SUBC with the carry kept as 0 or 1 in a register, since a loop's own test changes the flag."""
    b.shift_right(carry)
    b.emit(operation, source, word)
    b.emit(isa.ADDC, carry, carry)


def set_to(b: Builder) -> None:
    r, low, high, field = b.parameters()
    with each_word(b, field):
        b.put(low, r)
        b.copy([high, 0], [low, high])


def copy(b: Builder) -> None:
    r, a, field = b.parameters()
    with each_word(b, field):
        b.put(next_at(a), r)


def exclusive_or(b: Builder) -> None:
    r, x, y, field = b.parameters()
    with each_word(b, field):
        b.put(b.xor(next_at(x), next_at(y)), r)


def select(b: Builder, *, swap: bool) -> None:
    x, y, flag, field = b.parameters()
    keep = b.zero_mask(flag)
    with each_word(b, field):
        b.emit(isa.BIC, keep, difference := b.xor(next_at(x), next_at(y)))
        for pointer in (x, y) if swap else (x,):
            b.emit(isa.XOR, difference, at(pointer, -2))


def is_zero(b: Builder) -> None:
    a, field = b.parameters()
    bits = b.load(0)
    with each_word(b, field):
        b.emit(isa.BIS, next_at(a), bits)
    b.emit(isa.AND, 1, found := b.zero_mask(bits))
    b.set_result(found)


def reverse(b: Builder) -> None:
    out, source, unused, field = b.parameters()
    b.emit(isa.SUB, unused, end := length_in_bytes(b, field))
    b.move(end, out)
    with b.until(end, out):
        b.move(end, -1)
        b.emit(isa.MOV, next_at(source), at(end), byte=True)


def add_or_subtract(b: Builder, *, subtract: bool) -> None:
    r, x, y, field = b.parameters()
    carry = b.load(1 if subtract else 0)  # SUBC takes a set carry to mean that nothing was borrowed
    with each_word(b, field):
        carry_on(b, isa.SUBC if subtract else isa.ADDC, next_at(y), word := b.load(next_at(x)), carry)
        b.put(word, r)
    b.move(carry, -1 if subtract else 0)
    b.set_result(carry)


def check(b: Builder) -> None:
    r, limit, field = b.parameters()
    not_below, reader = b.load(1), b.load(r)
    with each_word(b, field):
        carry_on(b, isa.SUBC, next_at(limit), b.load(next_at(reader)), not_below)
    _copy_unless(b, b.inverted(b.zero_mask(not_below)), r, b.load(r), field, Status.ENCODING)


def root_result(b: Builder) -> None:
    r, a, found, field = b.parameters()
    _copy_unless(b, b.zero_mask(found), r, a, field, Status.NO_ROOT)


def _copy_unless(b: Builder, failed: Register, r: Register, a: Register, field: Register, status: Status) -> None:
    with each_word(b, field):
        b.put(b.unless(failed, next_at(a)), r)
    b.emit(isa.AND, status, failed)
    b.set_result(failed)
