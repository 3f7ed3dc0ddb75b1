"""The parts of an inversion. `plan.inversion` explains the method and calls them."""

from collections.abc import Iterator

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.elements import reduce_fully
from fieldgen.backends.msp430.kernels.mac import low_product
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number, split_words
from fieldgen.plan.digits import Digits
from fieldgen.plan.interval import Interval
from fieldgen.plan.inversion import D, Divsteps, E, F, G, steps_per_round
from fieldgen.plan.looped import MATRIX_WORDS


def _numbers(b: Builder, name: str, plan: Divsteps) -> list[list[Word]]:
    words = b.array(name, 4 * plan.words)
    return [words[start : start + plan.words] for start in range(0, len(words), plan.words)]


def start(b: Builder, plan: Divsteps) -> None:
    state, a = _numbers(b, "state", plan), b.array("a", plan.field.words)
    b.copy(Number.of(a).padded(plan.words), state[G])
    for index, value in ((F, plan.field.prime), (D, 0), (E, plan.scale)):
        b.copy(split_words(value, plan.words), state[index])
    b.copy([-1], b.array("matrix", MATRIX_WORDS)[-1:])


def steps(b: Builder, g_offset: int) -> None:
    """Negating both f and g changes no later step, so the matrix may start as minus the identity."""
    state, matrix = b.array("state", g_offset + 1), b.array("matrix", MATRIX_WORDS)
    f, g, zeta = map(b.load, (state[0], state[g_offset], matrix[-1]))
    u, v, q, r = map(b.load, (-1, 0, 0, -1))
    with b.repeat(steps_per_round(WORD_BITS)):
        b.phase("swap if g is odd and delta is positive")
        b.emit(isa.BIT, 1, g)
        even = b.no_carry_mask()
        b.emit(isa.BIS, even, stay := b.positive_mask(zeta))
        swap = b.inverted(stay)
        b.emit(isa.XOR, swap, zeta)
        b.emit(isa.SUB, 1, zeta)
        b.phase("if g is odd, add f to it, or subtract f when swapping")
        for x, y in ((f, g), (u, q), (v, r)):
            b.emit(isa.ADD, b.xor(b.unless(even, x), swap), y)
            b.emit(isa.SUB, swap, y)
            b.emit(isa.ADD, b.masked(swap, y), x)
        b.phase("halve g, by doubling the other row")
        b.shift_right(g)
        b.double([u])
        b.double([v])
    b.phase("store the matrix and zeta")
    b.copy([u, v, q, r, zeta], matrix)


def apply_row(b: Builder, plan: Divsteps, modulus: Digits) -> None:
    """The sum's lowest word is dropped. Adding a multiple of the modulus makes it zero, or else doubling does."""
    terms, modular = Terms(b.chip.limb_words), bool(modulus)
    columns = Columns(b, terms, "u d + v e + q p" if modular else "2 (u f + v g)")
    out = b.array("out", plan.words)
    for end in _row_products(b, plan, terms, 1 if modular else 2):
        if columns.position == 0:
            if modular:
                factor = pow(-plan.field.prime, -1, 1 << WORD_BITS)
                quotient = b.spill("q", low_product(b, factor, columns.gather(1)))
                terms.add_multiple(Number.of(quotient), modulus)
            columns.take(1)
        if words := out[columns.position - 1 : end - 1]:
            b.copy(columns.take(len(words)), words)
    b.copy(columns.take(1), out[-1:])


def _row_products(b: Builder, plan: Divsteps, terms: Terms, times: int) -> Iterator[int]:
    """Adds times * (u x + v y) to the terms. Yields the end of each limb, so that few words wait in registers.

    The multiplier is used unsigned: u x = |u| (x ^ sign) + (|u| & sign), less |u| at the top if x ^ sign is negative.
    """
    pair = _numbers(b, "pair", plan)[:2]
    b.phase("signs and magnitudes")
    factors = []
    bottom, top = b.load(0), b.load(0)
    for entry, number in zip(b.array("row", 2), pair, strict=True):
        sign, size = b.sign_and_magnitude(entry, bottom)
        b.emit(isa.AND, size, term := b.sign_mask(b.xor(number[-1], sign)))
        b.emit(isa.SUB, term, top)
        factors.append((Number.of(b.spill("size", [size]), Interval(0, 1 << plan.steps)), b.spill("sign", [sign])[0]))
    ends = b.spill("ends", [bottom, top])
    for _ in range(times):
        terms.add(Number.of(ends[:1])).add(Number.of(ends[1:]), plan.words)

    for at in range(0, plan.words, terms.limb_words):
        for (magnitude, mask), number in zip(factors, pair, strict=True):
            limb = Number.of([b.xor(word, mask) for word in number[at : at + terms.limb_words]])
            terms.add_product(magnitude, limb, at, times)
        yield min(at + terms.limb_words, plan.words)


def result(b: Builder, plan: Divsteps) -> None:
    field, state = plan.field, _numbers(b, "state", plan)
    b.phase("d = 2p + d times the sign of f, which is below 4p")
    b.negate_if(b.sign_mask(state[F][-1]), d := state[D])
    b.ripple(split_words(2 * field.prime, len(d)), d)
    reduce_fully(b, field, b.array("r", field.words), d, 4 * field.prime)
