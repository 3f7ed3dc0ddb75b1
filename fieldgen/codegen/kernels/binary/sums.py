"""Sums of shifted polynomials, of which reductions, roots and Karatsuba's method are made."""

from collections.abc import Iterable, Sequence

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Element, Operand, Word, shifted
from fieldgen.machine.load_store import WORD_BITS, Shifted


def xor(b: Builder, operands: Iterable[Operand]) -> Word:
    """Shifted operands come last, since only a second operand can be shifted for free."""
    total, *others = sorted((x for x in operands if x != 0), key=lambda x: isinstance(x, Shifted)) or [0]
    for operand in others:
        total = b.compute(Op.XOR, total, operand)
    return b.in_register(total) if isinstance(total, Shifted) else total


def sum_of(b: Builder, terms: Sequence[tuple[Element, int]], bits: int | None = None) -> Element:
    """Of each polynomial times a power of z, which may be negative. What lies below z^0 or past `bits` is dropped."""
    natural = max(polynomial.bits + power for polynomial, power in terms)

    def word(index: int) -> Word:
        total: Word = 0
        for polynomial, power in sorted(terms, key=lambda term: term[1] % WORD_BITS > 0):
            first, amount = divmod(start := WORD_BITS * index - power, WORD_BITS)
            if start < polynomial.bits:
                parts = [(first, -amount), (first + 1, WORD_BITS - amount)] if amount else [(first, 0)]
                total = xor(b, [total, *(shifted(polynomial.word(at), by) for at, by in parts)])
        if bits is not None and total != 0 and bits < min(natural, WORD_BITS * (index + 1)):
            return b.compute(Op.AND, total, (1 << bits % WORD_BITS) - 1)
        return total

    return Element.of_bits(natural if bits is None else min(bits, natural), word)
