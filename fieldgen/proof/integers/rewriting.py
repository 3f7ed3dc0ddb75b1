"""Rewrites a polynomial backwards through the equations, from a routine's results towards its operands.

Each step adds a multiple of an equation, so the value never changes. Which multiple is a heuristic, and a poor choice
can only lose a proof.
"""

from collections.abc import Iterator, Mapping
from heapq import heappop, heappush
from math import inf

from fieldgen.proof.integers.system import Equation, Monomial, Polynomial, Range, System, Variable, linear

_MOST_MONOMIALS = 60_000
SCALE_BITS = 2048  # more than the longest chain of carries
SCALE = 1 << SCALE_BITS


class Walk:
    """One pass backwards through the equations that a polynomial depends on. A subclass says how each is used.

    A carry is a fraction of its sum, so coefficients are fixed-point numbers in units of 1/`scale`. The `assumed`
    variables are replaced by their values wherever they appear.
    """

    def __init__(self, system: System, polynomial: Polynomial, scale: int, assumed: Mapping[Variable, int]) -> None:
        self.system, self.scale, self.assumed = system, scale, assumed
        self.polynomial: Polynomial = {}
        self._position = len(system.equations)  # only earlier equations are left
        self._waiting: dict[int, dict[Monomial, None]] = {}  # by the latest equation that is left for them
        self._current: dict[Monomial, None] = {}  # those with a variable of the equation in use
        self._latest: list[int] = []  # a heap of the negated indices in `_waiting`
        for monomial, coefficient in polynomial.items():
            self.add(monomial, coefficient * scale)

    def steps(self) -> Iterator[Equation]:
        """Yields each equation after its use. Gives up if the polynomial grows too long."""
        while self._latest:
            self._position = index = -heappop(self._latest)
            equation = self.system.equations[index]
            self._current = self._waiting.pop(index)
            self.use(equation)
            for monomial in self._current:
                if len(monomial) > 1 and monomial in self.polynomial:
                    self._schedule(monomial)
            if len(self.polynomial) > _MOST_MONOMIALS:
                return
            yield equation

    def use(self, equation: Equation) -> None:
        raise NotImplementedError

    def change(self, monomial: Monomial, old: int, new: int) -> int:
        """Is told of each change to a coefficient, and returns the value to keep."""
        return new

    def add(self, monomial: Monomial, amount: int) -> None:
        if self.assumed and not self.assumed.keys().isdisjoint(monomial):
            for variable in monomial:
                amount *= self.assumed.get(variable, 1)
            monomial = tuple(variable for variable in monomial if variable not in self.assumed)
        old = self.polynomial.get(monomial, 0)
        if new := self.change(monomial, old, old + amount):
            self.polynomial[monomial] = new
            if not old:
                self._schedule(monomial)
        elif old:
            del self.polynomial[monomial]

    def visit(self, index: int) -> dict[Monomial, None]:
        """Makes sure that the walk uses this equation, and returns the monomials that wait for it."""
        if index not in self._waiting:
            self._waiting[index] = {}
            heappush(self._latest, -index)
        return self._waiting[index]

    def apply(self, equation: Equation, amount: int, cofactor: Monomial = ()) -> None:
        """Adds amount * cofactor times the equation's relation, which is zero."""
        if amount:
            for monomial, factor in equation.relation.items():
                self.add(self.system.times(monomial, cofactor) if cofactor else monomial, amount * factor)

    def coefficients_of(self, variable: Variable | None) -> dict[Monomial, int]:
        """For a variable of the current equation: what it is multiplied by in each monomial, and the coefficient."""
        found = {}
        for monomial in self._current:
            if variable in monomial and (coefficient := self.polynomial.get(monomial)):
                at = monomial.index(variable)
                found[monomial[:at] + monomial[at + 1 :]] = coefficient
        return found

    def eliminate_word(self, equation: Equation) -> None:
        while coefficients := self.coefficients_of(equation.word):
            for cofactor, coefficient in coefficients.items():
                self.apply(equation, coefficient, cofactor)

    def _schedule(self, monomial: Monomial) -> None:
        """Makes the monomial wait for the latest equation that is left and defines one of its variables."""
        for variable in reversed(monomial):
            if (owner := self.system.owners[variable]) == self._position:
                self._current[monomial] = None
            elif 0 <= owner < self._position:
                self.visit(owner)[monomial] = None
                return


