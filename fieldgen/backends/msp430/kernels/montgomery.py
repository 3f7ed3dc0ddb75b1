"""Reductions for Montgomery's form, with the modulus as immediates."""

from collections.abc import Sequence

from fieldgen.backends.msp430.builder import Builder, link_of_chain
from fieldgen.backends.msp430.isa import WORD_BITS, Location, Operand, Register, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.mac import low_product
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number, adjust, held_in_registers, split_words, weight, words_for
from fieldgen.plan.digits import Digits, recode
from fieldgen.plan.representation import Montgomery, Representation


def reduce(b: Builder, terms: Terms, out: Sequence[Word], *, field: Montgomery, modulus: Digits) -> None:
    """out = terms / R. Each limb of q clears a limb of terms + q * p, in the same columns as any product in `terms`."""
    columns = Columns(b, terms, "sum + q * p")
    quotient = b.scratch("q", field.words)
    for at in range(0, field.words, terms.limb_words):
        limb = quotient[at : at + terms.limb_words]
        b.copy(_times(b, field.quotient_factor(len(limb)), columns.gather(len(limb))), limb)
        terms.add_multiple(Number.of(limb), modulus, at)
        columns.take(len(limb))
    if field.loose:
        columns.store(out)
    else:
        subtract_if_possible(b, columns, field.prime, out)


def _times(b: Builder, factor: int, words: list[Operand]) -> Sequence[Operand]:
    """Modulo the weight of the words."""
    if factor == 1:
        return words
    if factor == weight(len(words)) - 1:
        b.ripple(words, negated := [b.load(0) for _ in words], subtract=True)
        return negated
    return low_product(b, factor, words)


def subtract_if_possible(b: Builder, columns: Columns, modulus: int, out: Sequence[Location]) -> None:
    """out = the rest of the sum, less `modulus` if it is that large. It must be below twice the modulus."""
    columns.terms.add_constant(weight(len(out) + 1) - modulus, columns.position)
    add_if_negative(b, columns, modulus, out)


def add_if_negative(b: Builder, columns: Columns, modulus: int, out: Sequence[Location]) -> None:
    """out = the rest of the sum, plus `modulus` if it is negative. It must be smaller in magnitude than the modulus."""
    words = held_in_registers(out, b.tuning.held)
    columns.store(words)
    (negative,) = columns.take(1)
    b.phase("if that is negative, add the multiple of p that makes up for it, under a mask")
    adjust(b, words, modulus, skip=b.inverted(negative))
    b.copy(words, out)


def correct_sum(b: Builder, columns: Columns, modulus: int, out: Sequence[Location]) -> None:
    """out = the rest of a sum or difference of two numbers below the modulus, brought below it too."""
    (add_if_negative if columns.terms.values.signed else subtract_if_possible)(b, columns, modulus, out)


def wide_sum_by_columns(b: Builder, field: Representation, sign: int) -> None:
    """t = a + sign * b modulo p R."""
    out, x, y = (b.array(name, 2 * field.words) for name in "tab")
    terms = Terms(b.chip.limb_words).add(Number.of(x, field.wide)).add(Number.of(y, field.wide), sign=sign)
    columns = Columns(b, terms, "sum")
    columns.store(out[: field.words])
    correct_sum(b, columns, field.prime, out[field.words :])


def wide_sum_by_one_chain(b: Builder, field: Representation, sign: int) -> None:
    """The same in one chain of carries, where twice p fits the words of an element."""
    out, x, y = (b.array(name, 2 * field.words) for name in "tab")
    half, prime = field.words, field.prime
    upper = held_in_registers(out[half:], b.tuning.held)
    b.phase("sum")
    for index, (one, other, place) in enumerate(zip(x, y, [*out[:half], *upper], strict=True)):
        word = place if isinstance(place, Register) else Register()
        b.copy([one], [word])
        b.emit(link_of_chain(index == 0, subtract=sign < 0), other, word)
        b.copy([word], [place])
    if sign > 0:
        b.ripple(split_words(prime, half), upper, subtract=True)
    b.phase("if that is negative, add p R, under a mask")
    adjust(b, upper, prime, skip=b.inverted(b.no_carry_mask()))
    b.copy(upper, out[half:])


def reduce_short(b: Builder, terms: Terms, out: Sequence[Word], *, field: Representation) -> None:
    """out = terms, a few words longer than p, by Barrett's (1986) estimate of the quotient. No factor 1/R enters."""
    p, limb_words, values = field.prime, terms.limb_words, terms.values
    words = b.scratch("v", words_for(values))
    Columns(b, terms, "v = the value to reduce").store(words)
    value = Number.of(words, values)

    # The dropped words and the rounding of the reciprocal each lose under 1/4, so the remainder is below 1.5p.
    dropped = (p.bit_length() - 3) // WORD_BITS
    top = value.above(dropped)
    fraction = words_for(top.values.scaled(4))
    reciprocal = weight(dropped + fraction) // p
    estimate = Terms(limb_words).add_multiple(top, recode(reciprocal, WORD_BITS, limb_words))
    columns = Columns(b, estimate, "q = v / p, or one less")
    quotient_values = top.values.scaled(reciprocal) >> fraction * WORD_BITS
    quotient = b.scratch("q", words_for(quotient_values))
    columns.skip(fraction)
    columns.store(quotient)

    minus_p = recode(weight(field.words + 1) - p, WORD_BITS, limb_words)
    remainder = Terms(limb_words).add(value).add_multiple(Number.of(quotient, quotient_values), minus_p)
    columns = Columns(b, remainder, "v - q * p")
    if 3 * p <= 2 * field.bound:
        columns.store(out)
    else:
        subtract_if_possible(b, columns, p, out)
