"""Products of polynomials with no table, for memory with a cache: Karatsuba down to words, and a mask for each bit.

A product of two words takes 79 cycles. Longer rows under one mask save less than Karatsuba does, and integer products
with holes take longer, even on MPY32.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, Register, Word
from fieldgen.backends.msp430.kernels.binary.product import recombine
from fieldgen.backends.msp430.kernels.binary.rows import Row, sum_rows
from fieldgen.backends.msp430.kernels.word_products import FACTOR, HIGH, carryless_product
from fieldgen.plan.polynomial import Polynomials

Sum = tuple[Word, ...]  # a word, as the words whose XOR it is


def multiply(b: Builder, field: Polynomials) -> None:
    xs, ys = (_as_sums(b.array(name, field.words)) for name in "ab")
    _Karatsuba(b).product(b.array("t", 2 * field.words), xs, ys)


def multiply_with_separate_top(b: Builder, field: Polynomials, width: int) -> None:
    """For top words that have only a few bits. Each bit adds a masked row, and Karatsuba's operands are shorter."""
    out, xs, ys = b.array("t", 2 * field.words), b.array("a", field.words), b.array("b", field.words)
    rest, bits = field.words - 1, field.degree % WORD_BITS
    _Karatsuba(b).product(out[: 2 * rest], _as_sums(xs[:rest]), _as_sums(ys[:rest]))
    b.phase("a mask for each bit of the top words")
    rows = [*_rows_by_bit(b, xs[-1], bits, ys), *_rows_by_bit(b, ys[-1], bits, xs[:rest])]
    sum_rows(b, [*rows, Row.of(out[rest : 2 * rest])], out[rest:], width, "rows of the top words")


def _as_sums(words: Sequence[Word]) -> list[Sum]:
    return [(word,) for word in words]


def _rows_by_bit(b: Builder, top: Word, bits: int, words: Sequence[Word]) -> Iterator[Row]:
    def read(is_clear: Word, indices: range) -> Iterator[Register]:
        mask = b.load(is_clear)
        return (b.unless(mask, words[index]) for index in indices)

    left = b.load(top)
    for bit in range(bits):
        b.shift_right(left)
        (is_clear,) = b.spill("mask", [b.no_carry_mask()])
        yield Row(bit, len(words), partial(read, is_clear))


class _Karatsuba:
    def __init__(self, b: Builder) -> None:
        self._b = b
        self._kept: dict[Sum, Sequence[Word]] = {}  # products that are needed twice, by their first factor

    def product(self, out: Sequence[Word], xs: Sequence[Sum], ys: Sequence[Sum]) -> None:
        if len(xs) == 1:
            self._b.copy(self._of_words(xs[0], ys[0]), out)
        elif len(xs) == 2:
            self._of_pairs(out, xs, ys)
        else:
            self._of_halves(out, xs, ys)

    def _of_halves(self, out: Sequence[Word], xs: Sequence[Sum], ys: Sequence[Sum]) -> None:
        b, half, kept = self._b, -(-len(xs) // 2), self._kept
        with b.scope():
            if len(xs) % 2 and (top := xs[half - 1]) not in kept:  # It tops the lower half and the sum alike.
                self._kept = kept | {top: b.spill("kept", self._of_words(top, ys[half - 1]))}
            self.product(out[: 2 * half], xs[:half], ys[:half])
            self.product(out[2 * half :], xs[half:], ys[half:])
            b.phase(f"sum of the halves of {len(xs)} words")
            sums = [[self._sum(*pair) for pair in zip_longest(words[:half], words[half:])] for words in (xs, ys)]
            self.product(middle := b.scratch("middle", 2 * half), *sums)
            recombine(b, out, middle)
        self._kept = kept

    def _of_pairs(self, out: Sequence[Word], xs: Sequence[Sum], ys: Sequence[Sum]) -> None:
        """The two middle words stay in registers."""
        b = self._b
        low, high = self._of_words(xs[0], ys[0])
        second, third = b.load(low), b.load(high)
        b.copy([second], out[:1])
        low, high = self._of_words(xs[1], ys[1])
        for source, destination in ((low, third), (third, second), (high, third)):
            b.emit(isa.XOR, source, destination)
        b.copy([high], out[3:])
        b.each(isa.XOR, self._of_words(xs[0] + xs[1], ys[0] + ys[1]), (second, third))
        b.copy([second, third], out[1:3])

    def _of_words(self, x: Sum, y: Sum) -> Sequence[Word | Register]:
        if x in self._kept:
            return self._kept[x]
        for terms, register in ((x, HIGH), (y, FACTOR)):
            self._add_up(terms, register)
        return carryless_product(self._b)

    def _sum(self, lower: Sum, upper: Sum | None) -> Sum:
        if not upper:
            return lower
        self._add_up(lower + upper, total := Register())
        return (*self._b.spill("sum", [total]),)

    def _add_up(self, terms: Sum, total: Register) -> None:
        for index, term in enumerate(terms):
            self._b.emit(isa.XOR if index else isa.MOV, term, total)
