"""The parts of an inversion. `plan.inversion` explains the method and calls them."""

from collections.abc import Iterator
from itertools import islice, pairwise

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.chip import SLOWEST_FACTOR
from fieldgen.backends.arm.kernels.elements import element
from fieldgen.backends.arm.kernels.montgomery import corrected, masked
from fieldgen.backends.arm.kernels.numbers import (
    Chain,
    Columns,
    Term,
    Unmarked,
    complement,
    constant,
    low_product,
    multiply_add,
)
from fieldgen.backends.arm.values import Value, Word
from fieldgen.machine.load_store import ONES, WORD_BITS, Shifted
from fieldgen.plan.inversion import MATRIX_ENTRIES, D, Divsteps


def _sign(word: Value) -> Shifted:
    return Shifted(word, "asr", WORD_BITS - 1)


def start(b: Builder, plan: Divsteps) -> None:
    n = plan.words
    g: list[Word] = [*element(b, "a", plan.field), *[0] * n]
    b.store("state", [*constant(plan.field.prime, n), *g[:n], *[0] * n, *constant(plan.scale, n)])
    b.store("matrix", [ONES], MATRIX_ENTRIES)


def steps(b: Builder, plan: Divsteps) -> None:
    """Negating both f and g changes no later step, so the matrix may start as minus the identity."""
    state = b.operand("state", plan.words + 1)
    f, g, zeta = map(b.variable, (state[0], state[-1], b.operand("matrix", MATRIX_ENTRIES + 1)[-1]))
    u, v, q, r = map(b.variable, (ONES, 0, 0, ONES))
    with b.loop(plan.steps):
        b.phase("swap if g is odd and delta is positive")
        odd = b.held(Shifted(g, "lsl", WORD_BITS - 1))
        swap = b.compute(isa.AND, odd, zeta)
        b.emit(isa.EOR, zeta, zeta, _sign(swap))
        b.emit(isa.SUB, zeta, zeta, 1)
        b.phase("if g is odd, add f to it, or subtract f when swapping")
        for x, y in ((f, g), (u, q), (v, r)):
            b.emit(isa.ADD, y, y, b.compute(isa.EOR, b.compute(isa.AND, x, _sign(odd)), _sign(swap)))
            b.emit(isa.SUB, y, y, _sign(swap))
            b.emit(isa.ADD, x, x, b.compute(isa.AND, y, _sign(swap)))
        b.phase("halve g, by doubling the other row")
        for word, direction in ((g, "asr"), (u, "lsl"), (v, "lsl")):
            b.emit(isa.MOV, word, Shifted(word, direction, 1))
    b.store("matrix", [u, v, q, r, zeta])


def apply_row(b: Builder, plan: Divsteps, *, modular: bool) -> None:
    words = _row_product(b, plan, modular)
    if modular:
        b.store("out", islice(words, 1, None))
        return
    halves = ((b.held(Shifted(b.held(low), "lsr", plan.steps)), b.held(high)) for low, high in pairwise(words))
    b.store("out", (b.compute(isa.ADD, low, Shifted(high, "lsl", 1)) for low, high in halves))


def _row_product(b: Builder, plan: Divsteps, modular: bool) -> Iterator[Word]:
    """For a negative u, u x is |u| times the complement of x, plus |u|.

    Where the multiplier finishes early, a mark m lengthens |u|. Then m x is taken off again, as m times its complement,
    plus m, less m in the word above it.
    """
    n, total, row = plan.words, Columns(b), b.operand("row", 2)
    pair, p = b.operand("pair", 2 * n), constant(plan.field.prime, n)
    signs = [b.held(_sign(entry)) for entry in row]
    sizes = [b.subtract(b.compute(isa.EOR, entry, sign), sign)[0] for entry, sign in zip(row, signs, strict=True)]
    total.carries = [b.compute(isa.AND, *each) for each in zip(sizes, signs, strict=True)]
    mark = SLOWEST_FACTOR * b.chip.finishes_early
    factors = [Unmarked(b.compute(isa.ADD, size, mark) if mark else size) for size in sizes]
    total.carries.append(len(row) * mark)
    flipped: list[Value] = []
    quotient: Word = 0
    for index in range(n):
        flipped = [b.compute(isa.EOR, word, sign) for word, sign in zip(pair[index::n], signs, strict=True)]
        terms: list[Term] = [*zip(flipped, factors, strict=True), (quotient, p[index])]
        word = total.next([*terms, *((complement(b, word), mark) for word in flipped if mark)])
        if modular and index == 0:
            quotient = low_product(b, word, pow(-plan.field.prime, -1, ONES + 1))
            total.carries.append(multiply_add(b, quotient, p[0], word)[1])
        yield word
    word = total.next([-len(row) * mark & ONES], is_last=True)
    for size, top in zip(sizes, flipped, strict=True):  # a word of sign bits is -1 or 0
        word, _ = b.subtract(word, b.compute(isa.AND, size, _sign(top)))
    yield word


def result(b: Builder, plan: Divsteps) -> None:
    n, p = plan.words, plan.field.prime
    state = b.operand("state", (D + 1) * n)
    b.phase("give d the sign of f")
    sign = b.held(_sign(state[n - 1]))
    words = list(Chain(b).subtract((b.compute(isa.EOR, word, sign) for word in state[D * n :]), [sign] * n))
    b.phase("bring it from between -2p and 2p to below p")
    for _ in range(2):
        words = list(Chain(b).add(words, masked(b, p, n, b.held(_sign(b.held(words[-1]))))))
    b.store("r", [*corrected(b, words, 0, p), *[0] * plan.field.words][: plan.field.words])
