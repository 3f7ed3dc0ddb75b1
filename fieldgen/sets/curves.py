"""Validates the `curve` block: equation, generator, order and cofactor."""

from itertools import count, islice
from math import isqrt

import gmpy2

from fieldgen.sets.algebra import Affine, Cubic, Element, is_square, square_root
from fieldgen.sets.model import Curve, EdwardsCurve, MontgomeryCurve, Point, WeierstrassCurve
from fieldgen.sets.numbers import Numbers
from fieldgen.sets.schema import PRIME_FIELDS_ONLY, CurveBlock

EQUATIONS = {
    "weierstrass": "y^2 = x^3 + a*x + b",
    "montgomery": "b*y^2 = x^3 + a*x^2 + x",
    "edwards": "a*x^2 + y^2 = 1 + d*x^2*y^2",
}
_BINARY_FORMS = ("binary", "supersingular")
_COFACTOR_WITNESSES = 8


def read_curve(block: CurveBlock, numbers: Numbers) -> Curve:
    if block.form.text.lower() in _BINARY_FORMS:
        raise block.form.error(f"this form needs a binary field, and {PRIME_FIELDS_ONLY}; use {', '.join(EQUATIONS)}")
    form, p = block.form.choice(EQUATIONS), numbers.prime
    a, b = _coefficients(block, form, numbers)
    generator = numbers.point(block.generator)

    if _is_singular(form, a, b, p):
        raise block.error(f"the curve {EQUATIONS[form]} is singular with these coefficients; check them and the form")
    if not is_on_curve(form, a, b, generator, p):
        raise block.generator.error(
            f"the generator is not on the curve {EQUATIONS[form]}; check its x and y, the coefficients and the prime"
        )
    cubic, base = _as_cubic(form, a, b, generator, p)
    order = _order(block, numbers, cubic, base)
    cofactor = _cofactor(block, numbers, cubic, order)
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


def _coefficients(block: CurveBlock, form: str, numbers: Numbers) -> tuple[int, int]:
    name, second, foreign = ("d", block.d, block.b) if form == "edwards" else ("b", block.b, block.d)
    if foreign:
        raise foreign.error(f"the curve {EQUATIONS[form]} has no such coefficient; give a and {name}")
    if not block.a or not (second or form == "montgomery"):
        raise block.error(f"curve has no {name if block.a else 'a'}, which {EQUATIONS[form]} needs; add it")
    return numbers.element(block.a), numbers.element(second) if second else 1


def _is_singular(form: str, a: int, b: int, p: int) -> bool:
    discriminant = {"weierstrass": 4 * a**3 + 27 * b * b, "montgomery": b * (a * a - 4), "edwards": a * b * (a - b)}
    return discriminant[form] % p == 0


def _as_cubic(form: str, a: int, b: int, point: Point, p: int) -> tuple[Cubic, Affine]:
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


def _order(block: CurveBlock, numbers: Numbers, cubic: Cubic, generator: Affine) -> int:
    order = numbers.integer(block.order)
    way_out = "give the prime order of the generator, without the cofactor"
    if generator is None:
        raise block.generator.error("the generator is the neutral element; give a point of prime order")
    if order > _hasse_interval(numbers.prime)[1]:
        raise block.order.error(f"the order is too large for any curve over this field; {way_out}")
    if order < 3 or not gmpy2.is_prime(order):
        raise block.order.error(f"the order is not prime, or is 2; {way_out}")
    if cubic.multiply(order, generator) is not None:
        raise block.order.error(f"this is not the order of the generator; {way_out}")
    return order


def _cofactor(block: CurveBlock, numbers: Numbers, cubic: Cubic, order: int) -> int:
    p = numbers.prime
    fewest, most = _hasse_interval(p)
    lowest, highest = -(-fewest // order), most // order
    if not block.cofactor:
        if lowest != highest:
            raise block.error("curve has no cofactor, and its order is too small to imply one; add it")
        return lowest
    cofactor = numbers.integer(block.cofactor)
    if not lowest <= cofactor <= highest:
        way_out = f"it must be {lowest}" if lowest == highest else "give the number of points divided by the order"
        raise block.cofactor.error(f"order * cofactor is no possible number of points (Hasse's bound); {way_out}")
    if lowest != highest:
        # The bound leaves a choice, so try the count on some points. Large x avoid the few of small order.
        xs = (x for i in count(p // 3) if is_square(cubic.y_squared(x := Element(i, 0, p)).c0, p))
        for x in islice(xs, _COFACTOR_WITNESSES):
            if cubic.multiply(order * cofactor, (x, x.sibling(square_root(cubic.y_squared(x).c0, p)))):
                raise block.cofactor.error("the curve does not have order * cofactor points; count them again")
    return cofactor


def _hasse_interval(p: int) -> tuple[int, int]:
    return p + 1 - isqrt(4 * p), p + 1 + isqrt(4 * p)
