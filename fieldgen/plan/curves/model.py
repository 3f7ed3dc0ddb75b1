"""From a set's curve to the coordinates, constants and endomorphism that the runtime computes with."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from gmpy2 import bit_scan1

from fieldgen.plan.curves import binary_formulas, formulas
from fieldgen.plan.curves.coordinates import Coordinates
from fieldgen.plan.curves.digits import Tau
from fieldgen.plan.formulas.evaluation import Evaluator
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.sets import (
    Curve,
    EdwardsCurve,
    MontgomeryCurve,
    ParameterSet,
    Point,
    SupersingularCurve,
    WeierstrassCurve,
)
from fieldgen.sets.algebra import is_square, square_root
from fieldgen.sets.group import Affine, Subgroup, edwards_point, first_group


@dataclass(frozen=True)
class Model:
    parameters: ParameterSet
    curve: Curve  # the set's own, or the Edwards curve that takes its place
    coordinates: Coordinates
    constants: dict[str, int]  # elements, by their names in formulas and in C
    eigenvalue: int | None = None  # of the endomorphism that is used
    tau: Tau | None = None  # if that is the Frobenius map
    x_scale: int = 1  # takes the set's Edwards curve to `curve`

    @property
    def order(self) -> int:
        return self.curve.order

    @property
    def cofactor(self) -> int:
        return self.curve.cofactor

    @cached_property
    def group(self) -> Subgroup:
        return first_group(self.parameters, self.curve)

    def entry(self, point: Affine | None) -> list[int]:
        """What a table holds for a point of `group`. The formulas decide that."""
        assert point
        x, y = edwards_point(self.curve, point) if isinstance(self.curve, EdwardsCurve) else point
        inverse = self._evaluator.one
        if self.coordinates.holds_slopes:
            x, y, z = self._evaluator.run(self.coordinates["point_enter"], q=(x, y))["p"]
            inverse /= z
        entry = self._evaluator.run(self.coordinates["normalise"], q=(x, y), inverse=inverse)["q"]
        return [coordinate.numbers[0] for coordinate in entry]

    def mapped(self, point: Affine, times: int = 1) -> Affine:
        """Its image under the endomorphism. Only the Frobenius map can be applied several times."""
        if self.tau:
            return point[0].squared(times), point[1].squared(times)
        x, y = self._evaluator.run(self.coordinates["endomorphism"], q=point)["q"]
        return x, y

    @property
    def radix(self) -> int:
        """What a point is multiplied by from one position of a scalar's digits to the next."""
        return self.eigenvalue if self.tau and self.eigenvalue else 2

    @property
    def multiplier_bits(self) -> int:
        """Of a secret that multiplies a point. A clamped one is as long as the field."""
        return self.parameters.field.bits if self.coordinates.is_complete else self.order.bit_length()

    @property
    def uses_ladder(self) -> bool:
        """Whether secret multiples of points other than the generator take the ladder, or else windows."""
        return "ladder_step" in self.coordinates and not self.tau

    @property
    def ladder_steps(self) -> int:
        """The leading one and the trailing zeros of a clamped scalar need only doublings."""
        return self.multiplier_bits - (1 + int(bit_scan1(self.cofactor)) if self.coordinates.is_complete else 0)

    @property
    def is_jacobian(self) -> bool:
        return isinstance(self.parameters.curve, WeierstrassCurve)

    @property
    def has_glv(self) -> bool:
        return self.eigenvalue is not None and not self.tau

    @cached_property
    def _evaluator(self) -> Evaluator:
        element = self.group.curve.element
        return Evaluator(element(1), {name: element(value) for name, value in self.constants.items()})


