"""Hashes an identity to the groups of a pairing, as the runtime's C does on the nodes."""

import hashlib
from collections.abc import Iterator
from functools import reduce
from itertools import count, islice

from fieldgen.plan.pairings.model import Ate, pairing_model
from fieldgen.sets import ParameterSet
from fieldgen.sets.algebra import Element
from fieldgen.sets.group import Affine, Coordinate, Cubic, Subgroup
from fieldgen.sets.hashing import BLOCK_BYTES, SECURITY_BITS, derivative
from fieldgen.sets.model import IsogenousCurve

_MOST_BLOCKS = 255  # that RFC 9380 lets one expansion announce


class GroupHash:
    def __init__(self, parameters: ParameterSet, group: Subgroup) -> None:
        self._model, self._curve = pairing_model(parameters, is_lazy=False), group.curve
        self._maps = parameters.pairing.maps if parameters.pairing else ()
        self._blocks_per_number = -(-(parameters.field.bits + SECURITY_BITS) // (8 * BLOCK_BYTES))

    def __call__(self, message: bytes, tag: bytes) -> Affine:
        """By RFC 9380 if the set gives its maps. Otherwise it draws one x after another, until one has a point."""
        curve = self._curve
        if self._maps:
            blocks = _expand(message, tag, 2 * curve.degree * self._blocks_per_number)
            halves = (_simplified_swu(self._maps[curve.degree - 1], self._draw(blocks)[0]) for _ in range(2))
            point = self._clear_cofactor(curve.add(*halves))
            assert point
            return point
        blocks = _expand(message, tag, _MOST_BLOCKS)
        while True:
            x, sign = self._draw(blocks)
            for candidate in curve.points_with(x):
                if curve.sign(candidate) == sign and (point := self._clear_cofactor(candidate)):
                    return point

    def _draw(self, blocks: Iterator[bytes]) -> tuple[Coordinate, int]:
        """An element, and the first bit of the blocks that gave it."""
        drawn = [b"".join(islice(blocks, self._blocks_per_number)) for _ in range(self._curve.degree)]
        numbers = (int.from_bytes(data) % self._curve.field_size for data in drawn)
        return self._curve.element(*numbers), drawn[0][0] >> 7

    def _clear_cofactor(self, point: Affine | None) -> Affine | None:
        """G2 takes a polynomial in the Frobenius map (Fuentes-Castañeda et al. 2011, Budroni and Pintore 2017)."""
        model, curve = self._model, self._curve
        if not isinstance(model, Ate):
            return curve.multiply(model.curve.cofactor, point)
        x, is_bn = model.pairing.parameter, model.pairing.family == "bn"
        if curve.degree == 1:
            return point if is_bn else curve.multiply(1 - x, point)
        times_x = curve.multiply(x, point)
        if is_bn:
            terms = [point, times_x, curve.multiply(3, times_x), times_x]
        else:
            times_x_less_one = curve.add(times_x, curve.negate(point))
            lowest = curve.add(curve.multiply(x, times_x_less_one), curve.negate(point))
            terms = [curve.multiply(2, point), times_x_less_one, lowest]
        return reduce(lambda total, term: curve.add(model.twisted_frobenius(total), term), terms)


def _expand(message: bytes, tag: bytes, announced: int) -> Iterator[bytes]:
    """The blocks of RFC 9380's expand_message_xmd with SHA-256. They go on past the number that is announced."""
    suffix = tag + bytes([len(tag)])
    seed = hashlib.sha256(bytes(2 * BLOCK_BYTES) + message + (announced * BLOCK_BYTES).to_bytes(2) + b"\0" + suffix)
    first = chained = seed.digest()
    for index in count(1):
        yield (block := hashlib.sha256(chained + bytes([index % 256]) + suffix).digest())
        chained = bytes(a ^ b for a, b in zip(first, block, strict=True))


def _simplified_swu(target: IsogenousCurve, u: Element) -> Affine:
    """Maps u to the isogenous curve, and from there to the set's own (RFC 9380, 6.6.2 and 6.6.3)."""
    a, b, z, scale = (u.sibling(*value) for value in (target.a, target.b, target.z, target.scale))
    curve, zu2 = Cubic(0 * u, a, b), z * u * u
    divisor = zu2 * zu2 + zu2
    x = -(b + b / divisor) / a if divisor else b / (z * a)
    points = curve.points_with(x) or curve.points_with(zu2 * x)
    x, y = next((point for point in points if curve.sign(point) == u.parity), points[0])

    def at_x(polynomial: list[Element]) -> Element:
        return reduce(lambda total, coefficient: total * x + coefficient, reversed(polynomial))

    # The isogeny sends x to N / (scale D)^2, and multiplies y by the derivative of that, over the scale.
    numerator, kernel = ([u.sibling(*c) for c in polynomial] for polynomial in (target.numerator, target.kernel))
    n, d = at_x(numerator), at_x(kernel)
    slope = at_x(derivative(numerator)) * d - 2 * n * at_x(derivative(kernel))
    return n / (scale * d) ** 2, y * slope / (scale * d) ** 3
