"""The group law of every curve, for validation, tables and keys. Its time depends on the operands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from gmpy2 import mpz

from fieldgen.sets.algebra import Element, repeated
from fieldgen.sets.binary_algebra import BinaryElement, Residues
from fieldgen.sets.model import BinaryField, Curve, EdwardsCurve, ParameterSet, PrimeField

Coordinate: TypeAlias = Any  # an Element or a BinaryElement, as the curve's coefficients are
Affine: TypeAlias = tuple[Coordinate, Coordinate]  # None stands for the point at infinity


@dataclass(frozen=True)
class Cubic:
    """y^2 + a1*x*y + a3*y = x^3 + a2*x^2 + a4*x + a6, which every form of curve maps to.

    Over a prime field a1 and a3 are 0. In a `BinaryCubic` one of them is 1.
    """

    a2: Coordinate
    a4: Coordinate
    a6: Coordinate
    a1: int = 0
    a3: int = 0

    @property
    def field_size(self) -> int:
        return int(self.a6.base_field_size)

    @property
    def degree(self) -> int:
        """How many numbers below `field_size` make one coordinate."""
        return len(self.a6.numbers)

    def element(self, *numbers: int) -> Coordinate:
        return self.a6.sibling(*numbers)

    def right_side(self, x: Coordinate) -> Coordinate:
        return ((x + self.a2) * x + self.a4) * x + self.a6

    def contains(self, x: Coordinate, y: Coordinate) -> bool:
        return not y * self._other_y(x, y) + self.right_side(x)

    def points_with(self, x: Coordinate) -> list[Affine]:
        """The first of the two points has the sign 0."""
        if not (square := self.right_side(x)).is_square:
            return []
        y = square.square_root()
        return [(x, y), (x, -y)]

    def sign(self, point: Affine) -> int:
        """The bit that tells a point from its negative in SEC 1's compressed form."""
        return int(point[1].parity)

    def negate(self, point: Affine | None) -> Affine | None:
        return point and (point[0], self._other_y(*point))

    def slope(self, first: Affine, second: Affine) -> Coordinate | None:
        """The slope of the chord or the tangent, or None if that is vertical."""
        (x1, y1), (x2, y2) = first, second
        if x1 != x2:
            return (y2 - y1) / (x2 - x1)
        if not (run := y2 - self._other_y(x1, y1)):
            return None
        rise = (3 * x1 + 2 * self.a2) * x1 + self.a4
        return (rise - y1 if self.a1 else rise) / run

    def add(self, first: Affine | None, second: Affine | None) -> Affine | None:
        if first is None or second is None:
            return first or second
        if (slope := self.slope(first, second)) is None:
            return None
        x = slope * slope - self.a2 - first[0] - second[0]
        if self.a1:
            x += slope
        return x, self._other_y(x, slope * (x - first[0]) + first[1])

    def multiply(self, k: int, point: Affine | None) -> Affine | None:
        return repeated(self.add, point if k > 0 else self.negate(point), abs(k)) if k else None

    def annihilates(self, k: int, point: Affine) -> bool:
        return self.multiply(k, point) is None

    def comb_table(self, teeth: Sequence[Affine | None]) -> list[Affine | None]:
        """Entry i is the sum of the teeth. Each tooth j but the last is negated unless i has bit j."""
        entries = [teeth[-1]]
        for tooth in reversed(teeth[:-1]):
            entries = [self.add(entry, term) for entry in entries for term in (self.negate(tooth), tooth)]
        return entries

    def _other_y(self, x: Coordinate, y: Coordinate) -> Coordinate:
        return -y


