"""What is linear over GF(2): sums, reduction, squares, roots and the trace."""

from collections.abc import Iterable
from functools import cache

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.kernels.binary.bits import Bits, shifted, sum_of, xor
from fieldgen.backends.arm.kernels.elements import element
from fieldgen.backends.arm.kernels.looped import onward
from fieldgen.backends.arm.kernels.numbers import constant
from fieldgen.backends.arm.values import Value, Word
from fieldgen.interface.functions import Status
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address, Shifted
from fieldgen.plan.polynomial import Polynomials, spread
from fieldgen.plan.program import Constant

# Exchanges of bits at a distance. In turn they move a word's low half to the even bits, and its high half to the odd.
_SHUFFLE = ((8, 0x0000_FF00), (4, 0x00F0_00F0), (2, 0x0C0C_0C0C), (1, 0x2222_2222))
_EVEN_BITS = 0x5555_5555


def _table(name: str, entries: Iterable[int]) -> Constant:
    return Constant(name, sum(entry << WORD_BITS * index for index, entry in enumerate(entries)), 256)


def _even_bits(byte: int) -> int:
    return int(f"{byte:08b}"[1::2], 2)


_SQUARES = _table("squares", map(spread, range(256)))
_PARTED = _table("parted", (_even_bits(byte) | _even_bits(byte >> 1) << 16 for byte in range(256)))


def add(b: Builder, field: Polynomials) -> None:
    b.store("r", (xor(b, pair) for pair in zip(element(b, "a", field), element(b, "b", field), strict=True)))


def wide(b: Builder, field: Polynomials) -> Bits:
    return Bits.of(b.operand("t", 2 * field.words), 2 * field.degree - 1)


def reduced(b: Builder, t: Bits, field: Polynomials) -> Iterable[Word]:
    if t.length <= field.degree:
        return t.words(field.words)
    quotient = sum_of(b, [(t, -field.degree)])
    for gaps in field.quotient_passes(quotient.length):
        quotient = sum_of(b, [(quotient, -gap) for gap in (0, *gaps)])
    terms = [(t, 0), *((quotient, exponent) for exponent in field.exponents[1:])]
    return sum_of(b, terms, field.degree).words(field.words)


def _exchanged(b: Builder, word: Value, steps: Iterable[tuple[int, int]]) -> Value:
    for distance, mask in steps:
        change = b.compute(isa.AND, xor(b, [word, shifted(word, -distance)]), mask)
        word = b.held(xor(b, [word, change, shifted(change, distance)]))
    return word


def _half_of_square(b: Builder, shuffled: Value, half: int) -> Value:
    return b.compute(isa.AND, _EVEN_BITS, shifted(shuffled, -half))


def square(b: Builder, field: Polynomials) -> Bits:
    a = element(b, "a", field)
    shuffled = Bits(field.degree, lambda index: _exchanged(b, a[index], _SHUFFLE))
    return Bits(2 * field.degree - 1, lambda index: _half_of_square(b, b.held(shuffled.word(index // 2)), index % 2))


def square_in_a_loop(b: Builder, field: Polynomials) -> None:
    with b.loop(field.words):
        shuffled = _exchanged(b, b.load(onward(b.arguments["a"])), _SHUFFLE)
        for half in (0, 1):
            b.emit(isa.STR, _half_of_square(b, shuffled, half), onward(b.arguments["t"]))


def _looked_up(b: Builder, table: Value, field: Polynomials, first: int, count: int, spacing: int) -> Word:
    """The entries for some bytes of a, each that many bits above the last. No result may be stored before it."""
    total: Word = 0
    for step, byte in enumerate(range(first, min(first + count, field.byte_length))):
        index = b.load(Address(b.arguments["a"], byte), isa.LDRB)
        total = xor(b, [total, shifted(b.load(Address(table, Shifted(index, "lsl", 2))), spacing * step)])
    return total


def square_by_table(b: Builder, field: Polynomials) -> Bits:
    table = b.table(_SQUARES)
    return Bits(2 * field.degree - 1, lambda index: _looked_up(b, table, field, 2 * index, 2, 16))


def halves(b: Builder, field: Polynomials, *, by_table: bool) -> tuple[Bits, Bits]:
    """The even bits of a, and the odd ones."""
    a, table = element(b, "a", field), b.table(_PARTED) if by_table else None

    def parted(index: int) -> Word:
        """A word's even bits are in its low half."""
        return _looked_up(b, table, field, 4 * index, 4, 4) if table else _exchanged(b, a[index], _SHUFFLE[::-1])

    words = Bits(WORD_BITS * len(a), parted)

    @cache
    def both(index: int) -> tuple[Word, Word]:
        low, high = words.word(2 * index), words.word(2 * index + 1)
        change = b.compute(isa.AND, xor(b, [high, shifted(low, -16)]), 0xFFFF)
        return xor(b, [low, shifted(change, 16)]), xor(b, [high, change])

    return Bits(-(-field.degree // 2), lambda i: both(i)[0]), Bits(field.degree // 2, lambda i: both(i)[1])


def root(b: Builder, field: Polynomials, *, by_table: bool) -> None:
    even, odd = halves(b, field, by_table=by_table)
    powers = [power for power in range(field.degree) if field.root_of_z >> power & 1]
    b.store("r", list(reduced(b, sum_of(b, [(even, 0), *((odd, power) for power in powers)]), field)))
    b.finish(Status.OK)


def split(b: Builder, field: Polynomials) -> None:
    even, odd = halves(b, field, by_table=False)
    for index in range(field.words):
        words = even.word(index), odd.word(index)
        for name, word in zip(("even", "odd"), words, strict=True):
            b.emit(isa.STR, b.held(word), Address(b.arguments[name], WORD_BYTES * index))


def trace(b: Builder, field: Polynomials) -> None:
    total: Word = 0
    for word, mask in zip(element(b, "a", field), constant(field.trace_mask, field.words), strict=True):
        total = xor(b, [total, b.compute(isa.AND, word, mask) if mask else 0])
    for distance in (16, 8, 4, 2, 1):
        total = xor(b, [total, shifted(total, -distance)])
    b.finish(b.compute(isa.AND, total, 1))
