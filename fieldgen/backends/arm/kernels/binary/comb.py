"""The comb of Lopez and Dahab (2000), on a window of registers (Oliveira et al. 2011).

Each nibble of a picks one of 16 multiples of b from a table on the stack, which a cache can give away.
"""

from collections.abc import Callable, Sequence
from typing import Any

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.isa import SP
from fieldgen.backends.arm.kernels.binary.bits import Bits, shifted, sum_of, xor
from fieldgen.backends.arm.values import Value, Word
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address, Operation

LONGEST = {None: 9, "neon": 9, "wmmx": 10}  # words, for one routine

_NIBBLE, _ROWS, _STRIDE_BITS = 4, 16, 6
_LIMB_BITS, _LIMB_BYTES = 64, 8


def _fill_column(
    b: Builder, store: Operation, offset: int, zero: Value, basis: Sequence[Any], add: Callable[[Any, Any], Any]
) -> None:
    """In the order of Gray's code, so that each entry is one sum."""
    entry = zero
    for step in range(_ROWS):
        if step:
            term = basis[(step & -step).bit_length() - 1]
            entry = term if entry is zero else add(entry, term)
        b.emit(store, entry, Address(SP, offset + ((step ^ step >> 1) << _STRIDE_BITS)))


def _row(b: Builder, a: Sequence[Value], position: int) -> Value:
    """SP, plus the offset of the row that a nibble picks."""
    word, bit = divmod(position, WORD_BITS)
    return b.compute(isa.ADD, SP, shifted(b.compute(isa.AND, a[word], _ROWS - 1 << bit), _STRIDE_BITS - bit))


def multiply(b: Builder, bits: int, words: int, batch: int) -> None:
    """`batch` words of a row are loaded together. The sum moves up by a nibble as each of its words is next used."""
    a, factor = b.operand("a", words), Bits.of(b.operand("b", words), bits)
    width, table = -(-(bits + _NIBBLE - 1) // WORD_BITS), b.reserve(_ROWS << _STRIDE_BITS)
    b.phase("the table")
    for index in range(width):
        basis = [b.held(sum_of(b, [(factor, power)]).word(index)) for power in range(_NIBBLE)]
        _fill_column(b, isa.STR, table + WORD_BYTES * index, b.held(0), basis, lambda x, y: xor(b, [x, y]))
    total = Bits.of([])
    for bit in reversed(range(0, WORD_BITS, _NIBBLE)):
        b.phase(f"bits {bit} to {bit + _NIBBLE - 1} of each word")
        old, new = total, dict[int, Word]()

        def plus(index: int, term: Word, old: Bits = old, new: dict[int, Word] = new) -> Word:
            moved = [shifted(old.word(index), _NIBBLE), shifted(old.word(index - 1), _NIBBLE - WORD_BITS)]
            return xor(b, [new[index], term] if index in new else [term, *moved])

        for position in reversed(range(bit, bits, WORD_BITS)):
            row, first = _row(b, a, position), position // WORD_BITS
            terms = [Value(home=Address(row, table + WORD_BYTES * index)) for index in range(width)]
            for index, term in enumerate(terms[: 2 * words - first]):
                if index % batch == 0:
                    b.fetch(terms[index : index + batch])
                new[first + index] = plus(first + index, term)
        total = Bits.of([new[i] if i in new else plus(i, 0) for i in range(-(-(2 * bits - 1) // WORD_BITS))])
    b.store("t", total.words(2 * words))


class _Wmmx:
    """Numbers in limbs of 64 bits, with None for one that is zero."""

    def __init__(self, b: Builder) -> None:
        self._b = b

    def compute(self, operation: Operation, *operands: Any) -> Value:
        self._b.emit(operation, result := Value("wr"), *operands)
        return result

    def limb(self, low: Word, high: Word = 0) -> Value:
        return self.compute(isa.TMCRR, self._b.held(low), self._b.held(high))

    def add(self, x: Value | None, y: Value) -> Value:
        return self.compute(isa.WXOR, x, y) if x else y

    def moved_up(self, limb: Value, below: Value | None, counts: Sequence[Value]) -> Value:
        """`counts` hold the distance, and what it leaves of a limb."""
        return self.add(below and self.compute(isa.WSRLD, below, counts[1]), self.compute(isa.WSLLD, limb, counts[0]))


def multiply_in_wmmx(b: Builder, bits: int, words: int) -> None:
    """WALIGNI moves the sum by a byte in one instruction a limb. So all high nibbles come first, then the low."""
    w, a, factor = _Wmmx(b), b.operand("a", words), Bits.of(b.operand("b", words), bits)
    width, length = (-(-size // _LIMB_BITS) for size in (bits + _NIBBLE - 1, 2 * bits - 1))
    table = b.reserve(_ROWS << _STRIDE_BITS)
    b.phase("the table")
    zero, counts = w.limb(0), [w.limb(1), w.limb(_LIMB_BITS - 1)]
    below: Sequence[Value | None] = [None] * _NIBBLE
    for index in range(width):
        basis = [w.limb(factor.word(2 * index), factor.word(2 * index + 1))]
        for lower in below[:-1]:
            basis.append(w.moved_up(basis[-1], lower, counts))
        _fill_column(b, isa.WSTRD, table + _LIMB_BYTES * index, zero, below := basis, w.add)

    def horner(nibble: int) -> list[Value]:
        """Rows go in a limb too high, and reach their places as the sum moves down."""
        total: dict[int, Value] = {}
        for byte in range(_LIMB_BYTES):
            b.phase(f"bits {8 * byte + nibble} to {8 * byte + nibble + _NIBBLE - 1} of each limb")
            for position in range(8 * byte + nibble, bits, _LIMB_BITS):
                row, first = _row(b, a, position), position // _LIMB_BITS
                for index in range(min(width, length - first)):
                    term = Value("wr", home=Address(row, table + _LIMB_BYTES * index))
                    total[first + index + 1] = w.add(total.get(first + index + 1), term)
            kept = range(min(max(total) + 1, length + (byte < _LIMB_BYTES - 1)))
            total = {i: w.compute(isa.WALIGNI, total.get(i, zero), total.get(i + 1, zero), 1) for i in kept}
        return [total.get(index, zero) for index in range(length)]

    high, counts = horner(_NIBBLE), [w.limb(_NIBBLE), w.limb(_LIMB_BITS - _NIBBLE)]
    # The gaps after the table's rows are within the reach of WSTRD, and nothing above the table is.
    places = [Address(SP, table + (index + 1 << _STRIDE_BITS) - _LIMB_BYTES) for index in range(length)]
    for place, limb, lower in zip(places, high, [None, *high], strict=False):
        b.emit(isa.WSTRD, w.moved_up(limb, lower, counts), place)
    for index, (place, limb) in enumerate(zip(places, horner(0), strict=True)):
        b.emit(isa.TMRRC, low := Value(), upper := Value(), w.add(limb, Value("wr", home=place)))
        b.store("t", [low, upper], 2 * index)
    b.store("t", [0] * 2 * (words - length), 2 * length)
