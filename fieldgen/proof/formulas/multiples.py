"""The table of a point's multiples on a supersingular curve, which is computed from its x alone.

The degrees are in the thousands, too high for polynomials in several variables. With one variable, each value can be
kept exactly, as a quotient of two polynomials over GF(2).
"""

from dataclasses import dataclass

from fieldgen.proof.constants.digits import SHORT_ENTRIES
from fieldgen.proof.formulas.algebra import Polynomial, Ring
from fieldgen.proof.formulas.laws import Point, Weierstrass, curve_numbers
from fieldgen.proof.formulas.trial import Content, Struct, Trial
from fieldgen.proof.verdicts import NotProved
from fieldgen.reference.polynomials import multiply

_MEMBERS = 4  # An entry has x and y of a point and of its image.
_WINDOW = 2 * SHORT_ENTRIES
_HIGHEST_DEGREE = 1 << 15


def _divided(a: int, b: int) -> tuple[int, int]:
    """The quotient and the remainder."""
    quotient = 0
    while (shift := a.bit_length() - b.bit_length()) >= 0:
        quotient, a = quotient | 1 << shift, a ^ b << shift
    return quotient, a


def _gcd(a: int, b: int) -> int:
    while b:
        a, b = b, _divided(a, b)[1]
    return a


@dataclass(frozen=True, slots=True)
class _Quotient:
    """A rational function of x, in its lowest terms."""

    above: int
    below: int = 1

    @staticmethod
    def reduced(above: int, below: int) -> "_Quotient":
        if max(above, below) >> _HIGHEST_DEGREE:
            raise NotProved("its degree is too high to follow")
        common = _gcd(above, below)
        return _Quotient(_divided(above, common)[0], _divided(below, common)[0])

    def of(self, number: int) -> "_Quotient":
        if number > 1:
            raise NotProved("it needs a constant other than 0 and 1")
        return _Quotient(number)

    def __bool__(self) -> bool:
        return self.above != 0

    def __add__(self, other: "_Quotient") -> "_Quotient":
        above = multiply(self.above, other.below) ^ multiply(other.above, self.below)
        return self.reduced(above, multiply(self.below, other.below))

    __sub__ = __add__

    def __mul__(self, other: "_Quotient") -> "_Quotient":
        return self.reduced(multiply(self.above, other.above), multiply(self.below, other.below))

    def __rmul__(self, times: int) -> "_Quotient":
        return self if times % 2 else _Quotient(0)

    def __truediv__(self, other: "_Quotient") -> "_Quotient":
        return self * _Quotient(other.below, other.above)

    @property
    def conjugate(self) -> "_Quotient":
        return self


class _Functions(Ring):
    """Its constants are the functions of x, so it needs no variables, and its samples are exact."""

    def __init__(self) -> None:
        super().__init__(_Quotient(1))
        self.x = self.constant(_Quotient(0b10))
        self._excepted = 1  # Its roots are the x that the specification rules out.

    def nonzero(self, value: Polynomial) -> Polynomial:
        self._excepted = multiply(self._excepted, _numerator(super().nonzero(value)))
        return value

    def is_zero(self, value: Polynomial) -> bool:
        return not _numerator(value)

    def is_multiple(self, value: Polynomial, base: Polynomial | int = 1) -> bool:
        """Whether each of its roots is ruled out."""
        assert base == 1
        left = _numerator(value)
        while left and (common := _gcd(left, self._excepted)) != 1:
            left = _divided(left, common)[0]
        return left == 1

    def witness(self, value: Polynomial) -> str:
        return "almost any x"


def _numerator(value: Polynomial) -> int:
    function = value.samples[0]
    assert isinstance(function, _Quotient)
    return function.above


def fill_multiples(trial: Trial) -> None:
    """Each y is stored less P's. The law commutes with that shift, so P is taken as (x, 0).

    The formula divides by the distance from P to 16 P, so the points of orders up to 17 are its exceptions.
    """
    trial.ring, trial.covers_all_cases = (ring := _Functions()), True
    a, b = curve_numbers(trial, "a", "b")
    law = Weierstrass(generator=(p := Point(ring.x, ring.of(0))), a3=1, a4=a, a6=b)
    multiples = {1: p}
    for k in range(1, _WINDOW + 1):
        multiples[k + 1] = law.add(multiples[k], p)
    members: list[Content] = [*p, *[None] * (SHORT_ENTRIES * _MEMBERS - 2)]
    trial.run(Struct("table", members, is_writable=True), Struct("y_sum", [law.residual(p)]))
    places = {2 * entry + 1: entry * _MEMBERS for entry in range(SHORT_ENTRIES)} | {_WINDOW: 2}
    for k, start in places.items():
        for name, found, wanted in zip("xy", members[start:], multiples[k], strict=False):
            trial.require_equal(found, wanted, f"the {name} of {k} P")
