"""Searches for proofs of bounds and congruences, and uses bounds to show what a dropped carry was."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, islice, product
from math import inf

from fieldgen.proof.integers.rewriting import SCALE, Bounding, Centring, Congruence, Unwrapping
from fieldgen.proof.integers.system import Polynomial, Range, System, Variable, linear, shifted

_MOST_ASSUMED, _FEWEST_CHOICES = 3, 7  # the selectors in one split, and the splits that are tried at any cost
_MOST_PARTS, _MOST_ROUNDED = 24, 3  # the parts that are looked at, and those that are rounded, for one bound
_MOST_CONSTANTS = 6
_CASE_EFFORT = 500_000  # changes to coefficients, for one bound
_QUICK_EFFORT = _CASE_EFFORT // 10
_MOST_GUESSING = 4 * _CASE_EFFORT  # spent on a goal that may be false, where the cases cost more than expected


def residue(
    system: System, polynomial: Polynomial, modulus: int, known: Mapping[Variable, int] | None = None
) -> Polynomial:
    """What rewriting leaves modulo the modulus. It is empty if the polynomial is shown to be a multiple."""
    walk = Congruence(system, polynomial, modulus, known or {})
    for _ in walk.steps():
        pass
    return walk.polynomial


def constants_in(system: System, polynomial: Polynomial) -> dict[Variable, int]:
    """Code may drop a piece in one place and use it in another, so this finds the variables that have one value."""
    variables = sorted({variable for monomial in polynomial for variable in monomial}, reverse=True)
    steady = ((v, system.columns[v][0]) for v in variables if len(set(system.columns[v])) == 1)
    return {v: value for v, value in islice(steady, _MOST_CONSTANTS) if bound(system, {(v,): 1}, (value, value))}


def bound(system: System, polynomial: Polynomial, goal: Range, *, rounding: bool = True) -> Range | None:
    """An interval inside the goal that is shown to hold the polynomial. Rounding is slow where the goal is false."""
    search = _Search(system, polynomial, goal)
    return (search.by_cases() or search.by_rounding()) if rounding else search.by_cases(_MOST_GUESSING)


class _Search:
    """Searches for a bound. It starts with a plain walk, and each further method builds on what is known by then."""

    def __init__(self, system: System, polynomial: Polynomial, goal: Range) -> None:
        self._system, self._polynomial, self._goal = system, polynomial, goal
        self._walk, self._spent = Bounding(system, polynomial, {}), 0
        self._known = _narrow(self._walk, system.interval(polynomial), goal)

    def by_cases(self, most_effort: float = inf) -> Range | None:
        affordable = max(_CASE_EFFORT // (self._walk.effort + 1), _FEWEST_CHOICES)
        for count, chosen in enumerate(islice(_choices(self._walk), affordable)):
            if self._found() or (count >= _FEWEST_CHOICES and self._spent > most_effort):
                break
            self._known = self._narrowed_by(chosen)
        return self._found()

    def _narrowed_by(self, selectors: Sequence[Variable]) -> Range:
        """Bounds the polynomial for each value of the selectors. It gives up once the cases cannot improve an end."""
        cases, reachable = [], _missing_ends(self._known, self._goal)
        for values in product((0, 1), repeat=len(selectors)):
            walk = Bounding(self._system, self._polynomial, dict(zip(selectors, values, strict=True)))
            low, high = _narrow(walk, self._known, self._goal)
            self._spent += walk.effort
            if low <= high:  # or else the case cannot arise
                cases.append((low, high))
                reachable -= _missing_ends((low, high), self._goal)
            if not reachable:
                return self._known
        return min(low for low, _ in cases), max(high for _, high in cases)

    def by_rounding(self) -> Range | None:
        for walk in islice(_with_a_part_rounded(self._system, self._polynomial, self._goal), _MOST_ROUNDED):
            self._known = _narrow(walk, self._known, self._goal)
            if self._found():
                break
        return self._found()

    def _found(self) -> Range | None:
        return None if _missing_ends(self._known, self._goal) else self._known


def _with_a_part_rounded(system: System, polynomial: Polynomial, goal: Range) -> Iterator[Bounding]:
    """Code relies on a part being an integer, as for the top word of a product or the overflow of a fold.

    A plain walk through that part would keep a fraction. So in each of these walks one part is bounded by itself, and
    that bound is rounded. Only parts for which the samples promise success are tried.
    """
    walk, whole = Bounding(system, polynomial, {}), system.evaluate(polynomial)
    shares = (walk.next_share() for _ in chain([None], walk.steps()))
    for share in islice(filter(None, shares), _MOST_PARTS):
        part = {monomial: c // share for monomial, c in walk.polynomial.items() if monomial and c % share == 0}
        if len(part) == len(walk.polynomial.keys() - {()}):
            continue
        column, plain = system.evaluate(part), system.interval(part)
        seen = min(column), max(column)
        rest = [total * SCALE - share * sample for total, sample in zip(whole, column, strict=True)]
        least, most = sorted(share * end for end in seen)
        if seen != plain and (goal[0] - 1) * SCALE < min(rest) + least and max(rest) + most < (goal[1] + 1) * SCALE:
            yield walk.apart_from(part, share, _narrow(Bounding(system, part, {}), plain, seen))


def _choices(walk: Bounding) -> Iterator[tuple[Variable, ...]]:
    """The sets of selectors to split on. The certificate's come first, and the others are for code that has none."""
    yield from (named := [*islice(_subsets(walk, walk.selectors & walk.system.cases), _FEWEST_CHOICES)])
    yield from (chosen for chosen in _subsets(walk, walk.selectors) if chosen not in named)


