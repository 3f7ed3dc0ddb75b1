"""A running sum in registers. Its interval decides how many words it has, and so how far each carry goes."""

from collections.abc import Sequence
from typing import NamedTuple

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, link_of_chain
from fieldgen.backends.msp430.isa import WORD_BITS, Operand, Register
from fieldgen.backends.msp430.kernels.words import certify, words_for
from fieldgen.plan.interval import ZERO, Interval


class Inverted(NamedTuple):
    """A word whose complement is added, as SUBC does."""

    word: Operand


Row = Sequence[Operand | Inverted | None]  # None is a zero word

_ONE_BYTE = Interval(-256, 255)


class Accumulator:
    def __init__(self, b: Builder, words: Sequence[Register] = (), values: Interval = ZERO) -> None:
        self._b = b
        self._words: list[Register | None] = list(words)  # in two's complement if `values` is signed
        self.values = values

    def add(self, *rows: Row, total: Interval, subtract: bool = False) -> None:
        """Add rows whose sum lies in `total`."""
        values = self.values.plus(total.scaled(-1) if subtract else total)
        self._resize(length := words_for(values))
        # A few carries in a word of their own need no reason.
        is_plain = (
            not (subtract or self.values.signed) and values.high >> max(length - 1, 0) * WORD_BITS <= _ONE_BYTE.high
        )
        self.values = values
        for row in rows:
            self._add_row(row, subtract)
        if not is_plain:
            certify(self._b, self._words, values)

    def double(self) -> None:
        self._resize(words_for(values := self.values.scaled(2)))
        words = [word or self._b.load(0) for word in self._words]
        self._b.double(words)
        self._words, self.values = [*words], values

    def peek(self, count: int) -> list[Operand]:
        if self.values.signed and len(self._words) <= count:
            self._resize(count + 1)
        return [word or isa.constant(0) for word in (*self._words, *[None] * count)[:count]]

    def take(self, count: int) -> list[Operand]:
        """Shift out the low words."""
        words = self.peek(count)
        self.values >>= count * WORD_BITS
        self._words = self._words[count:][: words_for(self.values)]
        return words

    def extended(self, length: int) -> list[Operand]:
        """All of it as `length` words, to be read and not changed."""
        beyond = self._sign() if self.values.signed and len(self._words) < length else None
        return [word or isa.constant(0) for word in (*self._words, *[beyond] * length)[:length]]

    def _resize(self, length: int) -> None:
        missing = length - len(self._words)
        if missing > 0 and self.values.signed:
            sign = self._sign()
            self._words += [*(self._b.load(sign) for _ in range(missing - 1)), sign]
        self._words = [*self._words, *[None] * missing][:length]

    def _sign(self) -> Register:
        top = self._words[-1] or 0
        if not (self.values >> (len(self._words) - 1) * WORD_BITS).within(_ONE_BYTE):
            return self._b.sign_mask(top)
        sign = self._b.swap_bytes(self._b.load(top))  # its high byte is all sign already
        self._b.emit(isa.SXT, None, sign)
        return sign

    def _add_row(self, row: Row, subtract: bool) -> None:
        b, words = self._b, self._words
        carrying = False
        for index, word in enumerate(words):
            source = row[index] if index < len(row) else None
            if source is None and not carrying:
                continue
            if isinstance(source, Inverted):
                word = words[index] = word or b.load(0)
                if not carrying:
                    b.emit(isa.BIT, 0, word)  # clears the carry
                b.emit(isa.SUBC, source.word, word)
                carrying = True
                continue
            if word is None and not subtract:
                if source is not None and (not carrying or type(source) is Register):
                    word = words[index] = b.load(source)
                    if carrying:
                        b.emit(isa.ADDC, 0, word)
                    continue
                if source is None:
                    words[index], carrying = b.computed(isa.ADDC, 0, 0), False
                    continue
            word = words[index] = word or b.load(0)
            b.emit(link_of_chain(not carrying, subtract=subtract), source or 0, word)
            carrying = True
