"""A square's words, block by block: the cross products are summed once, and only the finished words are doubled."""

from collections.abc import Callable

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, Immediate, Operand, Register
from fieldgen.backends.msp430.kernels.mac import lone_product
from fieldgen.backends.msp430.kernels.terms import Product, Terms
from fieldgen.backends.msp430.kernels.words import Chain, Number, words_for


class Square:
    """Takes a square's products out of `terms`. A block has the words of one limb's square."""

    def __init__(self, b: Builder, terms: Terms) -> None:
        self._b, self.position, self._block = b, 0, 2 * terms.limb_words
        self.halves, self.diagonal = Terms(terms.limb_words), Terms(terms.limb_words)
        self._first = min((at for at, column in terms.products.items() if any(map(_is_square, column))), default=0)
        for at, column in terms.products.items():
            if (at - self._first) % self._block == 0 and (square := next(filter(_is_square, column), None)):
                self.diagonal.products[at].append(square)
                column.remove(square)
            self.halves.products[at] = [half for product in column if (half := _half(product))]
            column[:] = [product for product in column if not _half(product)]
        self._values = self.halves.values.scaled(2).plus(self.diagonal.values)
        self.end = words_for(self._values)
        self._doubling, self._adding = Chain(b), Chain(b)

    @property
    def next_width(self) -> int:
        return min(self._block - (self.position - self._first) % self._block, self.end - self.position)

    def next_block(self, take_halves: Callable[[int], list[Operand]]) -> Number:
        b, width, start = self._b, self.next_width, self.position
        halves = take_halves(width)
        zeros = 0 if start else next((at for at, word in enumerate(halves) if word != Immediate(0)), width)
        words = [word if isinstance(word, Register) else b.load(word) for word in halves[zeros:]]
        if words:
            self._doubling.add(words, words)
        row = [word for product in self.diagonal.products.pop(start, []) for word in lone_product(b, product)]
        row += [Immediate(0)] * (width - len(row))
        low = [b.load(word) for word in row[:zeros]]
        if words:
            self._adding.add(row[zeros:width], words)
        self.position += width
        return Number.of([*low, *words], self._values.field(start * WORD_BITS, width * WORD_BITS))


def _is_square(product: Product) -> bool:
    return product.x == product.y and product.times == 1


def _half(product: Product) -> Product | None:
    """A product by an even constant is halved too, since it costs least in a column with others."""
    x, y, times = product
    if times == 2:
        return Product(x, y, 1)
    if times == 1 and x.values.low == x.values.high and x.values.low % 2 == 0:
        return Product(Number.constant(x.values.low // 2), y, 1)
    return None
