"""Products of polynomials by the method of López and Dahab (2000), under any number of levels of Karatsuba.

A table on the stack holds u * y for each polynomial u of four bits, and each nibble of x picks a row of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, Operand, Register, Word
from fieldgen.backends.msp430.kernels.binary.rows import Block, Row, sum_rows
from fieldgen.backends.msp430.kernels.words import Number, element
from fieldgen.interface.functions import multiples_words
from fieldgen.plan.interval import Interval
from fieldgen.plan.polynomial import Polynomials

# Beside a block are a row pointer and a word for what is shifted out. The widest leaves no register to point at x.
WIDEST_BLOCK = 10
_NIBBLE = 4
# The table is cut into panels of eight words a row, so that a row's offset is its nibble times 16.
_PANEL = 8
_PANEL_WORDS = _PANEL << _NIBBLE
_LONGEST_INDEXED_RUN = 2  # for fewer words, indexing beats moving the pointer


@dataclass(frozen=True)
class Method:
    levels: int = 0  # of Karatsuba
    tables: int = 1  # a second one, of u * y * z^4, leaves a single shift by a byte (Gouvêa 2013, algorithm 3.3)
    width: int | None = WIDEST_BLOCK  # of the blocks of the output; None for a rotating window

    def __str__(self) -> str:
        order = f"output blocks of {self.width} words" if self.width else "a rotating window"
        karatsuba = ("", "Karatsuba over ", "two-level Karatsuba over ")[self.levels]
        tables = "two tables and " if self.tables == 2 else ""
        return f"{karatsuba}López-Dahab with {tables}{order}"


def multiply(b: Builder, out: Sequence[Word], x: Number, y: Number, method: Method) -> None:
    """Must be the first to take scratch words: a table at the stack pointer needs no offset."""
    leaf_bits = -(-len(y) >> method.levels) * WORD_BITS if method.levels else y.values.bits
    panels = -(-(leaf_bits + _NIBBLE * method.tables - 1) // (_PANEL * WORD_BITS))
    tables = [b.scratch("table", panels * _PANEL_WORDS) for _ in range(method.tables)]
    b.exposes_frame = True
    _karatsuba(b, out, x, y, tables, method, method.levels)


def prepare(b: Builder, field: Polynomials) -> None:
    """The table alone, for a factor that serves many products."""
    _fill_table(b, b.array("table", multiples_words(field.words)), element(b, "b", field))


def multiply_prepared(b: Builder, field: Polynomials, width: int, factor_words: int) -> None:
    """It takes that many of the words of a."""
    a, (table,) = element(b, "a", field), b.scalar("table")
    x, length = a.part(0, factor_words), _row_length(a)
    words = b.spill("x", x.words) if width == WIDEST_BLOCK - 1 else x.words
    bits = range(0, x.values.bits, _NIBBLE)
    rows = [Row(bit, length, _Lookup(b, table, 0, length, words, bit).read) for bit in bits]
    sum_rows(b, rows, b.array("t", field.words + factor_words), width, "product")


def upper_half(b: Builder, field: Polynomials, half: int) -> None:
    b.copy(element(b, "a", field).above(half).padded(half), b.array("out", half))


def add_upper_product(b: Builder, field: Polynomials, half: int) -> None:
    """t has the product of the lower half, and nothing above that yet."""
    out = b.array("t", 2 * field.words)[half:]
    upper = b.array("upper", len(out))
    for source, word in zip(upper[: field.words], out, strict=False):
        b.emit(isa.XOR, source, word)
    b.copy(upper[field.words :], out[field.words :])


def _karatsuba(
    b: Builder, out: Sequence[Word], x: Number, y: Number, tables: list[list[Word]], method: Method, levels: int
) -> None:
    if not levels:
        with b.scope():
            _lopez_dahab(b, out, x, y, tables, method)
        return
    half = -(-len(out) // 4)
    _karatsuba(b, out[: 2 * half], x.part(0, half), y.part(0, half), tables, method, levels - 1)
    _karatsuba(b, out[2 * half :], x.above(half), y.above(half), tables, method, levels - 1)
    with b.scope():
        sums = [b.scratch("sum", half) for _ in range(2)]
        for number, words in zip((x, y), sums, strict=True):
            sum_rows(b, [Row.of(number.words[:half]), Row.of(number.words[half:])], words, _PANEL, "sum of the halves")
        middle = b.scratch("middle", 2 * half)
        _karatsuba(b, middle, Number.of(sums[0]), Number.of(sums[1]), tables, method, levels - 1)
        recombine(b, out, middle)


def recombine(b: Builder, out: Sequence[Word], middle: Sequence[Word]) -> None:
    """Karatsuba's last step. `out` has the products of the halves, and `middle` that of their sums."""
    half = len(middle) // 2
    b.phase("Karatsuba's last step: add the middle product, and the sum of the outer ones, to the two middle quarters")
    for index in range(half):
        low, second, *upper = out[index::half]
        both = b.xor(second, upper[0]) if upper else b.load(second)
        b.emit(isa.XOR, middle[index], total := b.xor(both, low))
        b.copy([total], [second])
        if upper:
            for word in (middle[half + index], *upper[1:]):
                b.emit(isa.XOR, word, both)
            b.copy([both], upper[:1])


