"""Reductions and sums modulo p = 2^k - c, unrolled."""

from collections.abc import Sequence

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.builder import Builder, Place, Value
from fieldgen.backends.avr.kernels.modular import element, result, spilling_to
from fieldgen.backends.avr.kernels.numbers import (
    ZERO,
    Number,
    add,
    joined,
    largest,
    masked,
    ripple,
    store,
    subtract,
)
from fieldgen.backends.avr.kernels.product import add_multiple, by_routine
from fieldgen.plan.representation import Folding


def fold(b: Builder, field: Folding, t: Number, out: Sequence[Place]) -> None:
    """What lies above the element's bytes is multiplied by their weight modulo p, and added in at the bottom."""
    n, factor = field.words, field.fold_factor
    while t.high >= field.bound:
        spilling_to(t, out if t.length < 2 * n else ())
        b.phase("fold: multiply the top by its weight modulo p, and add it at the bottom")
        spare_bits = 8 * n - field.k
        if spare_bits and (t.high >> field.k) * field.c < 1 << field.k:
            t = _fold_bits(b, field, t)
        elif spare_bits or t.high >= field.capacity + (field.capacity >> 1):
            t = _fold_bytes(b, t.below(n), t.above(n), factor)
        else:
            t = _wrap(b, field, t)
    store(b, out, t)


def _fold_bytes(b: Builder, low: Number, excess: Number, factor: int) -> Number:
    """A short multiple is summed first, so that only one carry runs through the rest."""
    if (excess.high * factor).bit_length() < 8 * low.length:
        return add(b, low, add_multiple(b, ZERO, excess, factor).computed())
    return add_multiple(b, low, excess, factor)


def _fold_bits(b: Builder, field: Folding, t: Number) -> Number:
    """Folds at bit k and not at a byte, which leaves room for the sum."""
    kept, excess = _split_top(b, field, t.above(field.words - 1))
    return add(b, joined(t.below(field.words - 1), field.words - 1, kept), excess)


def _split_top(b: Builder, field: Folding, top: Number) -> tuple[Number, Number]:
    """Of a number from an element's top byte up: the bits below k, and what the others are worth at the bottom."""
    spare_bits = 8 * field.words - field.k
    aligned = add(b, top, top) if spare_bits == 1 else add_multiple(b, ZERO, top, 1 << spare_bits)
    kept = Number([b.and_(top[0], 0xFF >> spare_bits)], 0xFF >> spare_bits)
    return kept, add_multiple(b, ZERO, aligned.above(1), field.c)


def _wrap(b: Builder, field: Folding, t: Number) -> Number:
    """After a carry out of the top, what is left is small, so adding to it carries only a short way."""
    length = Number.constant(t.high - field.capacity + field.fold_factor).length
    mask = b.unary(isa.NEG, t[field.words])
    low = add(b, t.below(length), masked(b, field.fold_factor, mask), largest(length))
    return joined(low, length, t.below(field.words).above(length))


def folded_sum(b: Builder, field: Folding) -> None:
    """With a bit to spare, the top bytes are summed and folded first. Then one pass does the rest."""
    x, y, out, last = element(b, "a", field), element(b, "b", field), result(b, field), field.words - 1
    if field.k < 8 * field.words:
        kept, excess = _split_top(b, field, add(b, x.above(last), y.above(last)).computed())
        store(b, out, add(b, add(b, joined(x.below(last), last, kept), excess.computed()), y.below(last)))
    else:
        _wrap_twice(b, field, add(b, x, y, largest(field.words)), out, is_sum=True)


