"""Curves by their textbook affine formulas."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from gmpy2 import invert, legendre, mpz

from fieldgen.reference import polynomials
from fieldgen.reference.integers import square_root

Point = tuple[int, int] | None  # None is the point at infinity


@dataclass(frozen=True)
class Curve(ABC):
    modulus: int
    a: int
    b: int
    generator: tuple[int, int]
    order: int
    cofactor: int

    @property
    def field_size(self) -> int:
        return self.modulus

    @property
    def field_bytes(self) -> int:
        return -(-(self.field_size - 1).bit_length() // 8)

    @property
    def neutral(self) -> Point:
        return None

    @abstractmethod
    def contains(self, x: int, y: int) -> bool: ...

    @abstractmethod
    def negate(self, point: Point) -> Point: ...

    @abstractmethod
    def add(self, first: Point, second: Point) -> Point: ...

    @abstractmethod
    def compress(self, x: int, y: int) -> tuple[int, int]:
        """One coordinate, and the bit that picks the other."""

    @abstractmethod
    def decompress(self, coordinate: int, bit: int) -> Point:
        """None if there is no such point."""

    @lru_cache(maxsize=512)  # noqa: B019  (many cases share a key, a secret or a nonce)
    def multiply(self, k: int, point: Point) -> Point:
        """A signed sum of the point's doublings. The digits are the bits of (3k - k) / 2, taken without borrows."""
        assert k >= 0
        total, doublings = self.neutral, self._doublings(point)
        while len(doublings) < (3 * k).bit_length() - 1:
            doublings.append(self.add(doublings[-1], doublings[-1]))
        for position, multiple in enumerate(doublings, 1):
            if digit := (3 * k >> position & 1) - (k >> position & 1):
                total = self.add(total, multiple if digit > 0 else self.negate(multiple))
        return total

    def times_generator(self, k: int) -> Point:
        return self.multiply(k % self.order, self.generator)

    @lru_cache(maxsize=64)  # noqa: B019  (a point that is checked for the subgroup is then multiplied)
    def _doublings(self, point: Point) -> list[Point]:
        """Those that `multiply` has needed so far."""
        return [point]

    def _root(self, square: int, bit: int) -> int | None:
        p = self.modulus
        if legendre(square, p) < 0:
            return None
        root = square_root(square % p, p)
        return next((y for y in (root, -root % p) if y % 2 == bit), None)


class Weierstrass(Curve):
    """y^2 = x^3 + a x + b"""

    def contains(self, x: int, y: int) -> bool:
        return (x**3 + self.a * x + self.b - y * y) % self.modulus == 0

    def negate(self, point: Point) -> Point:
        return point and (point[0], -point[1] % self.modulus)

    def add(self, first: Point, second: Point) -> Point:
        if not (first and second):
            return first or second
        if first == self.negate(second):
            return None
        (x1, y1), (x2, y2), p = first, second, mpz(self.modulus)
        slope = (3 * x1 * x1 + self.a) * invert(2 * y1, p) if x1 == x2 else (y2 - y1) * invert(x2 - x1, p)
        x3 = (slope * slope - x1 - x2) % p
        return int(x3), int((slope * (x1 - x3) - y1) % p)

    def compress(self, x: int, y: int) -> tuple[int, int]:
        return x, y % 2

    def decompress(self, coordinate: int, bit: int) -> Point:
        y = self._root(coordinate**3 + self.a * coordinate + self.b, bit)
        return None if y is None else (coordinate, y)


class Binary(Curve):
    """y^2 + x y = x^3 + a x^2 + b"""

    @property
    def field_size(self) -> int:
        return 1 << self.modulus.bit_length() - 1

    def contains(self, x: int, y: int) -> bool:
        return self._mul(y, y ^ x) == self._mul(self._mul(x, x), x ^ self.a) ^ self.b

    def negate(self, point: Point) -> Point:
        return point and (point[0], point[0] ^ point[1])

    def add(self, first: Point, second: Point) -> Point:
        if not (first and second):
            return first or second
        if first == self.negate(second):
            return None
        (x1, y1), (x2, y2) = first, second
        slope = x1 ^ self._divide(y1, x1) if x1 == x2 else self._divide(y1 ^ y2, x1 ^ x2)
        x3 = self._mul(slope, slope ^ 1) ^ x1 ^ x2 ^ self.a
        return x3, self._mul(slope, x1 ^ x3) ^ x3 ^ y1

    def compress(self, x: int, y: int) -> tuple[int, int]:
        return x, self._divide(y, x) & 1 if x else 0

    def decompress(self, coordinate: int, bit: int) -> Point:
        if (x := coordinate) == 0:
            return 0, polynomials.conjugates(self.b, self.modulus)[-1]
        z = self._solve(x ^ self.a ^ self._divide(self.b, self._mul(x, x)))
        return None if z is None else (x, self._mul(x, z & ~1 | bit))

    def _solve(self, wanted: int) -> int | None:
        """z^2 + z = wanted."""
        z = 0
        while wanted:
            if (row := self._quadratic_rows.get(wanted.bit_length())) is None:
                return None
            wanted, z = wanted ^ row[0], z ^ row[1]
        return z

    @cached_property
    def _quadratic_rows(self) -> dict[int, tuple[int, int]]:
        """z^2 + z is linear in z. These are its values in echelon form, each with its z, by their length."""
        rows: dict[int, tuple[int, int]] = {}
        for z in (1 << exponent for exponent in range(1, self.modulus.bit_length() - 1)):
            value = self._mul(z, z ^ 1)
            while row := rows.get(value.bit_length()):
                value, z = value ^ row[0], z ^ row[1]
            rows[value.bit_length()] = value, z
        return rows

    def _mul(self, a: int, b: int) -> int:
        return polynomials.remainder(polynomials.multiply(a, b), self.modulus)

    def _divide(self, a: int, b: int) -> int:
        return self._mul(a, polynomials.invert(b, self.modulus))


