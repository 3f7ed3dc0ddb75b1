"""The arithmetic in characteristic 2 that validation needs, in variable time."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import TypeAlias

import gmpy2

# A polynomial with each coefficient in a slot of its own, so wide that an integer product never carries from one to
# the next. GMP then multiplies polynomials far faster than a Python loop could. Addition is still ^, and 1 is still 1.
Spread: TypeAlias = int
_SLOT = 10  # bits, enough for degrees up to 1022


def spread(polynomial: int) -> Spread:
    packed: Spread = gmpy2.pack([int(bit) for bit in reversed(f"{polynomial:b}")], _SLOT)
    return packed


def unspread(polynomial: Spread) -> int:
    return int("".join(map(str, reversed(gmpy2.unpack(polynomial, _SLOT)))), 2)


def _divide(dividend: Spread, divisor: Spread) -> tuple[Spread, Spread]:
    quotient = 0
    while (shift := dividend.bit_length() - divisor.bit_length()) >= 0:
        quotient ^= 1 << shift
        dividend ^= divisor << shift
    return quotient, dividend


def remainder(dividend: int, divisor: int) -> int:
    """Of two polynomials that are both spread, or both not."""
    return _divide(dividend, divisor)[1]


def _gcd(first: Spread, second: Spread) -> Spread:
    while second:
        first, second = second, remainder(first, second)
    return first


class Residues:
    """The polynomials over GF(2) modulo one of them: a field, if that one is irreducible."""

    def __init__(self, modulus: int) -> None:
        self.degree = modulus.bit_length() - 1
        self._modulus = spread(modulus)
        self._parities = spread(4**self.degree - 1)
        self._reciprocal = _divide(spread(4**self.degree), self._modulus)[0]

    def multiply(self, first: Spread, second: Spread) -> Spread:
        """Barrett's reduction is exact for polynomials, and its cost does not depend on where the terms lie."""
        width = _SLOT * self.degree
        product = first * second & self._parities
        quotient = (product >> width) * self._reciprocal >> width & self._parities
        return product ^ (quotient * self._modulus & self._parities)

    def square(self, element: Spread) -> Spread:
        return self.multiply(element, element)

    def invert(self, element: Spread) -> Spread:
        inverse = 1
        for _ in range(self.degree - 1):
            inverse = self.square(self.multiply(inverse, element))
        return inverse

    def trace(self, element: Spread) -> int:
        total = 0
        for _ in range(self.degree):
            total = self.square(total) ^ element
        return total

    def is_field(self) -> bool:
        """Rabin's test: the modulus divides z^(2^m) - z, and is coprime to z^(2^d) - z for each proper divisor d."""
        power = z = spread(0b10)
        for d in range(1, self.degree):
            power = self.square(power)
            if self.degree % d == 0 and _gcd(self._modulus, power ^ z) != 1:
                return False
        return self.square(power) == z


_Projective: TypeAlias = tuple[Spread, Spread]  # x is X/Z, and Z is 0 at infinity


@dataclass(frozen=True)
class BinaryCubic:
    """y^2 + x*y = x^3 + a*x^2 + b or, if supersingular, y^2 + y = x^3 + a*x + b."""

    field: Residues
    a: Spread
    b: Spread
    is_supersingular: bool

    def contains(self, x: Spread, y: Spread) -> bool:
        return self.field.multiply(y, y ^ self._y_coefficient(x)) == self._right_side(x)

    def annihilates(self, k: int, x: Spread) -> bool:
        """Whether k times a point with this x is neutral, by a ladder that never divides (López and Dahab 1999)."""
        low, high = (1, 0), (x, 1)
        for bit in f"{k:b}":
            total = self._add(low, high, difference=x)
            low, high = (total, self._double(high)) if bit == "1" else (self._double(low), total)
        return not low[1]

    def sample(self) -> Iterator[Spread]:
        """The x of scattered points, the same on every run. y^2 + c*y = r has a root if r/c^2 has trace 0."""
        field, random = self.field, Random(0)
        while True:
            x = spread(random.randrange(1, 2**field.degree))
            divisor = field.square(self._y_coefficient(x))
            if not field.trace(field.multiply(self._right_side(x), field.invert(divisor))):
                yield x

    def _y_coefficient(self, x: Spread) -> Spread:
        return 1 if self.is_supersingular else x

    def _right_side(self, x: Spread) -> Spread:
        multiply, xx = self.field.multiply, self.field.square(x)
        return (multiply(xx ^ self.a, x) if self.is_supersingular else multiply(x ^ self.a, xx)) ^ self.b

    def _add(self, first: _Projective, second: _Projective, difference: Spread) -> _Projective:
        multiply, square = self.field.multiply, self.field.square
        (x1, z1), (x2, z2) = first, second
        u, v = multiply(x1, z2), multiply(x2, z1)
        z = square(u ^ v)
        return multiply(difference, z) ^ (square(multiply(z1, z2)) if self.is_supersingular else multiply(u, v)), z

    def _double(self, point: _Projective) -> _Projective:
        multiply, square = self.field.multiply, self.field.square
        xx, zz = map(square, point)
        if self.is_supersingular:
            return square(xx ^ multiply(self.a, zz)), square(zz)
        return square(xx) ^ multiply(self.b, square(zz)), multiply(xx, zz)
