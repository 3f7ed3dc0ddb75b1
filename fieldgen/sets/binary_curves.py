"""Validates the `curve` block over a binary field."""

from functools import partial

from fieldgen.sets.binary_algebra import BinaryCubic, Residues, spread
from fieldgen.sets.binary_numbers import BinaryNumbers
from fieldgen.sets.forms import BINARY_EQUATIONS, read_coefficients, read_form
from fieldgen.sets.group import read_cofactor, read_order
from fieldgen.sets.model import BinaryCurve, SupersingularCurve
from fieldgen.sets.schema import CurveBlock


def read_binary_curve(block: CurveBlock, numbers: BinaryNumbers) -> BinaryCurve | SupersingularCurve:
    form = read_form(block, BINARY_EQUATIONS)
    a, b = read_coefficients(block, form, numbers.element)
    generator = numbers.point(block.generator)
    cubic = BinaryCubic(Residues(numbers.field.polynomial), spread(a), spread(b), form == "supersingular")
    x, y = map(spread, generator)

    if not b and not cubic.is_supersingular:
        raise block.error(f"the curve {BINARY_EQUATIONS[form]} is singular when b is 0; check b and the form")
    if not cubic.contains(x, y):
        raise block.generator.error(
            f"the generator is not on the curve {BINARY_EQUATIONS[form]}; "
            "check its x and y, the coefficients and the polynomial"
        )
    size = 2**numbers.field.bits
    order = read_order(block, numbers, size, partial(cubic.annihilates, x=x))
    cofactor = read_cofactor(block, numbers, size, order, cubic.sample(), cubic.annihilates)
    kind = SupersingularCurve if cubic.is_supersingular else BinaryCurve
    return kind(generator, order, cofactor, a, b)
