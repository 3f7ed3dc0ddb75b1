"""Comba's product and square as loops over columns, for elements of three words or more.

They use 16 x 16 products on every part. A column starts with MPY, so no result register is written.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.isa import Immediate, Label, Memory, Mode, Register, at, next_at
from fieldgen.backends.msp430.kernels.looped.multiplying import MAC, MPY, isolates_products, product
from fieldgen.backends.msp430.kernels.looped.words import MOST_WORDS, each_round, each_word, in_runs, length_in_bytes
from fieldgen.backends.msp430.multiplier import OP2, RESULT, SUMEXT, address

RESLO, RESHI = RESULT[1]


@dataclass
class _Columns:
    b: Builder
    t: Register
    low: Register
    high: Register
    isolates: bool  # whether each product is read out alone

    def __post_init__(self) -> None:
        if not self.isolates:
            self._port = self.b.load(Immediate(address(self.b.chip, SUMEXT), SUMEXT.name))

    @contextmanager
    def column(self) -> Iterator[Register]:
        """Gives the accumulator's top word."""
        yield (carries := self.b.load(0))
        self.b.put(self.low, self.t)
        self.b.copy([self.high, carries], [self.low, self.high])

    def sum(self, x: Register, y: Register, stop: Register | None, most: int, *, short: bool) -> None:
        """A column with x rising to `stop`, or to where it meets the falling y. If `short`, one product may do."""
        rising, falling = self.b.load(x), self.b.load(y)
        with self.column() as carries:
            self.add(rising, falling, carries, self.b.until(rising, stop or falling, most, passes=True), short=short)

    def add(
        self, rising: Register, falling: Register, carries: Register, loop: AbstractContextManager[None], *, short: bool
    ) -> None:
        """Adds the products that the loop runs over."""
        b, total = self.b, [self.low, self.high, carries]
        if self.isolates:
            with loop:
                b.ripple([*product(b, next_at(rising), at(falling)), 0], total)
                b.move(falling, -2)
            return
        sumext, second_operand = Memory(Mode.INDIRECT, self._port, word=SUMEXT), Label()
        b.copy([next_at(rising)], [MPY])
        if short:
            b.emit(isa.JMP, second_operand)
        else:
            b.copy([at(falling)], [OP2])
            b.move(falling, -2)
        with loop:
            b.copy([next_at(rising)], [MAC])
            b.emit(isa.ADD, sumext, carries)
            if short:
                b.emit(isa.LABEL, second_operand)
            b.copy([at(falling)], [OP2])
            b.move(falling, -2)
        b.ripple([RESLO, RESHI, sumext], total)


def multiply(b: Builder) -> None:
    (_multiply_in_runs if b.longest_run else _multiply_in_whole_columns)(b)


def _multiply_in_runs(b: Builder) -> None:
    """One loop serves all columns, which saves the flash that the runs take.

    Each column runs back over the last one's words, so the two pointers only change places.
    """
    t, rising, falling, field = b.parameters()
    longest, length = b.load(at(field)), b.load(1)
    columns = _Columns(b, t, b.load(0), b.load(0), isolates=False)
    with b.loop(isa.JNE):
        with columns.column() as carries, in_runs(b, length) as run:
            columns.add(rising, falling, carries, each_round(b, run), short=True)
        b.phase("move to the next column, which reads the same words in the other direction")
        b.copy([rising, b.moved(falling, 2)], [falling, rising])
        b.emit(isa.CMP, longest, length)
        with b.skipped_by(isa.JNC):
            b.phase("after the longest column, each has one product fewer")
            b.copy([0], [longest])
            for register, distance in ((rising, 2), (falling, -2), (length, -2)):
                b.move(register, distance)
        b.move(length, 1)
    b.copy([columns.low], [at(t)])


def _multiply_in_whole_columns(b: Builder) -> None:
    t, x, y, field = b.parameters()
    end = b.moved(length_in_bytes(b, field), x)
    b.phase("first column")
    low, high = product(b, at(x), next_at(y))
    b.put(low, t)
    columns, stop = _Columns(b, t, b.load(high), b.load(0), isolates_products(b)), b.moved(x, 4)

    b.phase("growing columns")
    with b.until(stop, end, MOST_WORDS):
        columns.sum(x, y, stop, MOST_WORDS, short=False)
        b.move(y, 2)
        b.move(stop, 2)
    b.phase("shrinking columns")
    with b.until(x, end, MOST_WORDS):
        columns.sum(x, y, stop, MOST_WORDS, short=True)
        b.move(x, 2)
    b.copy([columns.low], [at(t)])


def square(b: Builder) -> None:
    t, x, field = b.parameters()
    y = b.moved(x, 2)
    b.move(last := b.moved(length_in_bytes(b, field), x), -2)
    b.put(0, t)
    columns = _Columns(b, t, b.load(0), b.load(0), isolates_products(b))

    for title, moving in (("growing", y), ("shrinking", x)):
        b.phase(f"{title} columns of the products below the diagonal")
        with b.until(moving, last, MOST_WORDS):
            columns.sum(x, y, None, MOST_WORDS // 2, short=True)
            b.move(moving, 2)
    b.copy([columns.low, columns.high], [at(t), at(t, 2)])

    b.phase("double that sum, and add the square of each word")
    length, carry = length_in_bytes(b, field), b.load(0)
    for pointer, ahead, lengths in ((x, 2, 1), (t, 4, 2)):  # back to their starts
        b.move(pointer, ahead)
        for _ in range(lengths):
            b.emit(isa.SUB, length, pointer)
    with each_word(b, field):
        diagonal = product(b, at(x), next_at(x))
        b.emit(isa.ADD, diagonal[0], carry)
        high = b.computed(isa.ADDC, 0, diagonal[1])
        b.ripple([next_at(t), next_at(t), 0], [carry, high, top := b.load(0)])
        b.ripple([carry, high, 0], [at(t, -4), at(t, -2), top])
        b.copy([top], [carry])
