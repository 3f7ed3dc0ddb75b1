"""Adds up terms from the lowest word to the highest: Comba's method, for any mix of products and words."""

from collections.abc import Sequence
from itertools import zip_longest

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, link_of_chain
from fieldgen.backends.msp430.isa import Location, Operand, Word
from fieldgen.backends.msp430.kernels.accumulator import Accumulator, Inverted
from fieldgen.backends.msp430.kernels.mac import add_products
from fieldgen.backends.msp430.kernels.squares import Square
from fieldgen.backends.msp430.kernels.terms import Addend, Product, Terms
from fieldgen.backends.msp430.kernels.words import weight, words_for
from fieldgen.backends.msp430.tuning import Order
from fieldgen.plan.interval import ZERO, Interval


class Columns:
    """Uses up `terms`, to which more may be added at or above the current position."""

    def __init__(self, b: Builder, terms: Terms, title: str) -> None:
        self._b, self.terms, self._title = b, terms, title
        self._sum = Accumulator(b)
        self._announced = -1
        self.position = 0
        self._square: tuple[Square, Columns] | None = None  # with the columns of its cross products
        if b.tuning.doubles_late and any(x.times == 2 for column in terms.products.values() for x in column):
            self._square = (square := Square(b, terms)), Columns(b, square.halves, f"{title}: cross products")

    def gather(self, width: int) -> list[Operand]:
        """Add the terms of the next `width` positions, which makes that many words final."""
        here = range(self.position, self.position + width)
        if self._square:
            square, halves = self._square
            while (start := square.position) < min(here.stop, square.end):
                self.terms.add_first(square.next_block(halves.take_in_turn), start)
        if self._announced < self.position:
            self._announced = self.position
            self._b.phase(f"{self._title}, " + (f"words {here[0]} to {here[-1]}" if width > 1 else f"word {here[0]}"))
        addends = [self.terms.addends.pop(at, []) for at in here]
        products = [self.terms.products.pop(at, []) for at in here]
        self._add_doubled(addends)
        # Subtractions come last, so that the sum is signed for as short a time as possible.
        for sign in (1, -1):
            _add_rows(self._sum, addends, sign)
            for offset, column in enumerate(products):
                for times in (2, 1) if sign > 0 else (-1,):
                    if group := [product for product in column if product.times == times]:
                        add_products(self._b, self._sum, self._ordered(group), offset)
        return self._sum.peek(width)

    def take(self, width: int) -> list[Operand]:
        self.gather(width)
        self.position += width
        return self._sum.take(width)

    def take_in_turn(self, count: int) -> list[Operand]:
        """Any number of words, of which only a few are summed at a time."""
        words: list[Operand] = []
        while len(words) < count:
            words += self.take(self.next_width(count - len(words)))
        return words

    def store(self, out: Sequence[Location]) -> None:
        """Write the next words. One that would overwrite an operand still to be read is spilled."""
        last_read = self._last_reads()
        if all(at <= index for index, at in last_read.items()) and self._store_by_one_chain(out):
            return
        waiting: dict[Word, Word] = {}
        done = 0
        while done < len(out):
            width = self.next_width(len(out) - done)
            for value, word in zip(self.take(width), out[done : done + width], strict=True):
                if type(word) is Word and word.buffer.element and last_read.get(word.index, -1) >= self.position:
                    (waiting[word],) = self._b.spill(f"new {word.name}", [value])
                else:
                    self._b.copy([value], [word])
            done += width
            for word in [word for word in waiting if last_read[word.index] < self.position]:
                self._b.copy([waiting.pop(word)], [word])
        if waiting:
            self.gather(max(last_read.values()) + 1 - self.position)
            self._b.copy(list(waiting.values()), list(waiting))

    def add_to(self, words: Sequence[Location]) -> None:
        """words += all that is left, in place."""
        length = min(max(self.terms.end - self.position, 0), len(words))
        low = [word for _ in range(length) for word in self.take(1)]
        self._b.ripple([*low, *self._sum.extended(len(words) - length)], words)

    def _ordered(self, products: list[Product]) -> list[Product]:
        order = self._b.tuning.order_of(self._b.columns)
        self._b.columns += 1
        if Order.EXCHANGED in order:
            products = [Product(y, x, times) for x, y, times in products]
        return products[::-1] if Order.BACKWARDS in order else products

    def _add_doubled(self, addends: Sequence[Sequence[Addend]]) -> None:
        """The words that count twice are summed apart, so that one doubling serves them all."""
        _add_rows(part := Accumulator(self._b), addends, 2)
        if part.values != ZERO:
            part.double()
            if (values := self._sum.values) != ZERO:
                part.add(self._sum.extended(words_for(part.values.plus(values))), total=values)
            self._sum = part

    def next_width(self, remaining: int) -> int:
        limb, block = self.terms.limb_words, self._b.tuning.block
        if self._square and self.position < (square := self._square[0]).end:
            block = square.position - self.position or square.next_width
        ahead = range(self.position, self.position + min(block, remaining))
        next_product = next((at for at in ahead if self.terms.products.get(at)), ahead.stop)
        return min(max(next_product - self.position, limb - self.position % limb), remaining)

    def _last_reads(self) -> dict[int, int]:
        """For each word index of the element arguments, the last position whose terms read it."""
        reads = [(at, addend.word) for at, addends in self.terms.addends.items() for addend in addends]
        for terms in (self.terms, *((self._square[0].halves, self._square[0].diagonal) if self._square else ())):
            for at, products in terms.products.items():
                reads += ((at, word) for product in products for word in (*product.x.words, *product.y.words))
        reads.sort(key=lambda read: read[0])
        return {word.index: at for at, word in reads if type(word) is Word and word.buffer.element}

    def _store_by_one_chain(self, out: Sequence[Location]) -> bool:
        """x + y and x - y need no accumulator: the carry stays in its flag."""
        if self.position or self.terms.products or self.terms.end > len(out):
            return False
        columns = [sorted(self.terms.addends.get(at, []), key=lambda addend: -addend.sign) for at in range(len(out))]
        subtract = any(addend.sign < 0 for column in columns for addend in column)
        allowed = ([], [1], [-1], [1, -1]) if subtract else ([], [1], [1, 1])
        if any([addend.sign for addend in column] not in allowed for column in columns):
            return False

        b = self._b
        b.phase(self._title)
        for index, (column, word) in enumerate(zip(columns, out, strict=True)):
            value = b.load(column.pop(0).word if column and column[0].sign > 0 else 0)
            b.emit(link_of_chain(index == 0, subtract=subtract), column[0].word if column else 0, value)
            b.copy([value], [word])
        if subtract:
            self._sum = Accumulator(b, [b.no_carry_mask()], Interval(-1, 0))
        else:
            self._sum = Accumulator(b, [b.computed(isa.ADDC, 0, 0)], Interval(0, 1))
        self.terms.addends.clear()
        self.position = len(out)
        return True


def _add_rows(accumulator: Accumulator, columns: Sequence[Sequence[Addend]], sign: int) -> None:
    for row in zip_longest(*([addend for addend in column if addend.sign == sign] for column in columns)):
        total = ZERO
        for offset, addend in enumerate(row):
            total = total.plus(addend.values.scaled(weight(offset))) if addend else total
        words = [addend and (Inverted(addend.word) if addend.is_inverted else addend.word) for addend in row]
        accumulator.add(words, total=total, subtract=sign < 0)
