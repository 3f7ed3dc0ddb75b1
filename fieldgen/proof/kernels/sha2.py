"""The compression functions of FIPS 180-4, on integers or on terms. The generator shares no number with this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

from gmpy2 import iroot

from fieldgen.machine.terms import Value, field

STATE_WORDS, BLOCK_WORDS = 8, 16

Amounts = tuple[int, int, int]
Reduction = Callable[[str, Value], Value]  # from a word's name and its sum, that sum modulo 2^bits


@dataclass(frozen=True)
class Sha2:
    name: str
    bits: int  # of a word
    rounds: int
    big_sigmas: tuple[Amounts, Amounts]  # three rotations each
    small_sigmas: tuple[Amounts, Amounts]  # two rotations and a shift each

    def compress(self, state: Sequence[Value], block: Sequence[Value], reduced: Reduction) -> list[Value]:
        """Sections 6.2.2 and 6.4.2. It gives the next state."""
        w = list(block)
        for t in range(BLOCK_WORDS, self.rounds):
            total = self._small_sigma(1, w[t - 2]) + w[t - 7] + self._small_sigma(0, w[t - 15]) + w[t - 16]
            w.append(reduced(f"word {t} of the schedule", total))
        a, b, c, d, e, f, g, h = state
        for t, k in enumerate(self._constants):
            choice = (e & f) ^ (((1 << self.bits) - 1 - e) & g)
            majority = (a & b) ^ (a & c) ^ (b & c)
            t1 = h + self._big_sigma(1, e) + choice + k + w[t]
            t2 = self._big_sigma(0, a) + majority
            h, g, f, e = g, f, e, reduced(f"e after round {t}", d + t1)
            d, c, b, a = c, b, a, reduced(f"a after round {t}", t1 + t2)
        pairs = enumerate(zip(state, (a, b, c, d, e, f, g, h), strict=True))
        return [reduced(f"word {index} of the new state", old + new) for index, (old, new) in pairs]

    @cached_property
    def _constants(self) -> list[int]:
        """Sections 4.2.2 and 4.2.3: the first bits of the fractional parts of the cube roots of the first primes."""
        primes = (n for n in count(2) if all(n % divisor for divisor in range(2, n)))
        return [int(iroot(prime << 3 * self.bits, 3)[0]) % (1 << self.bits) for prime in islice(primes, self.rounds)]

    def _big_sigma(self, which: int, x: Value) -> Value:
        first, second, third = self.big_sigmas[which]
        return self._rotated(x, first) ^ self._rotated(x, second) ^ self._rotated(x, third)

    def _small_sigma(self, which: int, x: Value) -> Value:
        first, second, shift = self.small_sigmas[which]
        return self._rotated(x, first) ^ self._rotated(x, second) ^ (x >> shift)

    def _rotated(self, x: Value, amount: int) -> Value:
        return (x >> amount) + (field(x, 0, amount) << self.bits - amount)


# Sections 4.1.2 and 4.1.3.
SHA256 = Sha2("SHA-256", 32, 64, ((2, 13, 22), (6, 11, 25)), ((7, 18, 3), (17, 19, 10)))
SHA512 = Sha2("SHA-512", 64, 80, ((28, 34, 39), (14, 18, 41)), ((1, 8, 7), (19, 61, 6)))
