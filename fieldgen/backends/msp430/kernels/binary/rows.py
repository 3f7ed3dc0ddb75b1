"""The XOR of shifted rows of words. Products, reductions and roots in a binary field are all such sums.

A block of the output stays in registers. Rows whose shifts agree modulo 16 are added together, and the block is shifted
from one such class to the next, by Horner's rule. So a bit of shift is paid once per block, not once per row.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import WORD_BITS, Operand, Register, Word

_BYTE = 8
_BYTE_SHIFT_CYCLES = 4


class Row(NamedTuple):
    shift: int  # in bits, to the left
    length: int
    read: Callable[[range], Iterable[Operand]]  # may emit code before each word

    @classmethod
    def of(cls, words: Sequence[Operand], shift: int = 0) -> "Row":
        return cls(shift, len(words), lambda indices: words[indices.start : indices.stop])


class Block:
    """Words in registers, by position. A missing one is zero."""

    def __init__(self, b: Builder) -> None:
        self._b = b
        self.words: dict[int, Register] = {}
        self._filled: set[int] = set()

    def add(self, positions: range, sources: Iterable[Operand]) -> None:
        self._filled.update(positions)
        for position, source in zip(positions, sources, strict=True):
            if position in self.words:
                self._b.emit(isa.XOR, source, self.words[position])
            else:
                self.words[position] = self._b.load(source)

    def shift(self, distance: int) -> None:
        """Nothing moves by more than 16 bits in all, so one more word on each side holds what leaves."""
        if not self.words:
            return
        if _cost(distance) < abs(distance):
            self._shift_by_a_byte(distance > 0)
            distance -= _BYTE if distance > 0 else -_BYTE
        for _ in range(abs(distance)):
            words = [self._word(position) for position in self._span(distance > 0)]
            if distance > 0:
                self._b.double(words)
            else:
                self._b.halve(words[::-1])

    def _shift_by_a_byte(self, left: bool) -> None:
        b, arriving = self._b, None
        for position in self._span(left):
            leaving = None
            if word := self.words.pop(position, None):
                b.swap_bytes(word)
                b.emit(isa.XOR, low := b.load(word, byte=True), word)
                self.words[position], leaving = (word, low) if left else (low, word)
                if arriving:
                    b.emit(isa.XOR, arriving, self.words[position])
            elif arriving:
                self.words[position] = arriving
            arriving = leaving

    def _span(self, left: bool) -> range:
        """The positions that a shift touches, in the order in which bits travel."""
        if left:
            return range(min(self.words), max(max(self._filled) + 1, *self.words) + 1)
        return range(max(self.words), min(min(self._filled) - 1, *self.words) - 1, -1)

    def _word(self, position: int) -> Register:
        if position not in self.words:
            self.words[position] = self._b.load(0)
        return self.words[position]


def sum_rows(
    b: Builder, rows: Sequence[Row], out: Sequence[Word], width: int, title: str, *, from_the_top: bool = False
) -> None:
    """Bits that fall outside `out` are dropped. A block is stored before the next one reads its rows."""
    walk = _cheapest_walk({row.shift % WORD_BITS for row in rows})
    placed = [
        (stop, (row.shift - stop) // WORD_BITS, row)
        for stop in walk
        for row in rows
        if (row.shift - stop) % WORD_BITS == 0
    ]
    start = -1 if any(stop > 0 > first for stop, first, _ in placed) else 0
    reaches_past = any(stop < 0 and first + row.length > len(out) for stop, first, row in placed)
    end = len(out) + 1 if reaches_past else len(out)
    count = -(-(end - start) // width)
    blocks = [range(*ends) for ends in pairwise(start + (end - start) * index // count for index in range(count + 1))]

    spilled: dict[int, Word] = {}
    stored: set[int] = set()
    for positions in reversed(blocks) if from_the_top else blocks:
        b.phase(f"{title}, words {max(positions[0], 0)} to {min(positions[-1], len(out) - 1)}")
        block = Block(b)
        for previous, stop in pairwise([walk[0], *walk]):
            block.shift(previous - stop)
            for _, first, row in (entry for entry in placed if entry[0] == stop):
                if inside := range(max(positions.start, first), min(positions.stop, first + row.length)):
                    block.add(inside, row.read(range(inside.start - first, inside.stop - first)))
        for position in (position for position in positions if 0 <= position < len(out)):
            if position in spilled:
                block.add(range(position, position + 1), [spilled.pop(position)])
            b.copy([block.words.pop(position, 0)], [out[position]])
            stored.add(position)
        for position, word in block.words.items():
            if position in stored:
                b.emit(isa.XOR, word, out[position])
            elif 0 <= position < len(out):
                (spilled[position],) = b.spill("spill", [word])


def _cost(distance: int) -> int:
    """Cycles per word."""
    return min(abs(distance), _BYTE_SHIFT_CYCLES + abs(abs(distance) - _BYTE))


def _cheapest_walk(classes: set[int]) -> list[int]:
    """Orders the shifts modulo 16 for Horner's rule. A long shift left may become a short one right, a word up."""
    walks = []
    for first_from_the_right in (WORD_BITS, *sorted(classes - {0}, reverse=True)):
        stops = sorted(shift - WORD_BITS if shift >= first_from_the_right else shift for shift in classes - {0})
        walks += [[*reversed(stops), 0], [*stops, 0]]
    return min(walks, key=lambda walk: sum(_cost(here - there) for here, there in pairwise(walk)))
