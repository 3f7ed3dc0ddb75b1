"""Products of polynomials by the comb of Lopez and Dahab (2000), on a window of registers (Aranha et al. 2010).

The window moves up over a's high nibbles, spilling its low bytes to the stack, and comes back down over the low
nibbles. So its top is never spilled, each byte is shifted as it is reloaded, and the product is finished from the top
down, which is the order that a reduction needs.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.isa import Indirect, X, Y, Z, after, before
from fieldgen.backends.avr.kernels.comb_table import ROW_BYTES, Kept, Pages, column_count, on_stack, tabulate
from fieldgen.backends.avr.kernels.elements import FIRST, SECOND, THIRD
from fieldgen.backends.avr.kernels.linear import folds, kept_bits
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan.polynomial import Polynomials

_REGISTERS, _SIXTEEN = range(2, 25), 25


def part(bits: int, results: Sequence[int], *, is_prepared: bool) -> Function:
    name, second = ("sweep", "the one whose table is the page at b") if is_prepared else ("comb", "b")
    low_bytes = ", ".join(f"r{register}" for register in results)
    formula = f"a times {second}, of {bits} bits each. The low bytes are left in {low_bytes}, and any others go to t."
    return Function(f"{name}_{bits}", dict.fromkeys("tab", Kind.STATE), formula, role=Role.PART)


def product_bytes(bits: int) -> int:
    return -(-(2 * bits - 1) // 8)


def blocks(bits: int) -> list[range]:
    """The table's columns, as the window takes them."""
    columns = column_count(bits)
    widths = (-(-columns // block_count) for block_count in count(1))
    width = next(width for width in widths if _widest_window(bits, width) <= len(_REGISTERS))
    return [range(start, min(start + width, columns)) for start in range(0, columns, width)]


def _widest_window(bits: int, width: int) -> int:
    """If a's top byte has a high nibble, the shift moves that row into one more byte, unless the product ends there."""
    length = -(-bits // 8)
    return width + (_high_nibbles(bits) == length and length - 1 + width < product_bytes(bits))


def _high_nibbles(bits: int) -> int:
    return -(-bits // 4) // 2


def can_reduce(bits: int) -> bool:
    """Whether the window has room for a whole row, and for the byte that is to be folded onto it."""
    return blocks(bits)[-1].stop < len(_REGISTERS)


def multiply(a: Assembler, bits: int) -> None:
    length, all_columns, done, top = -(-bits // 8), blocks(bits), 0, 0
    with on_stack(a, len(all_columns[0])) as pages:
        a.movw(X, THIRD)
        a.movw(Y, FIRST)
        for register in [SECOND, SECOND + 1, THIRD, THIRD + 1] * (len(all_columns) - 1):
            a.push(register)
        for columns in all_columns:
            if columns.start:
                for register in (X + 1, X, SECOND + 1, SECOND):
                    a.pop(register)
                a.move(X, columns.start - 1)
            tabulate(a, pages, bits, columns)
            end = 2 * length if columns is all_columns[-1] else columns.stop + length
            a.move(Y, end - top)
            _Comb(a, pages, bits, columns).store_product(end, done)
            done, top = end, columns.start


def multiply_into_registers(a: Assembler, bits: int, *, is_prepared: bool) -> list[int]:
    """Returns the registers that hold the product's low bytes. The rest is stored at the first argument."""
    with _comb(a, bits, 0 if is_prepared else None) as comb:
        kept = min(len(_REGISTERS), product_bytes(bits))
        a.point(Y, FIRST, product_bytes(bits) - kept)
        return comb.kept_product(kept)


def multiply_reduced(a: Assembler, field: Polynomials, table: Kept | None = None) -> None:
    with _comb(a, field.degree, table.inside(0) if table else None) as comb:
        a.push(FIRST)
        a.push(FIRST + 1)
        result = comb.reduced_product(field)
        a.pop(X + 1)
        a.pop(X)
        for register in result:
            a.st(after(X), register)


@contextmanager
def _comb(a: Assembler, bits: int, page_offset: int | None) -> Iterator["_Comb"]:
    """The third argument is b, or else lies that far before the first page of its table."""
    (columns,) = blocks(bits)
    if page_offset is not None:
        a.point(Z, THIRD, page_offset)
        yield _Comb(a, Pages(a), bits, columns)
        return
    with on_stack(a, len(columns)) as pages:
        a.movw(X, THIRD)
        tabulate(a, pages, bits)
        yield _Comb(a, pages, bits, columns)


class _Comb:
    def __init__(self, a: Assembler, pages: Pages, bits: int, columns: range) -> None:
        self._a, self._pages, self._bits, self._length, self._columns = a, pages, bits, -(-bits // 8), columns
        self._window: dict[int, int] = {}  # the register of each position
        self._unshifted: dict[int, int | None] = {}  # the same for the high nibbles' product; None if it is pushed
        self._free = list(_REGISTERS)

    def store_product(self, end: int, written: int) -> None:
        """Y is at the position `end`. Those below `written` hold an earlier block's product."""
        a, unstored = self._a, list(range(self._columns.start, end))

        def store_down_to(lowest: int) -> None:
            while unstored and unstored[-1] >= lowest:
                if (register := self._window.pop(position := unstored.pop(), None)) is None:
                    a.clr(register := 0)
                else:
                    self._free.append(register)
                if position < written:
                    a.ld(1, before(Y))
                    a.eor(register, 1)
                a.st(Indirect(Y) if position < written else before(Y), register)

        self._sweep(lambda position: store_down_to(position + self._columns.stop - 1))
        store_down_to(0)

    def kept_product(self, kept: int) -> list[int]:
        def store_finished(row: int) -> None:
            while (top := max(self._window)) >= max(row + self._columns.stop - 1, kept):
                self._a.st(before(Y), register := self._window.pop(top))
                self._free.append(register)

        self._sweep(store_finished)
        return [self._window[position] for position in range(kept)]

    def reduced_product(self, field: Polynomials) -> list[int]:
        """Returns the registers that hold the result. Y holds two of the reduction's factors."""
        a, window, unfolded = self._a, self._window, list(range(field.degree // 8, product_bytes(field.degree)))
        factors = dict.fromkeys(fold.factor for fold in folds(field, field.words, 0xFF) if fold.factor not in (1, 16))
        holders = {16: _SIXTEEN, **dict(zip(factors, (Y, Y + 1), strict=False))}
        for factor, register in list(holders.items())[1:]:
            a.ldi(register, factor)

        def fold_down_to(lowest: int) -> None:
            while unfolded and unfolded[-1] >= lowest:
                register = window.pop(position := unfolded.pop())
                if kept := kept_bits(field, position):
                    a.ldi(Z, kept)
                    a.and_(Z, register)
                    a.eor(register, Z)
                    a.mov(window.setdefault(position, self._allocate()), Z)
                for _, factor, start, targets in folds(field, position, 0xFF & ~kept):
                    if factor > 1 and factor not in holders:
                        a.ldi(Z, factor)
                    if factor > 1:
                        a.mul(register, holders.get(factor, Z))
                    for target in targets:
                        a.eor(window[target], target - start if factor > 1 else register)
                self._free.append(register)

        self._sweep(lambda position: fold_down_to(position + self._columns.stop))
        fold_down_to(0)
        return [window[position] for position in range(field.words)]

    def _sweep(self, after_row: Callable[[int], None]) -> None:
        a, high_nibbles = self._a, _high_nibbles(self._bits)
        a.phase("add the table row for each high nibble of a, from the lowest byte up")
        a.movw(X, SECOND)
        for position in range(high_nibbles):
            a.ld(Z, after(X))
            for at, entry in self._row(position):
                if (register := self._unshifted.get(at)) is None:
                    self._unshifted[at] = register = self._allocate()
                    a.ld(register, entry)
                else:
                    self._add(register, entry)
        a.move(X, self._length - high_nibbles)
        a.ldi(_SIXTEEN, 16)
        a.phase("shift that sum by 4 bits, and add the row for each low nibble, from the highest byte down")
        for position in reversed(range(self._length)):
            a.ld(Z, before(X))
            a.swap(Z)
            for at, entry in self._row(position, from_the_top=not self._window):
                if at in self._window:
                    self._add(self._window[at], entry)
                else:
                    self._reload(at, entry)
            after_row(position)

    def _row(self, position: int, *, from_the_top: bool = False) -> Iterator[tuple[int, Indirect]]:
        """The entries of the row that Z's high nibble picks, each with its position in the product."""
        self._a.andi(Z, 0xF0)
        offsets = range(len(self._columns))
        for offset in reversed(offsets) if from_the_top or self._pages.current else offsets:
            self._pages.turn_to(offset)
            yield position + self._columns[offset], Indirect(Z, offset % ROW_BYTES)

    def _add(self, register: int, entry: Indirect) -> None:
        self._a.ld(0, entry)
        self._a.eor(register, 0)

    def _reload(self, position: int, entry: Indirect) -> None:
        """The entry starts the position's sum, and the high nibbles' byte is shifted into it and the one above."""
        a = self._a
        if position not in self._unshifted:
            a.ld(self._window.setdefault(position, self._allocate()), entry)
            return
        if (register := self._unshifted.pop(position)) is None:
            a.pop(register := self._allocate())
        a.mul(register, _SIXTEEN)
        a.ld(self._window.setdefault(position, register), entry)
        a.eor(register, 0)
        if position + 1 in self._window:
            a.eor(self._window[position + 1], 1)
        elif position + 1 < product_bytes(self._bits):
            a.mov(self._window.setdefault(position + 1, self._allocate()), 1)

    def _allocate(self) -> int:
        if self._free:
            return self._free.pop()
        position, register = min(item for item in self._unshifted.items() if item[1] is not None)
        assert register is not None
        self._a.push(register)
        self._unshifted[position] = None
        return register
