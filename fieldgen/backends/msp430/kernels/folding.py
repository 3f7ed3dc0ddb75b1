"""Reductions for p = 2^k - c. Results are loosely reduced: any value below the field's bound."""

from collections.abc import Sequence

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.isa import WORD_BITS, Location, Operand, Register, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import (
    Number,
    adjust,
    certified,
    certify,
    held_in_registers,
    times_constant,
    words_for,
)
from fieldgen.plan.digits import Digits, recodings
from fieldgen.plan.interval import Interval
from fieldgen.plan.representation import Folding, Solinas, TopFirst

_MOST_PASSES = 3
_LONGEST_IN_REGISTERS = 6


def add_folded(terms: Terms, field: Folding, value: Number, at: int = 0) -> Terms:
    """Add something congruent to value * 2^(`at` words) that is little longer than p."""
    boundary = field.fold_position - at
    terms.add(value.part(0, boundary), at)
    high = value.above(boundary)
    if not isinstance(field, Solinas):
        return terms.add_multiple(high, _digits(field.fold_factor, terms.limb_words))
    for index, word in high.limbs(1):
        for position, count in enumerate(field.matrix[index]):
            for _ in range(abs(count)):
                terms.add(word, position, 1 if count > 0 else -1)
    return terms


def fold_into_product(b: Builder, field: Folding, product: Terms) -> Terms:
    """Compute the product's upper columns, and leave the lower ones to be summed together with the folded words."""
    limb = product.limb_words
    start = max((field.fold_position // limb - 2) * limb, 0)
    upper = product.between(start)
    values = Interval(0, min(upper.values.high, field.wide.high >> start * WORD_BITS))
    words = b.scratch("upper", words_for(values))
    Columns(b, upper, f"product from word {start} up").store(words)
    return add_folded(product.between(0, start), field, certified(b, words, values), start)


def fold(b: Builder, terms: Terms, out: Sequence[Word], *, field: Folding, top_first: bool) -> None:
    """out = terms, which may be negative or a little too long."""
    if top_first:
        terms, values = _fold_top_first(b, field, terms)
    elif terms.end > len(out) + 2 * terms.limb_words:
        raise Unsuitable("too much above the top word")
    else:
        values = terms.values
    columns = Columns(b, terms, "sum")
    if values.within(field.element):
        columns.store(out)
        certify(b, out, values)
        return
    if field.k != field.words * WORD_BITS:
        raise Unsuitable("the overflow does not start at a word")
    words = held_in_registers(out, b.tuning.held)
    columns.store(words)
    overflow = columns.take(words_for(values >> field.k))
    _fold_in_place(b, field, words, overflow, values)
    b.copy(words, out)


def _fold_top_first(b: Builder, field: Folding, terms: Terms) -> tuple[Terms, Interval]:
    """Sum the top words, and put their overflow, times c, among the lower terms. See `TopFirst`."""
    c = _digits(field.c, terms.limb_words)
    plan = _highest_split(field, terms, c)
    top, rest = terms.between(plan.position), terms.between(0, plan.position)
    kept_bits = field.k - plan.position * WORD_BITS
    top.add_constant((plan.bias << kept_bits) - plan.loan)
    overflow_values = top.values >> kept_bits

    whole, bits = divmod(kept_bits, WORD_BITS)
    length = max(words_for(top.values), whole + 1)
    words: Sequence[Location] = [Register() for _ in range(length)]
    if length > _LONGEST_IN_REGISTERS:
        words = b.scratch("top", length)
    Columns(b, top, "sum of the top words").store(words)
    b.phase(f"split the top at bit {field.k}")
    kept = [*words[:whole]]
    if bits:
        kept.append(b.masked((1 << bits) - 1, words[whole]))
    rest.add(Number.of(b.spill("kept", kept), Interval.below(1 << kept_bits)), plan.position)
    rest.add_constant(plan.loan, plan.position)

    count = words_for(overflow_values)
    overflow = certified(b, b.spill("overflow", _shifted_right(b, words[whole:], bits, count)), overflow_values)
    for digit in c:
        rest.add_constant(-plan.bias * digit.value, digit.position)
    _add_short_multiple(b, rest, overflow, c)
    return rest, plan.result


def _highest_split(field: Folding, terms: Terms, c: Digits) -> TopFirst:
    for position in reversed(range(field.fold_position)):
        top, rest = terms.between(position).values, terms.between(0, position).values
        if plan := field.plan_top_first(position, top, rest, c):
            return plan
    raise Unsuitable("c is too long to fold in one pass")


def _shifted_right(b: Builder, words: Sequence[Location], bits: int, count: int) -> Sequence[Operand]:
    """The low `count` words of words >> bits. Changes `words`."""
    if bits > WORD_BITS // 2:
        words = [*words, b.load(0)][: count + 1]
        b.double(words, times=WORD_BITS - bits)
        return words[1:]
    for _ in range(bits):
        b.halve(words)
    return words[:count]


def _add_short_multiple(b: Builder, terms: Terms, x: Number, c: Digits) -> None:
    """Where the multiplier is not in use anyway, a few doublings are cheaper than masking interrupts for it."""
    for digit in c:
        values = x.values.scaled(abs(digit.value))
        if terms.products or abs(digit.value) == 1 or words_for(values) != 1:
            terms.add_multiple(x, (digit,))
        else:
            multiple = Number.of(times_constant(b, abs(digit.value), x.words), values)
            terms.add(multiple, digit.position, 1 if digit.value > 0 else -1)


def _fold_in_place(
    b: Builder, field: Folding, words: list[Location], overflow: list[Operand], values: Interval
) -> None:
    """Fold what lies above the words, where they hold exactly k bits, until nothing can."""
    c, capacity = field.c, field.capacity
    if values.signed and not values.within(Interval(-capacity, capacity - 1)):
        raise Unsuitable("the overflow may have either sign")
    for done in range(_MOST_PASSES):
        b.phase(f"fold what is left above bit {field.k}")
        most = values.high >> field.k
        if values.signed:
            # A negative value is stored as 2^k more, and so its high words are all ones if it is small.
            reach = words_for(Interval(0, c - values.low))
            adjust(b, words[:reach], -c, b.no_carry_mask() if done else overflow[0], if_set=True)
            values = Interval(min(values.low + capacity - c, 0), capacity - 1)
        elif most == 1:
            reach = words_for(Interval(0, values.high - capacity + c))
            adjust(b, words[:reach], c, b.no_carry_mask() if done else b.computed(isa.SUB, 1, *overflow), if_set=False)
            values = Interval(0, max(values.high - capacity + c, capacity - 1))
        else:
            if done or (most + 1) * c >= capacity:
                break
            multiple = Terms(b.chip.limb_words)
            multiple.add_multiple(Number.of(overflow, values >> field.k), _digits(c, multiple.limb_words))
            Columns(b, multiple, "overflow * c").add_to(words)
            values = Interval(0, max(values.high - most * (capacity - c), capacity - 1 + (most - 1) * c))
        if values.within(field.element):
            return
    raise Unsuitable("c is too long to fold in place")


def _digits(constant: int, limb_words: int) -> Digits:
    return recodings(constant, WORD_BITS, limb_words)[-1]
