"""Reductions and sums modulo a prime, unrolled. Those by folding are in `folding.py`."""

from collections.abc import Iterator, Sequence

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.builder import Builder, Byte, Place, Value, places
from fieldgen.backends.avr.kernels.numbers import (
    ZERO,
    Number,
    add,
    certify,
    joined,
    largest,
    masked,
    ripple,
    store,
    subtract,
)
from fieldgen.backends.avr.kernels.product import Window, add_multiple, add_row
from fieldgen.interface.certificates import RESIDUE
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan.digits import products, recode
from fieldgen.plan.layout import Layout
from fieldgen.plan.representation import Montgomery, Representation

_SHORTEST_LEAD = 8  # bytes by which a quotient must be known before it is added


def element(b: Builder, name: str, field: Layout) -> Number:
    return Number(b.operand(name, field.words), field.bound - 1)


def result(b: Builder, field: Layout) -> list[Place]:
    return b.places("r", field.words)


def spilling_to(x: Number, where: Sequence[Place]) -> Number:
    """Computes x. Each byte gets, as its spill slot, the place where its final value will be stored."""
    for byte, place in zip(x.computed(), where, strict=False):
        if isinstance(byte, Byte):
            byte.spill_slot = place
    return x


def half(b: Builder, field: Representation) -> None:
    """Adds p to an odd value, and shifts the sum from its top down."""
    a, out = element(b, "a", field), result(b, field)
    even = spilling_to(add(b, a, masked(b, field.prime, b.unary(isa.NEG, b.and_(a[0], 1)))), out)
    halves = b.halved([*even.stream(0, field.words + 1)])
    for place, byte in zip(reversed(out), reversed(halves[:-1]), strict=True):
        b.store(place, byte)


def correct(b: Builder, x: Number, modulus: int, out: Sequence[Place]) -> None:
    """Stores x, less the modulus if it is that or more. It is below twice that."""
    if x.high < modulus:
        store(b, out, x)
    else:
        restore(b, subtract(b, x, Number.constant(modulus), largest(x.length)), modulus, out)


def restore(b: Builder, difference: Number, modulus: int, out: Sequence[Place]) -> None:
    """Stores it, plus the modulus if it has borrowed."""
    _add_under_mask(b, difference, modulus, b.mask(spilling_to(difference, out).carry), out)


def _add_under_mask(b: Builder, x: Number, modulus: int, mask: Value, out: Sequence[Place]) -> None:
    """The carry that is dropped makes up for the borrow."""
    b.phase("add the modulus after a borrow")
    store(b, out, add(b, x.below(len(out)), masked(b, modulus, mask), largest(len(out))))


def modular_sum(b: Builder, field: Montgomery) -> None:
    correct(b, add(b, element(b, "a", field), element(b, "b", field)), field.bound, result(b, field))


def modular_difference(b: Builder, field: Montgomery, *, negates: bool) -> None:
    x, y = (ZERO, element(b, "a", field)) if negates else (element(b, "a", field), element(b, "b", field))
    restore(b, subtract(b, x, y, largest(field.words)), field.bound, result(b, field))


def wide_sum(b: Builder, field: Montgomery, *, subtracts: bool) -> None:
    """Modulo p R, so only the high half is corrected."""
    n, out = field.words, b.places("t", 2 * field.words)
    x, y = (Number(b.operand(name, 2 * n), field.wide.high) for name in "ab")
    total = subtract(b, x, y, largest(2 * n)) if subtracts else add(b, x, y)
    store(b, out[:n], total)
    upper = total.above(n)
    if subtracts:
        upper.carry = total.computed().carry
    (restore if subtracts else correct)(b, upper, field.prime, out[n:])


def is_additive(field: Montgomery) -> bool:
    """Whether each quotient byte is a byte of the sum so far, and multiplying it by p takes no product."""
    return not products(recode(field.prime, 8, 1, signed=True)) and not (field.prime + 1) % 256**_SHORTEST_LEAD


def montgomery_step(width: int) -> Function:
    formula = f"s = (s + q * p) / 2^{8 * width}, for the q below that power which makes this whole."
    return Function(f"montgomery_{width}", {"s": Kind.STATE}, formula, role=Role.PART)


