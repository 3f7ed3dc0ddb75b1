"""Arithmetic in characteristic 2, for validation, constants and keys. Its time depends on the operands."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TypeAlias

import gmpy2

from fieldgen.sets.algebra import AffineCurve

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
    """The two polynomials must both be spread, or both not."""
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
        """By Euclid's algorithm. Each remainder stays equal to its factor times the element."""
        low, low_factor, high, high_factor = element, 1, self._modulus, 0
        while low > 1:
            if (shift := high.bit_length() - low.bit_length()) < 0:
                low, low_factor, high, high_factor, shift = high, high_factor, low, low_factor, -shift
            high, high_factor = high ^ low << shift, high_factor ^ low_factor << shift
            if high == 1:
                return high_factor
        return low

    def divide(self, dividend: Spread, divisor: Spread) -> Spread:
        return self.multiply(dividend, self.invert(divisor))

    def quadratic_root(self, constant: Spread) -> Spread | None:
        """A root of z^2 + z = constant, if there is one (IEEE 1363, A.4.7)."""
        root = 0
        for weight in self._partial_traces:
            root = self.square(root) ^ (constant * weight if weight <= 1 else self.multiply(constant, weight))
        return root if self.square(root) ^ root == constant else None

    @cached_property
    def _partial_traces(self) -> list[Spread]:
        """t^2, t^2 + t^4 and so on, for a t of trace 1. In a field of odd degree t is 1, so each is 0 or 1."""
        t, random = 1, Random(0)
        while not self.trace(t):
            t = spread(random.getrandbits(self.degree))
        sums = [self.square(t)]
        while len(sums) < self.degree - 1:
            sums.append(self.square(sums[-1] ^ t))
        return sums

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


_Affine: TypeAlias = tuple[Spread, Spread] | None
_Projective: TypeAlias = tuple[Spread, Spread]  # x is X/Z, and Z is 0 at infinity


@dataclass(frozen=True)
class BinaryCubic(AffineCurve[Spread]):
    """y^2 + x*y = x^3 + a*x^2 + b or, if supersingular, y^2 + y = x^3 + a*x + b."""

    field: Residues
    a: Spread
    b: Spread
    is_supersingular: bool

    @property
    def field_size(self) -> int:
        return 1 << self.field.degree

    def element(self, *numbers: int) -> Spread:
        return spread(*numbers)

    def numbers(self, coordinate: Spread) -> tuple[int, ...]:
        return (unspread(coordinate),)

    def points_with(self, x: Spread) -> list[tuple[Spread, Spread]]:
        """With y = c*z, y^2 + c*y = r becomes z^2 + z = r/c^2. Where c is 0 the point has order 2, and is left out."""
        field, c = self.field, self._y_coefficient(x)
        z = field.quadratic_root(field.divide(self._right_side(x), field.square(c))) if c else None
        return [] if z is None else [(x, field.multiply(c, root)) for root in (z, z ^ 1)]

    def sign(self, point: tuple[Spread, Spread]) -> int:
        return int(self.field.divide(point[1], self._y_coefficient(point[0])) & 1)

    def negate(self, point: _Affine) -> _Affine:
        return point and (point[0], point[1] ^ self._y_coefficient(point[0]))

    def slope(self, first: tuple[Spread, Spread], second: tuple[Spread, Spread]) -> Spread | None:
        field, (x1, y1), (x2, y2) = self.field, first, second
        if x1 != x2:
            return field.divide(y1 ^ y2, x1 ^ x2)
        if first == self.negate(second):
            return None
        return field.square(x1) ^ self.a if self.is_supersingular else x1 ^ field.divide(y1, x1)

    def add(self, first: _Affine, second: _Affine) -> _Affine:
        if first is None or second is None:
            return first or second
        if (slope := self.slope(first, second)) is None:
            return None
        x = self.field.square(slope) ^ first[0] ^ second[0] ^ (0 if self.is_supersingular else slope ^ self.a)
        return self.negate((x, self.field.multiply(slope, first[0] ^ x) ^ first[1]))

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
        """The x of scattered points, the same on every run."""
        random = Random(0)
        while True:
            x = spread(random.randrange(1, self.field_size))
            if self.points_with(x):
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
