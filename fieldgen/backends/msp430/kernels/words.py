"""Multi-word numbers, and the short idioms on them that every kernel uses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import WORD_BITS, WORD_MASK, Location, Operand, Register
from fieldgen.plan.interval import Interval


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


def ripple(b: Builder, sources: Sequence[Source], words: Sequence[Location], *, subtract: bool = False) -> None:
    """words += sources, or -=, in place. The carry flag is left for the caller."""
    first, later = (isa.SUB, isa.SUBC) if subtract else (isa.ADD, isa.ADDC)
    for index, (source, word) in enumerate(zip(sources, words, strict=True)):
        b.emit(later if index else first, source, word)


def double(b: Builder, words: Sequence[Location]) -> None:
    ripple(b, words, words)


def halve(b: Builder, words: Sequence[Location]) -> None:
    b.emit(isa.BIT, 0, words[-1])  # clears the carry
    for word in reversed(words):
        b.emit(isa.RRC, None, word)


def no_carry_mask(b: Builder) -> Register:
    """All ones if the carry flag is clear, as it is after a borrow, and otherwise zero."""
    mask = Register()
    b.emit(isa.SUBC, mask, mask)
    return mask


def flipped(b: Builder, word: Source, mask: Source) -> Register:
    result = b.load(word)
    b.emit(isa.XOR, mask, result)
    return result


def unless(b: Builder, mask: Source, word: Source) -> Register:
    """The word, or zero if the mask is set. BIC does it, since AND would change the carry."""
    result = b.load(word)
    b.emit(isa.BIC, mask, result)
    return result


def inverted(b: Builder, word: Source) -> Register:
    return flipped(b, word, WORD_MASK)


def positive_mask(b: Builder, word: Source) -> Register:
    """All ones unless the word's sign bit is set."""
    double(b, [b.load(word)])
    return no_carry_mask(b)


def sign_mask(b: Builder, word: Source) -> Register:
    return inverted(b, positive_mask(b, word))


def sign_and_magnitude(b: Builder, word: Source, negatives: Register) -> tuple[Register, Register]:
    """A signed word's mask and magnitude. The magnitude is added to `negatives` if the word is negative."""
    sign = sign_mask(b, size := b.load(word))
    b.emit(isa.XOR, sign, size)
    b.emit(isa.SUB, sign, size)
    b.emit(isa.AND, size, term := b.load(sign))
    b.emit(isa.ADD, term, negatives)
    return sign, size


def zero_mask(b: Builder, word: Location) -> Register:
    """All ones if the word is zero."""
    b.emit(isa.CMP, 1, word)
    return no_carry_mask(b)


def spread_byte(b: Builder, byte: Source) -> Register:
    """A word with the byte's bits in its even places."""
    word = b.load(byte, byte=True)
    for distance, mask in ((4, 0x0F0F), (2, 0x3333), (1, 0x5555)):
        shifted = b.load(word)
        for _ in range(distance):
            double(b, [shifted])
        b.emit(isa.XOR, shifted, word)
        b.emit(isa.AND, mask, word)
    return word


def adjust(b: Builder, words: Sequence[Location], amount: int, skip: Register) -> None:
    """words += amount, unless the mask `skip` is set."""
    first, later = (isa.SUB, isa.SUBC) if amount < 0 else (isa.ADD, isa.ADDC)
    amounts = split_words(abs(amount), len(words))
    all_ones = inverted(b, skip) if amounts.count(WORD_MASK) > 1 else None
    for index, (value, word) in enumerate(zip(amounts, words, strict=True)):
        source: Source = 0
        if value == WORD_MASK and all_ones:
            source = all_ones
        elif value:
            source = unless(b, skip, value)
        b.emit(later if index else first, source, word)


def held_in_registers(out: Sequence[Location], count: int) -> list[Location]:
    """A place for a result that needs a second pass: `out`, but with variables for its top `count` words."""
    kept = max(len(out) - count, 0)
    return [*out[:kept], *(Register() for _ in out[kept:])]
