"""Polynomials in a formula's operands, modulo relations such as the curve's equation.

Each polynomial also has its values at two sample points. Those expose faults and suggest factors, and prove nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from heapq import heapify, heappop, heappush
from math import prod
from operator import add, mul, sub
from random import Random

from fieldgen.proof.formulas.scalars import Scalar, drawn, numbers
from fieldgen.proof.verdicts import NotProved

# A monomial is an integer with a slot for each variable's exponent, so a later variable outranks all earlier ones.
# Each variable is followed by its conjugate.
Terms = dict[int, Scalar]
Samples = tuple[Scalar, ...]

_SLOT_BITS, _MOST_VARIABLES, _SAMPLES = 16, 64, 2
_SLOT = (1 << _SLOT_BITS) - 1
_FIRST_SLOTS = sum(_SLOT << 2 * _SLOT_BITS * index for index in range(_MOST_VARIABLES))
_GUARDS = sum(1 << _SLOT_BITS * (index + 1) - 1 for index in range(2 * _MOST_VARIABLES))  # each slot's top bit
_MOST_WORK = 2_000_000  # products of terms, in one case of one formula
_EXPONENTS = (range(-1, 5), range(-6, 13))  # that are tried for each factor of a value that must not be zero


class Polynomial:
    """Its terms are worked out only when a proof needs them, so a fault is found at the cost of the samples."""

    def __init__(self, ring: "Ring", samples: Samples, expand: Callable[[], Terms]) -> None:
        self.ring, self.samples, self._expand = ring, samples, expand

    @cached_property
    def terms(self) -> Terms:
        return self._expand()

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        return self._with(other, add, _sum)

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self._with(other, sub, lambda x, y: _sum(x, {monomial: -1 * c for monomial, c in y.items()}))

    def __rsub__(self, other: int) -> "Polynomial":
        return self.ring.of(other) - self

    def __neg__(self) -> "Polynomial":
        return 0 - self

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        return self._with(other, mul, self.ring.product)

    def __truediv__(self, other: "Polynomial | int") -> "Polynomial":
        """For specifications. What they divide by is assumed not to be zero, and so is one of their exceptions."""
        return self * self.ring.inverse(self.ring.nonzero(self.ring.of(other)))

    def __pow__(self, exponent: int) -> "Polynomial":
        return prod([self] * exponent, start=self.ring.of(1))

    __radd__, __rmul__ = __add__, __mul__

    @property
    def conjugate(self) -> "Polynomial":
        samples = tuple(sample.conjugate for sample in self.samples)
        return Polynomial(self.ring, samples, lambda: self.ring.conjugate(self.terms))

    def _with(
        self,
        other: "Polynomial | int",
        on_samples: Callable[[Scalar, Scalar], Scalar],
        on_terms: Callable[[Terms, Terms], Terms],
    ) -> "Polynomial":
        second = self.ring.of(other)
        samples = tuple(map(on_samples, self.samples, second.samples))
        return Polynomial(self.ring, samples, lambda: on_terms(self.terms, second.terms))


class Ring:
    """The variables of one case, with what is assumed of them."""

    def __init__(self, one: Scalar) -> None:
        self.one, self._random = one, Random(0)
        self.samples_count = True  # whether the samples meet every assumption, so that they can show a fault
        self._named: dict[str, Polynomial] = {}
        self._slots = self._real_slots = self._work = 0
        self._rules: list[tuple[int, Terms]] = []  # a monomial, and the lower terms that it equals
        self._inverses: dict[int, Terms] = {}  # by a variable's lowest bit, what it is the inverse of
        self._nonzero: list[Polynomial] = []

    def of(self, value: Polynomial | int) -> Polynomial:
        """An integer stands for that many ones."""
        return self.constant(value * self.one) if isinstance(value, int) else value

    def constant(self, value: Scalar) -> Polynomial:
        return Polynomial(self, (value,) * _SAMPLES, lambda: {0: value} if value else {})

    def variable(self, name: str, samples: Samples = (), *, is_real: bool = True) -> Polynomial:
        """A real one lies in the base field. Any other lies in Fp2, and its conjugate counts as a second variable."""
        samples = samples or tuple(drawn(self.one, self._random, is_real=is_real) for _ in range(_SAMPLES))
        start = self._new_slots()
        self._real_slots |= _SLOT << start if is_real else 0
        self._named[name] = variable = Polynomial(self, samples, lambda: {1 << start: self.one})
        return variable

    @contextmanager
    def for_samples(self) -> Iterator[None]:
        """What is named or divided by inside serves only to find samples, and is no part of the case."""
        named, nonzero = dict(self._named), list(self._nonzero)
        yield
        self._named, self._nonzero = named, nonzero

    def assume_zero(self, value: Polynomial) -> None:
        self.samples_count &= not any(value.samples)
        if terms := self._reduced(self._cleared(value.terms)):
            factor = -1 * self.one / terms.pop(lead := max(terms))
            if not lead:
                raise NotProved("the curve's numbers contradict each other")
            self._rules.append((lead, {monomial: c * factor for monomial, c in terms.items()}))

    def nonzero(self, value: Polynomial) -> Polynomial:
        """Assumes that of the value. The samples show that the assumption can be met."""
        if not all(value.samples):
            raise NotProved("the curve is singular, or its generator has a small order")
        if value.samples[0] != value.samples[1] and all(value.samples != known.samples for known in self._nonzero):
            self._nonzero.append(value)
        return value

    def inverse(self, value: Polynomial) -> Polynomial:
        """The value must be known not to be zero."""

        def expand() -> Terms:
            if value.terms.keys() == {0}:
                return {0: self.one / value.terms[0]}
            start = next((start for start, terms in self._inverses.items() if terms == value.terms), None)
            if start is None:
                start = self._new_slots()
                self._inverses |= {start: value.terms, start + _SLOT_BITS: self.conjugate(value.terms)}
            return {1 << start: self.one}

        return Polynomial(self, tuple(self.one / sample for sample in value.samples), expand)

    def is_zero(self, value: Polynomial) -> bool:
        """Whether that follows from the assumptions."""
        return not self.is_seen_nonzero(value) and not self._reduced(self._cleared(value.terms))

    def is_seen_nonzero(self, value: Polynomial) -> bool:
        return self.samples_count and any(value.samples)

    def is_multiple(self, value: Polynomial, base: Polynomial | int = 1) -> bool:
        """Whether it is the base times a constant and powers of what is assumed not to be zero. None of those is 0."""
        base = self.of(base)
        if not all(value.samples) or not all(base.samples):
            return False
        for exponents in self._exponents(value.samples[0] * base.samples[1] / (value.samples[1] * base.samples[0])):
            powers = list(zip(self._nonzero, exponents, strict=True))
            left = prod((factor**-power for factor, power in powers if power < 0), start=value)
            right = prod((factor**power for factor, power in powers if power > 0), start=base)
            if self.is_zero(left - right * self.constant(left.samples[0] / right.samples[0])):
                return True
        return False

    def witness(self, value: Polynomial) -> str:
        """The sample at which a value is not zero."""
        index = next(index for index, sample in enumerate(value.samples) if sample)
        shown = {name: " + u ".join(map(hex, numbers(x.samples[index]))) for name, x in self._named.items()}
        return ", ".join(f"{name} = {text}" for name, text in shown.items())

    def product(self, x: Terms, y: Terms) -> Terms:
        self._spend(len(x) * len(y))
        total: Terms = {}
        for first, c in x.items():
            for second, d in y.items():
                old = total.get(monomial := first + second)
                total[monomial] = c * d if old is None else old + c * d
        if any(monomial & _GUARDS for monomial in total):
            raise NotProved("its degree is too high to follow")
        return {monomial: c for monomial, c in total.items() if c}

    def conjugate(self, terms: Terms) -> Terms:
        real, first = self._real_slots, _FIRST_SLOTS & ~self._real_slots
        return {m & real | (m & first) << _SLOT_BITS | m >> _SLOT_BITS & first: c.conjugate for m, c in terms.items()}

    def _new_slots(self) -> int:
        if self._slots == _MOST_VARIABLES:
            raise NotProved("it inverts too many values to follow")
        self._slots += 1
        return 2 * _SLOT_BITS * (self._slots - 1)

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise NotProved("its polynomials are too long to follow")

    def _cleared(self, terms: Terms) -> Terms:
        """Times the least power of each denominator that removes its inverse."""
        for start in sorted(self._inverses, reverse=True):
            by_power: dict[int, Terms] = {}
            for monomial, c in terms.items():
                by_power.setdefault(monomial >> start & _SLOT, {})[monomial & ~(_SLOT << start)] = c
            terms = {}
            for power in range(max(by_power, default=0) + 1):
                terms = _sum(self.product(terms, self._inverses[start]), by_power.get(power, {}))
        return terms

    def _reduced(self, terms: Terms) -> Terms:
        """Applies the rules until none fits. Each replaces a monomial by lower ones, so the highest goes first."""
        terms, left = dict(terms), Terms()
        heapify(waiting := [-monomial for monomial in terms])
        while waiting:
            if not (c := terms.pop(monomial := -heappop(waiting))):
                continue
            rule = next((rule for rule in self._rules if (monomial | _GUARDS) - rule[0] & _GUARDS == _GUARDS), None)
            if rule is None:
                left[monomial] = c
                continue
            for lower, d in self.product({monomial - rule[0]: c}, rule[1]).items():
                if lower not in terms:
                    heappush(waiting, -lower)
                terms[lower] = terms[lower] + d if lower in terms else d
        return left

    def _exponents(self, wanted: Scalar) -> Iterator[tuple[int, ...]]:
        """Those that account for how a value changes from one sample to the other. They meet in the middle."""
        changes = [factor.samples[0] / factor.samples[1] for factor in self._nonzero]
        half = len(changes) // 2
        for choices in _EXPONENTS:
            tails = sorted(self._products(self.one, changes[half:], choices), key=lambda pair: -sum(map(abs, pair[1])))
            shortest = {numbers(value): exponents for value, exponents in tails}
            heads = self._products(wanted, [self.one / change for change in changes[:half]], choices)
            found = [head + shortest[numbers(value)] for value, head in heads if numbers(value) in shortest]
            yield from sorted(found, key=lambda exponents: sum(map(abs, exponents)))[:1]

    def _products(
        self, start: Scalar, factors: Sequence[Scalar], choices: range
    ) -> list[tuple[Scalar, tuple[int, ...]]]:
        found: list[tuple[Scalar, tuple[int, ...]]] = [(start, ())]
        for factor in factors:
            powers = {choices[0]: prod([self.one / factor] * -choices[0], start=self.one)}
            for power in choices[1:]:
                powers[power] = powers[power - 1] * factor
            found = [(value * x, (*exponents, power)) for value, exponents in found for power, x in powers.items()]
        return found


def _sum(x: Terms, y: Terms) -> Terms:
    total = x | {monomial: x[monomial] + c if monomial in x else c for monomial, c in y.items()}
    return {monomial: c for monomial, c in total.items() if c}
