"""The numbers of SHA-256 and SHA-512 (FIPS 180-4)."""

from dataclasses import dataclass
from itertools import count, islice

from gmpy2 import iroot, is_prime

from fieldgen.interface.functions import Extent, Function, Kind, Role
from fieldgen.plan.program import Constant

BLOCK_VALUES, _STATE_VALUES = 16, 8

Amounts = tuple[int, int, int]


@dataclass(frozen=True)
class Sha2:
    name: str
    value_bytes: int
    rounds: int
    sums: tuple[Amounts, Amounts]  # the rotations of a and of e
    sigmas: tuple[Amounts, Amounts]  # the schedule's; the last of each is a shift

    @property
    def function(self) -> Function:
        formula = f"Compresses a block into the {self.name.upper()} state before it. Both are big-endian."
        extent = Extent((_STATE_VALUES + BLOCK_VALUES) * self.value_bytes // 2, "halfwords")
        return Function(self.name, {"state": Kind.STATE}, formula, extents={"state": extent}, role=Role.KERNEL)

    def round_constants(self, word_bits: int) -> Constant:
        """The first bits after the point in the primes' cube roots."""
        bits, primes = 8 * self.value_bytes, islice(filter(is_prime, count(2)), self.rounds)
        value = sum(int(iroot(p << 3 * bits, 3)[0]) % (1 << bits) << i * bits for i, p in enumerate(primes))
        return Constant(f"kernel_{self.name}_constants", value, self.rounds * bits // word_bits)


SHA256 = Sha2("sha256", 4, 64, ((2, 13, 22), (6, 11, 25)), ((7, 18, 3), (17, 19, 10)))
SHA512 = Sha2("sha512", 8, 80, ((28, 34, 39), (14, 18, 41)), ((1, 8, 7), (19, 61, 6)))
