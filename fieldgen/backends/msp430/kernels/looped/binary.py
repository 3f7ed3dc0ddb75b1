"""A binary field's product, square and reduction as loops. The length and the modulus are built in."""

from collections import defaultdict

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, WORD_MASK, Register, at, next_at
from fieldgen.backends.msp430.kernels import words
from fieldgen.backends.msp430.kernels.word_products import FACTOR, HIGH, carryless_product
from fieldgen.plan.polynomial import Polynomials, spread

_NIBBLE = 4
_COLUMN_BYTES = 2 << _NIBBLE
_SQUARES = words.table("squares", [spread(nibble) for nibble in range(16)], entry_bytes=1)


def _shift_a_nibble_out(b: Builder, word: Register) -> Register:
    nibble = b.load(0)
    b.double([word, nibble], times=_NIBBLE)
    return nibble


def multiply(b: Builder, field: Polynomials) -> None:
    (_multiply_by_table if b.chip.indexes_constants else _multiply_by_masks)(b, field)


def _multiply_by_masks(b: Builder, field: Polynomials) -> None:
    """Row by row. Each row sets the word at its top, so only the first needs zeros to add to."""
    t, x, y = b.parameters()
    n, out = field.words, b.load(t)
    with b.repeat(n):
        b.put(0, out)
    with b.repeat(n):
        b.copy([next_at(y)], [FACTOR])
        above = b.load(0)
        with b.repeat(n):
            b.copy([next_at(x)], [HIGH])
            low, high = carryless_product(b)
            b.emit(isa.XOR, low, above)
            b.emit(isa.XOR, above, at(t))
            b.move(t, 2)
            b.copy([high], [above])
        b.copy([above], [at(t)])
        b.move(x, -2 * n)
        b.move(t, 2 - 2 * n)


def _multiply_by_table(b: Builder, field: Polynomials) -> None:
    """López-Dahab. The table is stored column by column, so that a row's offset is twice its nibble."""
    t, x, y = b.parameters()
    n = field.words
    zero_column, table, copy = b.scratch("zeros", 8), b.scratch("table", (n + 1) << _NIBBLE), b.scratch("x", n)
    b.phase("clear the product, and copy x")
    pointer, out = b.address_of(copy[0]), b.load(t)
    with b.repeat(n):
        b.put(next_at(x), pointer)
        b.put(0, out)
        b.put(0, out)

    b.phase("table: entry 2u is entry u shifted, and entry 2u + 1 adds y")
    below = b.address_of(zero_column[0])
    entry, left = b.load(below), b.load(n + 1)
    with b.repeat(len(zero_column)):
        b.put(0, entry)
    with b.counting_down(left):
        word, halves = b.load(0), b.load(entry)
        b.emit(isa.CMP, 2, left)
        with b.skipped_by(isa.JNC):  # the last column has no word of y
            b.copy([next_at(y)], [word])
        b.copy([0], [at(entry)])
        with b.repeat(8):
            b.double([b.load(next_at(below)), shifted := b.load(next_at(halves))])
            b.put(shifted, entry)
            b.emit(isa.XOR, word, shifted)
            b.put(shifted, entry)
        b.copy([b.moved(entry, -_COLUMN_BYTES)], [below])

    with b.repeat(WORD_BITS // _NIBBLE):
        b.phase("shift the product by a nibble")
        out, arriving = b.load(t), b.load(0)
        with b.repeat(2 * n):
            leaving = _shift_a_nibble_out(b, word := b.load(at(out)))
            b.emit(isa.BIS, arriving, word)
            b.put(word, out)
            b.copy([leaving], [arriving])
        b.phase("add a row for the top nibble of each word of x")
        pointer, out = b.address_of(copy[0]), b.load(t)
        with b.repeat(n):
            b.double([row := _shift_a_nibble_out(b, word := b.load(at(pointer)))])
            b.put(word, pointer)
            b.move(row, isa.SP)
            with b.repeat(n + 1):
                b.emit(isa.XOR, at(row, 2 * table[0].index), at(out))
                b.move(row, _COLUMN_BYTES)
                b.move(out, 2)
            b.move(out, -2 * n)


def square(b: Builder, field: Polynomials) -> None:
    t, a = b.parameters()
    if not b.chip.indexes_constants:
        with b.repeat(2 * field.words):
            b.put(words.spread_byte(b, next_at(a)), t)
        return
    with b.repeat(2 * field.words):
        low = b.masked(0xF, high := b.load(next_at(a), byte=True))
        b.shift_right(high, _NIBBLE)
        for offset, nibble in enumerate((low, high)):
            b.emit(isa.MOV, b.lookup(_SQUARES, nibble), at(t, offset), byte=True)
        b.move(t, 2)


def reduce(b: Builder, field: Polynomials) -> None:
    """Word by word from the top, each is replaced by its product with the lower terms of f."""
    r, t = b.parameters()
    n, spare = field.words, field.degree % WORD_BITS
    pointer = b.moved(t, 4 * n - 2)
    with b.repeat(n):
        _fold_word(b, field, pointer, WORD_MASK, lowest=-n)
        b.move(pointer, -2)
    if spare:
        b.phase(f"the word that holds bit {field.degree}")
        _fold_word(b, field, pointer, WORD_MASK << spare, lowest=1 - n)
    with b.repeat(n):
        b.put(next_at(t), r)


def _fold_word(b: Builder, field: Polynomials, pointer: Register, mask: int, lowest: int) -> None:
    """If f's second term is within a word of the top, some bits land in the same word, and it is folded again."""
    offsets = defaultdict(list)
    for exponent in field.exponents[1:]:
        offset, bits = divmod(exponent - field.degree, WORD_BITS)
        offsets[bits].append(offset)
    with b.repeat(-(-WORD_BITS // (field.degree - field.exponents[1]))):
        low = b.masked(mask, at(pointer))
        b.emit(isa.XOR, low, at(pointer))
        high = b.load(0)
        for bits in range(max(offsets) + 1):
            for offset in offsets.get(bits, ()):
                if offset >= lowest:
                    b.emit(isa.XOR, low, at(pointer, 2 * offset))
                if bits:
                    b.emit(isa.XOR, high, at(pointer, 2 * offset + 2))
            if bits < max(offsets):
                b.double([low, high])
