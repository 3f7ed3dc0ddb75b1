"""How structs stand for points."""

from collections.abc import Sequence
from dataclasses import dataclass

from fieldgen.proof.formulas.algebra import Polynomial
from fieldgen.proof.formulas.laws import Edwards, Law, Point, Weierstrass, curve_law, twist_law
from fieldgen.proof.formulas.trial import Content, Struct, Trial, known

# X and Y are x and y times these powers of Z.
_WEIGHTS = {"jacobian": (2, 3), "lopez-dahab": (1, 2), "lambda": (1, 1), "edwards": (1, 1), "homogeneous": (1, 1)}


@dataclass
class Coordinates:
    trial: Trial
    law: Law
    system: str
    _scales: int = 0

    @classmethod
    def of(cls, trial: Trial) -> "Coordinates":
        if trial.name.startswith("twist_"):
            return cls(trial, twist_law(trial), "jacobian")
        return cls(trial, curve_law(trial), trial.curve.coordinates or "")

    @property
    def weierstrass(self) -> Weierstrass:
        assert isinstance(self.law, Weierstrass)
        return self.law

    @property
    def is_edwards(self) -> bool:
        return isinstance(self.law, Edwards)

    def on_isomorphic_curves(self, *, any_a: bool) -> None:
        """Where a table's points share one Z, the C drops it, which moves them to a curve with other coefficients.

        Only with a = 0 does it go on to use every formula there.
        """
        law, ring = self.law, self.trial.ring
        if self.system == "jacobian" and law.is_real and isinstance(law, Weierstrass):
            a, b = ring.of(law.a4), ring.of(law.a6)
            with ring.for_samples():
                if any_a or ring.is_zero(a):
                    law.a6 = ring.variable("b", b.samples)
                if any_a:
                    law.a4 = ring.variable("a", a.samples)

    def any(self, name: str) -> Polynomial:
        return self.trial.ring.variable(name, is_real=self.law.is_real)

    def scale(self) -> Polynomial:
        """Any Z but 0."""
        self._scales += 1
        return self.trial.ring.nonzero(self.any(f"z{self._scales}"))

    def struct(self, name: str, values: Sequence[Content], *, is_writable: bool = False) -> Struct:
        if not self.law.is_real:
            values = [half for x in values for half in ([None] * 2 if x is None else self.trial.halves(x))]
        return Struct(name, list(values), is_writable)

    def result(self, name: str, values: Sequence[Content]) -> Struct:
        return self.struct(name, values, is_writable=True)

    def values(self, struct: Struct) -> list[Polynomial]:
        members = struct.members
        if self.law.is_real:
            return [*map(known, members)]
        return [self.trial.whole(members[start : start + 2]) for start in range(0, len(members), 2)]

    @property
    def no_point(self) -> list[Content]:
        return [None] * (5 if self.is_edwards else 3)

    def neutral(self) -> list[Polynomial]:
        """Off Edwards curves it is whatever has Z = 0."""
        ring = self.trial.ring
        if self.is_edwards:
            return self.projective(Point(ring.of(0), ring.of(1)))
        return [self.any("X"), self.any("Y"), ring.of(0)]

    def scaled(self, point: Point, z: Polynomial) -> list[Polynomial]:
        """X and Y. In lambda coordinates the slope x + y/x takes the place of y."""
        held = (point.x, point.x + point.y / point.x) if self.system == "lambda" else point
        return [value * z**weight for value, weight in zip(held, _WEIGHTS[self.system], strict=True)]

    def projective(self, point: Point, z: Polynomial | None = None) -> list[Polynomial]:
        """An Edwards point also has any two factors of x y Z."""
        z = z or self.scale()
        if not self.is_edwards:
            return [*self.scaled(point, z), z]
        e, product = self.any("e"), point.x * point.y * z
        h = self.trial.ring.variable("h", (product * self.trial.ring.inverse(e)).samples)
        self.trial.ring.assume_zero(e * h - product)
        return [*self.scaled(point, z), z, e, h]

    def entry(self, point: Point) -> list[Polynomial]:
        """What a table holds."""
        if not isinstance(law := self.law, Edwards):
            return self.scaled(point, self.trial.ring.of(1))
        x, y = point
        return [*(((y + x) / 2, (y - x) / 2) if self.trial.ring.is_zero(law.a + 1) else point), law.d * x * y]

    def plain(self, point: Point) -> list[Polynomial]:
        """An entry, but with y itself in lambda coordinates."""
        return [*point] if self.system == "lambda" else self.entry(point)

    def require_values(self, struct: Struct, expected: Sequence[Polynomial]) -> None:
        for name, found, value in zip("xyt", self.values(struct), expected, strict=False):
            self.trial.require_equal(found, value, f"{struct.name}.{name}")

    def require_point(self, struct: Struct, point: Point, z: Polynomial | None = None) -> None:
        """`z` is for a struct that has none of its own."""
        x, y, z, *factors = *self.values(struct), *([z] if z else [])
        self.require_values(struct, self.scaled(point, z))
        self.trial.require_nonzero(z, f"the Z of {struct.name}")
        if factors:
            self.trial.require_equal(factors[0] * factors[1] * z, x * y, f"{struct.name}.e times {struct.name}.h")

    def require_neutral(self, struct: Struct) -> None:
        ring = self.trial.ring
        if self.is_edwards:
            self.require_point(struct, Point(ring.of(0), ring.of(1)))
        else:
            self.trial.require_equal(self.values(struct)[2], 0, f"the Z of {struct.name}")
