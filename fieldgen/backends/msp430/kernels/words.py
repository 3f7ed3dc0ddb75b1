"""Numbers of several words, and the short sequences on them that several kernels use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source, link_of_chain
from fieldgen.backends.msp430.isa import WORD_BITS, WORD_MASK, Location, Operand, Register
from fieldgen.interface.certificates import MASK, Claim
from fieldgen.plan.interval import Interval
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Constant
from fieldgen.plan.representation import Representation

_ANY = Claim(0, WORD_MASK)


def words_for(values: Interval) -> int:
    return -(-values.bits // WORD_BITS)


def weight(position: int) -> int:
    return 1 << position * WORD_BITS


def split_words(value: int, length: int) -> list[int]:
    return [value >> index * WORD_BITS & WORD_MASK for index in range(length)]


@dataclass(frozen=True, slots=True)
class Number:
    """Unsigned words, lowest first, with the values that they can hold together."""

    words: tuple[Operand, ...]
    values: Interval

    @classmethod
    def of(cls, words: Sequence[Operand], values: Interval | None = None) -> "Number":
        """Words that `values` shows to be zero are left out."""
        values = values or Interval.below(weight(len(words)))
        return cls(tuple(words[: words_for(values)]), values)

    @classmethod
    def constant(cls, value: int) -> "Number":
        values = Interval.exactly(value)
        return cls(tuple(map(isa.constant, split_words(value, words_for(values)))), values)

    def __len__(self) -> int:
        return len(self.words)

    def part(self, start: int, length: int) -> "Number":
        return Number.of(self.words[start : start + length], self.values.field(start * WORD_BITS, length * WORD_BITS))

    def above(self, start: int) -> "Number":
        return Number.of(self.words[start:], self.values >> start * WORD_BITS)

    def limbs(self, length: int) -> Iterator[tuple[int, "Number"]]:
        """The nonzero parts of `length` words, with their positions."""
        return ((at, limb) for at in range(0, len(self), length) if (limb := self.part(at, length)))

    def padded(self, length: int) -> list[Operand]:
        return [*self.words, *[isa.constant(0)] * (length - len(self))]


def certify(b: Builder, words: Sequence[Source | None], values: Interval) -> None:
    """Puts the range of a number into the certificate, as that of its top word."""
    if words and (top := words[-1]) is not None and (claim := Claim(*(values >> (len(words) - 1) * WORD_BITS))) != _ANY:
        b.claim(top, claim)


def certified(b: Builder, words: Sequence[Operand], values: Interval) -> Number:
    """Later steps may rely only on what the certificate can state."""
    number = Number.of(words, values.by_top_word(WORD_BITS))
    certify(b, number.words, values)
    return number


def element(b: Builder, name: str, field: Representation | Polynomials) -> Number:
    """The element that a parameter points to."""
    return Number.of(b.array(name, field.words), field.element)


def table(name: str, entries: Sequence[int], entry_bytes: int = 2) -> Constant:
    value = sum(entry << 8 * entry_bytes * index for index, entry in enumerate(entries))
    return Constant(name, value, len(entries) * entry_bytes // 2)


def times_constant(b: Builder, constant: int, words: Sequence[Source]) -> list[Register]:
    """By doubling and adding. The product must fit in as many words."""
    product = [b.load(word) for word in words]
    for bit in f"{constant:b}"[1:]:
        b.double(product)
        if bit == "1":
            b.ripple(words, product)
    return product


def spread_byte(b: Builder, byte: Source) -> Register:
    """A word with the byte's bits in its even places."""
    word = b.load(byte, byte=True)
    for distance, mask in ((4, 0x0F0F), (2, 0x3333), (1, 0x5555)):
        shifted = b.load(word)
        b.double([shifted], times=distance)
        b.emit(isa.XOR, shifted, word)
        b.emit(isa.AND, mask, word)
    return word


class Chain:
    """A long sum that is added in parts. Between them its carry waits in a register, for two cycles in all."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self.carry: Register | None = None

    def resume(self) -> bool:
        """Says whether an earlier part has left a carry, which is then in the flag."""
        return bool(self.carry and self._b.shift_right(self.carry))

    def suspend(self) -> Register:
        self.carry = self.carry or self._b.load(0)
        self._b.emit(isa.ADDC, 0, self.carry)
        return self.carry

    def add(self, sources: Sequence[Source], words: Sequence[Location], *, is_last: bool = False) -> None:
        """The last part leaves its carry in the flag."""
        has_carry = self.resume()
        for index, (source, word) in enumerate(zip(sources, words, strict=True)):
            self._b.emit(link_of_chain(index == 0 and not has_carry), source, word)
        if not is_last:
            self.suspend()


def adjust(b: Builder, words: Sequence[Location], amount: int, mask: Operand, *, if_set: bool) -> None:
    """words += amount, if the mask is set or else if it is clear."""
    b.claim(mask, MASK)
    amounts, given = split_words(abs(amount), len(words)), b.load(mask)
    all_ones, skip = (given, b.inverted(given)) if if_set else (b.inverted(given), given)
    for index, (value, word) in enumerate(zip(amounts, words, strict=True)):
        source: Source = 0
        if value == WORD_MASK and amounts.count(WORD_MASK) > 1:
            source = all_ones
        elif value:
            source = b.unless(skip, value)
        b.emit(link_of_chain(index == 0, subtract=amount < 0), source, word)


def held_in_registers(out: Sequence[Location], count: int) -> list[Location]:
    """A place for a result that needs a second pass: `out`, but with variables for its top `count` words."""
    kept = max(len(out) - count, 0)
    return [*out[:kept], *(Register() for _ in out[kept:])]
