"""Curves whose points are easy to count. Some are far below the shortest field that a parameter file may have."""

from itertools import product
from random import Random

import gmpy2
from sympy import factorint, primerange

from fieldgen.reference import curves
from fieldgen.sets import (
    BinaryCurve,
    BinaryField,
    MontgomeryCurve,
    ParameterSet,
    Point,
    PrimeField,
    Provenance,
    SupersingularCurve,
    WeierstrassCurve,
)


def points_of(curve):
    found = (curve.decompress(x, bit) for x, bit in product(range(curve.field_size), (0, 1)))
    return sorted(set(filter(None, found)))


def _group(curve, cofactor):
    """The generator, order and cofactor, if the curve has that cofactor and a prime order over 256."""
    points = points_of(curve)
    order = max(factorint(len(points) + 1))
    if order > 256 and order * cofactor == len(points) + 1:
        return Point(*next(filter(None, (curve.multiply(cofactor, point) for point in points)))), order, cofactor
    return None


def _set(field, curve):
    return ParameterSet("tiny", (), field, curve, None, None, Provenance("", None), None)


def weierstrass(p, a, b, cofactor):
    """One of a and b is None, and is searched for."""
    for free in range(1, p):
        coefficients = [free if given is None else given % p for given in (a, b)]
        if (4 * coefficients[0] ** 3 + 27 * coefficients[1] ** 2) % p and (
            group := _group(curves.Weierstrass(p, *coefficients, None, 0, 0), cofactor)
        ):
            return _set(PrimeField(p), WeierstrassCurve(*group, *coefficients))
    raise AssertionError("there is no such curve")


def binary(exponents, a, b, cofactor):
    field = BinaryField(exponents)
    for tried in [b] if b else range(2, 2**field.bits):
        if group := _group(curves.Binary(field.polynomial, a, tried, None, 0, 0), cofactor):
            return _set(field, BinaryCurve(*group, a, tried))
    raise AssertionError("there is no such curve")


def supersingular(exponents, b, cofactor):
    field = BinaryField(exponents)
    group = _group(curves.Supersingular(field.polynomial, 1, b, None, 0, 0), cofactor)
    return _set(field, SupersingularCurve(*group, 1, b))


def montgomery(cofactor, *, a_can_be_minus_one):
    """Counted in Weierstrass form, for b = 1."""
    for p, a in product(primerange(260 * cofactor, 300 * cofactor), range(3, 12)):
        third = a * pow(3, -1, p)
        short = curves.Weierstrass(p, (1 - a * third) % p, (2 * third**3 - third) % p, None, 0, 0)
        if (pow(-a - 2, p // 2, p) == 1) == a_can_be_minus_one and (group := _group(short, cofactor)):
            (x, y), *rest = group
            return _set(PrimeField(p), MontgomeryCurve(Point((x - third) % p, y), *rest, a, 1))
    raise AssertionError("there is no such curve")


def curve_of_size(directory, bits, form):
    """y^2 = x^3 + x has p + 1 points where p is 3 modulo 4, so its order is known at any size."""
    random = Random(bits)
    while not (gmpy2.is_prime(n := random.getrandbits(bits - 3) | 1 << bits - 3 | 1) and gmpy2.is_prime(4 * n - 1)):
        pass
    p = 4 * n - 1

    def double(x):
        return (x * x - 1) ** 2 * pow(4 * x * (x * x + 1), -1, p) % p

    x = double(double(next(x for x in range(2, p) if gmpy2.legendre(x**3 + x, p) == 1)))
    coefficients = "a: 0" if form == "montgomery" else "a: 1, b: 0"
    point = f"{{x: {x:#x}, y: {pow(x**3 + x, n, p):#x}}}"
    curve = f"{{form: {form}, {coefficients}, generator: {point}, order: {n:#x}, cofactor: 4}}"
    (path := directory / "sized.yaml").write_text(f"field: {{prime: {p:#x}}}\ncurve: {curve}\n")
    return path
