"""The comb of Lopez and Dahab (2000), on a window of registers (Oliveira et al. 2011).

Each nibble of one factor picks one of 16 multiples of the other from a table on the stack, which a cache can give away.
"""

from collections.abc import Callable, Sequence
from functools import partial

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.binary.sums import sum_of, xor
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Element, Value, Word, shifted
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address

LONGEST = 9  # words, for one routine

NIBBLE, ROWS, STRIDE_BITS = 4, 16, 6


def fill_column(
    b: Builder, offset: int, zero: Value, basis: Sequence[Value], add: Callable[[Value, Value], Value]
) -> None:
    """One limb of every row of the table. They come in the order of Gray's code, so that each entry is one sum."""
    entry = zero
    for step in range(ROWS):
        if step:
            term = basis[(step & -step).bit_length() - 1]
            entry = term if entry is zero else add(entry, term)
        b.write(entry, Address(b.processor.stack_pointer, offset + ((step ^ step >> 1) << STRIDE_BITS)))


def row_address(b: Builder, a: Element, position: int) -> Value:
    """The stack pointer, plus the offset of the row that a nibble picks."""
    word, bit = divmod(position, WORD_BITS)
    return b.compute(
        Op.ADD, b.processor.stack_pointer, shifted(b.compute(Op.AND, a[word], ROWS - 1 << bit), STRIDE_BITS - bit)
    )


def multiply(b: Builder, a: Element, factor: Element, *, batch: int) -> Element:
    """`batch` words of a row are loaded together. The sum moves up by a nibble as each of its words is next used."""
    bits, words = max(a.bits, factor.bits), len(a)
    width, table = -(-(bits + NIBBLE - 1) // WORD_BITS), b.reserve(ROWS << STRIDE_BITS)
    b.phase("the table")
    for index in range(width):
        basis = [b.in_register(sum_of(b, [(factor, power)]).word(index)) for power in range(NIBBLE)]
        fill_column(b, table + WORD_BYTES * index, b.in_register(0), basis, partial(b.compute, Op.XOR))
    total = Element.of([])
    for bit in reversed(range(0, WORD_BITS, NIBBLE)):
        b.phase(f"bits {bit} to {bit + NIBBLE - 1} of each word")
        old, new = total, dict[int, Word]()

        def plus(index: int, term: Word, old: Element = old, new: dict[int, Word] = new) -> Word:
            moved = [shifted(old.word(index), NIBBLE), shifted(old.word(index - 1), NIBBLE - WORD_BITS)]
            return xor(b, [new[index], term] if index in new else [term, *moved])

        for position in reversed(range(bit, bits, WORD_BITS)):
            row, first = row_address(b, a, position), position // WORD_BITS
            terms = [Value(location=Address(row, table + WORD_BYTES * index)) for index in range(width)]
            for index, term in enumerate(terms[: 2 * words - first]):
                if index % batch == 0:
                    b.fetch(terms[index : index + batch])
                new[first + index] = plus(first + index, term)
        total = Element.of([new[i] if i in new else plus(i, 0) for i in range(-(-(2 * bits - 1) // WORD_BITS))])
    return Element(2 * words, 1 << 2 * bits - 1, total.word)
