"""The groups that a pairing takes its points from, with their encodings and hashes."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import count, islice
from typing import Any

from fieldgen.interface.functions import Status
from fieldgen.reference.curves import Supersingular
from fieldgen.reference.integers import repeated
from fieldgen.reference.pairings.fields import Quadratic
from fieldgen.reference.schemes import require

Point = tuple[Any, Any] | None  # None is the point at infinity

SECURITY_BITS, BLOCK_BYTES, MOST_BLOCKS = 128, 32, 255
_COMPRESSED, _INFINITE, _LARGE = 0x80, 0x40, 0x20  # Zcash's flags


def expand(message: bytes, tag: bytes, blocks: int) -> Iterator[bytes]:
    """RFC 9380's expand_message_xmd with SHA-256. It goes on past the blocks that it announces."""
    require(0 < len(tag) < 256, Status.LENGTH)
    tag += bytes([len(tag)])
    first = hashlib.sha256(bytes(64) + message + (BLOCK_BYTES * blocks).to_bytes(2) + b"\0" + tag).digest()
    block = bytes(BLOCK_BYTES)
    for counter in count(1):
        mixed = (int.from_bytes(first) ^ int.from_bytes(block)).to_bytes(BLOCK_BYTES)
        yield (block := hashlib.sha256(mixed + bytes([counter % 256]) + tag).digest())


