"""Turns terms into a system of equations.

A carry that the code drops would leave an unknown in every later claim. So wherever a piece of a sum is dropped, the
translation tries to prove what that piece was.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

from fieldgen.interface.certificates import Claim
from fieldgen.machine.terms import Field, Input, Logic, Product, Residue, Sum, Term, Value, bounds, cone
from fieldgen.proof.integers.certificate import Certificate
from fieldgen.proof.integers.lemmas import Unwrapped, bound, certified, constants_in, residue, unwrap
from fieldgen.proof.integers.system import Equation, Polynomial, Range, System, Variable, constant, linear, shifted
from fieldgen.proof.samples import Samples
from fieldgen.proof.verdicts import NotProved

Pieces = dict[int, Polynomial]  # of a sum, by their lowest bit


class Integers:
    """Decides claims about some values, which are given in advance."""

    def __init__(self, values: Iterable[Value], samples: Samples, claims: Mapping[Term, Claim] | None = None) -> None:
        self._system, self._samples, self._certificate = System(samples.count), samples, Certificate(claims or {})
        self._polynomials: dict[Term, Polynomial] = {}
        self._pieces: dict[Term, Pieces] = {}
        self._mask_bits: dict[frozenset[object], Polynomial] = {}
        self._fields: dict[Term, list[Field]] = defaultdict(list)
        self._users: dict[Value, list[Term]] = defaultdict(list)
        self._uses = Counter(roots := list(values))
        self._untranslated = _factors_first(cone(roots))
        samples.evaluate(roots)
        for term in self._untranslated:
            if isinstance(term, Field):
                self._fields[term.base].append(term)
            if isinstance(term, Sum):
                self._uses.update(part for part, factor in term.parts if part.high == 1 and _is_masked_constant(factor))
            for operand in term.operands:
                self._users[operand].append(term)
                self._uses[operand] += 1
                if isinstance(term, Logic) and isinstance(operand, Sum):  # a mask is used once per bit
                    self._uses.update(operand.operands)

    def require_within(self, value: Value, low: int, high: int, claim: str) -> None:
        if not all(low <= sample <= high for sample in self._samples[value]):
            raise NotProved(claim)
        self._translate_all()
        if not bound(self._system, self._of(value), (low, high)):
            raise NotProved(claim)

    def require_multiple(self, value: Value, modulus: int, claim: str) -> None:
        if any(sample % modulus for sample in self._samples[value]):
            raise NotProved(claim)
        self._translate_all()
        left = residue(self._system, self._of(value), modulus)
        if known := constants_in(self._system, left):
            left = residue(self._system, self._of(value), modulus, known)
        if left:
            owners = {self._system.owners[variable] for monomial in left for variable in monomial} - {-1}
            lost = (self._system.equations[owner].lost_from for owner in sorted(owners))
            raise NotProved(claim, lost_carry=next((term for term in lost if term is not None), None))

    def _translate_all(self) -> None:
        """It waits until the samples agree with a claim, since lemmas about wrong code take long to fail."""
        for term in self._untranslated:
            self._polynomials[term] = self._translate(term)
            if self._certificate.has_cases(term):
                bits = {v for monomial in self._polynomials[term] for v in monomial if self._system.is_bit(v)}
                self._system.cases |= bits
                self._system.selectors |= bits
            if term in self._fields:
                self._pieces[term] = self._cut(term)
        self._untranslated = []

    def _of(self, value: Value) -> Polynomial:
        return constant(value) if isinstance(value, int) else self._polynomials[value]

    def _translate(self, term: Term) -> Polynomial:
        system, column = self._system, self._samples[term]
        match term:
            case Sum():
                return linear([*((self._of(part), factor) for part, factor in term.parts), ({(): 1}, term.constant)])
            case Product():
                return system.product(*map(self._of, term.operands))
            case Field():
                pieces = self._pieces[term.base].items()
                return linear((piece, 1 << bit - term.start) for bit, piece in pieces if _covers(term, bit))
            case Logic() if (masked := self._masked(term)) is not None:
                return masked
            case Residue():
                variable = system.variable(term.low, term.high, column)
                system.equations.append(Equation(self._of(term.operands[0]), variable, modulus=term.modulus))
                return {(variable,): 1}
        return {(system.variable(term.low, term.high, column, free=True),): 1}

    def _masked(self, term: Logic) -> Polynomial | None:
        """Logic is no polynomial in general. But with a mask of all zeros or all ones, it is linear in the rest."""
        # A word that is shown to have one value comes last, so that its variable stays, and with it its equation.
        for mask, other in sorted((term.operands, term.operands[::-1]), key=lambda pair: self._is_settled(pair[0])):
            if (choice := self._as_mask(self._of(mask))) is None:
                continue
            bit, *cases = choice
            outcomes = [self._with_constant(term, case, other) for case in cases]
            if outcomes[0] is not None and outcomes[1] is not None:
                change = self._system.product(bit, linear(((outcomes[1], 1), (outcomes[0], -1))))
                return linear(((outcomes[0], 1), (change, 1)))
        return None

    def _with_constant(self, term: Logic, mask: int, other: Value) -> Polynomial | None:
        """The term's value for one value of its mask, if that is a polynomial."""
        is_linear = not mask or not (mask & (mask + 1) or mask < bounds(other)[1])
        if not (is_linear and self._is_settled(other)) and (choice := self._as_mask(self._of(other))):
            bit, *cases = choice
            return _choose(bit, *(term.operation(mask, case) for case in cases))
        if not is_linear:
            return None
        slope = term.operation(mask, 1) - term.operation(mask, 0)
        return shifted(linear([(self._of(other), slope)]), term.operation(mask, 0))

    def _is_settled(self, value: Value) -> bool:
        low, high = self._system.interval(self._of(value))
        return low == high

    def _as_mask(self, polynomial: Polynomial) -> tuple[Polynomial, int, int] | None:
        """Recognises a mask: a polynomial in two bits at most, with two values. Gives the bit that picks, and both."""
        system = self._system
        if (ends := system.interval(polynomial))[0] == ends[1]:
            return {}, *ends
        variables = sorted({variable for monomial in polynomial for variable in monomial})
        if len(variables) > 2 or not all(map(system.is_bit, variables)):
            return None
        subsets = [{v for at, v in enumerate(variables) if ones >> at & 1} for ones in range(1 << len(variables))]
        first, *others = dict.fromkeys(_value_at(polynomial, ones) for ones in subsets)
        if len(others) != 1:
            return None if others else ({}, first, first)
        bit = {monomial: factor // (others[0] - first) for monomial, factor in polynomial.items() if monomial}
        if len(variables) > 1 and (key := frozenset(bit.items())):  # a variable of its own keeps products small
            if key not in self._mask_bits:
                variable = system.variable(0, 1, system.evaluate(bit))
                system.equations.append(Equation(bit, variable))
                self._mask_bits[key] = {(variable,): 1}
            bit = self._mask_bits[key]
        return bit, first, others[0]

    def _cut(self, base: Term) -> Pieces:
        """Gives a polynomial for each piece that the code takes from a term, by the first method that applies."""
        system, fields, total = self._system, self._fields[base], self._polynomials[base]
        cuts = sorted({bit for field in fields for bit in (field.start, field.start + (field.width or 0))} - {0})
        if isinstance(base, Logic) and (choice := self._as_mask(total)):
            return _pieces_of_mask(*choice, cuts)
        # Karatsuba's sign is made of two bits, and is tabulated. Any other mask is better left to the split into cases.
        has_sign = any(monomial in bit for bit in self._mask_bits.values() for monomial in total)
        if has_sign and cuts and (pieces := _tabulated(system, total, cuts)):
            return pieces
        low, high = system.interval(total)  # lemmas may have made this tighter than the term's own range
        values = max(low, base.low), min(high, base.high)
        if len(cuts) == 1 and all(field.start for field in fields):
            values = self._range_around_carry(base, 1 << cuts[0]) or values
        claimed = self._certificate.ranges.get(base)
        if any(field.width is None for field in fields):  # the top is used, so nothing is dropped
            if claimed and all(claimed[0] <= sample <= claimed[1] for sample in self._samples[base]):
                values = bound(system, total, claimed, rounding=False) or values
            return self._split(base, total, values, cuts)
        if claimed and (found := certified(system, total, cuts, claimed)):
            return self._split_number(base, replace(found, value=self._named(found.value, found.range)), cuts)
        needs_no_lemma = base in self._certificate.residues or self._feeds_wrapping_sum(base, cuts)
        if needs_no_lemma or not (found := unwrap(system, total, cuts)):
            return self._split(base, total, values, cuts, lost=True)
        return self._split_number(base, found, cuts)

    def _split_number(self, base: Term, found: Unwrapped, cuts: list[int]) -> Pieces:
        """For a sum that is known to stand for this number."""
        if (sign := found.sign_from) is None:
            if found.range[0] < 0 or found.range[1] >> cuts[-1]:  # The sum that takes the word may need its sign.
                return self._split(base, found.value, found.range, cuts, lost=True)
            return self._split(base, found.value, found.range, cuts[:-1])
        # With 2^sign added the number is below 2^(sign + 1), and its top bit is clear exactly if it was negative.
        (low, high), below = found.range, [cut for cut in cuts if cut < sign]
        biased = shifted(found.value, 1 << sign)
        pieces = self._split(base, biased, (low + (1 << sign), high + (1 << sign)), [*below, sign], signed=True)
        negative = shifted(linear([(pieces[sign], -1)]), 1)
        spans = pairwise([sign, *(cut for cut in cuts if cut > sign)])
        return pieces | {start: linear([(negative, (1 << end - start) - 1)]) for start, end in spans}

    def _named(self, value: Polynomial, values: Range) -> Polynomial:
        """A variable keeps the range, which a walk through the polynomial would not find again."""
        variable = self._system.variable(*values, self._system.evaluate(value))
        self._system.equations.append(Equation(value, variable))
        return {(variable,): 1}

    def _range_around_carry(self, base: Term, weight: int) -> Range | None:
        """A test for zero uses only the carry of a sum that has two values. This proves that range, if it holds."""
        least, most = min(self._samples[base]), max(self._samples[base])
        if most == least + 1 and most % weight == 0:
            return bound(self._system, self._polynomials[base], (least, most), rounding=False)
        return None

    def _feeds_wrapping_sum(self, base: Term, cuts: Sequence[int]) -> bool:
        """Whether the word only goes into another sum that drops its carry. One lemma will then do for both."""
        word, *others = self._fields[base]
        if others or word.start or self._uses[word] > 1 or not self._users[word]:
            return False
        (user,) = self._users[word]
        fields = self._fields.get(user, ())
        if not isinstance(user, Sum) or not fields or self._uses[user] > len(fields):
            return False
        return all(field.width and field.start + field.width <= cuts[-1] for field in fields)

    def _split(
        self, base: Term, total: Polynomial, values: Range, cuts: list[int], *, lost: bool = False, signed: bool = False
    ) -> Pieces:
        """Splits the total at each cut in turn, with an equation for each. The last piece is all above the last cut.

        That piece is `lost` if the code drops it, and no lemma says what it is.
        """
        system, pieces, start = self._system, {}, 0
        column = system.evaluate(total) if total is not self._of(base) else self._samples[base]
        uses = {bit: sum(self._uses[f] for f in self._fields[base] if _covers(f, bit)) for bit in (0, *cuts)}
        if not cuts:
            word = self._piece(values, column, uses[0], keep=True)
            system.equations.append(Equation(shifted(total, -word.get((), 0)), _variable(word)))
            return {0: word}
        for cut in cuts:
            weight, is_last = 1 << cut - start, cut == cuts[-1]
            quotient_uses = (2 if signed else uses[cut]) if is_last else 0
            words, column = [sample % weight for sample in column], [sample // weight for sample in column]
            may_be_mask = quotient_uses > 1 and not self._certificate.is_plain(base)
            if may_be_mask and min(column) == max(column):  # which the operands' ranges may decide
                goal = column[0] * weight, column[0] * weight + weight - 1
                values = bound(system, total, goal, rounding=False) or values
            (low, high), values = values, (values[0] // weight, values[1] // weight)
            # The word can be anything, unless the quotient is known.
            word_values = (low % weight, high % weight) if values[0] == values[1] else (0, weight - 1)
            if not uses[start] and len(set(words)) == 1 and not residue(system, shifted(total, -words[0]), weight):
                word_values = words[0], words[0]  # as Montgomery's reduction leaves it
            if not uses[start] and high == low + 1 and high % weight == 0:  # the carry alone tells the sum
                bit = self._piece((0, 1), [sample - values[0] for sample in column], quotient_uses)
                system.equations.append(Equation(shifted(total, -low), _variable(bit)))
                pieces[start] = _choose(bit, weight - 1, 0)
                total, start = shifted(bit, values[0]), cut
                continue
            keep = values[0] == values[1] and uses[start] > 0 and _variable(total) is not None
            word = self._piece(word_values, words, uses[start], keep=keep)
            quotient = self._piece(values, column, quotient_uses)
            if isinstance(base, Input) and (digit := _variable(word)) is not None:
                system.digits.add(digit)
            rest = shifted(total, -word.get((), 0) - weight * quotient.get((), 0))
            lost_from, used = base if lost and is_last else None, uses[start] > 0 or _variable(quotient) is None
            system.equations.append(Equation(rest, _variable(word), _variable(quotient), weight, used, lost_from))
            pieces[start], total, start = word, quotient, cut
        return pieces | {start: total}

    def _piece(self, values: Range, column: list[int], uses: int, *, keep: bool = False) -> Polynomial:
        """The polynomial for a piece with this range: a constant, a variable, or a constant plus a bit.

        An equation with no variable is never used. So `keep` makes a variable even where the range has one value.
        """
        low, high = values
        if low == high and not keep:
            return constant(low)
        offset = low if high == low + 1 else 0
        variable = self._system.variable(low - offset, high - offset, [sample - offset for sample in column])
        if uses > 1 and high == low + 1:
            self._system.selectors.add(variable)
        return shifted({(variable,): 1}, offset)


def _is_masked_constant(factor: int) -> bool:
    """Whether a bit with this factor selects a constant. A carry's is a power of two, and a sign's is bytes of ones."""
    return 1 < abs(factor) < 255 or (factor.bit_count() > 1 and abs(factor) % 255 > 0)


def _factors_first(terms: list[Term]) -> list[Term]:
    """A bound on a product needs a step where its factors stand whole. Code may start it sooner, so this reorders."""
    depths: dict[Value, int] = {}
    for term in terms:
        depths[term] = max((depths.get(operand, 0) for operand in term.operands), default=0) + isinstance(term, Product)
    return sorted(terms, key=depths.__getitem__)


def _pieces_of_mask(bit: Polynomial, if_clear: int, if_set: int, cuts: Sequence[int]) -> Pieces:
    masks = _spans(cuts)
    return {start: _choose(bit, if_clear >> start & mask, if_set >> start & mask) for start, mask in masks.items()}


def _tabulated(system: System, total: Polynomial, cuts: Sequence[int]) -> Pieces | None:
    """A sum of two bits, such as a sign plus a carry, has four cases. So its pieces are interpolated exactly."""
    variables = sorted({variable for monomial in total for variable in monomial})
    if len(variables) != 2 or not all(map(system.is_bit, variables)):
        return None
    pieces: Pieces = {}
    for start, mask in _spans(cuts).items():
        piece = pieces[start] = {}
        for count in range(len(variables) + 1):
            for ones in combinations(variables, count):
                if excess := (_value_at(total, ones) >> start & mask) - _value_at(piece, ones):
                    piece[ones] = excess
    return pieces


def _value_at(polynomial: Polynomial, ones: Collection[Variable]) -> int:
    """The value where those bits are set, and the others are clear."""
    return sum(factor for monomial, factor in polynomial.items() if all(variable in ones for variable in monomial))


def _spans(cuts: Sequence[int]) -> dict[int, int]:
    """The mask of each piece, by its lowest bit."""
    return {start: (1 << end - start) - 1 for start, end in pairwise([0, *cuts])} | {cuts[-1]: -1}


def _choose(bit: Polynomial, if_clear: int, if_set: int) -> Polynomial:
    return shifted(linear([(bit, if_set - if_clear)]), if_clear)


def _covers(field: Field, bit: int) -> bool:
    return field.start <= bit and (field.width is None or bit < field.start + field.width)


def _variable(piece: Polynomial) -> Variable | None:
    return next((monomial[0] for monomial in piece if monomial), None)
