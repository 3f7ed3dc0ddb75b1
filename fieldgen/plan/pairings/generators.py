"""The pairing of a set's two generators, which ZSS's verification compares with."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from fieldgen.plan.pairings.model import Ate, pairing_model
from fieldgen.sets import ParameterSet
from fieldgen.sets.algebra import polynomial_product, repeated
from fieldgen.sets.group import Affine, Coordinate, Cubic, Subgroup, first_group

Polynomial = Sequence[Coordinate]  # its coefficients, lowest first


@cache
def pairing_of_generators(parameters: ParameterSet) -> list[int]:
    """Its coefficients over the set's field, in the order of the C struct."""
    model = pairing_model(parameters, is_lazy=False)
    return _ate(model) if isinstance(model, Ate) else _eta(first_group(parameters), model.curve.cofactor)


def _product(tail: Polynomial, first: Polynomial, second: Polynomial) -> Polynomial:
    """In the extension field where w to the length of `tail` equals `tail`."""
    terms = polynomial_product(first, second)
    while len(terms) > len(tail):
        top = terms.pop()
        for place, coefficient in enumerate(tail, len(terms) - len(tail)):
            if coefficient:
                terms[place] += top * coefficient
    return terms


def _steps(count: int, point: Affine) -> Iterator[Affine | None]:
    """What Miller's loop adds to the point, to reach its multiple. None stands for a doubling."""
    for bit in f"{count:b}"[1:]:
        yield None
        if bit == "1":
            yield point


def _miller(
    product: Callable[[Polynomial, Polynomial], Polynomial],
    curve: Cubic,
    start: Affine,
    steps: Sequence[Affine | None],
    line: Callable[[Affine, Coordinate], Polynomial],
) -> Polynomial:
    """The product of the steps' lines, each from a point on it and its slope. The final power removes the verticals."""
    value: Polynomial = [curve.element(1)]
    total: Affine | None = start
    for term in steps:
        assert total
        if term is None:
            value, term = product(value, value), total
        value, total = product(value, line(total, curve.slope(total, term))), curve.add(total, term)
    return value


def _ate(model: Ate) -> list[int]:
    """The power of the optimal ate pairing that the emitted final power gives."""
    g2, p, x, is_bn = model.g2, model.prime, model.pairing.parameter, model.pairing.family == "bn"
    zero, at_x, at_y = map(g2.curve.element, (0, *model.curve.generator))
    product = partial(_product, [g2.curve.element(*model.pairing.fp6_nonresidue), *[zero] * 5])

    def line(point: Affine, slope: Coordinate) -> Polynomial:
        constant, linear = slope * point[0] - point[1], -slope * at_x
        return [at_y, linear, zero, constant] if model.pairing.twist == "D" else [constant, zero, linear, at_y]

    # A loop of negative length is the positive one from the negated point.
    start = g2.multiple(1 if model.loop > 0 else -1)
    steps = [*_steps(abs(model.loop), start)]
    if is_bn:  # the Frobenius map multiplies G2 by p
        steps += [g2.multiple(p % g2.order), g2.multiple(-p * p % g2.order)]
    exponent = (p**12 - 1) // g2.order * (2 * x * (6 * x * x + 3 * x + 1) % g2.order if is_bn else 3)
    value = repeated(product, _miller(product, g2.curve, start, steps, line), exponent)
    return [half for power in (0, 2, 4, 1, 3, 5) for half in value[power].pair]


def _eta(group: Subgroup, cofactor: int) -> list[int]:
    """It works with t^4 = t + 1 and s = t^2 + t, in which the generator's image is (x + s + 1, y + s x + t)."""
    curve, (x, y), points = group.curve, group.generator, group.order * cofactor
    zero, one = curve.element(0), curve.element(1)
    product = partial(_product, [one, one, zero, zero])

    def line(point: Affine, slope: Coordinate) -> Polynomial:
        return [y + point[1] + slope * (x + point[0] + one), x + slope + one, x + slope]

    steps = [*_steps(abs(points - curve.field_size), group.generator)]
    value = _miller(product, curve, group.generator, steps, line)
    c0, c1, c2, c3 = repeated(product, value, (curve.field_size**4 - 1) // points)
    return [c.numbers[0] for c in (c0, c2 + c3, c1 + c2 + c3, c3)]  # of 1, s, t and s t
