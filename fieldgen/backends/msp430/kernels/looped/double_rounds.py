"""The parts of an inversion on MPY32. `plan.double_rounds` explains the method and calls them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import Location, Register, Word, at, next_at
from fieldgen.backends.msp430.kernels.looped.words import MOST_WORDS, each_round, in_runs
from fieldgen.backends.msp430.multiplier import ACCUMULATE, MULTIPLY, RESULT, START, SUMEXT
from fieldgen.plan import looped
from fieldgen.plan.double_rounds import (
    BATCH_AT,
    EXACT_LIMBS,
    FACTOR,
    FIRST_AT,
    HALFWAY_WORDS,
    LIMB_WORDS,
    MATRIX_WORDS,
    MODULAR_LIMBS,
    MODULUS,
    STRIDE,
)
from fieldgen.plan.inversion import MATRIX_ENTRIES, G

Limb = Sequence[Source]  # low word first

_LOW, _HIGH = RESULT[LIMB_WORDS][:LIMB_WORDS], RESULT[LIMB_WORDS][LIMB_WORDS:]
_PRIME = MODULUS + looped.MODULUS_HEADER_WORDS
_LIMB_BYTES, _STRIDE_BYTES = 2 * LIMB_WORDS, 2 * STRIDE


def _words(pointer: Register, first: int = 0, count: int = LIMB_WORDS) -> list[Location]:
    return [at(pointer, 2 * index) for index in range(first, first + count)]


def _limbs(words: Sequence[Word]) -> list[Sequence[Word]]:
    return [words[start : start + LIMB_WORDS] for start in range(0, len(words), LIMB_WORDS)]


def _low_sum(b: Builder, *factors: tuple[Limb, Limb]) -> Limb:
    """The low limb of a sum of products, which is the same whether they are signed or not."""
    for index, (x, y) in enumerate(factors):
        b.copy([*x, *y], [*(ACCUMULATE if index else MULTIPLY)[LIMB_WORDS], *START[LIMB_WORDS]])
    return _LOW


def _widened(b: Builder, entry: Word) -> list[Register]:
    return [low := b.load(entry), b.sign_mask(low)]


@contextmanager
def _each_word_of(b: Builder, number: Register, plan: Register) -> Iterator[None]:
    """The pointer steps by turns within a limb, and on to the next."""
    step = b.load(2)
    with b.repeat(at(plan, 2 * MODULUS), MOST_WORDS):
        yield
        b.move(number, step)
        b.emit(isa.XOR, 2 ^ _STRIDE_BYTES - 2, step)


def start(b: Builder) -> None:
    state, matrix, a, plan = b.parameters()
    b.copy([-1], _words(matrix, MATRIX_WORDS - 1, 1))
    b.double([length := b.moved(at(plan, 2 * MODULUS), looped.MODULUS_PADDING_WORDS)])
    p, limb = b.moved(plan, 2 * _PRIME), b.load(state)
    scale = b.moved(p, length)
    with b.repeat(at(plan, 2 * MODULAR_LIMBS)):
        b.copy([next_at(p), next_at(p), 0, 0, 0, 0, next_at(scale), next_at(scale)], _words(limb, 0, STRIDE))
        b.move(limb, _STRIDE_BYTES)
    with _each_word_of(b, state, plan):
        b.copy([next_at(a)], _words(state, LIMB_WORDS * G, 1))


def halfway(b: Builder) -> None:
    out, (f, g) = b.array("halfway", HALFWAY_WORDS), _limbs(b.array("state", 2 * LIMB_WORDS))
    entries, kept = b.array("batch", MATRIX_ENTRIES), _limbs(out[FIRST_AT:])
    for row in range(2):
        u, v = (_widened(b, entry) for entry in entries[2 * row : 2 * row + 2])
        b.copy([*u, *v], [*kept[2 * row], *kept[2 * row + 1]])
        b.double(total := [b.load(word) for word in _low_sum(b, (u, f), (v, g))])
        b.copy(total[1:], [out[LIMB_WORDS * row]])


def compose(b: Builder) -> None:
    matrix, first = b.array("matrix", MATRIX_WORDS), _limbs(b.array("halfway", HALFWAY_WORDS)[FIRST_AT:])
    second, out = [_widened(b, entry) for entry in matrix[BATCH_AT:-1]], _limbs(matrix[:BATCH_AT])
    for row, column in product((0, 2), (0, 1)):
        b.copy(_low_sum(b, (second[row], first[column]), (second[row + 1], first[column + 2])), out[row + column])


def row(b: Builder, *, is_modular: bool) -> None:
    """Products are unsigned: u x = |u| (x ^ sign) + (|u| & sign), less |u| at the top if x ^ sign is negative.

    An exact row takes four times the sum, to drop a whole limb. An entry has room for one doubling, the sum for one.
    """
    out, pair, entries, plan = b.parameters()
    if is_modular:
        b.phase("q, the multiple of p that clears the lowest limb")
        low = _low_sum(b, *((_words(entries, first), _words(pair, first)) for first in (0, LIMB_WORDS)))
        q = b.spill("q", _low_sum(b, (_words(plan, FACTOR), [b.load(word) for word in low])))
    b.phase("signs and magnitudes")
    carry, factors = [b.load(0), b.load(0)], list[tuple[Register, Limb]]()
    for in_registers in (0 if is_modular else 1, LIMB_WORDS):
        size = [b.load(next_at(entries)) for _ in range(LIMB_WORDS)]
        b.negate_if(sign := b.sign_mask(size[-1]), size)
        b.double(size, times=0 if is_modular else 1)
        b.ripple([b.masked(sign, word) for word in size], carry)
        factors.append((sign, [*size[:in_registers], *b.spill("size", size[in_registers:])]))
    b.move(out, -_STRIDE_BYTES)
    extra = b.load(0)  # the third word of a modular carry, or else the word whose top bit the next limb takes in
    count = b.load(at(plan, 2 * (MODULAR_LIMBS if is_modular else EXACT_LIMBS)))
    if is_modular:
        b.move(plan, 2 * _PRIME)
    with in_runs(b, count, on_stack=True) as run, each_round(b, run):
        for ports, (sign, magnitude) in zip((MULTIPLY, ACCUMULATE), factors, strict=True):
            word = b.xor(next_at(pair), sign)
            b.copy([*magnitude, word], [*ports[LIMB_WORDS], START[LIMB_WORDS][0]])
            b.copy([b.xor(next_at(pair), sign)], START[LIMB_WORDS][1:])
        b.move(pair, _STRIDE_BYTES - 2 * _LIMB_BYTES)
        if is_modular:
            b.copy([*q, next_at(plan), next_at(plan)], [*ACCUMULATE[LIMB_WORDS], *START[LIMB_WORDS]])
        (_modular_limb if is_modular else _exact_limb)(b, carry, extra, out)
        b.move(out, _STRIDE_BYTES)
    b.phase("the top limb")
    for index, (sign, magnitude) in enumerate(factors, 1):
        positive = b.positive_mask(b.xor(at(pair, index * _LIMB_BYTES - 2 - _STRIDE_BYTES), sign))
        for operation, part, total in zip((isa.SUB, isa.SUBC), magnitude, carry, strict=True):
            b.emit(operation, b.unless(positive, part), total)
    if not is_modular:
        b.double([extra, *carry])
    b.copy(carry, _words(out))


def _exact_limb(b: Builder, carry: list[Register], below: Register, out: Register) -> None:
    b.ripple([*_LOW, 0], [*carry, overflow := b.load(0)])
    b.double([below])
    b.copy(carry[1:], [below])
    b.each(isa.ADDC, carry, carry)
    b.copy([*carry, *_HIGH], [*_words(out), *carry])
    b.ripple([overflow, 0], carry)


def _modular_limb(b: Builder, carry: list[Register], top: Register, out: Register) -> None:
    b.ripple(_LOW, carry)
    b.copy([*carry, top, 0, 0], [*_words(out), *carry, top])
    b.each(isa.ADDC, [*_HIGH, SUMEXT], [*carry, top])


def sign(b: Builder) -> None:
    """Bit 1 tells 1 from -1. So the entry stays short where f is p, as it is for the operand zero."""
    b.emit(isa.BIT, 2, b.load(b.array("state", 1)[0]))
    negative = b.inverted(b.no_carry_mask())
    b.copy([b.computed(isa.BIS, 1, negative), negative, 0, 0], b.array("row", 2 * LIMB_WORDS))


def gather(b: Builder) -> None:
    """If the number has no word above those of r, its top word is their sign."""
    r, number, plan = b.parameters()
    with _each_word_of(b, number, plan):
        b.put(at(number), r)
    top = b.sign_mask(at(r, -2))
    b.double([words := b.load(at(plan, 2 * MODULAR_LIMBS))])
    b.emit(isa.CMP, at(plan, 2 * MODULUS), words)
    with b.skipped_by(isa.JEQ):
        b.copy([at(number)], [top])
    b.set_result(top)
