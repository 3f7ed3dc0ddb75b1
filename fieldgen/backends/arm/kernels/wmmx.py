"""The comb of Lopez and Dahab on the 64-bit registers of Wireless MMX (Oliveira et al. 2011)."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.isa import SP
from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.binary.comb import NIBBLE, ROWS, STRIDE_BITS, fill_column, row_address
from fieldgen.codegen.values import Element, Value, Word
from fieldgen.machine.load_store import Address, Operation

LONGEST = 10  # words, for one routine
_LIMB_BITS, _LIMB_BYTES = 64, 8


class _Wmmx:
    """Numbers in limbs of 64 bits, with None for one that is zero."""

    def __init__(self, b: Builder) -> None:
        self._b = b

    def compute(self, operation: Operation, *operands: Any) -> Value:
        self._b.emit(operation, result := Value("wr"), *operands)
        return result

    def limb(self, low: Word, high: Word = 0) -> Value:
        return self.compute(isa.TMCRR, self._b.in_register(low), self._b.in_register(high))

    def add(self, x: Value | None, y: Value) -> Value:
        return self.compute(isa.WXOR, x, y) if x else y

    def moved_up(self, limb: Value, below: Value | None, counts: Sequence[Value]) -> Value:
        """`counts` hold the distance, and what it leaves of a limb."""
        return self.add(below and self.compute(isa.WSRLD, below, counts[1]), self.compute(isa.WSLLD, limb, counts[0]))


def multiply(b: Builder, a: Element, factor: Element) -> Element:
    """WALIGNI moves the sum by a byte in one instruction a limb. So all high nibbles come first, then the low."""
    w, bits = _Wmmx(b), max(a.bits, factor.bits)
    width, length = (-(-size // _LIMB_BITS) for size in (bits + NIBBLE - 1, 2 * bits - 1))
    table = b.reserve(ROWS << STRIDE_BITS)
    b.phase("the table")
    zero, counts = w.limb(0), [w.limb(1), w.limb(_LIMB_BITS - 1)]
    below: Sequence[Value | None] = [None] * NIBBLE
    for index in range(width):
        basis = [w.limb(factor.word(2 * index), factor.word(2 * index + 1))]
        for lower in below[:-1]:
            basis.append(w.moved_up(basis[-1], lower, counts))
        fill_column(b, table + _LIMB_BYTES * index, zero, below := basis, w.add)

    def horner(nibble: int) -> list[Value]:
        """Rows go in a limb too high, and reach their places as the sum moves down."""
        total: dict[int, Value] = {}
        for byte in range(_LIMB_BYTES):
            b.phase(f"bits {8 * byte + nibble} to {8 * byte + nibble + NIBBLE - 1} of each limb")
            for position in range(8 * byte + nibble, bits, _LIMB_BITS):
                row, first = row_address(b, a, position), position // _LIMB_BITS
                for index in range(min(width, length - first)):
                    term = Value("wr", location=Address(row, table + _LIMB_BYTES * index))
                    total[first + index + 1] = w.add(total.get(first + index + 1), term)
            kept = range(min(max(total) + 1, length + (byte < _LIMB_BYTES - 1)))
            total = {i: w.compute(isa.WALIGNI, total.get(i, zero), total.get(i + 1, zero), 1) for i in kept}
        return [total.get(index, zero) for index in range(length)]

    high, counts = horner(NIBBLE), [w.limb(NIBBLE), w.limb(_LIMB_BITS - NIBBLE)]
    # The gaps after the table's rows are within the reach of WSTRD, and nothing above the table is.
    places = [Address(SP, table + (index + 1 << STRIDE_BITS) - _LIMB_BYTES) for index in range(length)]
    for place, limb, lower in zip(places, high, [None, *high], strict=False):
        b.write(w.moved_up(limb, lower, counts), place)

    def words() -> Iterator[Word]:
        for place, limb in zip(places, horner(0), strict=True):
            b.emit(isa.TMRRC, low := Value(), upper := Value(), w.add(limb, Value("wr", location=place)))
            yield from (low, upper)
        yield from repeat(0)

    return Element.streamed(words(), 2 * len(a), 1 << 2 * bits - 1)
