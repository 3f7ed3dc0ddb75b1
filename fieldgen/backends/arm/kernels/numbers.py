"""Sums and products of long numbers, whose words come lowest first and, where that saves registers, only on demand."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import NamedTuple

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder, Carry, Operand
from fieldgen.backends.arm.values import Value, Word, highest
from fieldgen.machine.load_store import ONES, WORD_BITS, Shifted

_TOP_BIT = 1 << WORD_BITS - 1


class Marked(NamedTuple):
    """A secret factor with its top bit set, so that no multiplier finishes early on it."""

    word: Value
    complement: Value  # whose top bit says that the product must be corrected
    high: int


class Unmarked(NamedTuple):
    """A factor that needs no mark: it is no secret, or is known to be long."""

    word: Value
    high: int = ONES


Factor = Word | Marked | Unmarked
Term = Word | tuple[Word, Factor]


def words_of(number: int) -> int:
    return -(-number.bit_length() // WORD_BITS)


def constant(number: int, count: int) -> list[Word]:
    return [number >> WORD_BITS * index & ONES for index in range(count)]


def factor(b: Builder, word: Factor) -> Factor:
    """Ready to be the second factor of any number of products."""
    if not (b.chip.finishes_early and isinstance(word, Value)):
        return word
    return Marked(b.compute(isa.ORR, word, _TOP_BIT), complement(b, word), word.high)


def complement(b: Builder, word: Value) -> Value:
    b.emit(isa.MVN, result := Value(), word)
    return result


def largest(term: Term | Factor) -> int:
    if isinstance(term, Marked | Unmarked):
        return term.high
    return largest(term[0]) * largest(term[1]) if isinstance(term, tuple) else highest(term)


def multiply_add(b: Builder, x: Word, y: Factor, *addends: Word) -> tuple[Word, Word]:
    """The low and the high word of x y plus up to two words. It changes the flags only where there is no UMAAL."""
    words = [word for word in addends if word != 0]
    if isinstance(x, int) and isinstance(y, Value):
        x, y = y, x
    if 0 in (x, y):
        return multiply_add(b, words[0], 1, words[1]) if len(words) > 1 else (words[0] if words else 0, 0)
    most = largest((x, y)) + sum(map(highest, words))
    if y == 1 and not (words and b.chip.is_v7):
        low, high = _sum_of_words(b, x, words)
    else:
        low, high = _product(b, b.held(x), factor(b, y), words)
    if isinstance(low, Value) and low is not x:
        low.high = min(most, ONES)
    if isinstance(high, Value):
        high.high = most >> WORD_BITS
    return low, high if most >> WORD_BITS else 0


def _sum_of_words(b: Builder, first: Word, others: Sequence[Word]) -> tuple[Word, Word]:
    high: Word = 0
    for word in others:
        first, carry = b.add(first, word)
        high, _ = b.add(high, 0, carry)
    return first, high


def _product(b: Builder, x: Value, y: Factor, addends: Sequence[Word]) -> tuple[Value, Value]:
    second = y.word if isinstance(y, Marked | Unmarked) else b.held(y)
    if not addends:
        b.emit(isa.UMULL, low := Value(), high := Value(), x, second)
    elif len(addends) > 1 and b.chip.is_v7:
        b.emit(isa.UMAAL, low := b.variable(addends[0]), high := b.variable(addends[1]), x, second)
    else:
        low, high = map(b.variable, _sum_of_words(b, addends[0], addends[1:]))
        b.emit(isa.UMLAL, low, high, x, second)
    if isinstance(y, Marked):
        excess = b.compute(isa.AND, x, Shifted(y.complement, "asr", WORD_BITS - 1))
        low, carry = b.subtract(low, Shifted(excess, "lsl", WORD_BITS - 1))
        high, _ = b.subtract(high, Shifted(excess, "lsr", 1), carry)
    return low, high


def low_product(b: Builder, x: Word, number: int) -> Word:
    if number == 1 or isinstance(x, int):
        return x if isinstance(x, Value) else x * number & ONES
    b.emit(isa.MUL, result := Value(), x, b.held(number))
    return result


class Chain:
    """One pass of carries in the flags."""

    def __init__(self, b: Builder, carry: Carry | None = None) -> None:
        self._b, self.carry = b, carry

    def add(self, xs: Iterable[Word], ys: Iterable[Operand]) -> Iterator[Word]:
        for x, y in zip(xs, ys, strict=True):
            if self.carry or y != 0:
                x, self.carry = self._b.add(x, y, self.carry)
            yield x

    def subtract(self, xs: Iterable[Word], ys: Iterable[Operand]) -> Iterator[Word]:
        for x, y in zip(xs, ys, strict=True):
            if self.carry or y != 0:
                x, self.carry = self._b.subtract(x, y, self.carry)
            yield x


class Columns:
    """Adds up one column of words and products after another. A product takes in two words, and carries one on."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self.carries: list[Word] = []
        self._flag: Carry | None = None

    def next(self, terms: Iterable[Term], *, is_last: bool = False) -> Word:
        """Nothing is carried out of the last."""
        b, terms = self._b, [term for term in (*self.carries, *terms) if largest(term)]
        words = [term for term in terms if not isinstance(term, tuple)]
        self.carries = []
        for x, y in (term for term in terms if isinstance(term, tuple)):
            self._gather(words, x, y)
        while not is_last and len(words) > 1 + b.chip.is_v7:
            self._gather(words, words.pop(), 1)
        total, *others = words or [0]
        flag, self._flag = self._flag, None
        for word in others or [0] * bool(flag):
            most = highest(total) + highest(word) + bool(flag)
            total, carry = b.add(total, word, flag)
            total.high, flag, self._flag = min(most, ONES), None, carry if most > ONES else None
        return total

    def _gather(self, words: list[Word], x: Word, y: Factor) -> None:
        low, high = multiply_add(self._b, x, y, *words[:2])
        words[:2] = [low]
        self.carries.append(high)


