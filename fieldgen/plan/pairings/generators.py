"""The pairing of a set's two generators, which ZSS's verification compares with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import add, mul, xor
from typing import Any

from fieldgen.plan.pairings.model import Ate, pairing_model
from fieldgen.sets import ParameterSet
from fieldgen.sets.algebra import AffineCurve, repeated
from fieldgen.sets.binary_algebra import BinaryCubic, unspread
from fieldgen.sets.subgroup import Point, Subgroup, first_group, second_group

Polynomial = Sequence[Any]  # its coefficients, lowest first


@dataclass(frozen=True)
class _Extension:
    """Polynomials in w over a field with these operations, where w to the length of `tail` equals `tail`."""

    tail: Polynomial
    zero: Any
    add: Callable[[Any, Any], Any]
    multiply: Callable[[Any, Any], Any]

    def product(self, first: Polynomial, second: Polynomial) -> Polynomial:
        degree = len(self.tail)
        terms = [self.zero] * (2 * degree - 1)

        def add_multiple(factor: Any, row: Polynomial, shift: int) -> None:
            for place, coefficient in enumerate(row, shift):
                if coefficient:
                    terms[place] = self.add(terms[place], self.multiply(factor, coefficient))

        for shift, factor in enumerate(first):
            add_multiple(factor, second, shift)
        while len(terms) > degree:
            add_multiple(terms.pop(), self.tail, len(terms) - degree)
        return terms


@cache
def pairing_of_generators(parameters: ParameterSet) -> list[int]:
    """Its coefficients over the set's field, in the order of the C struct."""
    model, g1 = pairing_model(parameters, is_lazy=False), first_group(parameters)
    if isinstance(model, Ate):
        return _ate(model, second_group(parameters))
    return _eta(g1, model.curve.cofactor)


def _steps(count: int, point: Point) -> Iterator[Point | None]:
    """What Miller's loop adds to the point, to reach its multiple. None stands for a doubling."""
    for bit in f"{count:b}"[1:]:
        yield None
        if bit == "1":
            yield point


def _miller(
    field: _Extension,
    curve: AffineCurve[Any],
    start: Point,
    steps: Sequence[Point | None],
    line: Callable[[Point, Any], Polynomial],
) -> Polynomial:
    """The product of the steps' lines, each from a point on it and its slope. The final power removes the verticals."""
    value: Polynomial = [curve.element(1)]
    total: Point | None = start
    for term in steps:
        assert total
        if term is None:
            value, term = field.product(value, value), total
        value, total = field.product(value, line(total, curve.slope(total, term))), curve.add(total, term)
    return value


def _ate(model: Ate, g2: Subgroup) -> list[int]:
    """The power of the optimal ate pairing that the emitted final power gives."""
    p, x, is_bn = model.prime, model.pairing.parameter, model.pairing.family == "bn"
    zero, at_x, at_y = map(g2.curve.element, (0, *model.curve.generator))
    field = _Extension([g2.curve.element(*model.pairing.fp6_nonresidue), *[zero] * 5], zero, add, mul)

    def line(point: Point, slope: Any) -> Polynomial:
        constant, linear = slope * point[0] - point[1], zero - slope * at_x
        return [at_y, linear, zero, constant] if model.pairing.twist == "D" else [constant, zero, linear, at_y]

    # A loop of negative length is the positive one from the negated point.
    start = g2.multiple(1 if model.loop > 0 else -1)
    steps = [*_steps(abs(model.loop), start)]
    if is_bn:  # the Frobenius map multiplies G2 by p
        steps += [g2.multiple(p % g2.order), g2.multiple(-p * p % g2.order)]
    exponent = (p**12 - 1) // g2.order * (2 * x * (6 * x * x + 3 * x + 1) % g2.order if is_bn else 3)
    value = repeated(field.product, _miller(field, g2.curve, start, steps, line), exponent)
    return [half for power in (0, 2, 4, 1, 3, 5) for half in value[power].pair]


def _eta(group: Subgroup, cofactor: int) -> list[int]:
    """It works with t^4 = t + 1 and s = t^2 + t, in which the generator's image is (x + s + 1, y + s x + t)."""
    curve, (x, y), points = group.curve, group.generator, group.order * cofactor
    assert isinstance(curve, BinaryCubic)
    field = _Extension([1, 1, 0, 0], 0, xor, curve.field.multiply)

    def line(point: Point, slope: Any) -> Polynomial:
        return [y ^ point[1] ^ curve.field.multiply(slope, x ^ point[0] ^ 1), x ^ slope ^ 1, x ^ slope]

    steps = [*_steps(abs(points - curve.field_size), group.generator)]
    value = _miller(field, curve, group.generator, steps, line)
    c0, c1, c2, c3 = map(unspread, repeated(field.product, value, (curve.field_size**4 - 1) // points))
    return [c0, c2 ^ c3, c1 ^ c2 ^ c3, c3]  # of 1, s, t and s t