def folded_difference(b: Builder, field: Folding, *, negates: bool) -> None:
    """As the sum. Its top is that of the complement of a, plus b, complemented again. So it can lend to the rest."""
    x, y = (ZERO, element(b, "a", field)) if negates else (element(b, "a", field), element(b, "b", field))
    out, last = result(b, field), field.words - 1
    if field.k < 8 * field.words:
        ones = field.bound - 1 >> 8 * last

        def complement(byte: Value) -> Value:
            return b.subtract(ones, byte)[0]

        kept, excess = _split_top(b, field, add(b, Number([complement(x[last])], ones), y.above(last)).computed())
        minuend = joined(x.below(last), last, Number([complement(kept[0])], ones))
        store(b, out, subtract(b, subtract(b, minuend, excess.computed()), y.below(last)))
    else:
        _wrap_twice(b, field, subtract(b, x, y, largest(field.words)), out, is_sum=False)


def _wrap_twice(b: Builder, field: Folding, x: Number, out: Sequence[Place], *, is_sum: bool) -> None:
    """Each carry or borrow out of the top is worth the fold factor. A second one reaches only a few bytes."""
    operation, factor = add if is_sum else subtract, field.fold_factor
    short = Number.constant(2 * factor).length
    b.phase("a carry or borrow out of the top is folded back in at the bottom")
    once = operation(b, x, masked(b, factor, b.mask(spilling_to(x, out).carry)), largest(field.words))
    low = spilling_to(once.below(short), out)
    store(b, out[short:], once.above(short))
    b.phase("fold a second carry or borrow, which reaches only the low bytes")
    store(b, out[:short], operation(b, low, masked(b, factor, b.mask(once.carry)), largest(short)))


def folds_halves(field: Folding) -> bool:
    """Whether `product_of_halves` applies."""
    return field.words % 2 == 0 and field.k < 8 * field.words and field.fold_factor <= 0xFF


def product_of_halves(b: Builder, field: Folding, x: Sequence[Value], y: Sequence[Value]) -> None:
    """Folds inside Karatsuba's sums, so that each byte of the three products is read once.

    With B^2 = f modulo p, and V = (L0 + f H1) + (L1 + H0) B for L + H B:
    x y = (1 + B) V - M B = (V0 + f (V1 - M1)) + (V0 + V1 - M0) B.
    """
    half, factor, is_square = field.words // 2, field.fold_factor, x is y
    low, high, middle, subtracts = by_routine(b, x, y)
    (l0, l1), (h0, h1), (m0, m1) = ((z.below(half), z.above(half)) for z in (low, high, middle))

    def with_middle(z: Number, m: Number) -> Number:
        """z + m, or z - m + B - 1. For a square it is z - m + B."""
        if subtracts is None:
            return subtract(b, joined(z.below(half), half, _next(b, z.above(half))), m)
        return add(b, z, Number((b.xor(byte, subtracts) for byte in m.stream(0, half)), largest(half)))

    b.phase("the sums, a few bytes of both halves at a time")
    v0, v1 = add_multiple(b, l0, h1, factor), add(b, l1, h0)
    upper = add(b, with_middle(v1, m0), v0)
    lower = add_multiple(b, v0, with_middle(v1, m1), factor)
    for index in range(0, half, b.chunk):
        v0[index], upper[index], lower[index]
    out = result(b, field)
    spilling_to(upper, out[half:])
    spilling_to(lower, out[:half])

    b.phase("fold the top, join the halves, and take off what made the differences positive")
    unit = 1 << field.k - 8 * (field.words - 1)
    kept, excess = _split_top(b, field, add(b, upper.above(half - 1), Number.constant(unit - 1)).computed())
    kept = _next(b, kept).computed()
    bottom = subtract(b, excess, Number.constant(field.c + factor * is_square), largest(2)).computed()
    sign = b.mask(bottom.carry)
    debt = Number.constant(factor) if subtracts is None else masked(b, factor - 1, subtracts)
    middle = ripple(b, b.subtract, lower.above(half), debt, largest(lower.length - half), bottom.carry).computed()
    rest = [*bottom, *[sign] * (half - bottom.length), *middle, *[b.mask(middle.carry)] * half]
    whole = joined(lower.below(half), half, joined(upper.below(half - 1), half - 1, kept))
    store(b, out, add(b, whole, Number.of(rest), largest(field.words)))


def _next(b: Builder, x: Number) -> Number:
    return add(b, x, Number.constant(1))
