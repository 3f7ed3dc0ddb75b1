"""Bits as polynomials over GF(2). Sums of products stay small in this form, and carries do not."""

from collections.abc import Iterable, Sequence
from itertools import count

from fieldgen.machine.terms import Input, Term, Value
from fieldgen.proof.boolean.bits import Algebra
from fieldgen.proof.verdicts import NotProved

Monomial = frozenset[int]
Polynomial = frozenset[Monomial]

_MOST_MONOMIALS = 50_000


class Polynomials(Algebra[Polynomial]):
    zero = Polynomial()
    one = Polynomial([Monomial()])
    skips_carries = True

    def __init__(self) -> None:
        self._numbers: dict[tuple[Input, int], int] = {}
        self._unknowns = count(-1, -1)
        self._defined: dict[Value, Sequence[Polynomial]] = {}

    def define(self, word: Value, bits: Sequence[Polynomial]) -> None:
        """For an input that stands for a callee's result."""
        self._defined[word] = bits

    def unknown(self) -> Polynomial:
        return Polynomial([Monomial([next(self._unknowns)])])

    def variable(self, operand: Input, position: int) -> Polynomial:
        if operand in self._defined:
            return self._defined[operand][position]
        return Polynomial([Monomial([self._numbers.setdefault((operand, position), len(self._numbers))])])

    def xor(self, x: Polynomial, y: Polynomial) -> Polynomial:
        return x ^ y if x and y else x or y

    def both(self, x: Polynomial, y: Polynomial) -> Polynomial:
        if not x or y == self.one:
            return x
        if not y or x == self.one:
            return y
        if len(x) * len(y) > _MOST_MONOMIALS:
            raise NotProved("its bits are far from linear in the operands")
        products = [first | second for first in x for second in y]
        if len(distinct := Polynomial(products)) == len(products):
            return distinct
        return self.total(Polynomial([product]) for product in products)

    def total(self, bits: Iterable[Polynomial]) -> Polynomial:
        found: set[Monomial] = set()
        for bit in bits:
            found ^= bit
        return Polynomial(found)

    def require_zero(self, bits: Iterable[Polynomial], claim: str) -> None:
        for bit in filter(None, bits):
            ones = min(bit, key=len)  # no other monomial is 1 when just these bits are
            row: dict[Term, int] = {}
            for (operand, position), number in self._numbers.items():
                row[operand] = row.get(operand, 0) | (number in ones) << position
            raise NotProved(claim, [row])
