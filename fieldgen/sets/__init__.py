"""Parameter sets: a prime or binary field, perhaps with a curve, read from YAML and validated."""

from fieldgen.sets.catalogue import DEFAULT_SETS, bundled_sets, is_bundled, load_set
from fieldgen.sets.model import (
    BinaryCurve,
    BinaryField,
    Curve,
    EdwardsCurve,
    EdwardsForm,
    MontgomeryCurve,
    Pairing,
    ParameterSet,
    Point,
    PrimeField,
    Provenance,
    Security,
    SupersingularCurve,
    TwistPoint,
    WeierstrassCurve,
)
from fieldgen.sets.names import check_distinct

__all__ = [
    "DEFAULT_SETS",
    "BinaryCurve",
    "BinaryField",
    "Curve",
    "EdwardsCurve",
    "EdwardsForm",
    "MontgomeryCurve",
    "Pairing",
    "ParameterSet",
    "Point",
    "PrimeField",
    "Provenance",
    "Security",
    "SupersingularCurve",
    "TwistPoint",
    "WeierstrassCurve",
    "bundled_sets",
    "check_distinct",
    "is_bundled",
    "load_set",
]