class BinaryCubic(Cubic):
    """An ordinary curve has a1 = 1 and a4 = 0. A supersingular one has a3 = 1 and a2 = 0."""

    def points_with(self, x: BinaryElement) -> list[Affine]:
        """With y = c*z, y^2 + c*y = r becomes z^2 + z = r/c^2. Where c is 0 the point has order 2, and is left out."""
        c = self._y_coefficient(x)
        z = x.field.quadratic_root((self.right_side(x) / c.squared()).value) if c else None
        return [] if z is None else [(x, c * BinaryElement(root, x.field)) for root in (z, z ^ 1)]

    def sign(self, point: Affine) -> int:
        return int((point[1] / self._y_coefficient(point[0])).value & 1)

    def annihilates(self, k: int, point: Affine) -> bool:
        """Division is slow here, so this is a ladder on pairs (X, Z) with x = X/Z (López and Dahab 1999)."""

        def double(x: BinaryElement, z: BinaryElement) -> Affine:
            xx, zz = x * x, z * z
            return (xx * xx + self.a6 * zz * zz, xx * zz) if self.a1 else ((xx + self.a4 * zz).squared(), zz * zz)

        low, high = (self.element(1), self.element(0)), (point[0], self.element(1))
        for bit in f"{k:b}":
            u, v = low[0] * high[1], high[0] * low[1]
            z = (u + v).squared()
            total = point[0] * z + (u * v if self.a1 else (low[1] * high[1]).squared()), z
            low, high = (total, double(*high)) if bit == "1" else (double(*low), total)
        return not low[1]

    def _y_coefficient(self, x: BinaryElement) -> BinaryElement:
        return x if self.a1 else BinaryElement(1, x.field)

    def _other_y(self, x: BinaryElement, y: BinaryElement) -> BinaryElement:
        return y + self._y_coefficient(x)


def as_cubic(field: PrimeField | BinaryField, curve: Curve) -> tuple[Cubic, Affine | None]:
    """The equivalent cubic, and the generator's image on it."""
    zero: Coordinate = (
        Element(0, 0, mpz(field.prime))
        if isinstance(field, PrimeField)
        else BinaryElement(0, Residues(field.polynomial))
    )
    a, b, x, y = map(zero.sibling, (curve.a, curve.d if curve.form == "edwards" else curve.b, *curve.generator))
    match curve.form:
        case "weierstrass":
            return Cubic(zero, a, b), (x, y)
        case "montgomery":
            return Cubic(a * b, b * b, zero), (b * x, b * b * y)
        case "binary":
            return BinaryCubic(a, zero, b, a1=1), (x, y)
        case "supersingular":
            return BinaryCubic(zero, a, b, a3=1), (x, y)
    cubic, one = Cubic(2 * (a + b), (a - b) ** 2, zero), zero.sibling(1)
    if not x:  # The map has no formula for the neutral element and the point of order 2.
        return cubic, None if y == one else (zero, zero)
    u = (a - b) * (one + y) / (one - y)
    return cubic, (u, 2 * u / x)


def edwards_point(curve: EdwardsCurve, image: Affine) -> Affine:
    """The way back from the cubic of `as_cubic`."""
    u, v = image
    scale = u.sibling(curve.a - curve.d)
    return 2 * u / v, (u - scale) / (u + scale)


@dataclass(frozen=True)
class Subgroup:
    """The points of prime order, in which keys and tables are computed."""

    curve: Cubic
    generator: Affine
    order: int

    def multiple(self, k: int, point: Affine | None = None) -> Affine:
        """Of a member, or else of the generator. The order must not divide k."""
        product = self.curve.multiply(k, point or self.generator)
        assert product
        return product


def first_group(parameters: ParameterSet, curve: Curve | None = None) -> Subgroup:
    """The group of the set's generator, which a pairing calls G1. `curve` is another form of the set's own."""
    curve = curve or parameters.curve
    assert curve
    cubic, generator = as_cubic(parameters.field, curve)
    assert generator
    return Subgroup(cubic, generator, curve.order)


def second_group(parameters: ParameterSet) -> Subgroup:
    """G2, which lies on the twist. A symmetric pairing has none of its own, and takes G1 again."""
    if not (pairing := parameters.pairing):
        return first_group(parameters)
    assert isinstance(parameters.field, PrimeField) and parameters.curve
    p, nonresidue = parameters.field.prime, pairing.fp2_nonresidue
    zero = Element(0, 0, mpz(p), min(nonresidue, nonresidue - p, key=abs))  # A short factor makes products quicker.
    x, y = (zero.sibling(*coordinate) for coordinate in pairing.g2_generator)
    return Subgroup(Cubic(zero, zero, zero.sibling(*pairing.twist_b)), (x, y), parameters.curve.order)
