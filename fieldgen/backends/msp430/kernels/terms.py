"""A sum of words and limb products, each at its word position. It says what to add; `columns` does the adding."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fieldgen.backends.msp430.isa import WORD_BITS, Operand
from fieldgen.backends.msp430.kernels.words import Number, weight
from fieldgen.plan.digits import Digits
from fieldgen.plan.interval import ZERO, Interval


class Addend(NamedTuple):
    """`sign` is 1 or -1, or 2 for a word that counts twice."""

    word: Operand
    values: Interval
    sign: int
    is_inverted: bool = False


class Product(NamedTuple):
    """Of two limbs. `times` is 1, -1 or 2."""

    x: Number
    y: Number
    times: int

    @property
    def values(self) -> Interval:
        return Interval(self.x.values.low * self.y.values.low, self.x.values.high * self.y.values.high)


class Terms:
    def __init__(self, limb_words: int) -> None:
        self.limb_words = limb_words
        self.addends: dict[int, list[Addend]] = defaultdict(list)
        self.products: dict[int, list[Product]] = defaultdict(list)

    def add(self, number: Number, at: int = 0, sign: int = 1) -> "Terms":
        for offset, word in number.limbs(1):
            self.addends[at + offset].append(Addend(word.words[0], word.values, sign))
        return self

    def add_first(self, number: Number, at: int) -> None:
        """For words in registers: taken first, they become the accumulator instead of taking up room beside it."""
        for offset, word in number.limbs(1):
            self.addends[at + offset].insert(0, Addend(word.words[0], word.values, 1))

    def add_inverted(self, words: Sequence[Operand], at: int, sign: int = 1) -> None:
        for offset, word in enumerate(words):
            self.addends[at + offset].append(Addend(word, Interval.below(weight(1)), sign, True))

    def add_constant(self, value: int, at: int = 0) -> "Terms":
        return self.add(Number.constant(abs(value)), at, -1 if value < 0 else 1)

    def add_product(self, x: Number, y: Number, at: int = 0, times: int = 1) -> "Terms":
        """Within a column, x's limbs come in rising order, so that they can be read by auto-increment."""
        y_limbs = list(y.limbs(self.limb_words))
        for i, x_limb in x.limbs(self.limb_words):
            for j, y_limb in y_limbs:
                self.products[at + i + j].append(Product(x_limb, y_limb, times))
        return self

    def add_square(self, x: Number) -> "Terms":
        limbs = list(x.limbs(self.limb_words))
        for index, (i, low) in enumerate(limbs):
            self.products[2 * i].append(Product(low, low, 1))
            for j, high in limbs[index + 1 :]:
                self.products[i + j].append(Product(low, high, 2))
        return self

    def add_multiple(self, x: Number, constant: Digits, at: int = 0) -> "Terms":
        for position, value in constant:
            sign = -1 if value < 0 else 1
            if abs(value) == 1:
                self.add(x, at + position, sign)
            else:
                self.add_product(Number.constant(abs(value)), x, at + position, sign)
        return self

    def between(self, start: int, stop: int | None = None) -> "Terms":
        """The terms that start in that range of positions, counted from its start."""
        part = Terms(self.limb_words)
        inside = range(start, self.end if stop is None else stop)
        part.addends.update({at - start: [*terms] for at, terms in self.addends.items() if at in inside})
        part.products.update({at - start: [*terms] for at, terms in self.products.items() if at in inside})
        return part

    @property
    def end(self) -> int:
        return max((*self.addends, *self.products), default=-1) + 1

    @property
    def values(self) -> Interval:
        total = ZERO
        for at, addends in self.addends.items():
            for addend in addends:
                total = total.plus(addend.values.scaled(addend.sign << at * WORD_BITS))
        for at, products in self.products.items():
            for product in products:
                total = total.plus(product.values.scaled(product.times * weight(at)))
        return total
