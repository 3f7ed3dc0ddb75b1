"""The table for windows of four bits on y^2 + y = x^3 + x + b, for BLS's short secrets.

Only differences of y enter a sum, and a doubling is linear in y. So each y is kept less that of the point P that is
multiplied, which is then never needed: a hash can do without its half-trace.
"""

from collections.abc import Sequence
from dataclasses import replace

from fieldgen.plan.curves.coordinates import AFFINE
from fieldgen.plan.formulas.builder import Builder, Term, Terms
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.operations import Operation
from fieldgen.plan.formulas.types import FE, array, struct

ENTRIES = 8
TABLED = struct("tabled", AFFINE, ("plain", "image"))  # the image is 16 times the plain point


def table_formula() -> Formula:
    builder = Builder({"table": array(TABLED, ENTRIES), "y_sum": FE})
    plain, images = zip(*(entry.members for entry in builder.place("table").members), strict=True)
    x, y_sum = builder.read(plain[0].members[0]), builder.read(builder.place("y_sum"))
    multiples, sixteen = _odd_multiples(x, y_sum, builder.step(FE, Operation.ONE))
    for point, coordinates in zip((images[0], *plain[1:]), (sixteen, *multiples), strict=True):
        for place, coordinate in zip(point.members, coordinates, strict=True):
            builder.store(place, coordinate)
    formula = builder.finish("fill_multiples", "3 P to 15 P, and 16 P, from P's x and y^2 + y.")
    # The C computes the other images afterwards, so until then their room is free.
    return replace(formula, scratch=tuple(place for image in images[1:] for place in image.members))


def _squared(value: Term, times: int) -> Term:
    for _ in range(times):
        value *= value
    return value


def _inverses(values: Sequence[Term]) -> list[Term]:
    """With one inversion (Montgomery 1987)."""
    *others, last = values
    if not others:
        return [last.apply(Operation.INV)]
    *rest, inverse = _inverses([*others[:-1], others[-1] * last])
    return [*rest, inverse * last, inverse * others[-1]]


def _odd_multiples(x: Term, y_sum: Term, one: Term) -> tuple[list[Terms], Terms]:
    """Each is a multiple of 4 P, which takes only squarings, plus or minus P. Both signs share a denominator."""
    shift = y_sum * y_sum + y_sum  # of P's y by two squarings

    def double(point: Terms) -> Terms:
        fourth = _squared(point[0], 2)
        return fourth + one, _squared(point[1], 2) + fourth + shift

    def neighbours(point: Terms, inverse: Term) -> list[Terms]:
        run, slope = point[0] + x, point[1] * inverse
        (less_x, less_y), (more_x, more_y) = ((new_x := s * s + run, s * (new_x + x)) for s in (slope + inverse, slope))
        return [(less_x, less_y), (more_x, more_y + one)]

    fourth = _squared(x, 2)
    two = fourth + one, fourth + shift
    four = double(two)
    sixteen = double(eight := double(four))
    # 3 P has x + 1 / (x + two's)^2, so 12 P has four's x + 1 / scale.
    scale, run = _squared(two[0] + x, 5), four[0] + x
    inverses = _inverses([run, eight[0] + x, run * scale + one, sixteen[0] + x])
    found = [*neighbours(four, inverses[0]), *neighbours(eight, inverses[1])]
    found += [*neighbours(double(double(found[0])), inverses[2] * scale), *neighbours(sixteen, inverses[3])]
    return found[: ENTRIES - 1], sixteen
