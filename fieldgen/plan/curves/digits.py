"""The digits of scalars in base 2 and in base tau, how long their strings get, and how their points are found."""

from dataclasses import dataclass
from functools import cache
from itertools import count, product
from math import ceil, isqrt, log2, sqrt
from typing import NamedTuple

from fieldgen.plan.curves.lattice import Split, Vector

_RESIDUE_BITS = 9
_MARGIN = 1.01  # covers the rounding errors in the bounds
_SIGNS_REACH = 1 / (sqrt(2) - 1)  # bounds any sum of 1 or -1 over tau, tau^2 and so on


class Recipe(NamedTuple):
    """An entry is, up to its sign, base^positions times an earlier one, plus or minus the first."""

    source: int
    positions: int
    subtracts: int
    is_negated: int


def binary_recipes(entries: int) -> list[Recipe]:
    """Entry i is 2i + 1 times the first."""
    twos = [(index & -index).bit_length() for index in range(1, entries)]
    return [Recipe(index >> positions, positions, 0, 0) for index, positions in enumerate(twos, 1)]


@dataclass(frozen=True)
class Tau:
    """Numbers (a, b) = a + b tau, where tau^2 = mu tau - 2. Their size is the root of their norm."""

    mu: int

    def norm(self, number: Vector) -> int:
        a, b = number
        return a * a + self.mu * a * b + 2 * b * b

    @property
    def residue(self) -> int:
        """The integer that tau equals modulo tau^9."""
        return next(t for t in count(0, 2) if (t * t - self.mu * t + 2) % (1 << _RESIDUE_BITS) == 0)

    def digits(self, width: int) -> list[Vector]:
        """For the odd u below 2^(width - 1), the least number that is u modulo tau^width."""
        return _digits(self, width)

    def recipes(self, width: int) -> list[Recipe]:
        built, recipes = [(1, 0)], []
        for a, b in self.digits(width)[1:]:
            for positions, source, subtracts, sign in product(range(1, width + 1), range(len(built)), (0, 1), (1, -1)):
                x, y = built[source]
                for _ in range(positions):
                    x, y = -2 * y, x + self.mu * y
                if (x + 1 - 2 * subtracts, y) == (sign * a, sign * b):
                    built.append((sign * a, sign * b))
                    recipes.append(Recipe(source, positions, subtracts, int(sign < 0)))
                    break
            else:
                raise AssertionError(f"one addition does not give the digit {a} + {b} tau")
        return recipes

    def radius(self, split: Split) -> float:
        """Bounds the size of a split scalar."""
        (a, b), (c, d) = split.basis
        return float(split.reach) * (isqrt(max(self.norm((a + s * c, -b - s * d)) for s in (1, -1))) + 1)

    def signed_positions(self, radius: float) -> int:
        """How many digits of 1 or -1 suffice, if each leaves an odd quotient.

        Every second quotient is prime to the conjugate of tau too, so its norm is odd: below 7, it is 1 or -1.
        """
        quotient_radii = (_SIGNS_REACH + radius / 2 ** (steps / 2) for steps in count())
        return next(length for length, left in enumerate(quotient_radii, 1) if left**2 * _MARGIN < 7)

    def risky_columns(self, radius: float, rows: int, columns: int, order: int) -> int:
        """How many of a comb's last columns can meet an exception. Row i has the weight tau^(i * columns)."""
        entry = sum(2 ** (row * columns / 2) for row in range(rows))
        unfinished = entry * (2 + _SIGNS_REACH)  # the terms of this column and the later ones, and the entry
        return sum((radius / 2 ** (column / 2) + unfinished) * _MARGIN >= isqrt(order) for column in range(columns))

    def sparse_positions(self, radius: float, width: int) -> int:
        """Bounds the length of a width-w NAF: each position divides by sqrt(2), and the small numbers are tried."""
        small = 1 + self._largest_digit(width) / (1 - 2 ** (-width / 2))
        return ceil(2 * log2(radius)) + 1 + max(self._length(number, width) for number in self.within(small))

    def regular_radii(self, radius: float, width: int) -> list[float]:
        """Bounds what is left of a scalar at each window. The last is so small that it must be a digit."""
        digits, radii = self.digits(width), [radius]
        signed = {*digits, *((-a, -b) for a, b in digits)}
        least_other = min(self.norm(x) for x in self.within(2 ** (width / 2)) if x[0] % 2 and x not in signed)
        while radii[-1] ** 2 * _MARGIN >= least_other:
            radii.append((radii[-1] + self._largest_digit(width)) / 2 ** ((width - 1) / 2))
        return radii

    def risky_windows(self, radii: list[float], width: int, order: int) -> int:
        """How many windows can meet an exception. That takes a number that stands for 0, whose norm n divides."""
        return sum((radius + 2 * self._largest_digit(width)) * _MARGIN >= isqrt(order) for radius in radii)

    def within(self, radius: float) -> list[Vector]:
        span = range(-ceil(radius * 1.07), ceil(radius * 1.07) + 1)  # a coordinate is at most sqrt(8/7) times the size
        return [number for number in product(span, span) if self.norm(number) <= radius * radius]

    def _largest_digit(self, width: int) -> float:
        return sqrt(max(map(self.norm, self.digits(width))))

    def _length(self, number: Vector, width: int) -> int:
        (a, b), digits, residue, length = number, self.digits(width), self.residue, 0
        while a or b:
            if a % 2:
                u = (a + b * residue + (1 << width - 1)) % (1 << width) - (1 << width - 1)
                x, y = digits[abs(u) // 2]
                a, b = (a - x, b - y) if u > 0 else (a + x, b + y)
            a, b, length = b + self.mu * a // 2, -a // 2, length + 1
        return length


@cache
def _digits(tau: Tau, width: int) -> list[Vector]:
    residue, largest_first = tau.residue, sorted(tau.within(2 ** (width / 2)), key=tau.norm, reverse=True)
    least = {(a + b * residue) % (1 << width): (a, b) for a, b in largest_first}
    return [least[u] for u in range(1, 1 << width - 1, 2)]