def _subsets(walk: Bounding, selectors: set[Variable]) -> Iterator[tuple[Variable, ...]]:
    """Latest first. A needless selector can spoil a case, so each subset is tried."""
    latest_first = sorted(selectors, reverse=True)
    latest_first[1:] = [selector for selector in latest_first[1:] if selector not in walk.entangled]
    for at, oldest in enumerate(latest_first):
        for count in range(_MOST_ASSUMED):
            yield from ((*later, oldest) for later in combinations(latest_first[:at], count))


def _narrow(walk: Bounding, known: Range, goal: Range) -> Range:
    """Intersects the known range with that of each step, until it is inside the goal or empty."""
    (low, high), steps = known, walk.steps()
    while True:
        now = walk.interval
        low, high = max(low, now[0]), min(high, now[1])
        if low > high or (goal[0] <= low and high <= goal[1]) or next(steps, None) is None:
            return low, high


def _missing_ends(known: Range, goal: Range) -> set[str]:
    return {end for end, is_missing in (("low", known[0] < goal[0]), ("high", known[1] > goal[1])) if is_missing}


@dataclass(frozen=True)
class Unwrapped:
    """A number that equals a sum in all the bits that are used, and fits them."""

    value: Polynomial
    range: Range
    sign_from: int | None = None  # if it is signed, the lowest bit that is a copy of the sign


def certified(system: System, total: Polynomial, cuts: Sequence[int], claimed: Range) -> Unwrapped | None:
    """The number that a certificate says the sum's kept bits stand for, if it is shown to lie in the claimed range."""
    modulus, (low, high) = 1 << cuts[-1], claimed
    first = Unwrapping(system, total, modulus).representative()
    for value in chain([first], (other for other in _representatives(system, total, modulus) if other != first)):
        column = system.evaluate(value)
        excess = (min(column) - low) // modulus * modulus
        if max(column) - excess <= high and (found := bound(system, shifted(value, -excess), claimed, rounding=False)):
            signs = (bit for bit in (0, *cuts[:-1]) if -(1 << bit) <= found[0] < 0 and found[1] < 1 << bit)
            return Unwrapped(shifted(value, -excess), found, next(signs, None))
    return None


