"""Validates the `curve` block over a prime field."""

from collections.abc import Iterator
from itertools import count

from fieldgen.sets.algebra import Affine, Cubic, Element
from fieldgen.sets.forms import EQUATIONS, PRIME_EQUATIONS, read_coefficients, read_form
from fieldgen.sets.group import read_cofactor, read_order
from fieldgen.sets.model import Curve, EdwardsCurve, MontgomeryCurve, Point, WeierstrassCurve
from fieldgen.sets.numbers import Numbers
from fieldgen.sets.schema import CurveBlock


def read_curve(block: CurveBlock, numbers: Numbers) -> Curve:
    form, p = read_form(block, PRIME_EQUATIONS), numbers.prime
    a, b = read_coefficients(block, form, numbers.element)
    generator = numbers.point(block.generator)

    if _is_singular(form, a, b, p):
        raise block.error(f"the curve {EQUATIONS[form]} is singular with these coefficients; check them and the form")
    if not is_on_curve(form, a, b, generator, p):
        raise block.generator.error(
            f"the generator is not on the curve {EQUATIONS[form]}; check its x and y, the coefficients and the prime"
        )
    cubic, base = as_cubic(form, a, b, generator, p)
    if base is None:
        raise block.generator.error("the generator is the neutral element; give a point of prime order")
    order = read_order(block, numbers, p, lambda k: cubic.annihilates(k, base))
    cofactor = read_cofactor(block, numbers, p, order, _sample(cubic, p), cubic.annihilates)
    kind = EdwardsCurve if form == "edwards" else MontgomeryCurve if form == "montgomery" else WeierstrassCurve
    return kind(generator, order, cofactor, a, b)


def is_on_curve(form: str, a: int, b: int, point: Point, p: int) -> bool:
    """Here and below, b is the second coefficient: d on an Edwards curve."""
    x, y = point
    if form == "weierstrass":
        return (x**3 + a * x + b - y * y) % p == 0
    if form == "montgomery":
        return (x**3 + a * x * x + x - b * y * y) % p == 0
    return (a * x * x + y * y - 1 - b * x * x * y * y) % p == 0


def _is_singular(form: str, a: int, b: int, p: int) -> bool:
    discriminant = {"weierstrass": 4 * a**3 + 27 * b * b, "montgomery": b * (a * a - 4), "edwards": a * b * (a - b)}
    return discriminant[form] % p == 0


def as_cubic(form: str, a: int, b: int, point: Point, p: int) -> tuple[Cubic, Affine]:
    """The equivalent cubic, and the point's image on it."""

    def cubic(a2: int, a4: int, a6: int) -> Cubic:
        return Cubic(Element(a2, 0, p), Element(a4, 0, p), Element(a6, 0, p))

    x, y = point
    if form == "weierstrass":
        return cubic(0, a, b), (Element(x, 0, p), Element(y, 0, p))
    if form == "montgomery":
        return cubic(a * b, b * b, 0), (Element(b * x, 0, p), Element(b * b * y, 0, p))
    curve = cubic(2 * (a + b), (a - b) ** 2, 0)
    if x == 0:  # the map has no formula for the neutral element and the point of order 2
        return curve, None if y == 1 else (Element(0, 0, p), Element(0, 0, p))
    u = Element((a - b) * (1 + y), 0, p) / Element(1 - y, 0, p)
    return curve, (u, 2 * u / Element(x, 0, p))


def _sample(cubic: Cubic, p: int) -> Iterator[Affine]:
    """Points with a large x, which avoids the few of small order."""
    for x in count(p // 3):
        yield from cubic.points_with(cubic.element(x))[:1]
