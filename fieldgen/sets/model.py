"""A validated parameter set. Every field element is reduced: into 0..p-1, or to m bits in a binary field."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

MIN_SECURE_BITS = 64

Fp2: TypeAlias = tuple[int, int]  # (c0, c1) is c0 + c1*u


class Point(NamedTuple):
    x: int
    y: int


class TwistPoint(NamedTuple):
    x: Fp2
    y: Fp2


@dataclass(frozen=True)
class PrimeField:
    prime: int

    @property
    def bits(self) -> int:
        return self.prime.bit_length()


@dataclass(frozen=True)
class BinaryField:
    """GF(2)[z] modulo an irreducible polynomial. In that and in the elements, bit i is the coefficient of z^i."""

    exponents: tuple[int, ...]  # of the polynomial's terms: descending, ending in 0

    @property
    def bits(self) -> int:
        return self.exponents[0]

    @property
    def polynomial(self) -> int:
        return sum(1 << exponent for exponent in self.exponents)


@dataclass(frozen=True)
class _Group:
    generator: Point
    order: int  # of the generator, a prime
    cofactor: int


@dataclass(frozen=True)
class WeierstrassCurve(_Group):
    form: ClassVar[Literal["weierstrass"]] = "weierstrass"
    equation: ClassVar = "y^2 = x^3 + a*x + b"
    a: int
    b: int


@dataclass(frozen=True)
class MontgomeryCurve(_Group):
    form: ClassVar[Literal["montgomery"]] = "montgomery"
    equation: ClassVar = "b*y^2 = x^3 + a*x^2 + x"
    a: int
    b: int


@dataclass(frozen=True)
class EdwardsCurve(_Group):
    form: ClassVar[Literal["edwards"]] = "edwards"
    equation: ClassVar = "a*x^2 + y^2 = 1 + d*x^2*y^2"
    a: int
    d: int


@dataclass(frozen=True)
class BinaryCurve(_Group):
    form: ClassVar[Literal["binary"]] = "binary"
    equation: ClassVar = "y^2 + x*y = x^3 + a*x^2 + b"
    a: int
    b: int


@dataclass(frozen=True)
class SupersingularCurve(_Group):
    form: ClassVar[Literal["supersingular"]] = "supersingular"
    equation: ClassVar = "y^2 + y = x^3 + a*x + b"
    a: int
    b: int


Curve: TypeAlias = WeierstrassCurve | MontgomeryCurve | EdwardsCurve | BinaryCurve | SupersingularCurve


@dataclass(frozen=True)
class EdwardsForm:
    """The Montgomery point (u, v) is the point (scale*u/v, (u-1)/(u+1)) of `curve`; the generators correspond.

    For a set given in Edwards form, the Montgomery curve is the one that makes the scale 1.
    """

    curve: EdwardsCurve
    scale: int
    signature: str | None


@dataclass(frozen=True)
class IsogenousCurve:
    """y^2 = x^3 + a*x + b, for RFC 9380's map with this z. Its x leads to numerator(x) / (scale*kernel(x))^2."""

    a: Fp2
    b: Fp2
    z: Fp2
    scale: Fp2
    kernel: tuple[Fp2, ...]  # lowest first
    numerator: tuple[Fp2, ...]


@dataclass(frozen=True)
class Pairing:
    """Fp2 = Fp[u]/(u^2 - fp2_nonresidue), Fp6 = Fp2[v]/(v^3 - fp6_nonresidue) and Fp12 = Fp6[w]/(w^2 - v).

    G2 lies on y^2 = x^3 + twist_b, where twist_b is b divided (D) or multiplied (M) by fp6_nonresidue.
    """

    family: str  # bn or bls12
    parameter: int  # signed
    fp2_nonresidue: int
    fp6_nonresidue: Fp2
    twist: str  # D or M
    twist_b: Fp2
    g2_generator: TwistPoint
    g2_cofactor: int
    maps: tuple[IsogenousCurve, ...] = ()  # for G1 and G2, if hashing follows RFC 9380


@dataclass(frozen=True)
class Provenance:
    source: str
    caveat: str | None


@dataclass(frozen=True)
class Security:
    bits: int
    reason: str  # the best attack
    broken: bool = False  # the attack exploits the curve's structure, so that no size can be trusted; bits is then 0

    @property
    def insecure(self) -> bool:
        return self.broken or self.bits < MIN_SECURE_BITS


@dataclass(frozen=True)
class ParameterSet:
    name: str
    aliases: tuple[str, ...]
    field: PrimeField | BinaryField
    curve: Curve | None
    edwards: EdwardsForm | None
    pairing: Pairing | None
    provenance: Provenance
    security: Security | None
    low_s: bool = False  # whether ECDSA signs with the smaller of s and n - s


@dataclass(frozen=True)
class CipherSet:
    name: str
    aliases: tuple[str, ...]
    mode: str
    field: PrimeField | BinaryField | None  # that it hashes in
    provenance: Provenance
    security: Security
