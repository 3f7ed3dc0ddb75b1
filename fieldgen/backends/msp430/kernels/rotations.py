"""SHA-2's sigma functions: the XOR of three right rotations of a value.

With `shifts`, the last amount is a shift. That is done as a rotation of the value with its low bits cleared.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations, product

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import Location, Register
from fieldgen.plan.sha2 import Amounts

_BYTE = 8


def mix(b: Builder, x: Sequence[Location], amounts: Amounts, *, shifts: bool = False) -> list[Register]:
    """By Horner's rule: rotate by the difference of two amounts, add x, and so on, in the cheapest order."""
    order = min(permutations(amounts), key=lambda order: _cost(len(x), (*order, 0)))
    return _chain(b, x, order, 0, amounts[-1] if shifts else None)


def mix_in_place(b: Builder, x: list[Register], amounts: Amounts, *, shifts: bool = False) -> list[Register]:
    """Clobbers x, which is rotated in place for one term. A last rotation by a byte may serve all three terms."""

    def cost(plan: tuple[tuple[int, ...], int]) -> int:
        (*others, own), last = plan
        return sum(_cost(len(x), stops) for stops in ((*others, last), (own, last, 0)))

    (*others, own), last = min(product(permutations(amounts), (0, _BYTE)), key=cost)
    shifted = amounts[-1] if shifts else None
    rest = _chain(b, x, others, last, shifted)
    if own == shifted:
        b.emit(isa.BIC, (1 << own) - 1, x[0])
    total = _rotate(b, x, own - last)
    b.each(isa.XOR, rest, total)
    return _rotate(b, total, last)


def _chain(b: Builder, x: Sequence[Location], order: Sequence[int], end: int, shifted: int | None) -> list[Register]:
    total: list[Register] = []
    for amount, following in pairwise((*order, end)):
        term = [b.unless((1 << amount) - 1, x[0]), *x[1:]] if amount == shifted else x
        if total:
            b.each(isa.XOR, term, total)
        total = _rotate(b, total or [b.load(word) for word in term], amount - following)
    return total


def _cost(limbs: int, stops: Sequence[int]) -> int:
    return sum(min(_routes(limbs, first - second))[0] for first, second in pairwise(stops))


def _routes(limbs: int, amount: int) -> Iterator[tuple[int, int, int]]:
    """Ways to rotate right, each as its cycles, bytes and bits. Whole words are free, since they are only renamed."""
    for whole in range(amount // _BYTE - 1, amount // _BYTE + 3):
        bits = amount - _BYTE * whole
        yield whole % 2 * (5 * limbs - 4) + abs(bits) * (limbs + 1), whole, bits


def _rotate(b: Builder, words: list[Register], amount: int) -> list[Register]:
    _, whole, bits = min(_routes(len(words), amount))
    for _ in range(bits):
        b.emit(isa.BIT, 1, words[0])
        for word in reversed(words):
            b.emit(isa.RRC, None, word)
    for _ in range(-bits):
        b.double(words)
        b.emit(isa.ADDC, 0, words[0])
    if whole % 2:  # swap each word's bytes, and pass the low ones up by a word
        for word in words:
            b.swap_bytes(word)
        for word in words[1:]:
            b.emit(isa.XOR, word, difference := b.load(words[0]), byte=True)
            b.emit(isa.XOR, difference, words[0])
            b.emit(isa.XOR, difference, word)
    renamed = (whole + 1) // 2 % len(words)
    return words[renamed:] + words[:renamed]
