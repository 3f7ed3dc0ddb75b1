"""Bounded integer variables, and the equations that tie each to older ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat
from operator import mul

from fieldgen.machine.terms import Term

Variable = int  # its index, so a later one is greater
Monomial = tuple[Variable, ...]  # the factors, in rising order
Polynomial = dict[Monomial, int]  # the coefficients that are not zero
Range = tuple[int, int]  # both ends are included


@dataclass
class Equation:
    """It says that total = word + weight * quotient. A piece that is None is zero."""

    total: Polynomial
    word: Variable | None
    quotient: Variable | None = None
    weight: int = 1
    word_is_used: bool = True  # if not, a congruence eliminates the quotient instead
    lost_from: Term | None = None  # the sum, if the code drops the quotient and no lemma says what it is
    modulus: int = 0  # if this is not zero, the equation holds only modulo this

    def __post_init__(self) -> None:
        pieces = ((self.word, -1), (self.quotient, -self.weight))
        self.relation = self.total | {(variable,): factor for variable, factor in pieces if variable is not None}


@dataclass
class System:
    sample_count: int
    ranges: list[Range] = field(default_factory=list)
    columns: list[list[int]] = field(default_factory=list)  # each variable's value in each sample
    owners: list[int] = field(default_factory=list)  # the index of the equation that defines each variable, or -1
    equations: list[Equation] = field(default_factory=list)
    selectors: set[Variable] = field(default_factory=set)  # bits with several uses, as masks have, to split cases on
    cases: set[Variable] = field(default_factory=set)  # those of them that the certificate names
    # The pieces of operands. Even for a bit, x^2 is not shortened to x, or it would not cancel in an operand's square.
    digits: set[Variable] = field(default_factory=set)
    _products: dict[Monomial, Range] = field(default_factory=dict)

    def variable(self, low: int, high: int, column: list[int], *, free: bool = False) -> Variable:
        """Makes a variable with these samples. The equation that is added next defines it, unless it is `free`."""
        self.ranges.append((low, high))
        self.columns.append(column)
        self.owners.append(-1 if free else len(self.equations))
        return len(self.ranges) - 1

    def is_bit(self, variable: Variable) -> bool:
        return self.ranges[variable] == (0, 1)

    def is_top(self, variable: Variable) -> bool:
        """Whether it is all that lies above an operand's lower words."""
        equation = self.equations[self.owners[variable]] if self.owners[variable] >= 0 else None
        return equation is not None and equation.quotient == variable and equation.word in self.digits

    def times(self, x: Monomial, y: Monomial) -> Monomial:
        """The product of two monomials. A bit is its own square."""
        if not x or not y:
            return x or y
        return tuple(sorted([*x, *(v for v in y if v not in x or not self.is_bit(v) or v in self.digits)]))

    def product(self, x: Polynomial, y: Polynomial) -> Polynomial:
        return linear(({self.times(m, n): first}, second) for m, first in x.items() for n, second in y.items())

    def range_of(self, monomial: Monomial) -> Range:
        if (found := self._products.get(monomial)) is None:
            found = 1, 1
            for variable in monomial:
                corners = [x * y for x in found for y in self.ranges[variable]]
                found = min(corners), max(corners)
            self._products[monomial] = found
        return found

    def interval(self, polynomial: Polynomial) -> Range:
        ends = [sorted(factor * end for end in self.range_of(monomial)) for monomial, factor in polynomial.items()]
        return sum(low for low, _ in ends), sum(high for _, high in ends)

    def evaluate(self, polynomial: Polynomial) -> list[int]:
        terms: list[Iterable[int]] = [repeat(0, self.sample_count)]
        for monomial, factor in polynomial.items():
            terms.append(repeat(factor))
            for variable in monomial:
                terms[-1] = map(mul, terms[-1], self.columns[variable])
        return list(map(sum, zip(*terms, strict=False)))


def constant(value: int) -> Polynomial:
    return {(): value} if value else {}


def linear(parts: Iterable[tuple[Polynomial, int]]) -> Polynomial:
    """The sum of polynomials times factors."""
    total: Polynomial = {}
    for polynomial, factor in parts:
        for monomial, coefficient in polynomial.items():
            total[monomial] = total.get(monomial, 0) + coefficient * factor
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def shifted(polynomial: Polynomial, amount: int) -> Polynomial:
    return linear(((polynomial, 1), (constant(amount), 1)))
