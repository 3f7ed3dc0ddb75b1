"""Loops modulo any odd p, given as a modulus: Montgomery's reduction and the parts of an inversion."""

from collections.abc import Iterable

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import SIGN_BIT, Register, at, next_at
from fieldgen.backends.msp430.kernels.looped.multiplying import MAC, Product, product, summed, times
from fieldgen.backends.msp430.kernels.looped.words import carry_on, each_round, each_word, in_runs, shift_out
from fieldgen.backends.msp430.multiplier import OP2, SUMEXT
from fieldgen.plan.inversion import D, E, F, G
from fieldgen.plan.looped import GCD_STRIDE, MATRIX_WORDS, MODULUS_HEADER_WORDS, MODULUS_PADDING_WORDS

_FACTOR = 2  # the offset of -1/p in a modulus
_STRIDE = 2 * GCD_STRIDE


def _prime(b: Builder, modulus: Register) -> Register:
    return b.moved(modulus, 2 * MODULUS_HEADER_WORDS)


def _padded_length(b: Builder, modulus: Register) -> Register:
    return b.moved(at(modulus), MODULUS_PADDING_WORDS)


def restore(b: Builder) -> None:
    r, top, borrow, modulus = b.parameters()
    b.move(top, borrow)
    skip, p, carry = b.positive_mask(top), _prime(b, modulus), b.load(0)
    with each_word(b, modulus):
        word = b.unless(skip, next_at(p))
        carry_on(b, isa.ADDC, at(r), word, carry)
        b.put(word, r)
    b.set_result(b.moved(top, carry))


def montgomery(b: Builder) -> None:
    """Row by row, so that the multiplier keeps q."""
    r, t, modulus = b.parameters()
    top = b.load(0)
    with each_word(b, modulus):
        p, word, total = _prime(b, modulus), b.load(t), [b.load(0), b.load(0)]
        lowest = b.load(at(t)) if b.longest_run else at(t)  # from which each run makes q, since the first overwrites it
        with in_runs(b, at(modulus)) as run:
            q_times = times(b, product(b, lowest, at(modulus, _FACTOR))[0])
            with each_round(b, run):
                term = q_times(next_at(p))
                b.ripple([at(word), 0], total)
                b.ripple(term, total)
                shift_out(b, total, word)
        b.ripple([top, 0], total)
        b.ripple([total[0], 0], [at(word), total[1]])
        b.copy([total[1]], [top])
        b.move(t, 2)
    b.phase("copy the upper half to the result")
    with each_word(b, modulus):
        b.put(next_at(t), r)
    b.set_result(top)


def gcd_start(b: Builder) -> None:
    state, matrix, a, modulus = b.parameters()
    b.copy([-1], [at(matrix, 2 * (MATRIX_WORDS - 1))])
    p, word = _prime(b, modulus), b.load(state)
    with b.repeat(_padded_length(b, modulus)):
        b.copy([next_at(p), 0, 0, 0], [at(word, 2 * number) for number in (F, G, D, E)])
        b.move(word, _STRIDE)
    b.copy([SIGN_BIT], [at(state, 2 * E)])
    with each_word(b, modulus):
        b.copy([next_at(a)], [at(state, 2 * G)])
        b.move(state, _STRIDE)
    b.phase("return how many pairs of rounds to run: n + n/4, rounded up")
    quarter = b.shift_right(b.moved(at(modulus), 3), 2)
    b.set_result(b.moved(quarter, at(modulus)))


def gcd_row(b: Builder) -> None:
    """Works modulo 2^(16 (n + 2)), on numbers whose top word is all sign. u x = |u| (x ^ sign) + (|u| & sign)."""
    out, pair, row, modulus = b.parameters()
    b.phase("q, the multiple of p that clears the lowest word")
    terms = summed(b, [(at(row, offset), at(pair, offset)) for offset in (0, 2)])
    low = b.load(next(terms)[0])
    for term in terms:
        b.emit(isa.ADD, term[0], low)
    b.double([low])
    quotient = product(b, low, at(modulus, _FACTOR))[0]
    spills = not b.chip.multiplier_bits  # since the products then take two more registers
    q = b.spill("q", [quotient])[0] if spills else b.load(quotient)
    b.phase("signs and magnitudes")
    total = [b.load(0), b.load(0)]
    factors: list[tuple[Register, Source]] = []
    for _ in range(2):
        sign, size = b.sign_and_magnitude(next_at(row), total[0])
        factors.append((sign, b.spill("size", [size])[0] if spills else size))
    b.double(total)
    b.move(out, -_STRIDE)
    p = _prime(b, modulus)
    with in_runs(b, _padded_length(b, modulus), on_stack=True) as run, each_round(b, run):
        words = next_at(pair), at(pair)
        factor_pairs = ((size, b.xor(word, sign)) for word, (sign, size) in zip(words, factors, strict=True))
        add_and_store = _row_word_on_multiplier if b.chip.multiplier_bits else _row_word
        add_and_store(b, summed(b, factor_pairs), (q, next_at(p)), total, out)
        b.move(pair, _STRIDE - 2)
    b.copy([b.sign_mask(at(out, -_STRIDE))], [at(out)])


def _row_word(
    b: Builder, terms: Iterable[Product], multiple: tuple[Source, Source], total: list[Register], out: Register
) -> None:
    """Adds twice the terms and the product of `multiple` to the total, whose low word then goes out."""
    wide = [*total, b.load(0)]
    for term in terms:
        for _ in range(2):
            b.ripple([*term, 0], wide)
    b.ripple([*product(b, *multiple), 0], wide)
    b.put(total[0], out, _STRIDE)
    b.copy(wide[1:], total)


def _row_word_on_multiplier(
    b: Builder, terms: Iterable[Product], multiple: tuple[Source, Source], total: list[Register], out: Register
) -> None:
    """The same. The one term stays in the multiplier, and is read again with the product on top of it."""
    (term,), (low, high) = terms, total
    b.ripple([*term, 0], [low, high, top := b.load(0)])
    b.copy(multiple, [MAC, OP2])
    b.emit(isa.ADD, term[0], low)
    b.copy([low, high, top], [at(out), low, high])
    b.emit(isa.ADDC, term[1], low)
    b.emit(isa.ADDC, SUMEXT, high)
    b.move(out, _STRIDE)


def gcd_gather(b: Builder) -> None:
    r, number, modulus = b.parameters()
    with each_word(b, modulus):
        b.put(at(number), r)
        b.move(number, _STRIDE)
    b.set_result(at(number))
