"""Sums and differences modulo a multiple of p, for Montgomery's form: one pass, and a correction under a mask."""

from collections.abc import Sequence

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source, link_of_chain
from fieldgen.backends.msp430.isa import Location, Register, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.product import product_terms
from fieldgen.backends.msp430.kernels.words import Chain, adjust, element, held_in_registers, split_words, weight
from fieldgen.plan.representation import LazyMontgomery


def subtract(b: Builder, out: Sequence[Word], x: Sequence[Source], y: Sequence[Word], *, modulus: int, at: int) -> None:
    """out = x - y, modulo `modulus` shifted by `at` words."""
    upper = held_in_registers(out[at:], b.tuning.held)
    b.phase("difference")
    _in_one_chain(b, [*out[:at], *upper], x, y, subtract=True)
    _correct(b, upper, modulus, b.no_carry_mask(), out[at:])


def add(b: Builder, out: Sequence[Word], x: Sequence[Source], y: Sequence[Word], *, modulus: int, at: int) -> None:
    """out = x + y, likewise. The sum and the subtraction of the modulus take turns, a block of words at a time."""
    length, adding, subtracting = len(out) - at, Chain(b), Chain(b)
    negated, upper = split_words(weight(length) - modulus, length), held_in_registers(out[at:], b.tuning.held)
    stop = length - min(b.tuning.held, length)
    starts = sorted({*range(0, stop, b.tuning.block), stop} - {length})
    for start, end in zip(starts, [*starts[1:], length], strict=True):
        b.phase(f"sum less the modulus, words {at + start} to {at + end - 1}")
        words = [word if isinstance(word, Register) else Register() for word in upper[start:end]]
        first = at + start if start else 0
        places: list[Location] = [*out[first : at + start], *words]
        _in_one_chain(b, places, x[first : at + end], y[first : at + end], has_carry=adding.resume())
        carry = adding.suspend()
        subtracting.add(negated[start:end], words, is_last=end == length)
        b.copy(words, upper[start:end])
    if 2 * modulus > weight(length):  # then the sum may carry instead
        b.emit(isa.ADDC, -1, negative := carry)
    else:
        negative = b.no_carry_mask()
    _correct(b, upper, modulus, negative, out[at:])


def subtract_from_product(b: Builder, field: LazyMontgomery) -> None:
    """t = a b - c, modulo p R. The columns add the complement of c, which takes them no sign."""
    out, product = b.array("t", 2 * field.words), product_terms(b, element(b, "a", field), element(b, "b", field))
    product.add_constant(1).add_inverted(b.array("c", len(out)), 0)
    upper = held_in_registers(out[field.words :], b.tuning.held)
    (columns := Columns(b, product, "product less c")).store([*out[: field.words], *upper])
    _correct(b, upper, field.prime, b.computed(isa.SUB, 1, *columns.take(1)), out[field.words :])


def add_loose(b: Builder, words: int) -> None:
    """The sum must fit."""
    _in_one_chain(b, *(b.array(name, words) for name in "rab"))


def _in_one_chain(
    b: Builder,
    out: Sequence[Location],
    x: Sequence[Source],
    y: Sequence[Word],
    *,
    subtract: bool = False,
    has_carry: bool = False,
) -> None:
    for index, (one, other, place) in enumerate(zip(x, y, out, strict=True)):
        word = place if isinstance(place, Register) else Register()
        b.copy([one], [word])
        b.emit(link_of_chain(index == 0 and not has_carry, subtract=subtract), other, word)
        b.copy([word], [place])


def _correct(b: Builder, words: Sequence[Location], modulus: int, negative: Register, out: Sequence[Word]) -> None:
    b.phase("if that is negative, add the modulus, under a mask")
    adjust(b, words, modulus, negative, if_set=True)
    b.copy(words, out)
