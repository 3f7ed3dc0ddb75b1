"""Polynomials in core registers. Shifts are free there, so a sum of shifted polynomials costs only its XORs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder, Operand
from fieldgen.backends.arm.values import Word
from fieldgen.machine.load_store import WORD_BITS, Shifted


class Bits:
    """Of a known length. A word is computed when it is first asked for."""

    def __init__(self, length: int, source: Callable[[int], Word]) -> None:
        self.length, self._source = length, cache(source)

    @classmethod
    def of(cls, words: Sequence[Word], length: int | None = None) -> "Bits":
        return cls(WORD_BITS * len(words) if length is None else length, words.__getitem__)

    def word(self, index: int) -> Word:
        return self._source(index) if 0 <= WORD_BITS * index < self.length else 0

    def words(self, count: int) -> Iterator[Word]:
        return map(self.word, range(count))


def xor(b: Builder, operands: Iterable[Operand]) -> Word:
    total, *others = sorted((x for x in operands if x != 0), key=lambda x: isinstance(x, Shifted)) or [0]
    for operand in others:
        total = b.compute(isa.EOR, total, operand)
    return b.held(total) if isinstance(total, Shifted) else total


def shifted(word: Word, bits: int) -> Operand:
    """Left, or right if negative."""
    if isinstance(word, int) or not bits:
        assert word == 0 or not bits
        return word
    return Shifted(word, "lsl" if bits > 0 else "lsr", abs(bits))


def sum_of(b: Builder, terms: Sequence[tuple[Bits, int]], length: int | None = None) -> Bits:
    """Of each polynomial times a power of z, which may be negative. What lies outside the `length` is dropped."""
    natural = max(bits.length + power for bits, power in terms)

    def word(index: int) -> Word:
        total: Word = 0
        for bits, power in sorted(terms, key=lambda term: term[1] % WORD_BITS > 0):
            first, amount = divmod(start := WORD_BITS * index - power, WORD_BITS)
            if start < bits.length:
                parts = ((first, -amount), (first + 1, WORD_BITS - amount))[: 1 + bool(amount)]
                total = xor(b, [total, *(shifted(bits.word(at), by) for at, by in parts)])
        if length is not None and total != 0 and length < min(natural, WORD_BITS * (index + 1)):
            return b.compute(isa.AND, total, (1 << length % WORD_BITS) - 1)
        return total

    return Bits(natural if length is None else min(length, natural), word)
