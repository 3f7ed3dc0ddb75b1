"""Fp2, as formulas over Fp."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from math import gcd

from fieldgen.plan.formulas.builder import Term, tower_method
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.operations import Operation
from fieldgen.plan.formulas.types import FE2, WIDE2
from fieldgen.sets.model import Fp2

Pair = tuple[Term, Term]

LARGEST_ADDED_MULTIPLE = 32  # past this, a product is quicker


@dataclass
class Quadratic:
    prime: int
    nonresidue: int
    is_lazy: bool
    has_half: bool = False
    constants: dict[str, int] = field(default_factory=dict)  # those that the formulas name

    def is_small(self, *factors: int) -> bool:
        return all(abs(self._centred(factor)) <= LARGEST_ADDED_MULTIPLE for factor in factors)

    def formulas(self, xi: Fp2, three_b: Fp2) -> Iterator[Formula]:
        method = partial(tower_method, is_lazy=self.is_lazy)
        for type in (FE2, WIDE2) if self.is_lazy else (FE2,):
            yield method(type, Operation.ADD, lambda a, b: (a[0] + b[0], a[1] + b[1]))
            yield method(type, Operation.SUB, lambda a, b: (a[0] - b[0], a[1] - b[1]))
            yield method(type, Operation.XI, partial(self._times, xi))
            yield method(type, Operation.MUL, lambda a, b: self._product(a, b, self._prepared(b)))
            yield method(type, Operation.MUL_PREPARED, self._product)
            yield method(type, Operation.SQR, partial(self._square, reduces=not type.is_wide))
        if self._centred(self.nonresidue) == -1:  # Only then are squares quick enough for the formula that needs it.
            yield method(WIDE2 if self.is_lazy else FE2, Operation.ADD_REST_OF_XI, partial(self._plus_rest, xi))
        if self.is_lazy:
            yield method(FE2, Operation.REDUCE, lambda a: a)
        yield method(FE2, Operation.PREPARE, self._prepared)
        yield method(FE2, Operation.THRICE_PLUS, lambda a, b: [x + 2 * (x + y) for x, y in zip(a, b, strict=True)])
        yield method(FE2, Operation.THRICE_MINUS, lambda a, b: [x + 2 * (x - y) for x, y in zip(a, b, strict=True)])
        yield method(FE2, Operation.NEG, lambda a: (-a[0], -a[1]))
        yield method(FE2, Operation.HALF, self._half)
        yield method(FE2, Operation.CONJUGATE, lambda a: (a[0].apply(Operation.COPY), -a[1]))
        yield method(FE2, Operation.SCALE, lambda a, b: (a[0] * b[0], a[1] * b[0]))
        yield method(FE2, Operation.THREE_B, partial(self._times, three_b))
        yield method(FE2, Operation.NORM, lambda a: (self._norm(a),))
        yield tower_method(FE2, Operation.INV, self._inverse, is_lazy=False)

    def _prepared(self, b: Pair) -> Pair:
        if self._centred(self.nonresidue) == -1:
            return b[0] + b[1], b[0] - b[1]
        if self._centred(self.nonresidue) == -2:
            return b[0] + b[1], b[1] - (b[0] - b[1])
        return b[0] + b[1], self._combination((-1, b[0]), (-self.nonresidue, b[1]))

    def _product(self, a: Pair, b: Pair, prepared: Pair) -> Pair:
        """Karatsuba's, transposed: just two sums are wide, and those of b can be shared."""
        if self._centred(self.nonresidue) == -1:  # Both sums can then be a b - c, which a field may have fused.
            shared = (a[1] - a[0]) * b[1]
            first, second = a[0] * prepared[1], a[1] * prepared[0]
            return first - shared, second - shared
        shared = (a[0] - a[1]) * b[0]
        first, second = a[1] * prepared[1], a[0] * prepared[0]
        return shared - first, second - shared

    def _square(self, a: Pair, *, reduces: bool) -> Pair:
        if self._centred(self.nonresidue) == -1:
            twice = 2 * a[0]
            return (a[0] + a[1]) * (a[0] - a[1]), twice * a[1]
        first = (a[0] + a[1]) * self._combination((1, a[0]), (self.nonresidue, a[1]))
        cross = (a[0] * a[1]).reduced() if reduces else a[0] * a[1]
        return self._combination((1, first), (-1 - self.nonresidue, cross)), 2 * cross

    def _half(self, a: Pair) -> Pair:
        if self.has_half:
            return a[0].apply(Operation.HALF), a[1].apply(Operation.HALF)
        return self._times((self.prime // 2 + 1, 0), a)

    def _norm(self, a: Pair) -> Term:
        return self._combination((1, a[0] * a[0]), (-self.nonresidue, a[1] * a[1]))

    def _inverse(self, a: Pair) -> Pair:
        """It squares by products, since a pairing needs no squaring in Fp besides."""
        low, high = (x.product(Operation.MUL, x) for x in a)
        factor = self._combination((1, low), (-self.nonresidue, high)).apply(Operation.INV)
        return a[0] * factor, -a[1] * factor

    def _times(self, k: Fp2, a: Pair) -> Pair:
        k0, k1 = map(self._centred, k)
        common = gcd(k0, k1) if self.is_small(k0, k1) else 1
        k0, k1 = k0 // common, k1 // common
        halves = self._combination((k0, a[0]), (k1 * self.nonresidue, a[1])), self._combination((k0, a[1]), (k1, a[0]))
        return common * halves[0], common * halves[1]

    def _plus_rest(self, xi: Fp2, a: Pair, b: Pair) -> Pair:
        k0, k1 = xi[0] - 1, xi[1]
        first = self._combination((1, a[0]), (k0, b[0]), (k1 * self.nonresidue, b[1]))
        return first, self._combination((1, a[1]), (k0, b[1]), (k1, b[0]))

    def _combination(self, *terms: tuple[int, Term]) -> Term:
        """Small factors are additions. Those that are positive come first, to save a negation."""
        signed = []
        for factor, value in ((self._centred(factor), value) for factor, value in terms):
            if not self.is_small(factor):
                name = next((n for n, k in self.constants.items() if k == factor), f"FACTOR_{len(self.constants)}")
                self.constants[name] = factor
                signed.append((False, value * value.constant(name)))
            elif factor == -2:  # a difference is quicker than a sum
                signed += [(True, value)] * 2
            elif factor:
                signed.append((factor < 0, abs(factor) * value))
        (is_negative, total), *rest = sorted(signed, key=lambda term: term[0])
        total = -total if is_negative else total
        for is_negative, value in rest:
            total = total - value if is_negative else total + value
        return total.linear(Operation.COPY) if total.value.source else total

    def _centred(self, value: int) -> int:
        return (value + self.prime // 2) % self.prime - self.prime // 2
