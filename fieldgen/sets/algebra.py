"""Prime fields and their quadratic extensions, for validation, tables and keys. Its time depends on the operands."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, TypeVar

import gmpy2

T = TypeVar("T")


def repeated(operation: Callable[[T, T], T], base: T, times: int) -> T:
    """A positive power or multiple, three bits at a time."""
    table = [base, base]  # the first only fills the place of the digit 0
    while len(table) <= min(times, 7):
        table.append(operation(table[-1], base))
    first, *digits = map(int, f"{times:o}")
    result = table[first]
    for digit in digits:
        for _ in range(3):
            result = operation(result, result)
        if digit:
            result = operation(result, table[digit])
    return result


def polynomial_product(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    """The coefficients are elements of any one field, lowest first."""
    terms = [0 * first[0]] * (len(first) + len(second) - 1)
    for shift, factor in enumerate(second):
        if factor:  # A pairing's lines are mostly zeros.
            for place, coefficient in enumerate(first, shift):
                terms[place] += factor * coefficient
    return terms


def is_square(value: int, p: int) -> bool:
    return bool(gmpy2.legendre(value, p) >= 0)


def square_root(square: int, p: int) -> int:
    """The even root: by one power if p is 3 modulo 4, and otherwise by Cipolla's method."""
    if square % p == 0:
        return 0
    if p % 4 == 3:
        root = int(gmpy2.powmod(square, (p + 1) // 4, p))
    else:
        t = next(t for t in count() if not is_square(t * t - square, p))
        root = int((Element(t, 1, p, t * t - square) ** ((p + 1) // 2)).c0)
    return p - root if root % 2 else root


class Element:
    """c0 + c1*u modulo p, where u^2 = nonresidue. Without a nonresidue it lies in the prime field, and c1 is 0."""

    __slots__ = ("c0", "c1", "nonresidue", "p")

    def __init__(self, c0: int, c1: int, p: int, nonresidue: int = 0) -> None:
        self.c0, self.c1 = c0 % p, c1 % p
        self.p, self.nonresidue = p, nonresidue

    def sibling(self, c0: int, c1: int = 0) -> "Element":
        return Element(c0, c1, self.p, self.nonresidue)

    @property
    def pair(self) -> tuple[int, int]:
        return int(self.c0), int(self.c1)

    @property
    def numbers(self) -> tuple[int, ...]:
        """What `sibling` makes it from."""
        return self.pair if self.nonresidue else (int(self.c0),)

    @property
    def base_field_size(self) -> int:
        return int(self.p)

    @property
    def parity(self) -> int:
        """That of the first coefficient that is not zero, which RFC 9380 calls sgn0."""
        return int(self.c0 or self.c1) % 2

    @property
    def is_square(self) -> bool:
        return is_square(self.norm if self.nonresidue else self.c0, self.p)

    @property
    def norm(self) -> int:
        return (self.c0 * self.c0 - self.nonresidue * self.c1 * self.c1) % self.p

    @property
    def conjugate(self) -> "Element":
        return self.sibling(self.c0, -self.c1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Element) and self.c0 == other.c0 and self.c1 == other.c1

    def __bool__(self) -> bool:
        return bool(self.c0 or self.c1)

    def __add__(self, other: "Element") -> "Element":
        return Element(self.c0 + other.c0, self.c1 + other.c1, self.p, self.nonresidue)

    def __sub__(self, other: "Element") -> "Element":
        return Element(self.c0 - other.c0, self.c1 - other.c1, self.p, self.nonresidue)

    def __neg__(self) -> "Element":
        return self.sibling(-self.c0, -self.c1)

    def __rmul__(self, k: int) -> "Element":
        return Element(k * self.c0, k * self.c1, self.p, self.nonresidue)

    def __mul__(self, other: "Element") -> "Element":
        real = self.c0 * other.c0 + self.nonresidue * self.c1 * other.c1
        return Element(real, self.c0 * other.c1 + self.c1 * other.c0, self.p, self.nonresidue)

    def __truediv__(self, other: "Element") -> "Element":
        inverse = gmpy2.invert(other.norm, self.p)
        return self * Element(other.c0 * inverse, -other.c1 * inverse, self.p, self.nonresidue)

    def __pow__(self, exponent: int) -> "Element":
        return repeated(Element.__mul__, self, exponent) if exponent else self.sibling(1)

    def square_root(self) -> "Element":
        """Of a square: the root whose parity is 0."""
        p = self.p
        if not self.nonresidue:
            return self.sibling(square_root(self.c0, p))
        root_of_norm = square_root(self.norm, p)
        for doubled in (self.c0 + root_of_norm, self.c0 - root_of_norm):
            c0_squared = doubled * pow(2, -1, p) % p
            if c0_squared and is_square(c0_squared, p):
                c0 = square_root(c0_squared, p)
                return self.sibling(c0, self.c1 * pow(2 * c0, -1, p))
        return self.sibling(0, square_root(self.c0 * pow(self.nonresidue, -1, p), p))