class Supersingular(Binary):
    """y^2 + y = x^3 + a x + b"""

    def contains(self, x: int, y: int) -> bool:
        return self._mul(y, y ^ 1) == self._cubic(x)

    def negate(self, point: Point) -> Point:
        return point and (point[0], point[1] ^ 1)

    def slope(self, first: tuple[int, int], second: tuple[int, int]) -> int:
        (x1, y1), (x2, y2) = first, second
        return polynomials.square(x1, self.modulus) ^ self.a if x1 == x2 else self._divide(y1 ^ y2, x1 ^ x2)

    def add(self, first: Point, second: Point) -> Point:
        if not (first and second):
            return first or second
        if first == self.negate(second):
            return None
        slope = self.slope(first, second)
        x = polynomials.square(slope, self.modulus) ^ first[0] ^ second[0]
        return x, self._mul(slope, first[0] ^ x) ^ first[1] ^ 1

    def compress(self, x: int, y: int) -> tuple[int, int]:
        return x, y & 1

    def decompress(self, coordinate: int, bit: int) -> Point:
        y = self._solve(self._cubic(coordinate))
        return None if y is None else (coordinate, y & ~1 | bit)

    def _cubic(self, x: int) -> int:
        return self._mul(self._mul(x, x) ^ self.a, x) ^ self.b


@dataclass(frozen=True)
class Edwards(Curve):
    """a x^2 + y^2 = 1 + b x^2 y^2, with the equivalent Montgomery curve."""

    montgomery_a: int
    u: int  # of the generator

    @property
    def neutral(self) -> Point:
        return 0, 1

    def contains(self, x: int, y: int) -> bool:
        return (self.a * x * x + y * y - 1 - self.b * x * x * y * y) % self.modulus == 0

    def negate(self, point: Point) -> Point:
        return point and (-point[0] % self.modulus, point[1])

    def add(self, first: Point, second: Point) -> Point:
        assert first and second
        (x1, y1), (x2, y2), p = first, second, mpz(self.modulus)
        t = self.b * x1 * x2 * y1 * y2 % p
        return int((x1 * y2 + x2 * y1) * invert(1 + t, p) % p), int((y1 * y2 - self.a * x1 * x2) * invert(1 - t, p) % p)

    def compress(self, x: int, y: int) -> tuple[int, int]:
        return y, x % 2

    def decompress(self, coordinate: int, bit: int) -> Point:
        y = coordinate
        x = self._root(int((y * y - 1) * invert(self.b * y * y - self.a, self.modulus)), bit)
        return None if x is None else (x, y)

    def multiply_u(self, k: int, u: int) -> int:
        """By Montgomery's (1987) formulas for u alone, which hold on the twist too. Infinity gives 0."""
        p = mpz(self.modulus)
        pair = [(1, 0), (u, 1)]
        for bit in map(int, f"{k:b}"):
            (x0, z0), (x1, z1), (x, z) = *pair, pair[bit]
            pair[1 - bit] = (x0 * x1 - z0 * z1) ** 2 % p, u * (x0 * z1 - z0 * x1) ** 2 % p
            pair[bit] = (x * x - z * z) ** 2 % p, 4 * x * z * (x * x + self.montgomery_a * x * z + z * z) % p
        x, z = pair[0]
        return int(x * invert(z, p) % p) if z else 0


def curve_from(kind: str, modulus: int, numbers: Mapping[str, str]) -> Curve:
    """The curve that a manifest's entry describes."""
    n = {name: int(value, 16) for name, value in numbers.items()}
    common = modulus, n["a"], n["b"], (n["x"], n["y"]), n["order"], n["cofactor"]
    if "u" in n:
        return Edwards(*common, n["montgomery_a"], n["u"])
    if "a3" in n:
        return Supersingular(*common)
    return Weierstrass(*common) if kind == "prime" else Binary(*common)
