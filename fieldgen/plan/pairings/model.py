"""What the generator derives for one curve's pairing: its formulas, loop, constants and tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import gcd

from fieldgen.interface.pairings import Encoding, has_short_secrets
from fieldgen.plan.curves.formulas import jacobian
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.pairings import cubic, eta, relative, tower, windows
from fieldgen.plan.pairings.quadratic import Quadratic
from fieldgen.sets import Pairing, ParameterSet, PrimeField, SupersingularCurve, WeierstrassCurve
from fieldgen.sets.algebra import Element
from fieldgen.sets.group import Affine, Subgroup, second_group

_ZCASH_FLAG_BITS = 3
_UNUSED_ON_THE_TWIST = ("twist_point_add", "twist_co_z_add", "twist_x_residual")


def pairing_encoding(parameters: ParameterSet) -> Encoding | None:
    """How the set's points are encoded, or None if it has no pairing."""
    curve, bits = parameters.curve, parameters.field.bits
    if parameters.pairing:
        return "zcash" if parameters.pairing.family == "bls12" and -bits % 8 >= _ZCASH_FLAG_BITS else "sec1"
    is_eta = isinstance(curve, SupersingularCurve) and curve.a == 1 and curve.b in (0, 1) and bits % 2
    return "symmetric" if is_eta else None


def signed_digits(number: int) -> list[int]:
    """Its non-adjacent form, highest first. A leading 1, 0, -1 is shortened to 1, 1."""
    digits = []
    while number:
        digits.append(2 - number % 4 if number % 2 else 0)
        number = (number - digits[-1]) // 2
    if len(digits) > 2 and digits[-3] == -digits[-1]:
        digits[-3:] = digits[-1], digits[-1]
    return digits[::-1]


def allows_lazy_reduction(parameters: ParameterSet) -> bool:
    """A wide value can be multiplied only by additions, so the tower's constants must be small."""
    pairing, field = parameters.pairing, parameters.field
    if not (pairing and isinstance(field, PrimeField)):
        return False
    beta, (c0, c1) = pairing.fp2_nonresidue, pairing.fp6_nonresidue
    return Quadratic(field.prime, beta, is_lazy=True).is_small(beta, beta + 1, c0, c0 - 1, c1, c1 * beta)


@dataclass(frozen=True)
class Eta:
    curve: SupersingularCurve
    degree: int

    @cached_property
    def formulas(self) -> list[Formula]:
        formulas = [*eta.formulas(self.degree), *relative.formulas()]
        return [*formulas, windows.table_formula()] if self.has_short_secrets else formulas

    @property
    def formula_constants(self) -> Mapping[str, int]:
        return {"FE_ONE": 1}

    @property
    def has_short_secrets(self) -> bool:
        return has_short_secrets("symmetric", self.curve.order.bit_length())

    @property
    def sign(self) -> int:
        """The curve has 2^m + 1 + sign * 2^((m + 1)/2) points."""
        return 1 if self.curve.order * self.curve.cofactor > 1 << self.degree else -1


@dataclass(frozen=True)
class Ate:
    curve: WeierstrassCurve
    pairing: Pairing
    prime: int
    g2: Subgroup
    is_lazy: bool
    spares_stack: bool = False
    has_half: bool = False

    def element(self, c0: int, c1: int = 0) -> Element:
        return Element(c0, c1, self.prime, self.pairing.fp2_nonresidue)

    @cached_property
    def _quadratic(self) -> tuple[list[Formula], Mapping[str, int]]:
        field = Quadratic(self.prime, self.pairing.fp2_nonresidue, self.is_lazy, self.has_half)
        three_b = 3 * self.element(*self.pairing.twist_b)
        return [*field.formulas(self.pairing.fp6_nonresidue, three_b.pair)], field.constants

    @property
    def quadratic_formulas(self) -> list[Formula]:
        return self._quadratic[0]

    @property
    def formula_constants(self) -> Mapping[str, int]:
        """The elements of Fp that the formulas of Fp2 multiply by."""
        return self._quadratic[1]

    @cached_property
    def formulas(self) -> list[Formula]:
        """The whole tower and the steps of the pairing. Each comes after those that it calls."""
        is_complex = (self.pairing.fp2_nonresidue + 1) % self.prime == 0
        return [
            *self.quadratic_formulas,
            *cubic.formulas(is_lazy=self.is_lazy, reduces_early=self.spares_stack),
            *tower.formulas(self.pairing.twist, is_lazy=self.is_lazy, has_quick_squares=is_complex),
        ]

    @cached_property
    def twist_formulas(self) -> list[Formula]:
        """The point formulas of G2."""
        coordinates = jacobian(0, self.prime, halves=self.has_half, on=tower.TWIST)
        return [formula for formula in coordinates.formulas if formula.name not in _UNUSED_ON_THE_TWIST]

    @property
    def loop(self) -> int:
        return 6 * self.pairing.parameter + 2 if self.pairing.family == "bn" else self.pairing.parameter

    @cached_property
    def frobenius(self) -> list[Element]:
        """w^(k (p - 1)), for the coefficients after the first."""
        first = self.element(*self.pairing.fp6_nonresidue) ** ((self.prime - 1) // 6)
        return [first**power for power in (2, 4, 1, 3, 5)]

    @property
    def sixth_roots(self) -> list[Element]:
        """w^(k (p^2 - 1)), for the coefficients where that is not 1 or -1."""
        return [self.frobenius[index] ** (self.prime + 1) for index in (0, 1, 2, 4)]

    @cached_property
    def psi(self) -> list[Element]:
        """What the Frobenius map, seen on the twist, multiplies the conjugates of x and y by."""
        factors = self.frobenius[0], self.frobenius[3]
        return [factor if self.pairing.twist == "D" else self.element(1) / factor for factor in factors]

    def twisted_frobenius(self, point: Affine | None) -> Affine | None:
        return point and (point[0].conjugate * self.psi[0], point[1].conjugate * self.psi[1])

    @property
    def loop_shows_subgroup(self) -> bool:
        """Whether the points for which the loop ends where it should, at a known image under psi, are just G2."""
        p, trace = self.prime, self.prime + 1 - self.curve.order * self.curve.cofactor
        constant, slope = 0, 0  # of the relation, as a number in Z[psi]
        for coefficient in (1, -1, 1, self.loop) if self.pairing.family == "bn" else (-1, self.loop):
            constant, slope = coefficient - slope * p, constant + slope * trace
        return gcd(constant * constant + constant * slope * trace + slope * slope * p, self.pairing.g2_cofactor) == 1

    def cube_root_for(self, eigenvalue: int) -> int:
        """What x is multiplied by in the endomorphism of G2 that has this eigenvalue."""
        return int((self.g2.multiple(eigenvalue)[0] / self.g2.generator[0]).c0)

    def comb(self, teeth: int, columns: int) -> list[Affine | None]:
        """The table whose tooth j is 2^(j * columns) times G2's generator."""
        powers = [self.g2.generator]
        while len(powers) < teeth:
            powers.append(self.g2.multiple(1 << columns, powers[-1]))
        return self.g2.curve.comb_table(powers)


def pairing_model(
    parameters: ParameterSet, *, is_lazy: bool, spares_stack: bool = False, has_half: bool = False
) -> Ate | Eta:
    curve, field = parameters.curve, parameters.field
    if isinstance(curve, SupersingularCurve):
        return Eta(curve, field.bits)
    assert isinstance(curve, WeierstrassCurve) and isinstance(field, PrimeField) and parameters.pairing
    return Ate(curve, parameters.pairing, field.prime, second_group(parameters), is_lazy, spares_stack, has_half)
