"""The arithmetic over prime fields that validation needs: textbook formulas, in variable time."""

from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

import gmpy2


def is_square(value: int, p: int) -> bool:
    return bool(gmpy2.legendre(value, p) >= 0)


def square_root(square: int, p: int) -> int:
    """The even root, by Cipolla's method, which has no special cases for the shape of p."""
    if square % p == 0:
        return 0
    t = next(t for t in count() if not is_square(t * t - square, p))
    root = int((Element(t, 1, p, t * t - square) ** ((p + 1) // 2)).c0)
    return p - root if root % 2 else root


class Element:
    """c0 + c1*u modulo p, where u^2 = nonresidue. The prime field is the part with c1 = 0."""

    __slots__ = ("c0", "c1", "nonresidue", "p")

    def __init__(self, c0: int, c1: int, p: int, nonresidue: int = 0) -> None:
        self.c0, self.c1, self.p, self.nonresidue = c0 % p, c1 % p, p, nonresidue

    def sibling(self, c0: int, c1: int = 0) -> "Element":
        return Element(c0, c1, self.p, self.nonresidue)

    @property
    def pair(self) -> tuple[int, int]:
        return self.c0, self.c1

    @property
    def norm(self) -> int:
        return (self.c0 * self.c0 - self.nonresidue * self.c1 * self.c1) % self.p

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Element) and self.pair == other.pair

    def __bool__(self) -> bool:
        return self.pair != (0, 0)

    def __add__(self, other: "Element") -> "Element":
        return self.sibling(self.c0 + other.c0, self.c1 + other.c1)

    def __sub__(self, other: "Element") -> "Element":
        return self.sibling(self.c0 - other.c0, self.c1 - other.c1)

    def __rmul__(self, k: int) -> "Element":
        return self.sibling(k * self.c0, k * self.c1)

    def __mul__(self, other: "Element") -> "Element":
        return self.sibling(
            self.c0 * other.c0 + self.nonresidue * self.c1 * other.c1, self.c0 * other.c1 + self.c1 * other.c0
        )

    def __truediv__(self, other: "Element") -> "Element":
        return int(gmpy2.invert(other.norm, self.p)) * (self * other.sibling(other.c0, -other.c1))

    def __pow__(self, exponent: int) -> "Element":
        result = self.sibling(1)
        for bit in f"{exponent:b}":
            result *= result
            if bit == "1":
                result *= self
        return result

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


Affine: TypeAlias = tuple[Element, Element] | None  # None is the point at infinity


@dataclass(frozen=True)
class Cubic:
    """y^2 = x^3 + a2*x^2 + a4*x + a6, which every form over a prime field maps to."""

    a2: Element
    a4: Element
    a6: Element

    def y_squared(self, x: Element) -> Element:
        return ((x + self.a2) * x + self.a4) * x + self.a6

    def add(self, first: Affine, second: Affine) -> Affine:
        if first is None or second is None:
            return first or second
        (x1, y1), (x2, y2) = first, second
        if x1 != x2:
            slope = (y2 - y1) / (x2 - x1)
        elif y1 + y2:
            slope = ((3 * x1 + 2 * self.a2) * x1 + self.a4) / (2 * y1)
        else:
            return None
        x3 = slope * slope - self.a2 - x1 - x2
        return x3, slope * (x1 - x3) - y1

    def multiply(self, k: int, point: Affine) -> Affine:
        result = None
        for bit in f"{k:b}":
            result = self.add(result, result)
            if bit == "1":
                result = self.add(result, point)
        return result

    def annihilates(self, k: int, point: Affine) -> bool:
        return self.multiply(k, point) is None
