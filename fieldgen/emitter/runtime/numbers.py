"""A set's numbers as the manifest holds them."""

from collections.abc import Sequence

from fieldgen.plan.curves.model import edwards_curve, montgomery_a
from fieldgen.sets import EdwardsCurve, MontgomeryCurve, ParameterSet, PrimeField, SupersingularCurve


def curve_numbers(parameters: ParameterSet) -> dict[str, str]:
    """For the manifest, from which the reference takes its curve."""
    curve, field, more = parameters.curve, parameters.field, {}
    if isinstance(curve, MontgomeryCurve | EdwardsCurve) and isinstance(field, PrimeField):
        p, (u, y) = field.prime, curve.generator
        u = u if isinstance(curve, MontgomeryCurve) else (1 + y) * pow(1 - y, -1, p) % p
        curve, more = edwards_curve(parameters, p), {"montgomery_a": montgomery_a(curve, p), "u": u}
    assert curve
    more |= {"a3": 1} if isinstance(curve, SupersingularCurve) else {}
    numbers = {"a": curve.a, "b": curve.d if isinstance(curve, EdwardsCurve) else curve.b, **curve.generator._asdict()}
    return {name: hex(x) for name, x in (numbers | {"order": curve.order, "cofactor": curve.cofactor} | more).items()}


def pairing_numbers(parameters: ParameterSet, prime: int) -> dict[str, list[str]]:
    """For the manifest, from which the reference takes its pairing. An element of Fp2 is two numbers."""
    if not (pairing := parameters.pairing):
        return {}
    found: dict[str, Sequence[int]] = {
        pairing.family: [pairing.parameter % prime],
        "nonresidue": [pairing.fp2_nonresidue],
        "xi": pairing.fp6_nonresidue,
        "twist_b": pairing.twist_b,
        "m_twist": [pairing.twist == "M"],
        "g2": [*pairing.g2_generator.x, *pairing.g2_generator.y],
    }
    for degree, curve in enumerate(pairing.maps, 1):
        parts = {"map": (curve.a, curve.b, curve.z, curve.scale), "kernel": curve.kernel, "numerator": curve.numerator}
        found |= {f"g{degree}_{name}": [half for pair in pairs for half in pair] for name, pairs in parts.items()}
    return {name: [hex(value) for value in values] for name, values in found.items()}
