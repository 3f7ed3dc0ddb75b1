"""Binary fields in loops, with no table."""

from itertools import groupby

from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.isa import Indirect, X, Y, Z, after, before
from fieldgen.backends.avr.kernels import elements
from fieldgen.backends.avr.kernels.elements import COUNTER, FIRST, SECOND, THIRD
from fieldgen.plan.polynomial import Polynomials


def multiply(a: Assembler, field: Polynomials) -> None:
    """Each bit of a byte of b becomes a mask, and Horner's rule multiplies each byte of a by them."""
    n, masks, (rows, byte, low, high, overflow) = field.words, range(10, 18), range(19, 24)
    a.movw(X, FIRST)
    elements.zeros(a, n)
    a.movw(X, THIRD)
    a.point_at_arguments(Y, Z)
    with a.loop(rows, n):
        a.ld(byte, after(X))
        for mask in masks:
            a.lsl(byte)
            a.carry_mask(mask)
        a.clr(overflow)
        with a.loop(COUNTER, n):
            a.ld(byte, after(Z))
            a.clr(high)
            for mask in masks:
                term = low if mask == masks[0] else 0
                if term != low:
                    a.lsl(low)
                    a.rol(high)
                a.mov(term, byte)
                a.and_(term, mask)
                if term != low:
                    a.eor(low, term)
            a.eor(low, overflow)
            _add_to(a, low, after(Y))
            a.mov(overflow, high)
        a.st(Indirect(Y), overflow)
        a.move(Y, 1 - n)
        a.move(Z, -n)


def _add_to(a: Assembler, register: int, place: Indirect) -> None:
    a.ld(0, Indirect(place.pointer))
    a.eor(0, register)
    a.st(place, 0)


def square(a: Assembler, field: Polynomials) -> None:
    byte, half = THIRD, THIRD + 1
    a.point_at_arguments(X, Z)
    a.clr(half)
    with a.loop(COUNTER, field.words):
        a.ld(byte, after(Z))
        for bit in range(8):
            a.bst(byte, bit)
            a.bld(half, 2 * bit % 8)
            if bit % 4 == 3:
                a.st(after(X), half)


def split(a: Assembler, field: Polynomials) -> None:
    byte, even, odd = range(19, 22)

    def gather(bytes_: int) -> None:
        a.clr(even, odd)
        for bit in range(8 * bytes_):
            if bit % 8 == 0:
                a.ld(byte, after(Z))
            a.bst(byte, bit % 8)
            a.bld(odd if bit % 2 else even, bit // 2)
        a.st(after(X), even)
        a.st(after(Y), odd)

    a.point_at_arguments(X, Y, Z)
    for _ in a.repeat(COUNTER, field.words // 2):
        gather(2)
    if field.words % 2:
        gather(1)
    for _ in a.repeat(COUNTER, field.words // 2):
        gather(0)


def reduce(a: Assembler, field: Polynomials) -> None:
    """In place, from the top down. Where a term lies within a byte of the top, a byte is folded again and again."""
    n, m = field.words, field.degree
    byte, low, high, factor, passes = range(19, 24)
    times = -(-8 // (m - field.exponents[1]))

    def fold(kept: int, lowest: int) -> None:
        """The byte at Z, but for the bits that it keeps. Nothing lands more than `lowest` below it."""
        a.ld(byte, Indirect(Z))
        if kept or times > 1:
            a.mov(low, byte)
            a.andi(low, kept)
            a.eor(byte, low)
            a.st(Indirect(Z), low)
        at = 0
        for start, shifts in groupby((exponent - m for exponent in field.exponents[1:]), lambda shift: shift // 8):
            a.clr(low, high)
            for shift in shifts:
                a.ldi(factor, 1 << shift % 8)
                a.mul(byte, factor)
                a.eor(low, 0)
                a.eor(high, 1)
            a.move(Z, start + 1 - at)
            _add_to(a, high, Indirect(Z))
            if (at := max(start, -lowest)) == start:
                a.ld(0, before(Z))
                a.eor(0, low)
                a.st(Indirect(Z), 0)
        a.move(Z, -at)

    a.movw(X, SECOND)
    a.point(Z, SECOND, 2 * n)
    with a.loop(COUNTER, n):
        a.move(Z, -1)
        for _ in a.repeat(passes, times):
            fold(0, n)
    if m % 8:
        a.move(Z, -1)
        for _ in a.repeat(passes, times):
            fold(0xFF >> -m % 8, n - 1)
    a.movw(Z, X)
    a.movw(X, FIRST)
    elements.transfer(a, n, after(Z))