def column_sums(b: Builder, columns: Iterable[Iterable[Term]], count: int) -> Iterator[Word]:
    """Modulo that many words."""
    total = Columns(b)
    for index, terms in enumerate(islice(chain(columns, repeat(())), count)):
        yield total.next(terms, is_last=index == count - 1)


def add_row(b: Builder, window: Sequence[Word], xs: Sequence[Word], y: Word, carry: Word) -> list[Word]:
    """window + xs y + carry, which is one word longer."""
    second, words = factor(b, y), []
    for old, x in zip(window, xs, strict=True):
        low, carry = multiply_add(b, x, second, old, carry)
        words.append(low)
    return [*words, carry]


def product(b: Builder, xs: Sequence[Word], ys: Sequence[Word], width: int) -> Iterator[Word]:
    """Operand caching (Hutter and Wenger 2011): `width` words of xs stay in registers while all of ys pass by."""
    partial: list[Word] = [0] * len(ys)
    for start in range(0, len(xs), width):
        cached, below, partial = xs[start : start + width], partial, []
        window: list[Word] = [0] * len(cached)
        b.phase(f"words {start} to {start + len(cached) - 1} of one operand, times the other")
        b.fetch(cached)
        for row, y in enumerate(ys):
            word, *window = add_row(b, window, cached, y, below[row])
            partial.append(word)
            if row < len(cached) or start + width >= len(xs):
                yield partial.pop()
        partial += window
    yield from partial


def square(b: Builder, a: Sequence[Value], width: int) -> Iterator[Word]:
    """The same, where word j meets itself and twice all that lies below it, so that nothing is left to double."""
    partial: list[Word] = [0] * len(a)
    for start in range(0, len(a), width):
        end, below, partial = min(start + width, len(a)), partial, []
        doubled: list[Word] = []
        window: list[Word] = []
        b.phase(f"words {start} to {end - 1}, doubled, times those above them")
        for row, y in enumerate(a[start:]):
            if (j := start + row) < end:
                # The bit that doubling pushes out of the word below meets y here, and is then a part of twice y.
                window.append(b.compute(isa.AND, y, Shifted(a[j - 1], "asr", WORD_BITS - 1)) if j else 0)
                word, *window = add_row(b, window, [*doubled, y], y, below[row])
                doubled += [_doubled(b, a, j)] if j + 1 < len(a) else []
            else:
                word, *window = add_row(b, window, doubled, y, below[row])
            partial.append(word)
        final = 2 * (end - start)
        partial += window
        yield from partial[:final]
        del partial[:final]


def _doubled(b: Builder, a: Sequence[Value], index: int) -> Value:
    twice = Shifted(a[index], "lsl", 1)
    return b.compute(isa.ADD, Shifted(a[index - 1], "lsr", WORD_BITS - 1), twice) if index else b.held(twice)
