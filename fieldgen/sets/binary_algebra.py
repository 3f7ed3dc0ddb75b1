"""Binary fields, for validation, tables and keys. Its time depends on the operands."""

from functools import cached_property
from random import Random
from typing import TypeAlias

import gmpy2

# A polynomial with each coefficient in a slot of its own, so wide that an integer product never carries from one to
# the next. GMP then multiplies polynomials far faster than a Python loop could. Addition is still ^, and 1 is still 1.
Spread: TypeAlias = int
_SLOT = 10  # bits, enough for degrees up to 1022


def spread(polynomial: int) -> Spread:
    spaced: Spread = gmpy2.mpz(("0" * (_SLOT - 1)).join(f"{polynomial:b}"), 2)
    return spaced


def unspread(polynomial: Spread) -> int:
    return int(gmpy2.digits(polynomial, 2)[::_SLOT], 2)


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
        """By Euclid's algorithm, on plain bits. Each remainder stays equal to its factor times the element."""
        high, high_factor, low, low_factor = unspread(element), 1, unspread(self._modulus), 0
        while high > 1:
            if (shift := high.bit_length() - low.bit_length()) < 0:
                low, low_factor, high, high_factor, shift = high, high_factor, low, low_factor, -shift
            high ^= low << shift
            high_factor ^= low_factor << shift
        return spread(high_factor if high else 0)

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


class BinaryElement:
    """An element of a binary field, with the operators and the attributes that curves need of an `Element`."""

    __slots__ = ("field", "value")

    def __init__(self, value: Spread, field: Residues) -> None:
        self.value, self.field = value, field

    def sibling(self, polynomial: int) -> "BinaryElement":
        return BinaryElement(spread(polynomial), self.field)

    @property
    def numbers(self) -> tuple[int, ...]:
        return (unspread(self.value),)

    @property
    def base_field_size(self) -> int:
        return 1 << self.field.degree

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BinaryElement) and self.value == other.value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __add__(self, other: "BinaryElement") -> "BinaryElement":
        return BinaryElement(self.value ^ other.value, self.field)

    __sub__ = __add__

    def __neg__(self) -> "BinaryElement":
        return self

    def __rmul__(self, k: int) -> "BinaryElement":
        return self if k % 2 else BinaryElement(0, self.field)

    def __mul__(self, other: "BinaryElement") -> "BinaryElement":
        return BinaryElement(self.field.multiply(self.value, other.value), self.field)

    def __truediv__(self, other: "BinaryElement") -> "BinaryElement":
        return self * BinaryElement(self.field.invert(other.value), self.field)

    def squared(self, times: int = 1) -> "BinaryElement":
        value = self.value
        for _ in range(times):
            value = self.field.square(value)
        return BinaryElement(value, self.field)
