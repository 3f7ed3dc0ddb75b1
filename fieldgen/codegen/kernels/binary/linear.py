"""What is linear over GF(2): sums, reduction, squares, roots and the trace."""

from collections.abc import Callable, Iterable
from functools import cache

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.binary.sums import sum_of, xor
from fieldgen.codegen.kernels.looped import advancing
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Element, Value, Word, constant_words, shifted
from fieldgen.interface.functions import Status
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address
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


def add(b: Builder, x: Element, y: Element) -> Element:
    return Element(len(x), 1 << max(x.bits, y.bits), lambda index: xor(b, [x[index], y[index]]))


def reduced(b: Builder, t: Element, *, field: Polynomials) -> Element:
    if t.bits <= field.degree:
        return t.resized(field.words)
    quotient = sum_of(b, [(t, -field.degree)])
    for gaps in field.quotient_passes(quotient.bits):
        quotient = sum_of(b, [(quotient, -gap) for gap in (0, *gaps)])
    terms = [(t, 0), *((quotient, exponent) for exponent in field.exponents[1:])]
    return sum_of(b, terms, field.degree).resized(field.words)


def _exchanged(b: Builder, word: Word, steps: Iterable[tuple[int, int]]) -> Word:
    for distance, mask in steps:
        change = b.compute(Op.AND, xor(b, [word, shifted(word, -distance)]), mask)
        word = xor(b, [word, change, shifted(change, distance)])
    return word


def _half_of_square(b: Builder, shuffled: Word, half: int) -> Value:
    return b.compute(Op.AND, _EVEN_BITS, shifted(shuffled, -half))


def square(b: Builder, a: Element) -> Element:
    shuffled = cache(lambda index: _exchanged(b, a[index], _SHUFFLE))
    return _square_of(a, lambda index: _half_of_square(b, shuffled(index // 2), index % 2))


def _square_of(a: Element, source: Callable[[int], Word]) -> Element:
    return Element.of_bits(2 * a.bits - 1, source).resized(2 * len(a))


def square_in_a_loop(b: Builder, field: Polynomials) -> None:
    with b.loop(field.words):
        shuffled = _exchanged(b, b.read(advancing(b.arguments["a"])), _SHUFFLE)
        for half in (0, 1):
            b.write(_half_of_square(b, shuffled, half), advancing(b.arguments["t"]))


def _looked_up(b: Builder, table: Value, a: Element, first: int, count: int, spacing: int) -> Word:
    """The entries for some bytes of a, each that many bits above the last."""
    total: Word = 0
    for step, byte in enumerate(range(first, min(first + count, -(-a.bits // 8)))):
        index = b.byte(a[byte // WORD_BYTES], byte % WORD_BYTES)
        total = xor(b, [total, shifted(b.read(Address(table, shifted(index, 2))), spacing * step)])
    return total


def square_by_table(b: Builder, a: Element) -> Element:
    table = b.table(_SQUARES)
    return _square_of(a, lambda index: _looked_up(b, table, a, 2 * index, 2, 16))


def _parted(b: Builder, a: Element, *, by_table: bool) -> tuple[Element, Element]:
    """The even bits of a, and the odd ones."""
    table = b.table(_PARTED) if by_table else None

    def parted_word(index: int) -> Word:
        """A word's even bits are in its low half."""
        return _looked_up(b, table, a, 4 * index, 4, 4) if table else _exchanged(b, a[index], _SHUFFLE[::-1])

    words = Element.of_bits(WORD_BITS * len(a), parted_word)

    @cache
    def both(index: int) -> tuple[Word, Word]:
        low, high = words.word(2 * index), words.word(2 * index + 1)
        change = b.compute(Op.AND, xor(b, [high, shifted(low, -16)]), 0xFFFF)
        return xor(b, [low, shifted(change, 16)]), xor(b, [high, change])

    return Element.of_bits(-(-a.bits // 2), lambda i: both(i)[0]), Element.of_bits(a.bits // 2, lambda i: both(i)[1])


def root(b: Builder, a: Element, *, field: Polynomials, by_table: bool) -> tuple[Element, Status]:
    even, odd = _parted(b, a, by_table=by_table)
    powers = [power for power in range(field.degree) if field.root_of_z >> power & 1]
    unreduced = sum_of(b, [(even, 0), *((odd, power) for power in powers)])
    return reduced(b, unreduced, field=field).computed(), Status.OK


def split(b: Builder, field: Polynomials) -> None:
    """Its parameters never coincide, so its stores need no care."""
    even, odd = _parted(b, b.operand("a", field.words, field.bound), by_table=False)
    for index in range(field.words):
        words = even.word(index), odd.word(index)
        for name, word in zip(("even", "odd"), words, strict=True):
            b.write(word, Address(b.arguments[name], WORD_BYTES * index))


def trace(b: Builder, a: Element, *, field: Polynomials) -> Word:
    total: Word = 0
    for word, mask in zip(a, constant_words(field.trace_mask, field.words), strict=True):
        total = xor(b, [total, b.compute(Op.AND, word, mask) if mask else 0])
    for distance in (16, 8, 4, 2, 1):
        total = xor(b, [total, shifted(total, -distance)])
    return b.compute(Op.AND, total, 1)