def blocks_for(bits: int) -> int:
    return -(-(bits + SECURITY_BITS) // (8 * BLOCK_BYTES))


@dataclass
class Group(ABC):
    generator: Point
    order: int
    field_size: int
    degree: int  # of its coordinates over that field
    is_zcash: bool
    clear_cofactor: Callable[[Point], Point]

    @abstractmethod
    def add(self, first: Point, second: Point) -> Point: ...

    @abstractmethod
    def negate(self, point: Point) -> Point: ...

    @abstractmethod
    def with_x(self, x: Any) -> Point:
        """Either point that has it, if there is one."""

    @abstractmethod
    def element(self, numbers: Sequence[int]) -> Any: ...

    @abstractmethod
    def numbers(self, element: Any) -> list[int]: ...

    @property
    def field_bits(self) -> int:
        return (self.field_size - 1).bit_length()

    @property
    def field_bytes(self) -> int:
        return -(-self.field_bits // 8)

    def multiply(self, k: int, point: Point) -> Point:
        return repeated(self.add, None, point if k >= 0 else self.negate(point), abs(k))

    def parity(self, y: Any) -> int:
        """RFC 9380's sgn0."""
        return next(filter(None, self.numbers(y)), 0) % 2

    def sign(self, y: Any) -> int:
        if self.is_zcash:
            return int(2 * next(filter(None, self.numbers(y)[::-1]), 0) > self.field_size)
        return self.parity(y)

    def plain(self, point: Point) -> bytes:
        """The coordinates in the order of the C struct."""
        assert point
        return b"".join(number.to_bytes(self.field_bytes) for element in point for number in self.numbers(element))

    def from_plain(self, data: bytes) -> Point:
        numbers = self._split(data)
        return self.element(numbers[: self.degree]), self.element(numbers[self.degree :])

    def encode(self, point: Point, *, compressed: bool = False) -> bytes:
        assert point
        coordinates, step = point[:1] if compressed else point, -1 if self.is_zcash else 1
        numbers = [number for element in coordinates for number in self.numbers(element)[::step]]
        body, sign = b"".join(number.to_bytes(self.field_bytes) for number in numbers), self.sign(point[1])
        if self.is_zcash:
            flags = (_COMPRESSED | _LARGE if sign else _COMPRESSED) if compressed else 0
            return bytes([body[0] | flags]) + body[1:]
        return bytes([2 + sign if compressed else 4]) + body

    def decode(self, data: bytes) -> Point:
        size, prefix = self.degree * self.field_bytes, int(not self.is_zcash)
        require(len(data) in (prefix + size, prefix + 2 * size), Status.LENGTH)
        compressed = len(data) == prefix + size
        if self.is_zcash:
            require(not data[0] & _INFINITE, Status.POINT)
            require(data[0] & 0xE0 in ((_COMPRESSED, _COMPRESSED | _LARGE) if compressed else (0,)), Status.ENCODING)
            sign, body = int(data[0] & _LARGE > 0), bytes([data[0] & 0x1F]) + data[1:]
        else:
            require(data[0] in ((2, 3) if compressed else (4,)), Status.ENCODING)
            sign, body = data[0] % 2, data[1:]
        require(max(numbers := self._split(body)) < self.field_size, Status.ENCODING)
        starts, step = range(0, len(numbers), self.degree), -1 if self.is_zcash else 1
        x, *y = (self.element(numbers[start : start + self.degree][::step]) for start in starts)
        found = [point for point in (self.with_x(x), self.negate(self.with_x(x))) if point]
        found = [point for point in found if (self.sign(point[1]) == sign if compressed else [point[1]] == y)]
        require(found and not self.multiply(self.order, found[0]), Status.POINT)
        return found[0]

    def hash(self, message: bytes, tag: bytes) -> Point:
        """Tries one x after another. The first bit of its blocks chooses y."""
        blocks = expand(message, tag, MOST_BLOCKS)
        while True:
            x, sign = self._draw(blocks)
            if point := self.with_x(x):
                point = point if self.parity(point[1]) == sign else self.negate(point)
                if point := self.clear_cofactor(point):
                    return point

    def misses_first_x(self, message: bytes, tag: bytes) -> bool:
        return not self.with_x(self._draw(expand(message, tag, MOST_BLOCKS))[0])

    def _draw(self, blocks: Iterator[bytes]) -> tuple[Any, int]:
        drawn = [b"".join(islice(blocks, blocks_for(self.field_bits))) for _ in range(self.degree)]
        return self.element([int.from_bytes(data) % self.field_size for data in drawn]), drawn[0][0] >> 7

    def _split(self, data: bytes) -> list[int]:
        return [int.from_bytes(data[at : at + self.field_bytes]) for at in range(0, len(data), self.field_bytes)]


@dataclass
class PrimeGroup(Group):
    """On y^2 = x^3 + b, over Fp or Fp2."""

    b: Quadratic
    isogenous: Sequence[Quadratic]  # a, b, z and scale, if hashing is RFC 9380's
    kernel: Sequence[Quadratic]
    numerator: Sequence[Quadratic]

    def slope(self, first: Any, second: Any) -> Quadratic:
        (x1, y1), (x2, y2) = first, second
        slope: Quadratic = 3 * x1 * x1 / (2 * y1) if x1 == x2 else (y2 - y1) / (x2 - x1)
        return slope

    def add(self, first: Point, second: Point) -> Point:
        if not (first and second):
            return first or second
        if first[0] == second[0] and not first[1] + second[1]:
            return None
        slope = self.slope(first, second)
        x = slope * slope - first[0] - second[0]
        return x, slope * (first[0] - x) - first[1]

    def negate(self, point: Point) -> Point:
        return point and (point[0], -1 * point[1])

    def with_x(self, x: Any) -> Point:
        y = (x * x * x + self.b).root(self.degree)
        return None if y is None else (x, y)

    def element(self, numbers: Sequence[int]) -> Quadratic:
        return self.b.of(*numbers)

    def numbers(self, element: Any) -> list[int]:
        return [int(element.c0), int(element.c1)][: self.degree]

    def hash(self, message: bytes, tag: bytes) -> Point:
        if not self.isogenous:
            return super().hash(message, tag)
        blocks = expand(message, tag, 2 * self.degree * blocks_for(self.field_bits))
        return self.clear_cofactor(self.add(*(self._map(self._draw(blocks)[0]) for _ in range(2))))

    def _map(self, u: Quadratic) -> Point:
        """RFC 9380, 6.6.2 and 6.6.3."""
        (a, b, z, scale), one = self.isogenous, u.of(1)
        t = z * u * u
        first = -1 * b / a * (one + one / (t * t + t)) if t * t + t else b / (z * a)
        x, y = next((x, y) for x in (first, t * first) if (y := ((x * x + a) * x + b).root(self.degree)) is not None)
        y = y if self.parity(y) == self.parity(u) else -1 * y
        (n, n_slope), (d, d_slope) = (_value_and_slope(polynomial, x) for polynomial in (self.numerator, self.kernel))
        under = d * scale
        return n / (under * under), y * (n_slope * d - 2 * n * d_slope) / (under * under * under)


def _value_and_slope(polynomial: Sequence[Quadratic], x: Quadratic) -> tuple[Quadratic, Quadratic]:
    derivative = [exponent * c for exponent, c in enumerate(polynomial)][1:]
    value, slope = (reduce(lambda total, c: total * x + c, reversed(each)) for each in (polynomial, derivative))
    return value, slope


@dataclass
class BinaryGroup(Group):
    curve: Supersingular

    def add(self, first: Point, second: Point) -> Point:
        return self.curve.add(first, second)

    def negate(self, point: Point) -> Point:
        return self.curve.negate(point)

    def with_x(self, x: Any) -> Point:
        return self.curve.decompress(x, 0)

    def element(self, numbers: Sequence[int]) -> int:
        return numbers[0]

    def numbers(self, element: Any) -> list[int]:
        return [element]
