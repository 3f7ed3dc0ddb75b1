"""Recognises pairing-friendly curves, validates the `pairing` block and derives what it leaves out.

The defaults decide keys and signatures on the wire, so they must never change.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import gmpy2

from fieldgen.sets.algebra import Element, is_square
from fieldgen.sets.group import Affine, Cubic
from fieldgen.sets.model import Curve, Pairing, TwistPoint, WeierstrassCurve
from fieldgen.sets.numbers import PrimeNumbers
from fieldgen.sets.schema import Fp2Block, PairingBlock


class _Family(NamedTuple):
    leading_coefficient: int  # of the order, a quartic in the parameter
    order: Callable[[int], int]
    prime: Callable[[int], int]
    g2_cofactor: Callable[[int], int]


FAMILIES = {
    # Barreto and Naehrig 2005
    "bn": _Family(
        36,
        order=lambda x: 36 * x**4 + 36 * x**3 + 18 * x**2 + 6 * x + 1,
        prime=lambda x: 36 * x**4 + 36 * x**3 + 24 * x**2 + 6 * x + 1,
        g2_cofactor=lambda x: 36 * x**4 + 36 * x**3 + 30 * x**2 + 6 * x + 1,
    ),
    # Barreto, Lynn and Scott 2002
    "bls12": _Family(
        1,
        order=lambda x: x**4 - x**2 + 1,
        prime=lambda x: (x - 1) ** 2 * (x**4 - x**2 + 1) // 3 + x if x % 3 == 1 else 0,
        g2_cofactor=lambda x: (x**8 - 4 * x**7 + 5 * x**6 - 4 * x**4 + 6 * x**3 - 4 * x**2 - 4 * x + 13) // 9,
    ),
}


def read_pairing(block: PairingBlock | None, curve: Curve | None, numbers: PrimeNumbers) -> Pairing | None:
    if not (isinstance(curve, WeierstrassCurve) and (member := _recognise(curve, numbers.prime))):
        if block:
            raise block.error("pairing needs a BN or BLS12 curve y^2 = x^3 + b; give one, or remove this block")
        return None
    family, parameter = member
    block = block or PairingBlock()
    if block.family and block.family.choice(FAMILIES) != family:
        raise block.family.error(f"the curve is of another family; write {family}")
    if block.parameter and numbers.integer(block.parameter) != parameter:
        raise block.parameter.error(f"this does not give the prime and the order; write {parameter:#x}")

    u = Element(0, 1, numbers.prime, _fp2_nonresidue(block, numbers))
    xi = _fp6_nonresidue(block, numbers, u)
    cofactor = FAMILIES[family].g2_cofactor(parameter)
    twist, cubic, generator = _find_twist(curve, xi, cofactor)
    if block.twist and block.twist.choice(("d", "m")).upper() != twist:
        raise block.twist.error(f"with these non-residues G2 lies on the other twist; write {twist}")
    if given := block.g2_generator:
        generator = _fp2(given.x, numbers, u), _fp2(given.y, numbers, u)
        if not cubic.contains(*generator):
            raise given.error("the G2 generator is not on the twist; check the non-residues, and c0 against c1")
        if not cubic.annihilates(curve.order, generator):
            raise given.error("the G2 generator does not have the curve's order; multiply it by the twist's cofactor")
    g2 = TwistPoint(generator[0].pair, generator[1].pair)
    return Pairing(family, parameter, u.nonresidue % u.p, xi.pair, twist, cubic.a6.pair, g2, cofactor)


def _recognise(curve: WeierstrassCurve, p: int) -> tuple[str, int] | None:
    for name, family in FAMILIES.items():
        size = int(gmpy2.iroot(curve.order // family.leading_coefficient, 4)[0])
        for x in (size, size + 1, -size, -size - 1):
            if curve.a == 0 and family.order(x) == curve.order and family.prime(x) == p:
                return name, x
    return None


def _fp2(block: Fp2Block, numbers: PrimeNumbers, u: Element) -> Element:
    return u.sibling(numbers.element(block.c0), numbers.element(block.c1))


def _fp2_nonresidue(block: PairingBlock, numbers: PrimeNumbers) -> int:
    if not block.fp2_nonresidue:
        return next(n for n in count(-1, -1) if not is_square(n, numbers.prime))
    nonresidue = numbers.element(block.fp2_nonresidue)
    if is_square(nonresidue, numbers.prime):
        raise block.fp2_nonresidue.error("this is a square in the field; give a non-square, or leave it out")
    return nonresidue


def _fp6_nonresidue(block: PairingBlock, numbers: PrimeNumbers, u: Element) -> Element:
    def is_nonresidue(xi: Element) -> bool:
        # As 6 divides p - 1, an element is a square or a cube in Fp2 just when its norm is one in Fp.
        return not xi.is_square and pow(xi.norm, (u.p - 1) // 3, u.p) != 1

    if not block.fp6_nonresidue:
        return next(filter(is_nonresidue, (u.sibling(k, 1) for k in count())))
    xi = _fp2(block.fp6_nonresidue, numbers, u)
    if not is_nonresidue(xi):
        raise block.fp6_nonresidue.error(
            "fp6_nonresidue is a square or a cube in Fp2; give a value that is neither, or leave it out"
        )
    return xi


def _find_twist(curve: WeierstrassCurve, xi: Element, cofactor: int) -> tuple[str, Cubic, Affine]:
    """Of the two sextic twists just one holds G2. Returns it with the default generator."""
    zero, b = xi.sibling(0), xi.sibling(curve.b)
    twists = {"D": Cubic(zero, zero, b / xi), "M": Cubic(zero, zero, b * xi)}
    return next(
        (name, cubic, point)
        for x in map(xi.sibling, count())
        for name, cubic in twists.items()
        for start in cubic.points_with(x)[:1]
        if (point := cubic.multiply(cofactor, start)) and cubic.annihilates(curve.order, point)
    )
