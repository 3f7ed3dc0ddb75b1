"""Sums and differences modulo a multiple of p, for Montgomery's form: one pass, and a correction under a mask."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source, link_of_chain
from fieldgen.backends.msp430.isa import Location, Register, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.product import product_terms
from fieldgen.backends.msp430.kernels.words import (
    Number,
    adjust,
    element,
    held_in_registers,
    split_words,
    weight,
)
from fieldgen.plan.representation import LazyMontgomery


def subtract(b: Builder, out: Sequence[Word], x: Sequence[Source], y: Sequence[Word], *, modulus: int, at: int) -> None:
    """out = x - y, modulo `modulus` shifted by `at` words."""
    upper = held_in_registers(out[at:], b.tuning.held)
    b.phase("difference")
    _in_one_chain(b, [*out[:at], *upper], x, y, subtract=True)
    _correct(b, upper, modulus, b.no_carry_mask(), out[at:])


class _InTurn:
    """Two long sums that take turns, a block of words at a time.

    The carry of the one that waits lies at one end of a register, so one rotation both saves a carry and fetches one.
    """

    def __init__(self, b: Builder) -> None:
        self._b, self._has_started = b, False
        self.waiting = b.load(0)  # during the second sum it is just the first one's carry

    def block(
        self,
        places: Sequence[Location],
        x: Sequence[Source],
        y: Sequence[Source],
        then: Iterable[Source],
        words: Sequence[Register],
        *,
        subtract: bool = False,
    ) -> None:
        """places = x + y, and then the words among them gain or lose `then`."""
        b, has_carry = self._b, self._has_started
        if has_carry:
            b.emit(isa.RRC, None, self.waiting)
        _in_one_chain(b, places, x, y, has_carry=has_carry)
        b.emit(isa.ADDC, self.waiting, self.waiting)
        for index, (source, word) in enumerate(zip(then, words, strict=True)):
            b.emit(link_of_chain(index == 0 and not has_carry, subtract=subtract), source, word)
        self._has_started = True


def add(b: Builder, out: Sequence[Word], x: Sequence[Source], y: Sequence[Word], *, modulus: int, at: int) -> None:
    """out = x + y, likewise. The sum takes turns with the subtraction of the modulus."""
    length, sums = len(out) - at, _InTurn(b)
    negated, upper = split_words(weight(length) - modulus, length), held_in_registers(out[at:], b.tuning.held)
    stop = length - min(b.tuning.held, length)
    starts = sorted({*range(0, stop, b.tuning.block), stop} - {length})
    for start, end in zip(starts, [*starts[1:], length], strict=True):
        b.phase(f"sum less the modulus, words {at + start} to {at + end - 1}")
        words = [word if isinstance(word, Register) else Register() for word in upper[start:end]]
        first = at + start if start else 0
        sums.block(
            [*out[first : at + start], *words], x[first : at + end], y[first : at + end], negated[start:end], words
        )
        b.copy(words, upper[start:end])
    if 2 * modulus > weight(length):  # then the sum may carry instead
        b.emit(isa.ADDC, -1, negative := sums.waiting)
    else:
        negative = b.no_carry_mask()
    _correct(b, upper, modulus, negative, out[at:])


def subtract_from_product(b: Builder, field: LazyMontgomery) -> None:
    """t = a b - c, modulo p R. The columns add the complement of c, which takes them no sign."""
    out, product = b.array("t", 2 * field.words), product_terms(b, loose_sum(b, "a", field), element(b, "b", field))
    product.add_inverted(b.array("c", len(out)), 0)
    product.add_constant(1)
    upper = held_in_registers(out[field.words :], b.tuning.held)
    (columns := Columns(b, product, "product less c")).store([*out[: field.words], *upper])
    _correct(b, upper, field.prime, b.computed(isa.SUB, 1, *columns.take(1)), out[field.words :])


def loose_sum(b: Builder, name: str, field: LazyMontgomery) -> Number:
    return Number.of(b.array(name, field.words), field.loose_sum)


def has_room_for_loose_sums(field: LazyMontgomery) -> bool:
    half = field.capacity // 2
    return field.takes_plain_sums or field.bound + weight(field.words - 1) <= half <= field.loose_sum.high + 1


def add_loose(b: Builder, field: LazyMontgomery) -> None:
    """The top words decide beforehand: the bound is subtracted if the sum may reach half of what its words hold."""
    out, x, y = (b.array(name, field.words) for name in "rab")
    if field.takes_plain_sums:
        _in_one_chain(b, out, x, y)
        return
    b.ripple([1], [top := b.computed(isa.ADD, y[-1], x[-1])])
    skip, sums, bound = b.positive_mask(top), _InTurn(b), split_words(field.bound, field.words)
    first, second = list[Source]([*x[:-1], top]), list[Source]([*y[:-1], -1])
    starts = range(0, max(field.words - 1, 1), b.tuning.block)  # The last block may be longer, as it frees pointers.
    for start, end in pairwise([*starts, field.words]):
        b.phase(f"sum less the bound or nothing, words {start} to {end - 1}")
        words = [Register() for _ in range(start, end)]
        masked = (b.unless(skip, word) if word else 0 for word in bound[start:end])
        sums.block(words, first[start:end], second[start:end], masked, words, subtract=True)
        b.copy(words, out[start:end])


def _in_one_chain(
    b: Builder,
    out: Sequence[Location],
    x: Sequence[Source],
    y: Sequence[Source],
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