class Congruence(Walk):
    """Rewrites modulo an odd number or a power of two. If nothing is left, the polynomial is a multiple of that."""

    def __init__(self, system: System, polynomial: Polynomial, modulus: int, known: Mapping[Variable, int]) -> None:
        self._modulus = modulus
        super().__init__(system, polynomial, 1 if modulus % 2 else SCALE, known)

    def change(self, monomial: Monomial, old: int, new: int) -> int:
        if self.scale == 1:
            return new % self._modulus
        return new if new % (self._modulus * self.scale) else 0

    def use(self, equation: Equation) -> None:
        if equation.modulus not in (0, self._modulus):
            return
        if equation.word is not None and equation.word_is_used:
            self.eliminate_word(equation)
            return
        for cofactor, coefficient in self.coefficients_of(equation.quotient).items():
            weight = equation.weight
            amount = coefficient * pow(weight, -1, self._modulus) if self.scale == 1 else coefficient // weight
            self.apply(equation, amount, cofactor)


class Bounding(Walk):
    """Tracks the interval that the variables' ranges give the polynomial.

    The value never changes, so the interval after each step is a valid bound. A later one need not be tighter.
    """

    def __init__(self, system: System, polynomial: Polynomial, assumed: Mapping[Variable, int]) -> None:
        self._low = self._high = self.effort = 0
        self.selectors: set[Variable] = set()  # those that the walk has met
        self.entangled: set[Variable | None] = set()  # signs of absolute values, which need no cases
        super().__init__(system, polynomial, SCALE, assumed)
        for variable in assumed:
            self.visit(system.owners[variable])

    @property
    def interval(self) -> Range:
        return -(-self._low >> SCALE_BITS), self._high >> SCALE_BITS

    def next_share(self) -> int:
        """The coefficient of the quotient that the next step removes, if that leaves a fraction. Otherwise zero."""
        if not self._latest:
            return 0
        equation = self.system.equations[-self._latest[0]]
        of_word, share = (0 if v is None else self.polynomial.get((v,), 0) for v in (equation.word, equation.quotient))
        return 0 if share == of_word * equation.weight else share

    def apart_from(self, part: Polynomial, share: int, values: Range) -> "Bounding":
        """A walk that goes on from here, with `share` times the part replaced by its known range of `values`."""
        walk = Bounding(self.system, {}, {})
        walk._low, walk._high = sorted(share * end for end in values)
        for monomial, coefficient in linear(((self.polynomial, 1), (part, -share))).items():
            walk.add(monomial, coefficient)
        return walk

    def change(self, monomial: Monomial, old: int, new: int) -> int:
        self.effort += 1
        low, high = self.system.range_of(monomial)
        if old > 0:
            self._low, self._high = self._low - old * low, self._high - old * high
        elif old:
            self._low, self._high = self._low - old * high, self._high - old * low
        if new > 0:
            self._low, self._high = self._low + new * low, self._high + new * high
        elif new:
            self._low, self._high = self._low + new * high, self._high + new * low
        return new

    def use(self, equation: Equation) -> None:
        word, quotient = equation.word, equation.quotient
        self.selectors |= self.system.selectors & {word, quotient}
        if equation.modulus:
            return
        of_word, of_quotient = self.coefficients_of(word), self.coefficients_of(quotient)
        if (word in self.assumed or quotient in self.assumed) and not of_word and not of_quotient:
            self._use_constraint(equation)
        elif quotient is None or quotient in self.assumed:
            self.eliminate_word(equation)
        elif _entangled(equation, of_word, of_quotient):
            self.entangled.add(quotient)
            self.eliminate_word(equation)
        else:  # If the word and its carry belong together, this removes both. Otherwise the word stays, as a fraction.
            for cofactor, coefficient in of_quotient.items():
                self.apply(equation, coefficient // equation.weight, cofactor)

    def _use_constraint(self, equation: Equation) -> None:
        """An assumed carry limits the words that its sum is made of. This cancels the latest one that is present."""
        system, addends = self.system, [(m[0], c * SCALE) for m, c in equation.total.items() if len(m) == 1]
        # The top words of operands are quotients, and a sum of those alone says nothing of the words below them.
        are_tops = all(system.is_top(variable) for variable, _ in addends)
        for word, share in addends if addends and are_tops else _Shares(system, equation.total).found():
            if coefficient := self.polynomial.get((word,)):
                self.apply(equation, -coefficient * SCALE // share)
                return


class _Shares(Bounding):
    """Finds the weight with which each older word enters a sum, directly or through carries."""

    def __init__(self, system: System, total: Polynomial) -> None:
        super().__init__(system, total, {})
        self._share = 0

    def found(self) -> Iterator[tuple[Variable, int]]:
        for equation in self.steps():
            if self._share and equation.word is not None:
                yield equation.word, self._share
        for monomial, coefficient in sorted(self.polynomial.items(), reverse=True):
            if len(monomial) == 1:
                yield monomial[0], coefficient

    def use(self, equation: Equation) -> None:
        of_word, of_quotient = (self.coefficients_of(v).get((), 0) for v in (equation.word, equation.quotient))
        self._share = of_word - of_quotient // equation.weight
        super().use(equation)


class _Shifting(Bounding):
    """Adds multiples of `modulus` to a sum on its way, until the sum has few values."""

    def __init__(self, system: System, total: Polynomial, modulus: int) -> None:
        super().__init__(system, total, {})
        self._total, self._modulus, self._unit = total, modulus, modulus * SCALE
        self._multiples: Polynomial = {}
        self._steps, self._is_narrow = self.steps(), False

    def narrows(self, most_effort: float = inf) -> bool:
        """Walks on from where it last stopped."""
        while not self._is_narrow and self.effort < most_effort and not self._is_hopeless() and next(self._steps, None):
            low, high = self.interval
            self._is_narrow = low // self._modulus == high // self._modulus or 4 * (high - low) < self._modulus
        return self._is_narrow

    def representative(self) -> Polynomial:
        """The sum with all the multiples that the walk finds."""
        self.narrows()
        return linear(((self._total, 1), (self._multiples, 1)))

    def _is_hopeless(self) -> bool:
        return False

    def _take_off(self, monomial: Monomial, count: int) -> None:
        if count:
            self.add(monomial, -count * self._unit)
            self._multiples[monomial] = self._multiples.get(monomial, 0) - count * self._modulus


class Unwrapping(_Shifting):
    """Finds multiples of `modulus` that bring a sum in two's complement back to the small number that it stands for.

    They are those of signs and of dropped carries. With `every_carry`, a word also gets back a carry that is used.
    """

    def __init__(self, system: System, total: Polynomial, modulus: int, *, every_carry: bool = False) -> None:
        super().__init__(system, total, modulus)
        self._every_carry = every_carry

    def use(self, equation: Equation) -> None:
        word, quotient = equation.word, equation.quotient
        if quotient is not None and (equation.lost_from is not None or self.system.is_bit(quotient)):
            of_word, of_quotient = (self.coefficients_of(v).get((), 0) for v in (word, quotient))
            excess = of_quotient - equation.weight * of_word
            is_lost = equation.lost_from is not None
            is_sign = not is_lost and (quotient in self.system.selectors or 2 * abs(of_quotient) >= self._unit)
            if is_sign or ((is_lost or self._every_carry) and excess % self._unit == 0):
                self._take_off((quotient,), _nearest(excess, self._unit))
        super().use(equation)


class Centring(_Shifting):
    """Finds the multiples of `modulus` that leave a sum smallest, by Babai's (1986) rounding.

    A multiple of a quotient changes what stays of its own word, and of no later one. So each is settled in its turn.
    """

    def __init__(self, system: System, total: Polynomial, modulus: int, centre: int) -> None:
        super().__init__(system, total, modulus)
        self._centre = centre
        self._spread = 0  # how far the words that stay can move the sum

    def representative(self) -> Polynomial:
        """The sum as it is, if it takes too many values even so, as a low product does."""
        if not self.narrows():
            if self._is_hopeless():
                return self._total
            for monomial, coefficient in list(self.polynomial.items()):
                self._settle(monomial, coefficient)
        return linear(((self._total, 1), (self._multiples, 1)))

    def _is_hopeless(self) -> bool:
        return self._spread > 2 * self._unit

    def use(self, equation: Equation) -> None:
        word, quotient = equation.word, equation.quotient
        if quotient is not None:
            of_word, of_quotient = self.coefficients_of(word), self.coefficients_of(quotient)
            for cofactor in of_word | of_quotient:
                excess = of_quotient.get(cofactor, 0) - equation.weight * of_word.get(cofactor, 0)
                self._settle(self.system.times((quotient,), cofactor), excess)
        super().use(equation)
        if word is not None:
            low, high = self.system.ranges[word]
            self._spread += abs(self.polynomial.get((word,), 0)) * (high - low)

    def _settle(self, monomial: Monomial, excess: int) -> None:
        self._take_off(monomial, _nearest(excess - self._centre * SCALE, self._unit))


def _nearest(value: int, unit: int) -> int:
    """The quotient, rounded to the nearest integer, and down at a half."""
    return (2 * value + unit - 1) // (2 * unit)


def _entangled(equation: Equation, *coefficients: Mapping[Monomial, int]) -> bool:
    """Whether a word is multiplied by itself or by its own carry, as in a square or an absolute value."""
    return any(equation.word in cofactor or equation.quotient in cofactor for c in coefficients for cofactor in c)
