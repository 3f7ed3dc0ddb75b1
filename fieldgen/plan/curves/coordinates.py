"""A system of coordinates: the types of its points, and the formulas that the runtime's C calls by name."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fieldgen.interface.manifest import CoordinateSystem
from fieldgen.plan.formulas.form import Constant, Formula
from fieldgen.plan.formulas.text import parse
from fieldgen.plan.formulas.types import FE, FLAG, Type, struct

POINT = struct("point", FE, "xyz")  # projective
AFFINE = struct("affine", FE, "xy")  # what tables hold
XZ = struct("xz", FE, "xz")  # a ladder's point, which has no y

_CONSTANTS = ("CURVE_A", "CURVE_B", "CURVE_D", "A24", "BETA", "HALF", "FE_ONE")
# The sum is the same either way round, so no swap is needed.
_LADDER_SUMMARY = "(low, high) = (2 low, or 2 high if flag is set; low + high), where x is their difference's."


@dataclass(frozen=True)
class Points:
    """What the formulas of one curve are written over. The methods give those that many systems have."""

    point: Type = POINT
    affine: Type = AFFINE
    element: Type = FE
    prefix: str = ""  # of the formulas' names
    constants: Mapping[str, Constant] = field(default_factory=dict)  # those that are not elements of the same name

    def formula(self, name: str, summary: str, text: str, **parameters: Type) -> Formula:
        constants = {name: Constant(name, self.element) for name in _CONSTANTS} | dict(self.constants)
        return parse(self.prefix + name, summary, parameters, text, constants, element=self.element)

    def addition(self, name: str, summary: str, text: str) -> Formula:
        return self.formula(name, summary, text, p=self.point, q=self.affine)

    def group_law(
        self, *, neutral: str, lift: str, double: str, add: str, normalise: str, negate: str
    ) -> list[Formula]:
        point, affine = self.point, self.affine
        return [
            self.formula("point_neutral", "p = the neutral element.", neutral, p=point),
            self.formula("point_lift", "p = q.", lift, p=point, q=affine),
            self.formula("point_double", "p = 2 p.", double, p=point),
            self.addition("point_add", "p = p + q.", add),
            self.formula(
                "normalise", "Takes a point's X and Y in q, and 1/Z.", normalise, q=affine, inverse=self.element
            ),
            self.formula("negate_if", "q = -q if flag is set.", negate, q=affine, flag=FLAG),
        ]

    def point_cmov(self) -> Formula:
        text = "; ".join(f"p{axis} = other{axis} if flag else p{axis}" for axis in self.point.fields)
        return self.formula("point_cmov", "p = other if flag is set.", text, p=self.point, other=self.point, flag=FLAG)

    def curve_residual(self, text: str) -> Formula:
        return self.formula("curve_residual", "r = 0 just if q is on the curve.", text, r=self.element, q=self.affine)

    def x_residual(self, text: str) -> Formula:
        return self.formula("x_residual", "r becomes 0 just if it is p's x.", text, r=self.element, p=self.point)

    def ladder_step(self, text: str) -> Formula:
        return self.formula("ladder_step", _LADDER_SUMMARY, text, low=XZ, high=XZ, x=FE, flag=FLAG)


PLAIN = Points()


@dataclass(frozen=True)
class Coordinates:
    system: CoordinateSystem
    description: str
    point: Type
    affine: Type
    formulas: tuple[Formula, ...]

    @property
    def is_complete(self) -> bool:
        """Whether the addition has no exception in a group of odd order."""
        return self.system == "edwards"

    @property
    def holds_slopes(self) -> bool:
        """Whether points hold x + y/x in the place of y."""
        return self.system == "lambda"

    @property
    def small_factors(self) -> list[str]:
        """The names of the constants that are 32-bit numbers, and not elements."""
        return [constant.name for formula in self.formulas for constant in formula.small_factors]

    @property
    def mends_sums(self) -> bool:
        """Whether an exception of the addition is mended afterwards, by selecting a doubling instead."""
        return "point_cmov" in self

    def __contains__(self, name: str) -> bool:
        return any(formula.name == name for formula in self.formulas)

    def __getitem__(self, name: str) -> Formula:
        return next(formula for formula in self.formulas if formula.name == name)
