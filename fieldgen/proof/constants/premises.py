"""Checks that the manifest's numbers for a curve fit together, since every expected value comes from them."""

from collections.abc import Iterator

from fieldgen.proof.constants.curve_file import CurveFile
from fieldgen.proof.verdicts import NotProved
from fieldgen.reference.curves import Binary, Edwards, Supersingular, Weierstrass
from fieldgen.reference.pairings.pairing import Ate, Eta
from fieldgen.reference.protocols import pairings_of

_SYSTEMS = {
    Weierstrass: ("jacobian",),
    Edwards: ("edwards",),
    Binary: ("lopez-dahab", "lambda"),
    Supersingular: ("lopez-dahab",),
}


def checked_pairing(file: CurveFile) -> Ate | Eta | None:
    """Raises `NotProved` if the numbers of the curve, or those of its pairing, contradict each other."""
    _raise_first(_faults_in_curve(file))
    if not file.stated.encoding:
        return None
    try:
        pairing = pairings_of(file.entry).pair
        if isinstance(pairing, Ate):
            _raise_first(_faults_in_ate(file, pairing))
    except (ValueError, LookupError, ZeroDivisionError):
        raise NotProved("the manifest's numbers do not describe a pairing") from None
    return pairing


def _raise_first(faults: Iterator[str]) -> None:
    if fault := next(faults, None):
        raise NotProved(f"the manifest's {fault}")


def _faults_in_curve(file: CurveFile) -> Iterator[str]:
    curve, stated, size = file.curve, file.stated, file.curve.field_size
    if stated.coordinates not in _SYSTEMS[type(curve)] or isinstance(curve, Binary) != (file.entry.kind == "binary"):
        yield "coordinates are missing, or do not suit the curve"
    if (size + 1 - curve.order * curve.cofactor) ** 2 > 4 * size:
        yield "order and cofactor break Hasse's bound"
    if file.x_scale != 1 and not (file.x_scale and stated.operations == ["xdh"]):
        yield "x_scale is 0, or is not 1 though x is seen"
    if isinstance(curve, Edwards):
        y = curve.generator[1]
        if (curve.montgomery_a * (curve.a - curve.b) - 2 * (curve.a + curve.b)) % size:
            yield "Montgomery curve is not equivalent to its Edwards curve"
        if (curve.u * (1 - y) - (1 + y)) % size:
            yield "u is not that of its generator"


def _faults_in_ate(file: CurveFile, pairing: Ate) -> Iterator[str]:
    curve, x, xi, g2 = file.curve, pairing.x, pairing.xi, pairing.g2
    if pairing.is_bn:
        order = 36 * x**4 + 36 * x**3 + 18 * x**2 + 6 * x + 1
        prime = order + 6 * x**2
    else:
        order = x**4 - x**2 + 1
        prime = (x - 1) ** 2 * order // 3 + x
    if (curve.modulus, curve.order, curve.a) != (prime, order, 0):
        yield "parameter x does not give the curve"
    b = xi.of(curve.b)
    if not xi.c1 or g2.b != (b * xi if pairing.is_m_twist else b / xi):
        yield "twist is not that of the curve by xi"
    assert g2.generator
    at_x, at_y = g2.generator
    if at_y * at_y != at_x * at_x * at_x + g2.b or g2.multiply(order, g2.generator):
        yield "generator of G2 is not a point of order n on the twist"
    for group in (pairing.g1, g2):
        if len(group.isogenous) != (4 if pairing.g1.isogenous else 0) or not all(group.isogenous):
            yield "maps for hashing are incomplete"
