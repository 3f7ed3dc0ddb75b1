"""Arithmetic over prime fields, for validation, constants and keys. Its time depends on the operands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeAlias, TypeVar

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


def parity(numbers: Iterable[int]) -> int:
    """The parity of the first coefficient that is not zero, which RFC 9380 calls sgn0."""
    return next(filter(None, numbers), 0) % 2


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
    """c0 + c1*u modulo p, where u^2 = nonresidue. The prime field is the part with c1 = 0."""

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
        """Of a square in Fp2: the root whose first nonzero coefficient is even."""
        p = self.p
        root_of_norm = square_root(self.norm, p)
        for doubled in (self.c0 + root_of_norm, self.c0 - root_of_norm):
            c0_squared = doubled * pow(2, -1, p) % p
            if c0_squared and is_square(c0_squared, p):
                c0 = square_root(c0_squared, p)
                return self.sibling(c0, self.c1 * pow(2 * c0, -1, p))
        return self.sibling(0, square_root(self.c0 * pow(self.nonresidue, -1, p), p))


class AffineCurve(ABC, Generic[T]):
    """A curve whose points are pairs of coordinates of the type T. None is the point at infinity."""

    @property
    @abstractmethod
    def field_size(self) -> int: ...

    @property
    def field_bytes(self) -> int:
        return -(-(self.field_size - 1).bit_length() // 8)

    @property
    def degree(self) -> int:
        """How many numbers below `field_size` make one coordinate."""
        return 1

    @abstractmethod
    def element(self, *numbers: int) -> T: ...

    @abstractmethod
    def numbers(self, coordinate: T) -> tuple[int, ...]: ...

    @abstractmethod
    def points_with(self, x: T) -> list[tuple[T, T]]: ...

    @abstractmethod
    def sign(self, point: tuple[T, T]) -> int:
        """The bit that tells a point from its negative in SEC 1's compressed form."""

    @abstractmethod
    def negate(self, point: tuple[T, T] | None) -> tuple[T, T] | None: ...

    @abstractmethod
    def slope(self, first: tuple[T, T], second: tuple[T, T]) -> T | None:
        """The slope of the chord or the tangent, or None if that is vertical."""

    @abstractmethod
    def add(self, first: tuple[T, T] | None, second: tuple[T, T] | None) -> tuple[T, T] | None: ...

    def multiply(self, k: int, point: tuple[T, T] | None) -> tuple[T, T] | None:
        return repeated(self.add, point if k > 0 else self.negate(point), abs(k)) if k else None


Affine: TypeAlias = tuple[Element, Element] | None


@dataclass(frozen=True)
class Cubic(AffineCurve[Element]):
    """y^2 = x^3 + a2*x^2 + a4*x + a6, which every form over a prime field maps to.

    It lies over Fp2 if its coefficients have a nonresidue, and otherwise over Fp.
    """

    a2: Element
    a4: Element
    a6: Element

    @property
    def field_size(self) -> int:
        return int(self.a6.p)

    @property
    def degree(self) -> int:
        return 2 if self.a6.nonresidue else 1

    def element(self, *numbers: int) -> Element:
        return self.a6.sibling(*numbers)

    def numbers(self, coordinate: Element) -> tuple[int, ...]:
        return coordinate.pair[: self.degree]

    def y_squared(self, x: Element) -> Element:
        return ((x + self.a2) * x + self.a4) * x + self.a6

    def points_with(self, x: Element) -> list[tuple[Element, Element]]:
        """The first of the two points has the sign 0."""
        square, p = self.y_squared(x), self.field_size
        if not is_square(square.c0 if self.degree == 1 else square.norm, p):
            return []
        y = x.sibling(square_root(square.c0, p)) if self.degree == 1 else square.square_root()
        return [(x, y), (x, -1 * y)]

    def sign(self, point: tuple[Element, Element]) -> int:
        return parity(point[1].pair)

    def negate(self, point: Affine) -> Affine:
        return point and (point[0], -1 * point[1])

    def slope(self, first: tuple[Element, Element], second: tuple[Element, Element]) -> Element | None:
        (x1, y1), (x2, y2) = first, second
        if x1 != x2:
            return (y2 - y1) / (x2 - x1)
        if not (twice_y := y1 + y2):
            return None
        factor = x1.sibling(3 * x1.c0 + 2 * self.a2.c0, 3 * x1.c1 + 2 * self.a2.c1)
        return (factor * x1 + self.a4) / twice_y

    def add(self, first: Affine, second: Affine) -> Affine:
        if first is None or second is None:
            return first or second
        if (slope := self.slope(first, second)) is None:
            return None
        x = slope * slope - first[0] - second[0]
        if self.a2:
            x -= self.a2
        return x, slope * (first[0] - x) - first[1]

    def annihilates(self, k: int, point: Affine) -> bool:
        return self.multiply(k, point) is None
