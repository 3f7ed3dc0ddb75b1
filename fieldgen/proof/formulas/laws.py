"""The affine group laws, as the textbooks have them. A law's denominators are its exceptions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

from fieldgen.proof.formulas.algebra import Polynomial
from fieldgen.proof.formulas.trial import Trial


class Point(NamedTuple):
    x: Polynomial
    y: Polynomial


@dataclass(kw_only=True)
class Law(ABC):
    generator: Point
    is_real: bool = True  # or else the curve is over Fp2
    _points: list[Point] = field(default_factory=list)

    @abstractmethod
    def residual(self, point: Point) -> Polynomial:
        """Zero just on the curve."""

    @abstractmethod
    def negate(self, point: Point) -> Point: ...

    @abstractmethod
    def add(self, first: Point, second: Point) -> Point:
        """It doubles if they are one object."""

    def point(self) -> Point:
        """Any point of the curve. Its samples are multiples of the generator that no earlier point has."""
        ring, number = self.generator.x.ring, len(self._points) + 1
        multiples = self._points[-1:] or [self.generator]
        with ring.for_samples():
            for _ in range(2):
                multiples.append(self.add(self.add(multiples[-1], multiples[-1]), self.generator))
        self._points.append(multiples[-1])
        samples = ((first.samples[0], second.samples[0]) for first, second in zip(*multiples[1:], strict=True))
        point = Point(*(ring.variable(f"{c}{number}", next(samples), is_real=self.is_real) for c in "xy"))
        ring.assume_zero(self.residual(point))
        return point


@dataclass(kw_only=True)
class Weierstrass(Law):
    """b y^2 + a1 x y + a3 y = x^3 + a2 x^2 + a4 x + a6, where b is 1 unless a1 and a3 are 0."""

    a1: int = 0
    a3: int = 0
    a2: Polynomial | int = 0
    a4: Polynomial | int = 0
    a6: Polynomial | int = 0
    b: Polynomial | int = 1

    def residual(self, point: Point) -> Polynomial:
        x, y = point
        return (self.b * y + self.a1 * x + self.a3) * y - ((x + self.a2) * x + self.a4) * x - self.a6

    def negate(self, point: Point) -> Point:
        return Point(point.x, -point.y - self.a1 * point.x - self.a3)

    def slope(self, first: Point, second: Point) -> Polynomial:
        (x1, y1), (x2, y2) = first, second
        if first is second:
            return (3 * x1 * x1 + 2 * x1 * self.a2 + self.a4 - self.a1 * y1) / self.height(first)
        return (y2 - y1) / (x2 - x1)

    def height(self, point: Point) -> Polynomial:
        """Zero just for the points of order 2."""
        return self.b * (point.y - self.negate(point).y)

    def add(self, first: Point, second: Point) -> Point:
        slope = self.slope(first, second)
        x = (self.b * slope + self.a1) * slope - self.a2 - first.x - second.x
        return self.negate(Point(x, first.y + slope * (x - first.x)))


@dataclass(kw_only=True)
class Edwards(Law):
    """a x^2 + y^2 = 1 + d x^2 y^2"""

    a: Polynomial
    d: Polynomial

    def residual(self, point: Point) -> Polynomial:
        x, y = point
        return self.a * x * x + y * y - 1 - self.d * (x * y) ** 2

    def negate(self, point: Point) -> Point:
        return Point(-point.x, point.y)

    def add(self, first: Point, second: Point) -> Point:
        (x1, y1), (x2, y2) = first, second
        twist = self.d * x1 * x2 * y1 * y2
        return Point((x1 * y2 + y1 * x2) / (1 + twist), (y1 * y2 - self.a * x1 * x2) / (1 - twist))


def curve_numbers(trial: Trial, *names: str) -> list[Polynomial]:
    return [trial.element(int(trial.curve.numbers[name], 16)) for name in names]


def curve_law(trial: Trial) -> Law:
    a, b, x, y = curve_numbers(trial, "a", "b", "x", "y")
    if "u" in trial.curve.numbers:
        scale = trial.ring.nonzero(trial.element(int(trial.curve.x_scale, 16)))
        return Edwards(generator=Point(x * scale, y), a=a / scale**2, d=b / scale**2)
    if trial.formulas.entry.kind == "prime":
        return Weierstrass(generator=Point(x, y), a4=a, a6=b)
    if "a3" in trial.curve.numbers:
        return Weierstrass(generator=Point(x, y), a3=1, a4=a, a6=b)
    return Weierstrass(generator=Point(x, y), a1=1, a2=a, a6=b)


def ladder_law(trial: Trial) -> Weierstrass:
    """A Montgomery curve's b has no bearing on x, so it is the one that puts (u, 1) on the curve.

    An identity on that curve holds over every extension of the field, and so on the twist too.
    """
    if isinstance(law := curve_law(trial), Weierstrass):
        return law
    a, u = curve_numbers(trial, "montgomery_a", "u")
    return Weierstrass(generator=Point(u, trial.element(1)), b=((u + a) * u + 1) * u, a2=a, a4=1)


def pairing_numbers(trial: Trial, name: str) -> list[Polynomial]:
    """Elements of Fp2."""
    numbers = [int(number, 16) for number in trial.curve.pairing[name]]
    return [trial.element(*numbers[start : start + 2]) for start in range(0, len(numbers), 2)]


def twist_law(trial: Trial) -> Weierstrass:
    (b,) = pairing_numbers(trial, "twist_b")
    return Weierstrass(generator=Point(*pairing_numbers(trial, "g2")), a6=b, is_real=False)
