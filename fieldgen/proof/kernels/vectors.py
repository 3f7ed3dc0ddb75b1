"""Words that logic and shifts make of the inputs, as polynomials over GF(2) for all their bits at once.

The bits of all inputs are numbered in one sequence. At the position p of a word, the monomial (u, v) stands for the
product of the bits u + p and v + p. So a rotation of a whole word has two monomials, where single bits would need 64.
"""

from operator import and_, xor

from fieldgen.machine.terms import Field, Input, Logic, Sum, Term, Value
from fieldgen.proof.verdicts import NotProved

Monomial = tuple[int, ...]  # sorted
Vector = dict[Monomial, int]  # for each, a mask of the positions that have it; equal words have equal vectors

_INPUT_BITS = 1 << 12  # that the sequence keeps for each
_MOST_PRODUCTS = 4096
_NOT_LOGIC = "logic is applied to a value that is not one of those expected"


class Vectors:
    def __init__(self) -> None:
        self._vectors: dict[Term, Vector] = {}
        self._low_bits: dict[Term, tuple[Vector, int]] = {}  # of some sums, each with how many there are

    def define(self, total: Term, width: int, low_bits: Value) -> None:
        """Takes note that a sum has been proved to end in these bits. Nothing then looks into it for them."""
        self._low_bits[total] = self.of(low_bits), width

    def is_defined(self, part: Field) -> bool:
        known = self._low_bits.get(part.base)
        return known is not None and part.width is not None and part.start + part.width <= known[1]

    def of(self, value: Value) -> Vector:
        """For a value that is not negative. Raises NotProved if a carry has a part in it."""
        if isinstance(value, int):
            return {(): value} if value else {}
        if (vector := self._vectors.get(value)) is None:
            vector = self._vectors[value] = self._compute(value)
        return vector

    def _compute(self, term: Term) -> Vector:
        if isinstance(term, Field):
            whole = self._low_bits[term.base][0] if self.is_defined(term) else self.of(term.base)
            return moved(whole, -term.start, (1 << term.width) - 1 if term.width else -1)
        if isinstance(term, Logic):
            x, y = self.of(term.operands[0]), self.of(term.operands[1])
            if term.operation is xor:
                return _xor(x, y)
            return _and(x, y) if term.operation is and_ else _xor(_xor(x, y), _and(x, y))
        if isinstance(term, Sum):
            return self._side_by_side(term)
        if isinstance(term, Input) and term.low >= 0 and term.high.bit_length() <= _INPUT_BITS:
            return {(term.age * _INPUT_BITS,): (1 << term.high.bit_length()) - 1}
        raise NotProved(_NOT_LOGIC)

    def _side_by_side(self, total: Sum) -> Vector:
        """For a sum whose parts share no position. One that is subtracted counts as its complement, less all ones."""
        vector: Vector = {}
        constant, taken, flipped = total.constant, 0, 0
        for part, factor in total.parts:
            positions = ((1 << part.high.bit_length()) - 1) * abs(factor)
            if factor.bit_count() > 1 or positions & taken:
                raise NotProved(_NOT_LOGIC)
            taken |= positions
            if factor < 0:
                constant, flipped = constant - positions, flipped | positions
            for monomial, mask in moved(self.of(part), factor.bit_length() - 1).items():
                vector[monomial] = vector.get(monomial, 0) | mask
        if constant < 0 or constant & taken:
            raise NotProved(_NOT_LOGIC)
        return _xor(vector, {(): constant | flipped}) if constant | flipped else vector


def moved(vector: Vector, distance: int, kept: int = -1) -> Vector:
    """Shifts it to the left, or to the right if the distance is negative, and then masks it."""
    result = {}
    for monomial, mask in vector.items():
        if mask := (mask << distance if distance >= 0 else mask >> -distance) & kept:
            # Nearly all monomials are single bits, and this is the prover's innermost loop.
            bits = (monomial[0] - distance,) if len(monomial) == 1 else tuple([bit - distance for bit in monomial])
            result[bits] = mask
    return result


def product(x: Monomial, y: Monomial) -> Monomial:
    return tuple(sorted({*x, *y}))


def _xor(x: Vector, y: Vector) -> Vector:
    result = x.copy()
    for monomial, mask in y.items():
        if mask := mask ^ result.pop(monomial, 0):
            result[monomial] = mask
    return result


def _and(x: Vector, y: Vector) -> Vector:
    if len(x) * len(y) > _MOST_PRODUCTS:
        raise NotProved("its bits are far from linear in the operands")
    result: Vector = {}
    for first, first_mask in x.items():
        for second, second_mask in y.items():
            monomial = product(first, second)
            if mask := (first_mask & second_mask) ^ result.pop(monomial, 0):
                result[monomial] = mask
    return result
