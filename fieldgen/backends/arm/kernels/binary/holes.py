"""Carry-less products on the integer multiplier, with no table.

Only every fourth bit of each factor takes part in a product. No column then sums to more than 15, so its lowest bit is
the XOR, and its carries stay in the holes above it.
"""

from collections.abc import Sequence
from itertools import zip_longest

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder, Operand
from fieldgen.backends.arm.kernels.binary.bits import shifted, xor
from fieldgen.backends.arm.kernels.binary.karatsuba import karatsuba
from fieldgen.backends.arm.kernels.looped import clear, onward, rewind
from fieldgen.backends.arm.kernels.numbers import complement
from fieldgen.backends.arm.values import Value, Word
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address, Shifted

LONGEST = 3  # words, for one routine
_SPACING, _EVERY_FOURTH = 4, 0x1111_1111
_MARKS = range(WORD_BITS - _SPACING, WORD_BITS)  # one of them in each part keeps a multiplier from finishing early


def _lane(b: Builder, index: int) -> Operand:
    return _EVERY_FOURTH << index if b.chip.is_thumb else shifted(b.held(_EVERY_FOURTH), index)


def word_product(b: Builder, x: Value, y: Value) -> Sequence[Word]:
    total: Sequence[Word] = [0, 0]
    if b.chip.finishes_early:
        total, y = _excess(b, x, y), b.compute(isa.ORR, y, sum(1 << bit for bit in _MARKS))
    xs, ys = ([b.compute(isa.AND, word, _lane(b, index)) for index in range(_SPACING)] for word in (x, y))
    for lane in range(_SPACING):
        # The fullest columns of the first two lie apart, if any do. Then both fit before the holes are cleared.
        b.emit(isa.UMULL, low := Value(), high := Value(), xs[0], ys[lane])
        for i in reversed(range(1, _SPACING)):
            if i < _SPACING - 1 or lane == _SPACING - 1:
                low, high = (b.compute(isa.AND, word, _lane(b, lane)) for word in (low, high))
            b.emit(isa.UMLAL, low := b.variable(low), high := b.variable(high), xs[i], ys[(lane - i) % _SPACING])
        total = [
            xor(b, [old, b.compute(isa.AND, new, _lane(b, lane))]) for old, new in zip(total, (low, high), strict=True)
        ]
    return total


def _excess(b: Builder, x: Value, y: Value) -> Sequence[Word]:
    """x times the marks that y does not have by itself."""
    missing = complement(b, y)
    total: Sequence[Word] = [0, 0]
    for bit in _MARKS:
        sign = b.held(shifted(missing, WORD_BITS - 1 - bit))
        term = b.compute(isa.AND, x, Shifted(sign, "asr", WORD_BITS - 1))
        total = [xor(b, [old, shifted(term, bit - WORD_BITS * half)]) for half, old in enumerate(total)]
    return total


def multiply(b: Builder, words: int) -> None:
    def add(xs: Sequence[Word], ys: Sequence[Word]) -> list[Word]:
        return [xor(b, pair) for pair in zip_longest(xs, ys, fillvalue=0)]

    def leaf(xs: Sequence[Word], ys: Sequence[Word]) -> Sequence[Word]:
        return word_product(b, b.held(xs[0]), b.held(ys[0]))

    b.store("t", karatsuba(b.operand("a", words), b.operand("b", words), leaf, add))


def multiply_in_loops(b: Builder, words: int) -> None:
    """The loops' own values wait in the frame, since a product of two words takes every register."""
    t, xs, ys = b.arguments.values()
    clear(b, t, 2 * words)
    with b.loop(words):
        with b.loop(words):
            low, high = word_product(b, b.load(onward(xs)), b.load(Address(ys)))
            b.emit(isa.STR, xor(b, [low, b.load(Address(t))]), onward(t))
            b.emit(isa.STR, xor(b, [high, b.load(Address(t))]), Address(t))
        rewind(b, xs, words)
        rewind(b, t, words - 1)
        b.emit(isa.ADD, ys, ys, WORD_BYTES)
