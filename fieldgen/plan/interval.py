"""Integer intervals. Every carry that a kernel leaves out is left out because an interval shows it to be zero."""

from typing import NamedTuple, Self


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    @classmethod
    def exactly(cls, value: int) -> Self:
        return cls(value, value)

    @classmethod
    def below(cls, bound: int) -> Self:
        return cls(0, bound - 1)

    def plus(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def times(self, other: "Interval") -> "Interval":
        corners = [mine * theirs for mine in self for theirs in other]
        return Interval(min(corners), max(corners))

    def scaled(self, factor: int) -> "Interval":
        low, high = self.low * factor, self.high * factor
        return Interval(low, high) if factor >= 0 else Interval(high, low)

    def __rshift__(self, bits: int) -> "Interval":
        return Interval(self.low >> bits, self.high >> bits)

    def field(self, start: int, width: int) -> "Interval":
        """The values of `width` bits from bit `start` up."""
        low, high = self >> start
        mask = (1 << width) - 1
        return Interval(low & mask, high & mask) if low >> width == high >> width else Interval(0, mask)

    def by_top_word(self, word_bits: int) -> "Interval":
        """All that is left of it if only the range of the top word is known."""
        shift = max(self.bits - 1, 0) // word_bits * word_bits
        return Interval(self.low >> shift << shift, self.high | (1 << shift) - 1)

    def within(self, other: "Interval") -> bool:
        return other.low <= self.low and self.high <= other.high

    @property
    def signed(self) -> bool:
        return self.low < 0

    @property
    def bits(self) -> int:
        """The width that holds every member, in two's complement if some are negative."""
        if self.low >= 0:
            return self.high.bit_length()
        return max(~self.low, self.high).bit_length() + 1


ZERO = Interval(0, 0)
