"""Fetches the entry of a table that a secret picks, by reading them all."""

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import Register, at, next_at
from fieldgen.plan.curves.kernels import Scan

_WIDEST_BLOCK = 7  # with a pointer, two counters, a mask and a word, that is every register


def in_blocks(b: Builder, scan: Scan) -> None:
    """Each pass over the table gathers as many words as the registers can hold, so the arguments are spilled."""
    widest = _WIDEST_BLOCK + 1 if scan.of_differences else _WIDEST_BLOCK  # a difference needs no register of its own
    passes = -(-scan.words // widest)
    width = -(-scan.words // passes)
    whole, rest = divmod(scan.words, width)
    *pointers, wanted = b.parameters()
    out, table = map(b.spill_pointer, ("entry", "table"), pointers)
    index, left = b.spill("counts", [wanted, whole])

    def one_pass(width: int) -> None:
        words, target = _gather(b, scan, b.load(table), index, width), b.load(out)
        b.copy(words, [at(target, 2 * place) for place in range(width)])

    b.phase(f"{whole} passes over the table, each for {width} words of the entry")
    with b.counting_down(left):
        one_pass(width)
        for pointer in (out, table):
            b.move(pointer, 2 * width)
    if rest:
        b.phase(f"one more pass, for the last {rest} words")
        one_pass(rest)


def looped(b: Builder, scan: Scan) -> None:
    out, table, index = b.parameters()
    width = max(width for width in range(1, 5 if scan.of_differences else 4) if scan.words % width == 0)
    with b.repeat(scan.words // width):
        for word in _gather(b, scan, b.load(table), index, width):
            b.put(word, out)
        b.move(table, 2 * width)


def _gather(b: Builder, scan: Scan, pointer: Register, index: Source, width: int) -> list[Register]:
    """Reads `width` words of every entry, and keeps those of the one at `index`."""
    words, countdown = [b.load(0) for _ in range(width)], b.load(index)
    with b.repeat(scan.entries):
        b.emit(isa.SUB, 1, countdown)  # which borrows only at the wanted entry
        is_wanted = b.no_carry_mask()
        for word in words:
            if scan.of_differences:
                b.emit(isa.BIC, is_wanted, word)
                b.emit(isa.XOR, next_at(pointer), word)
            else:
                b.emit(isa.BIS, b.masked(is_wanted, next_at(pointer)), word)
        b.move(pointer, 2 * (scan.words - width))
    return words
