"""The endomorphism of a curve, and the lattice by which the C splits a scalar into two halves."""

from fractions import Fraction
from functools import partial
from typing import NamedTuple

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.constants.tau import tau_of
from fieldgen.proof.constants.values import Specification, Value
from fieldgen.proof.verdicts import NotProved, Refuted
from fieldgen.reference.curves import Point, Weierstrass


class Vector(NamedTuple):
    reciprocal: int
    x: int
    y: int
    parity: int
    slope: int


class Lattice(NamedTuple):
    """The halves of k are (k, 0) less a multiple of each vector."""

    first: Vector
    second: Vector
    eigenvalue: int  # The halves stand for k0 + k1 times this, modulo n.
    reach: Fraction  # They are at most so many times each vector, in all.
    second_parity: int  # of k1, while k0 is odd


def specifications(file: CurveFile) -> dict[str, Specification]:
    found = {"LATTICE": Specification("lattice_vector[]", "it splits k into two halves", partial(_checked, file))}
    if isinstance(file.curve, Weierstrass) and not (file.curve.a and file.curve.b):
        meaning = "a square root of -1" if file.curve.a else "a cube root of 1, other than 1"
        found["BETA"] = Specification("fe", meaning, partial(_checked_beta, file))
    return found


def lattice_of(file: CurveFile) -> Lattice:
    try:
        return _checked(file, file.value("LATTICE"))
    except Refuted:
        raise NotProved("it depends on LATTICE, which is refuted") from None


def _checked_beta(file: CurveFile, value: Value) -> int:
    beta, p = file.field.element(value), file.curve.modulus
    if file.curve.a:
        value.require((beta * beta + 1) % p == 0, "a square root of -1")
    else:
        value.require((beta * beta + beta + 1) % p == 0, "a cube root of 1, other than 1")
    return beta


def _image_of_generator(file: CurveFile) -> Point:
    """Under the map that the second half multiplies. In base tau that is -tau."""
    curve, (x, y), p = file.curve, file.curve.generator, file.curve.modulus
    if tau := tau_of(file):
        return curve.negate(tau.image(curve.generator))
    if "BETA" not in specifications(file):
        raise NotProved("the curve has no endomorphism that the C uses")
    try:
        beta = _checked_beta(file, file.value("BETA"))
    except Refuted:
        raise NotProved("it depends on BETA, which is refuted") from None
    return (-x % p, beta * y % p) if curve.a else (beta * x % p, y)


def _vector(file: CurveFile, value: Value) -> Vector:
    reciprocal, sizes, signs, parity, slope = value.members(5)
    ones, coordinates = (1 << file.word_bits) - 1, []
    for size, sign in zip(sizes.members(2), signs.members(2), strict=True):
        is_positive = sign.number(range(ones + 1))
        sign.require(is_positive in (0, ones), "a mask")
        coordinates.append(file.scalars.integer(size) * (1 if is_positive else -1))
    x, y = coordinates
    factors = file.scalars.integer(reciprocal), abs(x), abs(y)
    value.require(max(factors) < file.scalars.storage.bound, "within the bound that the order's product takes")
    return Vector(factors[0], x, y, parity.number(range(2)), slope.number(range(2)))


def _checked(file: CurveFile, value: Value) -> Lattice:
    n, radix = file.curve.order, 256**file.scalars.storage.element_bytes
    members = value.members(2)
    first, second = (_vector(file, member) for member in members)
    # With this determinant, if the first vector stands for 0, then so does the second.
    determinant = first.x * second.y - first.y * second.x
    value.require(abs(determinant) == n and first.y % n != 0, "a basis whose determinant is the order")
    eigenvalue = -first.x * pow(first.y, -1, n) % n
    is_eigenvalue = file.curve.multiply(eigenvalue, file.curve.generator) == _image_of_generator(file)
    value.require(is_eigenvalue, "made of vectors (x, y) for which x G plus y times G's image is the neutral element")
    shares = Fraction(second.y, determinant), Fraction(-first.y, determinant)  # (1, 0) is so much of each vector.
    for member, vector, share in zip(members, (first, second), shares, strict=True):
        is_nearest = 2 * abs(vector.reciprocal - share * radix) <= 1
        member.members()[0].require(is_nearest, "the rounded reciprocal for its vector")
    parities = {_parities_of_halves(first, second, k) for k in (0, 1)}
    (first_parity, second_parity), *others = parities
    is_odd = first_parity and (second_parity or tau_of(file))
    value.require(bool(is_odd) and not others, "right in its parities, which must make the halves odd")
    # A quotient is rounded either way for its parity, and its reciprocal is off by up to a half.
    return Lattice(first, second, eigenvalue, 1 + Fraction(n, 2 * radix), second_parity)


def _parities_of_halves(first: Vector, second: Vector, k: int) -> tuple[int, int]:
    a, b = (vector.parity + vector.slope * k for vector in (first, second))
    return (k - a * first.x - b * second.x) % 2, (a * first.y + b * second.y) % 2
