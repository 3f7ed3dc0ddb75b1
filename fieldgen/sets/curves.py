"""Validates the `curve` block, over a prime or a binary field."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from math import isqrt
from random import Random

import gmpy2

from fieldgen.sets.group import Affine, Cubic, as_cubic
from fieldgen.sets.model import (
    BinaryCurve,
    Curve,
    EdwardsCurve,
    MontgomeryCurve,
    PrimeField,
    SupersingularCurve,
    WeierstrassCurve,
)
from fieldgen.sets.numbers import Numbers
from fieldgen.sets.schema import CurveBlock

_PRIME_FORMS: dict[str, type[Curve]] = {kind.form: kind for kind in (WeierstrassCurve, MontgomeryCurve, EdwardsCurve)}
_BINARY_FORMS: dict[str, type[Curve]] = {kind.form: kind for kind in (BinaryCurve, SupersingularCurve)}
_COFACTOR_WITNESSES = 8


def read_curve(block: CurveBlock, numbers: Numbers) -> Curve:
    field = numbers.field
    kind = _read_form(block, is_prime=isinstance(field, PrimeField))
    a, b = _read_coefficients(block, kind, numbers)
    curve = kind(numbers.point(block.generator), 0, 0, a, b)  # The order and the cofactor are read last.
    off_curve = block.generator.error(
        f"the generator is not on the curve {kind.equation}; check its x and y, the coefficients "
        f"and the {'prime' if isinstance(field, PrimeField) else 'polynomial'}"
    )
    if isinstance(field, PrimeField):
        discriminant = {"weierstrass": 4 * a**3 + 27 * b * b, "montgomery": b * (a * a - 4), "edwards": a * b * (a - b)}
        if discriminant[kind.form] % field.prime == 0:
            raise block.error(f"the curve {kind.equation} is singular with these coefficients; check them and the form")
        if isinstance(curve, EdwardsCurve) and not has_its_generator(curve, field.prime):
            raise off_curve
    elif kind is BinaryCurve and not b:
        raise block.error(f"the curve {kind.equation} is singular when b is 0; check b and the form")
    cubic, generator = as_cubic(field, curve)
    if generator is None:
        raise block.generator.error("the generator is the neutral element; give a point of prime order")
    if not cubic.contains(*generator):
        raise off_curve
    order = _read_order(block, numbers, cubic, generator)
    return replace(curve, order=order, cofactor=_read_cofactor(block, numbers, cubic, order))


def has_its_generator(curve: EdwardsCurve, p: int) -> bool:
    """The map to a cubic is defined only on the curve, so this form has a test of its own."""
    x, y = curve.generator
    return (curve.a * x * x + y * y - 1 - curve.d * x * x * y * y) % p == 0


def _read_form(block: CurveBlock, *, is_prime: bool) -> type[Curve]:
    suitable, others = (_PRIME_FORMS, _BINARY_FORMS) if is_prime else (_BINARY_FORMS, _PRIME_FORMS)
    if other := others.get(block.form.text.lower()):
        kind, key = ("binary", "polynomial") if is_prime else ("prime", "prime")
        raise block.form.error(
            f"the form {other.form}, {other.equation}, needs a {kind} field; "
            f"give field.{key}, or use one of: {', '.join(suitable)}"
        )
    return suitable[block.form.choice(suitable)]


def _read_coefficients(block: CurveBlock, kind: type[Curve], numbers: Numbers) -> tuple[int, int]:
    name, second, foreign = ("d", block.d, block.b) if kind is EdwardsCurve else ("b", block.b, block.d)
    if foreign:
        raise foreign.error(f"the curve {kind.equation} has no such coefficient; give a and {name}")
    if not block.a or not (second or kind is MontgomeryCurve):
        raise block.error(f"curve has no {name if block.a else 'a'}, which {kind.equation} needs; add it")
    return numbers.element(block.a), numbers.element(second) if second else 1


def _read_order(block: CurveBlock, numbers: Numbers, cubic: Cubic, generator: Affine) -> int:
    order = numbers.integer(block.order)
    way_out = "give the prime order of the generator, without the cofactor"
    if order > _hasse_interval(cubic.field_size)[1]:
        raise block.order.error(f"the order is too large for any curve over this field; {way_out}")
    if order < 3 or not gmpy2.is_prime(order):
        raise block.order.error(f"the order is not prime, or is 2; {way_out}")
    if not cubic.annihilates(order, generator):
        raise block.order.error(f"this is not the order of the generator; {way_out}")
    return order


def _read_cofactor(block: CurveBlock, numbers: Numbers, cubic: Cubic, order: int) -> int:
    fewest, most = _hasse_interval(cubic.field_size)
    lowest, highest = -(-fewest // order), most // order
    if not block.cofactor:
        if lowest != highest:
            raise block.error("curve has no cofactor, and its order is too small to imply one; add it")
        return lowest
    cofactor = numbers.integer(block.cofactor)
    if not lowest <= cofactor <= highest:
        way_out = f"it must be {lowest}" if lowest == highest else "give the number of points divided by the order"
        raise block.cofactor.error(f"order * cofactor is no possible number of points (Hasse's bound); {way_out}")
    # Where the bound leaves a choice, try the count on some points.
    witnesses = islice(_scattered_points(cubic), _COFACTOR_WITNESSES)
    if lowest != highest and not all(cubic.annihilates(order * cofactor, point) for point in witnesses):
        raise block.cofactor.error("the curve does not have order * cofactor points; count them again")
    return cofactor


def _hasse_interval(size: int) -> tuple[int, int]:
    return size + 1 - isqrt(4 * size), size + 1 + isqrt(4 * size)


def _scattered_points(cubic: Cubic) -> Iterator[Affine]:
    """They are the same on every run."""
    random = Random(0)
    while True:
        yield from cubic.points_with(cubic.element(random.randrange(1, cubic.field_size)))[:1]