def step_in_place(b: Builder, field: Montgomery, width: int) -> None:
    where = b.places("s", field.words)
    store(b, where, _step(b, field, Number.of(b.contents(where)), width))


def _step(b: Builder, field: Montgomery, s: Number, width: int) -> Number:
    """A byte of p that is zero costs no row."""
    digits = [*field.prime.to_bytes(field.words, "little")]

    def multiple() -> Iterator[Value]:
        window, quotient = Window(enumerate(s.below(width))), []
        for position in range(width):
            quotient.append(b.multiply(window[position], field.quotient_factor(1))[0])
            if field.quotient_factor(1) > 1:
                certify(quotient[-1], RESIDUE)
            add_row(b, window, position, digits[:width], quotient[-1])
        for position in range(width, field.words):
            add_row(b, window, position, quotient, digits[position])
            yield window.pop(position, 0)
        yield from (window.get(field.words + offset, 0) for offset in range(width))

    return add(b, Number(multiple(), field.prime), s.above(width), largest(field.words))


def montgomery(b: Builder, field: Montgomery, t: Number, out: Sequence[Place], width: int, *, calls: bool) -> None:
    """Divides by R. The low half is divided in steps of `width` bytes, and the high half is added at the end."""
    n, high = field.words, (t.high + largest(field.words) * field.prime) >> 8 * field.words
    if is_additive(field):
        _additive(b, field, t, high, out)
        return
    s, widths = t.below(n), [min(width, n - start) for start in range(0, n, width)]
    if calls:
        start = b.in_memory("low half", [*s.stream(0, n)])
        t.computed()
        for each in widths:
            b.call(montgomery_step(each), start)
        s = Number.of(b.contents(places(start.buffer, start.offset, start.offset + n)))
    else:
        for each in widths:
            s = _step(b, field, s, each).computed()
    b.phase("add the high half")
    correct(b, add(b, s, t.above(n), high), field.bound, out)


def _additive(b: Builder, field: Montgomery, t: Number, high: int, out: Sequence[Place]) -> None:
    """With p = -1 modulo many bytes, the quotient is the low half of t + quotient * (p + 1) itself."""
    n, digits = field.words, recode(field.prime + 1, 8, 1, signed=True)
    (lead, first), *others, last = digits
    b.chunk = min(b.chunk, lead)

    def low_half() -> Iterator[Value]:
        yield from total.stream(0, n)

    quotient = Number(low_half(), largest(n))
    if last != (n, 1) or field.loose or products(digits):
        total = add_multiple(b, t, quotient, field.prime + 1)
        correct(b, Number(total.above(n), high), field.bound, out)
        return
    # R - p is added to the high half on the way. Its 1 is a carry into the sum that starts there, and its other bytes
    # stand for the zeros through which the lowest sum would carry.
    rest = field.capacity - field.prime - 1 >> 8 * lead
    lowest = joined(quotient, n, Number.constant(rest if first > 0 else -rest % 256 ** (n - lead))).shifted(lead)
    total = t
    for position, digit in sorted([(lead, first), *others], key=lambda digit: digit[1] < 0):
        term = lowest if position == lead else quotient.shifted(position)
        total = ripple(b, b.add if digit > 0 else b.subtract, total, term, largest(2 * n + 1))
    top = quotient if first > 0 else joined(quotient, n, Number.constant(1))
    upper = ripple(b, b.add, total.above(n), top, largest(n + 1), b.carry_of(b.ones()))
    _add_under_mask(b, upper, field.prime, b.unary(isa.DEC, spilling_to(upper, out)[n]), out)


def is_zero(b: Builder, field: Representation) -> None:
    """Zero is stored as any multiple of p that is below the bound."""
    forms = [form.to_bytes(field.words, "little") for form in range(0, field.bound, field.prime)]
    differences: list[Value] = [0] * len(forms)
    for index, byte in enumerate(element(b, "a", field)):
        differences = [b.or_(so_far, b.xor(byte, form[index])) for so_far, form in zip(differences, forms, strict=True)]
    found: Value = 0
    for difference in differences:
        found = b.or_(found, b.mask(b.subtract(difference, 1)[1]))
    b.set_result(b.and_(found, 1))