def _lopez_dahab(
    b: Builder, out: Sequence[Word], x: Number, y: Number, tables: list[list[Word]], method: Method
) -> None:
    lengths = [_fill_table(b, tables[0], y)]
    if method.tables == 2:
        values = Interval.below(1 << y.values.bits + _NIBBLE)
        shifted = b.scratch("y * z^4", -(-values.bits // WORD_BITS))
        sum_rows(b, [Row.of(y.words, _NIBBLE)], shifted, _PANEL, "y * z^4")
        lengths.append(_fill_table(b, tables[1], Number.of(shifted, values)))
    words = b.spill("x", x.words) if method.width == WIDEST_BLOCK else x.words
    rows = []
    for bit in range(0, x.values.bits, _NIBBLE):
        which = bit // _NIBBLE % method.tables
        lookup = _Lookup(b, isa.SP, tables[which][0].index, lengths[which], words, bit)
        rows.append(Row(bit - _NIBBLE * which, lengths[which], lookup.read))
    if method.width:
        sum_rows(b, rows, out, method.width, "product")
    else:
        _rotating_window(b, rows, out)


def _row_length(y: Number) -> int:
    return -(-(y.values.bits + _NIBBLE - 1) // WORD_BITS)


def _place(entry: int, index: int) -> int:
    return index // _PANEL * _PANEL_WORDS + entry * _PANEL + index % _PANEL


def _fill_table(b: Builder, table: list[Word], y: Number) -> int:
    """Column by column, in Gray code order, so that each entry is one XOR from the last. Returns a row's length."""
    length = _row_length(y)
    below: list[Register] = []
    for index, word in enumerate(y.padded(length)):
        b.phase(f"fill word {index} of each row in the table of multiples")
        shifted = [b.load(word)]
        for power in range(_NIBBLE - 1):
            shifted.append(b.load(shifted[-1]))
            b.double([*below[power : power + 1], shifted[-1]])
        total = b.load(shifted[0])
        b.copy([0, total], [table[_place(0, index)], table[_place(1, index)]])
        for step in range(2, 1 << _NIBBLE):
            b.emit(isa.XOR, shifted[(step & -step).bit_length() - 1], total)
            b.copy([total], [table[_place(step ^ step >> 1, index)]])
        below = shifted
    return length


@dataclass
class _Lookup:
    """The row of the table that one nibble picks. Its pointer is found once, and is spilled between blocks."""

    _b: Builder
    _base: Register
    _start: int  # of the table, in words from the base
    _length: int  # of a row
    _factor: Sequence[Operand]
    _bit: int  # where the nibble starts in the factor
    _saved: tuple[Word, int] | None = None  # with the word, from the base, that it points to for entry 0

    def read(self, indices: range) -> Iterator[Operand]:
        b = self._b
        pointer, at = (b.load(self._saved[0]), self._saved[1]) if self._saved else (self._find_row(), 0)
        for _, run in groupby(indices, key=lambda index: index // _PANEL):
            places = [self._start + _place(0, index) for index in run]
            if places[0] != at and len(places) <= _LONGEST_INDEXED_RUN:
                yield from (isa.at(pointer, 2 * (place - at)) for place in places)
                continue
            b.move(pointer, 2 * (places[0] - at))
            yield from (isa.next_at(pointer) for _ in places)
            at = places[-1] + 1
        if not self._saved and indices.stop < self._length:
            self._saved = b.spill_pointer("row", pointer), at

    def _find_row(self) -> Register:
        b = self._b
        pointer = b.load(self._factor[self._bit // WORD_BITS])
        if self._bit % WORD_BITS >= 8:
            b.swap_bytes(pointer)
        if self._bit % 8:
            b.emit(isa.AND, 0xF0, pointer)
        else:
            for _ in range(_NIBBLE):
                b.emit(isa.ADD, pointer, pointer, byte=True)
        b.emit(isa.ADD, self._base, pointer)
        return pointer


def _rotating_window(b: Builder, rows: list[Row], out: Sequence[Word]) -> None:
    """The window slides up a word per row, and the word that it leaves is added to memory, where the shifts happen."""
    b.copy([0] * len(out), out)
    shifts = sorted({row.shift % WORD_BITS for row in rows}, reverse=True)
    for shift, following in zip(shifts, [*shifts[1:], 0], strict=True):
        for start in range(0, max(row.length for row in rows), _PANEL):
            b.phase(f"rows at bit {shift}, from word {start} on")
            window = Block(b)
            for row in (row for row in rows if row.shift % WORD_BITS == shift):
                first = row.shift // WORD_BITS
                _retire(b, window, out, below=first + start)
                indices = range(start, min(start + _PANEL, row.length, len(out) - first))
                window.add(range(first + start, first + max(indices.stop, start)), row.read(indices))
            _retire(b, window, out, below=len(out))
        if shift:
            sum_rows(b, [Row.of(out, shift - following)], out, _PANEL, "shift", from_the_top=True)


def _retire(b: Builder, window: Block, out: Sequence[Word], below: int) -> None:
    for position in [position for position in window.words if position < below]:
        b.emit(isa.XOR, window.words.pop(position), out[position])
