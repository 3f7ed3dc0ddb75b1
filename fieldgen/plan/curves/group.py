"""Runs a curve's formulas on numbers, to fill its tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate
from operator import xor
from typing import Any

from fieldgen.plan.curves.coordinates import Coordinates
from fieldgen.plan.formulas.evaluation import Evaluator
from fieldgen.sets import BinaryField, Point, PrimeField
from fieldgen.sets.binary_algebra import Residues, spread, unspread

Values = tuple[Any, ...]  # a point's coordinates, in the field's working form


@dataclass(frozen=True)
class _Integers:
    p: int
    enter = leave = staticmethod(int)

    def add(self, a: int, b: int) -> int:
        return (a + b) % self.p

    def sub(self, a: int, b: int) -> int:
        return (a - b) % self.p

    def mul(self, a: int, b: int) -> int:
        return a * b % self.p

    def invert(self, a: int) -> int:
        return pow(a, -1, self.p)


class _Polynomials(Residues):
    add = sub = staticmethod(xor)
    mul = Residues.multiply
    enter, leave = staticmethod(spread), staticmethod(unspread)


class Group:
    def __init__(self, field: PrimeField | BinaryField, coordinates: Coordinates, constants: Mapping[str, int]) -> None:
        self._field = _Integers(field.prime) if isinstance(field, PrimeField) else _Polynomials(field.polynomial)
        self._coordinates = coordinates
        self._formulas = {formula.name: formula for formula in coordinates.formulas}
        self._evaluator = Evaluator(self._field, {name: self._field.enter(value) for name, value in constants.items()})

    def entry(self, point: Point) -> Values:
        plain = (*map(self._field.enter, point),)
        if self._coordinates.holds_slopes:
            return self.entries([self._run("point_enter", "p", q=plain)])[0]
        return self._normalised(plain, 1)

    def numbers(self, entry: Values) -> tuple[int, ...]:
        return tuple(map(self._field.leave, entry))

    def sum(self, terms: Iterable[tuple[int, Values]]) -> Values:
        """The sum of the entries, each times its factor."""
        negation = "negate_entry_if" if self._coordinates.holds_slopes else "negate_if"
        signed = [(abs(k), self._run(negation, "q", q=entry, flag=k < 0)) for k, entry in terms]
        total = self._run("point_neutral", "p")
        for bit in reversed(range(max(k.bit_length() for k, _ in signed))):
            total = reduce(self._add, (q for k, q in signed if k >> bit & 1), self._run("point_double", "p", p=total))
        return total

    def teeth(self, entry: Values, count: int, apart: int, step: str = "point_double") -> list[Values]:
        """Tooth i of a comb is the entry after i * apart steps."""
        points = [point := self._run("point_lift", "p", q=entry)]
        for index in range(1, (count - 1) * apart + 1):
            point = self._run(step, "p", p=point)
            if index % apart == 0:
                points.append(point)
        return self.entries(points)

    def mapped(self, entry: Values) -> Values:
        """Its image under the curve's endomorphism."""
        if "endomorphism" in self._formulas:
            return self._run("endomorphism", "q", q=entry)
        return self._run("frobenius", "p", p=(*entry, 1))[:2]

    def entries(self, points: Sequence[Values]) -> list[Values]:
        """Makes the points affine, with one inversion for all (Montgomery 1987)."""
        mul, entries = self._field.mul, []
        *products, total = accumulate((z for _, _, z, *_ in points), mul, initial=1)
        inverse = self._field.invert(total)
        for (x, y, z, *_), product in zip(reversed(points), reversed(products), strict=True):
            entries.append(self._normalised((x, y), mul(inverse, product)))
            inverse = mul(inverse, z)
        return entries[::-1]

    def _normalised(self, pair: Values, inverse: Any) -> Values:
        return self._run("normalise", "q", q=pair, inverse=inverse)

    def _add(self, p: Values, q: Values) -> Values:
        """As add_public does it in C."""
        if not p[2]:
            return self._run("point_lift", "p", q=q)
        x, _, z, *_ = total = self._run("point_add", "p", p=p, q=q)
        return total if x or z else self._run("point_double", "p", p=self._run("point_lift", "p", q=q))

    def _run(self, name: str, result: str, **arguments: Any) -> Values:
        return tuple(self._evaluator.run(self._formulas[name], **arguments)[result])
