"""A set's groups of prime order, in which keys and constants are computed."""

from dataclasses import dataclass
from typing import Any

from gmpy2 import mpz

from fieldgen.sets.algebra import AffineCurve, Cubic, Element
from fieldgen.sets.binary_algebra import BinaryCubic, Residues, spread
from fieldgen.sets.curves import as_cubic
from fieldgen.sets.model import BinaryCurve, BinaryField, ParameterSet, PrimeField, SupersingularCurve, WeierstrassCurve

Point = tuple[Any, Any]  # in the curve's own form of coordinates


@dataclass(frozen=True)
class Subgroup:
    curve: AffineCurve[Any]
    generator: Point
    order: int

    def multiple(self, k: int, point: Point | None = None) -> Point:
        """Of a member, or else of the generator. The order must not divide k."""
        product = self.curve.multiply(k, point or self.generator)
        assert product
        return product


def first_group(parameters: ParameterSet) -> Subgroup:
    """The group of the set's generator, which a pairing calls G1. The curve is in Weierstrass or binary form."""
    field, curve = parameters.field, parameters.curve
    if isinstance(field, BinaryField):
        assert isinstance(curve, BinaryCurve | SupersingularCurve)
        is_supersingular = isinstance(curve, SupersingularCurve)
        binary = BinaryCubic(Residues(field.polynomial), spread(curve.a), spread(curve.b), is_supersingular)
        return Subgroup(binary, (spread(curve.generator.x), spread(curve.generator.y)), curve.order)
    assert isinstance(curve, WeierstrassCurve)
    cubic, generator = as_cubic(curve.form, curve.a, curve.b, curve.generator, mpz(field.prime))
    assert generator
    return Subgroup(cubic, generator, curve.order)


def second_group(parameters: ParameterSet) -> Subgroup:
    """G2, which lies on the twist. A symmetric pairing has none of its own, and takes G1 again."""
    if not (pairing := parameters.pairing):
        return first_group(parameters)
    assert isinstance(parameters.field, PrimeField) and parameters.curve
    p, nonresidue = parameters.field.prime, pairing.fp2_nonresidue
    zero = Element(0, 0, mpz(p), min(nonresidue, nonresidue - p, key=abs))  # a short factor makes products quicker
    x, y = (zero.sibling(*coordinate) for coordinate in pairing.g2_generator)
    return Subgroup(Cubic(zero, zero, zero.sibling(*pairing.twist_b)), (x, y), parameters.curve.order)
