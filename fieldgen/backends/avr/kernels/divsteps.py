"""The parts of an inversion. `plan.inversion` explains the method and calls them."""

from itertools import pairwise

from fieldgen.backends.avr.abi import ZERO
from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.isa import WORD_BITS, Indirect, X, Y, Z, after
from fieldgen.backends.avr.kernels import elements
from fieldgen.backends.avr.kernels.elements import COUNTER, FIRST, MASK, SECOND, THIRD, order_of
from fieldgen.backends.avr.kernels.looped import add_prime
from fieldgen.plan.inversion import MATRIX_ENTRIES, D, Divsteps, matrix_words
from fieldgen.plan.program import Constant


def start(a: Assembler, plan: Divsteps) -> None:
    n, copied = plan.words, min(plan.words, plan.field.words)
    a.movw(X, FIRST)
    elements.from_flash(a, order_of(plan.field), n)
    a.movw(Z, THIRD)
    elements.transfer(a, copied, after(Z))
    elements.zeros(a, 2 * n - copied)
    elements.from_flash(a, Constant("gcd_scale", plan.scale, n), n)
    a.movw(Z, SECOND)
    a.ldi(MASK, 0xFF)
    for offset in range(MATRIX_ENTRIES, matrix_words(WORD_BITS)):
        a.st(Indirect(Z, offset), MASK)


def steps(a: Assembler, plan: Divsteps) -> None:
    """Negating both f and g changes no later step, so the matrix may start as minus the identity."""
    u, v, q, r, low, high = matrix = range(18, 24)
    f, g, counter, odd, swap, term = 24, 25, 26, 27, 0, 1
    a.movw(Z, SECOND)
    a.movw(X, FIRST)
    a.ld(f, Indirect(Z))
    a.load_at(g, Z, plan.words)
    a.movw(Z, X)
    for register, entry in zip(matrix, (0xFF, 0, 0, 0xFF), strict=False):
        a.ldi(register, entry)
    a.load_all(matrix[MATRIX_ENTRIES:], Z, MATRIX_ENTRIES)
    with a.loop(counter, plan.steps):
        a.phase("swap if g is odd and delta is positive")
        a.mov(odd, g)
        a.lsr(odd)
        a.carry_mask(odd)
        a.sign_mask(swap, high)
        a.and_(swap, odd)
        a.eor(low, swap)
        a.eor(high, swap)
        a.subi(low, 1)
        a.sbci(high, 0)
        a.phase("if g is odd, add f to it, or subtract f when swapping")
        for x, y in ((f, g), (u, q), (v, r)):
            a.mov(term, x)
            a.and_(term, odd)
            a.eor(term, swap)
            a.add(y, term)
            a.sub(y, swap)
            a.mov(term, y)
            a.and_(term, swap)
            a.add(x, term)
        a.phase("halve g, by doubling the other row")
        a.asr(g)
        a.lsl(u)
        a.lsl(v)
    a.store_all(matrix, Z)


def apply_row(a: Assembler, plan: Divsteps, *, modular: bool) -> None:
    """For a negative u, u x is |u| times the complement of x, plus |u|. The sum's lowest byte is dropped."""
    n, total, magnitudes, signs, bytes_ = plan.words, (20, 21, 22), (24, 25), (23, 19), (17, 16)
    zero, last = 15, 14  # `last` holds the quotient if `modular`, and otherwise the byte before

    def accumulate(x: int, y: int) -> None:
        a.mul(x, y)
        a.add_long(total, (0, 1, zero))

    def column(*, is_first: bool = False, is_sign: bool = False) -> None:
        if not is_sign:
            a.load_at(bytes_[1], Y, n)
            a.ld(bytes_[0], after(Y))
        for byte, magnitude, sign in zip(bytes_, magnitudes, signs, strict=True):
            if is_sign:  # the top byte is complemented already
                a.sign_mask(byte, byte)
            else:
                a.eor(byte, sign)
            accumulate(byte, magnitude)
        if modular and is_first:
            a.ldi(COUNTER, pow(-plan.field.prime, -1, 0x100))
            a.mul(total[0], COUNTER)
            a.mov(last, 0)
        if modular and not is_sign:
            a.load_constant(0)
            accumulate(0, last)
        if not modular and not is_first:
            a.lsl(last)
            a.mov(0, total[0])
            a.rol(0)
        if not is_first:
            a.st(after(X), total[0] if modular else 0)
        if not is_sign:
            for lower, upper in pairwise(total if modular else (last, *total)):
                a.mov(lower, upper)
            a.clr(total[2])

    a.point_at_arguments(X, Y, Z)
    a.clr(zero, *total)
    for magnitude, sign in zip(magnitudes, signs, strict=True):
        a.ld(magnitude, after(Z))
        a.sign_mask(sign, magnitude)
        a.eor(magnitude, sign)
        a.sub(magnitude, sign)
        a.mov(0, magnitude)
        a.and_(0, sign)
        a.add(total[0], 0)
    if modular:
        a.point_at_constant(order_of(plan.field))
    column(is_first=True)
    with a.loop(COUNTER, n - 1):
        column()
    column(is_sign=True)


def result(a: Assembler, plan: Divsteps) -> None:
    n, field, passes = plan.words, plan.field, THIRD + 1

    def add_prime_if_negative() -> None:
        a.sign_mask(MASK, 0)  # r0 is the top byte
        a.movw(X, SECOND)
        add_prime(a, field, n)

    a.phase("give d the sign of f")
    a.movw(Z, SECOND)
    a.load_at(MASK, Z, n - 1)
    a.move(SECOND, D * n)
    a.movw(X, SECOND)
    a.sign_mask(MASK, MASK)
    with a.loop(COUNTER, n):
        a.ld(0, Indirect(X))
        a.eor(0, MASK)
        a.adc(0, ZERO)
        a.st(after(X), 0)
    a.phase("bring d from between -2p and 2p to below p")
    with a.loop(passes, 2):
        add_prime_if_negative()
    a.movw(X, SECOND)
    add_prime(a, field, n, subtract=True)
    add_prime_if_negative()
    a.point_at_arguments(X, Z)
    elements.transfer(a, min(n, field.words), after(Z))
    elements.zeros(a, max(field.words - n, 0))
