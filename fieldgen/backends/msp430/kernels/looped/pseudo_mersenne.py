"""Arithmetic modulo 2^(16n - 1) - c, for n and c given at run time, after Liu, Großschädl, Li and Xu (2016).

Any n words are an element. The top word is summed first: what it has above bit 14, times c, starts the carry at the
bottom, and its spare bit takes the carry that arrives, so one pass is enough. All this needs n >= 3 and c < 2^14.
"""

from functools import partial

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import SIGN_BIT, WORD_BITS, Register, at, next_at
from fieldgen.backends.msp430.kernels.looped.multiplying import isolates_products, product, times
from fieldgen.backends.msp430.kernels.looped.words import MOST_WORDS, each_word, length_in_bytes, shift_out

_C = 2  # the offset of c in an fg_pm_field


def _tops(b: Builder, x: Register, y: Register, field: Register) -> tuple[Register, Register]:
    """Pointers to the top words."""
    b.move(offset := length_in_bytes(b, field), -2)
    return b.moved(x, offset), b.moved(offset, y)


def add(b: Builder) -> None:
    r, x, y, field = b.parameters()
    x_top, y_top = _tops(b, x, y, field)
    top = b.computed(isa.ADD, at(x_top), at(y_top))
    c = b.load(at(field, _C))
    b.double([carry := b.unless(b.no_carry_mask(), c)])
    b.double([top])
    b.emit(isa.ADD, b.unless(b.no_carry_mask(), c), carry)
    b.emit(isa.RRC, None, top)  # that sum left the flag clear
    b.phase("the other words")
    with b.until(x, x_top):
        b.emit(isa.ADD, next_at(x), carry)
        next_carry = b.no_carry_mask()  # one less than the carry
        b.ripple([next_at(y), 1], [carry, next_carry])
        b.put(carry, r)
        b.copy([next_carry], [carry])
    b.emit(isa.ADD, carry, top)
    b.copy([top], [at(r)])


def subtract(b: Builder) -> None:
    """Adds p until the top word is at least 2, the most that can be borrowed from it."""
    r, x, y, field = b.parameters()
    x_top, y_top = _tops(b, x, y, field)
    top = b.computed(isa.SUB, at(y_top), at(x_top))
    b.emit(isa.AND, at(field, _C), borrow := b.no_carry_mask())
    b.double([borrow])
    b.emit(isa.CMP, 2, top)
    small = b.no_carry_mask()
    b.emit(isa.ADD, b.masked(SIGN_BIT, small), top)
    b.emit(isa.AND, at(field, _C), small)
    b.emit(isa.ADD, small, borrow)
    b.phase("the other words")
    with b.until(x, x_top):
        word = b.computed(isa.SUB, borrow, next_at(x))
        b.emit(isa.SUBC, borrow, borrow)
        b.ripple([next_at(y), 0], [word, borrow], subtract=True)
        b.put(word, r)
        b.emit(isa.XOR, -1, borrow)
        b.move(borrow, 1)
    b.emit(isa.SUB, borrow, top)
    b.copy([top], [at(r)])


def reduce(b: Builder) -> None:
    """2^(16n) is worth 2c."""
    r, low, field = b.parameters()
    length = length_in_bytes(b, field)
    high = b.moved(low, length)
    b.move(high_top := b.moved(length, high), -2)
    b.double([twice := b.load(at(field, _C))])
    b.ripple(product(b, twice, at(high_top)), [top := b.load(at(high, -2)), overflow := b.load(0)])
    b.double([top, overflow])
    b.emit(isa.RRC, None, top)
    total = [b.load(word) for word in product(b, at(field, _C), overflow)]
    fold = partial(product, b, twice) if isolates_products(b) else times(b, twice)
    b.phase("the other words")
    with b.until(high, high_top, MOST_WORDS):
        term = fold(next_at(high))
        b.ripple([next_at(low), 0], total)
        b.ripple(term, total)
        shift_out(b, total, r)
    b.emit(isa.ADD, total[0], top)
    b.copy([top], [at(r)])


def multiply_small(b: Builder) -> None:
    r, a, k_low, k_high, field = b.parameters()
    out, low, high = b.load(r), b.load(0), b.load(0)
    b.phase("a * k")
    with each_word(b, field):
        word_times = times(b, next_at(a))
        b.ripple([*word_times(k_low), 0], [low, high, top := b.load(0)])
        term = word_times(k_high)
        b.put(low, out)
        b.ripple(term, [high, top])
        b.copy([high, top], [low, high])
    b.phase("fold: multiply what lies above bit 16n - 2 by c, and add it at the bottom")
    c = b.load(at(field, _C))
    b.double([at(out, -2)])
    total = [b.unless(b.no_carry_mask(), c), b.load(0), b.load(0)]
    b.double([c])
    b.emit(isa.RRC, None, at(out, -2))
    fold = times(b, c)
    b.ripple(fold(low), total[:2])
    b.ripple(fold(high), total[1:])
    with b.until(r, out, MOST_WORDS):
        b.ripple([total[0], 0, 0], [at(r), *total[1:]])
        b.move(r, 2)
        b.copy([*total[1:], 0], total)


def modulus(b: Builder) -> None:
    out, field = b.parameters()
    c, inverse, rest = b.load(at(field, _C)), b.load(0), b.load(-1)
    b.phase("-1/p = 1/c, bit by bit; c is public, but masks are as short as a branch")
    with b.repeat(WORD_BITS):
        b.emit(isa.BIT, 1, rest)
        even = b.no_carry_mask()
        b.emit(isa.RRC, None, inverse)
        b.emit(isa.ADD, b.unless(even, c), rest)
        b.shift_right(rest)
    b.copy([at(field), inverse], [at(out), at(out, 2)])
    b.move(out, 4)
    word = b.computed(isa.SUB, c, 0)
    with each_word(b, field):
        b.put(word, out)
        b.copy([-1], [word])
    b.copy([SIGN_BIT - 1, 0, 0], [at(out, -2), at(out), at(out, 2)])
