"""The linear maps of a binary field: sum, reduction, square, root and trace."""

from collections.abc import Iterator, Sequence
from functools import cache
from functools import reduce as reduce_with
from itertools import islice
from operator import xor

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.isa import WORD_BITS, WORD_MASK, Location, Memory, Operand, Register, Word
from fieldgen.backends.msp430.kernels.binary.rows import Block, Row, sum_rows
from fieldgen.backends.msp430.kernels.words import split_words, spread_byte, table
from fieldgen.interface.functions import Status
from fieldgen.plan.polynomial import Polynomials, spread
from fieldgen.plan.program import Constant

_SQUARES = table("squares", [spread(byte) for byte in range(256)])
# The even bits of a byte in the low byte, and its odd bits in the high byte.
_HALVES = table("halves", [int(f"{n:08b}"[1::2], 2) | int(f"{n:08b}"[::2], 2) << 8 for n in range(256)])
_MOST_FOLDED_TABLES = 3  # of 512 bytes each


def _words_in(bits: int) -> int:
    return -(-bits // WORD_BITS)


def add(b: Builder, field: Polynomials) -> None:
    for r, x, y in zip(*(b.array(name, field.words) for name in "rab"), strict=True):
        b.copy([b.xor(x, y)], [r])


def reduce(b: Builder, field: Polynomials, width: int) -> None:
    _reduce_words(b, field, b.array("t", 2 * field.words), 2 * field.degree - 1, width)


def _reduce_words(b: Builder, field: Polynomials, wide: Sequence[Word], bits: int, width: int) -> None:
    """r = the `bits` of `wide` modulo f. Overwrites the upper words."""
    high = list(wide[field.degree // WORD_BITS : _words_in(bits)])
    if field.degree % WORD_BITS:
        high[:1] = b.spill("q", high[:1])  # the word that holds bit m belongs to both parts
    _reduce_parts(b, field, Row.of(wide[: field.words]), high, bits, width)


def _reduce_parts(b: Builder, field: Polynomials, low: Row, high: list[Word], bits: int, width: int) -> None:
    r = b.array("r", field.words)
    # From the top, since a square's low words come from the lower half of an operand that r may overwrite.
    sum_rows(b, [*_folded(b, field, high, bits, width), low], r, width, "remainder", from_the_top=True)
    if spare := field.degree % WORD_BITS:
        b.emit(isa.AND, (1 << spare) - 1, r[-1])


def _folded(b: Builder, field: Polynomials, high: list[Word], bits: int, width: int) -> list[Row]:
    """Finds the quotient in place, from the word that holds bit m up. The rows are its product with the rest of f."""
    spare = field.degree % WORD_BITS
    for shifts in field.quotient_passes(bits - field.degree):
        changed = high[: _words_in(spare + bits - field.degree - min(shifts))]
        sum_rows(b, [Row.of(changed), *(Row.of(high, -shift) for shift in shifts)], changed, width, "quotient")
    if spare:
        b.emit(isa.AND, WORD_MASK << spare, high[0])
    return [Row.of(high, exponent - spare) for exponent in field.exponents[1:]]


def _look_up(b: Builder, words: Constant, byte: Word) -> Memory:
    b.double([offset := b.load(byte, byte=True)])
    return b.lookup(words, offset)


def _squares(b: Builder, field: Polynomials) -> Row:
    operand = b.array("a", field.byte_length, as_bytes=True)

    def squared(byte: Word) -> Operand:
        return _look_up(b, _SQUARES, byte) if b.chip.indexes_constants else spread_byte(b, byte)

    return Row(0, len(operand), lambda indices: (squared(operand[index]) for index in indices))


def _store(b: Builder, row: Row, start: int, out: Sequence[Location]) -> None:
    for index, word in enumerate(out, start):
        b.copy([*row.read(range(index, index + 1))] if index < row.length else [0], [word])


def square_wide(b: Builder, field: Polynomials) -> None:
    _store(b, _squares(b, field), 0, b.array("t", 2 * field.words))


def square(b: Builder, field: Polynomials, width: int) -> None:
    """Only the upper half is stored. The lower half goes straight into the remainder."""
    squares, boundary = _squares(b, field), field.degree // WORD_BITS
    high = b.scratch("q", squares.length - boundary)
    b.phase("upper half of the square")
    _store(b, squares, boundary, high)
    _reduce_parts(b, field, squares._replace(length=field.words), high, 2 * field.degree - 1, width)


def square_by_folded_tables(b: Builder, field: Polynomials, width: int) -> None:
    """Each byte of the upper half looks up its square already folded once, which leaves only a few bits to reduce."""
    n, boundary, tables = field.words, field.degree // WORD_BITS, _folded_squares(field)
    bits = max(WORD_BITS * n, field.degree - 1 + field.exponents[1])
    reach = _words_in(bits - field.degree + field.exponents[1])
    if not b.chip.indexes_constants or len(tables) > _MOST_FOLDED_TABLES or reach > boundary:
        raise Unsuitable("the modulus's lower terms lie too far apart")
    r, a, sums = b.array("r", n), b.array("a", n), Block(b)
    lower, high = b.spill("a", a[: -(-n // 2)]), b.scratch("q", _words_in(bits) - boundary)  # r may overwrite a
    offsets = _byte_offsets(b, lower), islice(_byte_offsets(b, a[n // 2 :]), n % 2, field.byte_length - n + n % 2)
    b.phase("square a byte of the lower half, and look up the folded square of a byte of the upper half")
    for position, word in enumerate([*r[:boundary], *high]):
        if position < n:
            sums.add(range(position, position + 1), [b.lookup(_SQUARES, next(offsets[0]))])
        if offset := next(offsets[1], None):
            for distance, folded in tables.items():
                spent = b.load(offset) if b.chip.abi.is_large and distance != max(tables) else offset
                sums.add(range(position + distance, position + distance + 1), [b.lookup(folded, spent)])
        b.copy([sums.words.pop(position, 0)], [word])
    if spare := field.degree % WORD_BITS:
        b.copy([b.masked((1 << spare) - 1, high[0])], r[-1:])
    sum_rows(b, [*_folded(b, field, high, bits, width), Row.of(r[:reach])], r[:reach], width, "the bits left over")


@cache
def _folded_squares(field: Polynomials) -> dict[int, Constant]:
    """For a byte's square in the first word past an element: each word of what that is modulo f, unless it is zero."""
    shifts = [WORD_BITS * field.words - field.degree + exponent for exponent in field.exponents[1:]]
    folded = [reduce_with(xor, (spread(byte) << shift for shift in shifts)) for byte in range(256)]
    columns = enumerate(zip(*(split_words(value, field.words + 2) for value in folded), strict=True))
    return {place: table(f"folded_{place}", [*column]) for place, column in columns if any(column)}


def _byte_offsets(b: Builder, words: Sequence[Word]) -> Iterator[Register]:
    """Into a table of words."""
    for word in words:
        both = b.load(word)
        b.double([low := b.load(both, byte=True)])
        yield low
        b.double([high := b.load(b.swap_bytes(both), byte=True)])
        yield high


def _halves(b: Builder, field: Polynomials) -> Iterator[tuple[Register, Register]]:
    """A word of even bits and a word of odd bits, from each four bytes."""
    by_table = b.chip.indexes_constants
    operand = b.array("a", 2 * field.words if by_table else field.words, as_bytes=by_table)

    def sorted_word(index: int) -> Register:
        if index == field.words:
            return b.load(0)
        if not by_table:
            return _unshuffled(b, operand[index])
        low, high = (b.load(_look_up(b, _HALVES, byte)) for byte in operand[2 * index : 2 * index + 2])
        b.double([high], times=4)
        return b.xor(high, low)

    b.phase("split into even and odd bits")
    for index in range(0, field.words, 2):
        even, odd = sorted_word(index), sorted_word(index + 1)
        b.swap_bytes(odd)
        b.emit(isa.AND, 0xFF00, exchange := b.xor(even, odd))
        b.emit(isa.XOR, exchange, even)
        b.emit(isa.XOR, exchange, odd)
        b.swap_bytes(odd)
        yield even, odd


def _unshuffled(b: Builder, source: Word) -> Register:
    """The even bits in the low byte and the odd ones in the high byte, by three exchanges of bit groups."""
    word = b.load(source)
    for distance, mask in ((1, 0x2222), (2, 0x0C0C), (4, 0x00F0)):
        exchange = b.shift_right(b.load(word), distance)
        b.emit(isa.XOR, word, exchange)
        b.emit(isa.AND, mask, exchange)
        b.emit(isa.XOR, exchange, word)
        b.double([exchange], times=distance)
        b.emit(isa.XOR, exchange, word)
    return word


def _split_into(b: Builder, field: Polynomials, even: Sequence[Word], odd: Sequence[Word]) -> None:
    for index, pair in enumerate(_halves(b, field)):
        b.copy(pair, [even[index], odd[index]])


def split(b: Builder, field: Polynomials) -> None:
    even, odd, half = b.array("even", field.words), b.array("odd", field.words), -(-field.words // 2)
    _split_into(b, field, even, odd)
    b.copy([0] * 2 * (field.words - half), [*even[half:], *odd[half:]])


def root(b: Builder, field: Polynomials, width: int) -> None:
    """sqrt(a) = even + odd * sqrt(z), with a row for each term of sqrt(z) (Fong, Hankerson, López and Menezes 2004)."""
    even, odd = (b.scratch(name, -(-field.words // 2)) for name in ("even", "odd"))
    _split_into(b, field, even, odd)
    factor = field.root_of_z
    odd = odd[: _words_in(field.degree // 2)]
    rows = [*(Row.of(odd, bit) for bit in range(field.degree) if factor >> bit & 1), Row.of(even)]
    bits = factor.bit_length() + field.degree // 2 - 1
    total = b.array("r", field.words) if bits <= field.degree else b.scratch("t", _words_in(bits))
    sum_rows(b, rows, total, width, "even + odd * sqrt(z)")
    if bits > field.degree:
        _reduce_words(b, field, total, bits, width)
    b.set_result(Status.OK)


def trace(b: Builder, field: Polynomials) -> None:
    total = b.load(0)
    for word, mask in zip(b.array("a", field.words), split_words(field.trace_mask, field.words), strict=True):
        if mask:
            b.emit(isa.XOR, b.masked(mask, word), total)
    b.phase("the trace is the parity of the selected bits")
    b.emit(isa.XOR, b.swap_bytes(b.load(total)), total)
    for distance in (4, 2, 1):
        b.emit(isa.XOR, b.shift_right(b.load(total), distance), total)
    b.emit(isa.AND, 1, total)
    b.set_result(total)
