"""The parts that a secret scalar is recoded in, and where their sums can meet an exception of the addition formula.

An addition fails just when the sum so far is 0, the entry or its negative. Each of these, as a vector of integer
multipliers, is odd and so not 0. So it can be the neutral element only if it is long enough to lie in the lattice of
the vectors that stand for 0.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import product

Vector = tuple[int, int]


@dataclass(frozen=True)
class Whole:
    """k or k - n, whichever is odd."""

    order: int
    count = 1
    reach = Fraction(1)  # how many basis vectors from the origin the parts may lie

    @property
    def bits(self) -> int:
        return self.order.bit_length()

    @property
    def unit(self) -> Fraction:
        """How many basis vectors a change of 1 in every part can amount to."""
        return Fraction(1, self.order)


@dataclass(frozen=True)
class Split:
    """Two halves with k0 + k1 * eigenvalue = k modulo n, as fg_split.inc finds them. The first is odd."""

    order: int
    basis: tuple[Vector, Vector]  # directed so that (k, 0) holds a positive multiple of each
    shift: int  # of the reciprocals
    second_parity: int = 1
    count = 2

    @classmethod
    def of(cls, order: int, eigenvalue: int, shift: int) -> "Split":
        long, short = (order, 0), (-eigenvalue, 1)
        while True:  # Lagrange's reduction
            times = round(Fraction(_dot(long, short), _dot(short, short)))
            long = (long[0] - times * short[0], long[1] - times * short[1])
            if _dot(long, long) >= _dot(short, short):
                break
            long, short = short, long
        determinant = short[0] * long[1] - short[1] * long[0]
        return cls(order, (_directed(short, long[1] * determinant), _directed(long, -short[1] * determinant)), shift)

    @property
    def reciprocals(self) -> list[int]:
        return [round(Fraction(abs(y) << self.shift, self.order)) for _, y in reversed(self.basis)]

    def parities(self, k: int) -> tuple[int, ...]:
        """The parities that the two quotients need, so that the halves get the parities that they must have."""
        (x1, y1), (x2, y2) = self.basis
        halves = {((k - a * x1 - b * x2) % 2, (a * y1 + b * y2) % 2): (a, b) for a, b in product((0, 1), repeat=2)}
        return halves[1, self.second_parity]

    def halves(self, k: int) -> Vector:
        estimates = (k * reciprocal >> self.shift for reciprocal in self.reciprocals)
        a, b = (
            estimate + (estimate ^ parity) % 2 for estimate, parity in zip(estimates, self.parities(k), strict=True)
        )
        (x1, y1), (x2, y2) = self.basis
        return k - a * x1 - b * x2, -a * y1 - b * y2

    @property
    def reach(self) -> Fraction:
        """A quotient is off by up to 1 for its parity, and by the error of its reciprocal."""
        return 1 + Fraction(self.order, 2 << self.shift)

    @property
    def bits(self) -> int:
        return max(int(self.reach * (abs(a) + abs(b))) for a, b in zip(*self.basis, strict=True)).bit_length()

    @property
    def unit(self) -> Fraction:
        return Fraction(max(abs(x) + abs(y) for x, y in self.basis), self.order)


def risky_steps(parts: Whole | Split, steps: int, step_bits: int, rows: int) -> int:
    """How many of the last steps can meet an exception.

    Step i adds terms at the positions from i * `step_bits`, in each row; `rows` is the sum of the rows' weights.
    """

    def is_safe(step: int) -> bool:
        unfinished = rows << (step + 1) * step_bits  # bounds the terms still to come, and the entry
        return parts.reach + 2 * unfinished * parts.unit <= 1 << step * step_bits

    return max((step + 1 for step in range(steps) if not is_safe(step)), default=0)


def _dot(a: Vector, b: Vector) -> int:
    return a[0] * b[0] + a[1] * b[1]


def _directed(vector: Vector, sign: int) -> Vector:
    return vector if sign >= 0 else (-vector[0], -vector[1])