def curve_model(
    parameters: ParameterSet,
    layout: Layout,
    *,
    endomorphisms: bool,
    halves: bool = False,
    trades_products: bool = False,
    keeps_tables: bool = False,
    mends_sums: bool = False,
) -> Model:
    """`halves` says that the field has a halving, and `keeps_tables` that its products can share a table."""
    curve = parameters.curve
    if isinstance(curve, MontgomeryCurve | EdwardsCurve):
        return _edwards(parameters, curve, layout)
    assert curve
    constants = {"CURVE_A": curve.a, "CURVE_B": curve.b}
    if isinstance(curve, SupersingularCurve):
        return Model(parameters, curve, binary_formulas.supersingular(), constants | {"FE_ONE": 1})
    if isinstance(layout, Polynomials):
        # Slopes take longer to tabulate, and pay that back in shared tables. With these cofactors, traces show the
        # subgroup, so no point of even order is ever added.
        holds_slopes = keeps_tables and curve.cofactor in (2, 4)
        system = binary_formulas.lambda_coordinates if holds_slopes else binary_formulas.lopez_dahab
        coordinates = system(curve.a, curve.b)
        constants |= {} if layout.degree % 2 else {"TRACE_ONE": layout.trace_mask & -layout.trace_mask}
    else:
        coordinates = formulas.jacobian(
            curve.a, layout.modulus, halves=halves, trades_products=trades_products, mends_sums=mends_sums
        )
    model = Model(parameters, curve, coordinates, constants)
    if not endomorphisms or curve.cofactor % curve.order == 0:  # then points of order n may have other eigenvalues
        return model
    if isinstance(curve, WeierstrassCurve):
        return _with_glv(model, curve, layout.modulus) or model
    if not binary_formulas.is_koblitz(curve.a, curve.b):
        return model
    tau = Tau(2 * curve.a - 1)
    return _with_eigenvalue(replace(model, tau=tau), trace=tau.mu, norm=2) or model


def _with_glv(model: Model, curve: WeierstrassCurve, p: int) -> Model | None:
    """Gallant, Lambert and Vanstone (2001): with a = 0 there is an automorphism of order 3, with b = 0 of 4."""
    degree = 4 if curve.a else 3
    if (curve.a and curve.b) or p % degree != 1:
        return None
    beta = next(root for x in count(2) if pow(root := pow(x, p // degree, p), 2, p) != 1)
    mapping = formulas.endomorphism(of_order_three=degree == 3)
    coordinates = replace(model.coordinates, formulas=(*model.coordinates.formulas, mapping))
    mapped = replace(model, coordinates=coordinates, constants=model.constants | {"BETA": beta})
    return _with_eigenvalue(mapped, trace=degree - 4, norm=1)


def _with_eigenvalue(model: Model, trace: int, norm: int) -> Model | None:
    """The root of x^2 - trace x + norm by which the map multiplies the generator, if there are roots."""
    n, group = model.order, model.group
    if not is_square(discriminant := (trace * trace - 4 * norm) % n, n):
        return None
    first = (trace + square_root(discriminant, n)) * pow(2, -1, n) % n
    is_first = group.curve.multiply(first, group.generator) == model.mapped(group.generator)
    return replace(model, eigenvalue=first if is_first else (trace - first) % n)


def montgomery_a(curve: MontgomeryCurve | EdwardsCurve, p: int) -> int:
    return (
        curve.a if isinstance(curve, MontgomeryCurve) else 2 * (curve.a + curve.d) * pow(curve.a - curve.d, -1, p) % p
    )


def edwards_curve(parameters: ParameterSet, p: int) -> EdwardsCurve:
    """The set's own Edwards curve, or else the one that is birational to its Montgomery curve."""
    if parameters.edwards:
        return parameters.edwards.curve
    curve = parameters.curve
    assert isinstance(curve, MontgomeryCurve)
    (u, v), over_b = curve.generator, pow(curve.b, -1, p)
    generator = Point(u * pow(v, -1, p) % p, (u - 1) * pow(u + 1, -1, p) % p)
    return EdwardsCurve(generator, curve.order, curve.cofactor, (curve.a + 2) * over_b % p, (curve.a - 2) * over_b % p)


def _edwards(parameters: ParameterSet, curve: MontgomeryCurve | EdwardsCurve, layout: Layout) -> Model:
    twisted = edwards_curve(parameters, p := layout.modulus)
    a, d, (x, y), scale = twisted.a, twisted.d, twisted.generator, 1
    if not (parameters.edwards and parameters.edwards.signature) and is_square(p - a, p):  # only y is ever seen
        a, d, scale = p - 1, -d * pow(a, -1, p) % p, square_root(p - a, p)
    a24 = (montgomery_a(curve, p) + 2) * pow(4, -1, p) % p
    fractions = [f for s in (1, -1) for f in ((s * (s * a24 % p), 1), (s, s * pow(a24, -1, p) % p))]
    short = None if layout.radix_bits else next((f for f in fractions if abs(f[0] * f[1]) < 1 << 32), None)
    constants = {"CURVE_A": a, "CURVE_D": d, "HALF": (p + 1) // 2, "TOP_BIT_WEIGHT": 1 << p.bit_length() - 1}
    constants["A24"] = abs(short[0] * short[1]) if short else a24
    coordinates = formulas.edwards(a_is_minus_one=a == p - 1, a24=short)
    scaled = replace(twisted, generator=Point(x * scale % p, y), a=a, d=d)
    return Model(parameters, scaled, coordinates, constants, x_scale=scale)
