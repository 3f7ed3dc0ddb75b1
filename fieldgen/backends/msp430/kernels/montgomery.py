"""Reductions for Montgomery's form, with the modulus as immediates."""

from collections.abc import Sequence

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, Location, Operand, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.mac import low_product
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number, adjust, certify, held_in_registers, weight, words_for
from fieldgen.plan.digits import Digits, recode
from fieldgen.plan.interval import Interval
from fieldgen.plan.representation import Montgomery, Representation


def reduce(b: Builder, terms: Terms, out: Sequence[Word], *, field: Montgomery, modulus: Digits) -> None:
    """out = terms / R. Each limb of q clears a limb of terms + q * p, in the same columns as any product in `terms`."""
    columns = Columns(b, terms, "sum + q * p")
    quotient, limb_words = b.scratch("q", field.words), terms.limb_words
    # For p = -1 modulo a limb, q is the sum's own words. They cancel, and may be taken up to p's next digit.
    cancels = modulus[0] == (0, -1)
    digits = modulus[cancels:]
    # -q is ~q + 1 - R, which keeps the sum from being negative. The last subtraction makes up for each R.
    inverted = [] if field.loose else [digit.position for digit in digits if digit.value == -1]
    for position in inverted:
        terms.add_constant(1, position)
    while (at := columns.position) < field.words:
        width = columns.next_width(digits[0].position // limb_words * limb_words) if cancels else limb_words
        part = quotient[at : at + width]
        if cancels:
            b.copy(columns.take(len(part)), part)
        else:
            b.copy(_times(b, field.quotient_factor(len(part)), columns.gather(len(part))), part)
        terms.add_multiple(Number.of(part), tuple(digit for digit in digits if digit.position not in inverted), at)
        for position in inverted:
            terms.add_inverted(part, at + position)
        if not cancels:
            columns.take(len(part))
    if field.loose:
        columns.store(out)
        certify(b, out, field.element)
    else:
        subtract_if_possible(b, columns, field.prime, out, excess=sum(map(weight, inverted)))


def _times(b: Builder, factor: int, words: list[Operand]) -> Sequence[Operand]:
    """Modulo the weight of the words."""
    if factor == 1:
        return words
    if factor == weight(len(words)) - 1:
        b.ripple(words, negated := [b.load(0) for _ in words], subtract=True)
        return negated
    return low_product(b, factor, words)


def subtract_if_possible(b: Builder, columns: Columns, modulus: int, out: Sequence[Location], excess: int = 0) -> None:
    """out = the rest of the sum less `excess`, and less `modulus` if it is that large. It must be below twice that."""
    columns.terms.add_constant(weight(len(out) + 1) - modulus - excess, columns.position)
    add_if_negative(b, columns, modulus, out)


def add_if_negative(b: Builder, columns: Columns, modulus: int, out: Sequence[Location]) -> None:
    """out = the rest of the sum, plus `modulus` if it is negative. It must be smaller in magnitude than the modulus."""
    words = held_in_registers(out, b.tuning.held)
    columns.store(words)
    (negative,) = columns.take(1)
    b.phase("if that is negative, add the multiple of p that makes up for it, under a mask")
    adjust(b, words, modulus, negative, if_set=True)
    certify(b, words, Interval.below(modulus))
    b.copy(words, out)


def reduce_short(b: Builder, terms: Terms, out: Sequence[Word], *, field: Representation) -> None:
    """out = terms, a few words longer than p, by Barrett's (1986) estimate of the quotient. No factor 1/R enters."""
    p, limb_words, is_enough = field.prime, terms.limb_words, 3 * field.prime <= 2 * field.bound
    # The dropped terms and the rounding of the reciprocal each lose under 1/4, so the remainder is below 1.5p.
    # If that is too much, its top word makes a mask, which the prover can follow only from whole words.
    top, dropped, remainder = (_top_alone if is_enough else _top_of_whole)(b, terms, field)
    fraction = words_for(top.values.scaled(4))
    reciprocal = weight(dropped + fraction) // p
    estimate = Terms(limb_words).add_multiple(top, recode(reciprocal, WORD_BITS, limb_words))
    columns = Columns(b, estimate, "q = v / p, or one less")
    quotient_values = top.values.scaled(reciprocal) >> fraction * WORD_BITS
    quotient = b.scratch("q", words_for(quotient_values))
    columns.take_in_turn(fraction)
    columns.store(quotient)

    minus_p = recode(weight(field.words + 1) - p, WORD_BITS, limb_words)
    remainder.add_multiple(Number.of(quotient, quotient_values), minus_p)
    columns = Columns(b, remainder, "v - q * p")
    if is_enough:
        columns.store(out)
        certify(b, out, field.element)
    else:
        subtract_if_possible(b, columns, p, out)


def _top_alone(b: Builder, terms: Terms, field: Representation) -> tuple[Number, int, Terms]:
    """The sum's top words, how many lie below them, and terms that have the same sum and leave those words summed."""
    lower = {at: terms.between(0, at).values for at in range(field.words)}
    loans = {at: -(values.low // weight(at)) for at, values in lower.items()}  # that keep those from being negative
    dropped = max(at for at, values in lower.items() if 4 * (values.high + loans[at] * weight(at)) < field.prime)
    top = _stored(b, terms.between(dropped).add_constant(-loans[dropped]), "top", "the top of v, the value to reduce")
    return top, dropped, terms.between(0, dropped).add_constant(loans[dropped], dropped).add(top, dropped)


def _top_of_whole(b: Builder, terms: Terms, field: Representation) -> tuple[Number, int, Terms]:
    """The same, with all words summed."""
    value, dropped = _stored(b, terms, "v", "v = the value to reduce"), (field.prime.bit_length() - 3) // WORD_BITS
    return value.above(dropped), dropped, Terms(terms.limb_words).add(value)


def _stored(b: Builder, terms: Terms, name: str, phase: str) -> Number:
    number = Number.of(words := b.scratch(name, words_for(terms.values)), terms.values)
    Columns(b, terms, phase).store(words)
    return number