def unwrap(system: System, total: Polynomial, cuts: Sequence[int]) -> Unwrapped | None:
    """Code that drops a sum's bits from the last cut up computes modulo a power of two.

    This looks for a congruent number that provably fits the bits that are kept, since those bits then are that number.
    """
    failed = []
    for guess in _guesses(system, total, cuts):
        search = _Search(system, guess.value, guess.range)
        if found := search.by_cases():
            return replace(guess, range=found)
        failed.append((guess, search))
    # Rounding can show that a borrow never occurs. Later proofs would miss that, so the sum as it stands comes last.
    failed.sort(key=lambda pair: linear(((pair[0].value, 1), (total, -1))).keys() <= {()})
    for guess, search in failed:
        if found := search.by_rounding():
            return replace(guess, range=found)
    return None


def _guesses(system: System, total: Polynomial, cuts: Sequence[int]) -> Iterator[Unwrapped]:
    """The representatives that fit in every sample, as unsigned or as signed numbers. None is proved yet."""
    modulus = 1 << cuts[-1]
    for value in _representatives(system, total, modulus):
        column = system.evaluate(value)
        least, most = min(column), max(column)
        above = least - least % modulus
        if most < above + modulus:
            yield Unwrapped(shifted(value, -above), (0, modulus - 1))
        above = (least + modulus // 2) // modulus * modulus
        fitting = [bit for bit in (0, *cuts[:-1]) if -(1 << bit) <= least - above and most - above < 1 << bit]
        for bit in sorted({*fitting[:2], *fitting[-1:]}):
            yield Unwrapped(shifted(value, -above), (-(1 << bit), (1 << bit) - 1), bit)


def _representatives(system: System, total: Polynomial, modulus: int) -> Iterator[Polynomial]:
    """Polynomials that are congruent to the total, and may be the small number that the code means."""
    tried = []
    for value in _congruent(system, total, modulus):
        if value not in tried:
            tried.append(value)
            yield value


def _congruent(system: System, total: Polynomial, modulus: int) -> Iterator[Polynomial]:
    yield total
    # A byte that extends a sign is 255 times a polynomial of bits, and stands for minus that.
    ones = {m: c for m, c in total.items() if m and c % (modulus - 1) == 0 and all(map(system.is_bit, m))}
    if any(len(monomial) > 1 for monomial in ones):
        yield total | {monomial: -c // (modulus - 1) for monomial, c in ones.items()}
    walk = Unwrapping(system, total, modulus)
    # For a product that is cut short. A quotient's fraction can add over half the modulus, so three centres are tried.
    centred = [Centring(system, total, modulus, centre) for centre in (0, -modulus // 4, modulus // 4)]
    # If Karatsuba's halves are unequal, its last sum leaves out an operand's top carries, though other sums take them.
    others = [*centred, Unwrapping(system, total, modulus, every_carry=True)]
    # A walk that fails goes through the whole system, so one that ends soon comes first.
    if not walk.narrows(_QUICK_EFFORT) and walk.effort >= _QUICK_EFFORT:
        yield from (other.representative() for other in others if other.narrows(_QUICK_EFFORT))
    yield (value := walk.representative())
    if walk.selectors:  # an addition under a mask, which carries whenever the mask is set
        mask = max(walk.selectors)
        for multiple in (modulus, -modulus):
            yield linear(((value, 1), ({(mask,): multiple}, 1)))
        # If only a byte of the word is used, that carry is worth many times the modulus.
        wraps = {bit: x // modulus for bit, x in zip(system.columns[mask], system.evaluate(total), strict=True)}
        if len(wraps) == 2 and abs(count := wraps[0] - wraps[1]) > (value == total):
            yield linear(((total, 1), ({(mask,): modulus}, count)))
    yield from (other.representative() for other in others)
