"""The compression function of SHA-512 (FIPS 180-4).

An array on the stack holds the state, from h up to a, and then 16 values of the schedule. A round writes the new a over
the value that it has used, so the window moves on and no value does. After 16 rounds, all goes back to the start.
"""

from collections.abc import Callable, Sequence

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.isa import MOST_DISPLACEMENT, WORD_BITS, Indirect, Label, X, Y, after, before
from fieldgen.backends.avr.kernels.elements import FIRST
from fieldgen.backends.avr.kernels.sha256 import A, B, C, D, E, F, G, H, W
from fieldgen.plan.sha2 import BLOCK_VALUES, SHA512, Amounts

ARRAY_BYTES = (W + 2 * BLOCK_VALUES) * SHA512.value_bytes


def compress(a: Assembler) -> None:
    _Compression(a).write()


class _Compression:
    def __init__(self, a: Assembler) -> None:
        self._a, size = a, SHA512.value_bytes
        self._x, self._mixed = range(2, 2 + size), range(2 + size, 2 + 2 * size)
        self._spare, self._other, self._zero, self._rounds, self._passes = range(18, 23)
        self._at = 0  # of Y, from the window's start

    def write(self) -> None:
        a, size = self._a, SHA512.value_bytes
        a.open_frame(ARRAY_BYTES)
        a.move(Y, 1)
        a.clr(self._zero)
        a.phase("copy the state and the block to the array, from big-endian; the state runs from h up to a")
        a.point(X, FIRST, W * size)
        with a.loop(self._rounds, W * size):
            a.ld(0, before(X))
            a.st(after(Y), 0)
        a.move(X, W * size)
        with a.loop(self._rounds, BLOCK_VALUES):
            for offset in reversed(range(size)):
                a.ld(0, after(X))
                a.st(Indirect(Y, offset), 0)
            a.move(Y, size)
        a.move(Y, -BLOCK_VALUES * size)
        a.point_at_constant(SHA512.round_constants(WORD_BITS))
        a.ldi(self._passes, SHA512.rounds // BLOCK_VALUES)
        self._all_passes()
        a.phase("add the result to the previous state")
        a.point(X, FIRST, W * size)
        with a.loop(self._rounds, W):
            for offset in range(size):
                a.ld(0, before(X))
                a.ld(self._spare, after(Y))
                (a.adc if offset else a.add)(0, self._spare)
                a.st(Indirect(X), 0)
        a.move_stack(BLOCK_VALUES * size - 1)

    def _all_passes(self) -> None:
        """Y starts at the schedule, and ends at the last state."""
        a, size, (start, rounds, end) = self._a, SHA512.value_bytes, (Label(), Label(), Label())
        a.emit(isa.LABEL, start)
        a.dec(self._passes)
        a.brne(schedule := Label())
        a.rjmp(rounds)
        a.emit(isa.LABEL, schedule)
        a.phase("the next 16 values of the schedule")
        self._sixteen(self._extend)
        a.move(Y, -BLOCK_VALUES * size)
        a.emit(isa.LABEL, rounds)
        a.move(Y, -W * size)
        a.phase("16 rounds")
        self._sixteen(self._round)
        a.cp(self._passes, self._zero)
        a.breq(end)
        a.phase("copy the state and the schedule back to the start of the array")
        a.point(X, Y, -BLOCK_VALUES * size)
        with a.loop(self._rounds, (W + BLOCK_VALUES) * size // 8):
            for _ in range(8):
                a.ld(0, after(Y))
                a.st(after(X), 0)
        a.move(Y, -2 * BLOCK_VALUES * size)
        a.rjmp(start)
        a.emit(isa.LABEL, end)

    def _sixteen(self, body: Callable[[], None]) -> None:
        with self._a.loop(self._rounds, BLOCK_VALUES):
            body()
            self._a.move(Y, SHA512.value_bytes - self._at)
            self._at = 0

    def _extend(self) -> None:
        self._mix(self._mixed, 1, SHA512.sigmas[0], shifts=True)
        self._add(self._mixed, self._value(0))
        self._add(self._mixed, self._value(9))
        self._add_mix_and_store(14, SHA512.sigmas[1], BLOCK_VALUES, shifts=True)

    def _round(self) -> None:
        a, spare, other, total = self._a, self._spare, self._other, self._mixed
        self._reach(H, E)
        self._mix(total, E, SHA512.sums[1])
        self._add(total, self._value(H))
        self._add_each(total, lambda offset: self._choose(offset, E, F, G))
        self._add_each(total, lambda _: a.load_constant(spare))
        self._reach(D, W)
        self._add(total, self._value(W))
        for offset, place in enumerate(self._value(D)):
            a.ld(other, place)
            (a.adc if offset else a.add)(other, total[offset])
            a.st(place, other)
        self._add_each(total, self._majority)
        self._add_mix_and_store(A, SHA512.sums[0], W)

    def _choose(self, offset: int, *values: int) -> None:
        a, (e, f, g) = self._a, (self._value(value)[offset] for value in values)
        a.ld(self._spare, f)
        a.ld(self._other, g)
        a.eor(self._spare, self._other)
        a.ld(0, e)
        a.and_(self._spare, 0)
        a.eor(self._spare, self._other)

    def _majority(self, offset: int) -> None:
        """b where it agrees with a, and otherwise c."""
        a, (first, second, third) = self._a, (self._value(value)[offset] for value in (A, B, C))
        for register, place in ((self._spare, first), (self._other, second), (0, third)):
            a.ld(register, place)
        a.eor(self._spare, self._other)
        a.eor(0, self._other)
        a.and_(self._spare, 0)
        a.eor(self._spare, self._other)

    def _add_mix_and_store(self, source: int, amounts: Amounts, target: int, *, shifts: bool = False) -> None:
        """The sum so far waits in memory."""
        self._store(target)
        self._mix(self._mixed, source, amounts, shifts=shifts)
        self._add(self._mixed, self._value(target))
        self._store(target)

    def _store(self, target: int) -> None:
        for place, register in zip(self._value(target), self._mixed, strict=True):
            self._a.st(place, register)

    def _add(self, total: Sequence[int], term: Sequence[Indirect]) -> None:
        self._add_each(total, lambda offset: self._a.ld(self._spare, term[offset]))

    def _add_each(self, total: Sequence[int], fetch: Callable[[int], None]) -> None:
        for offset, register in enumerate(total):
            fetch(offset)
            (self._a.adc if offset else self._a.add)(register, self._spare)

    def _mix(self, out: Sequence[int], source: int, amounts: Amounts, *, shifts: bool = False) -> None:
        """The XOR of three rotations to the right. Whole bytes are free, and MUL shifts by any other distance."""
        a, x, size, fresh = self._a, self._x, len(self._x), set(out)

        def put(position: int, register: int, *, wraps: bool) -> None:
            if wraps or position >= 0:
                (a.mov if out[position % size] in fresh else a.eor)(out[position % size], register)
                fresh.discard(out[position % size])

        for register, place in zip(x, self._value(source), strict=True):
            a.ld(register, place)
        terms = [(amount, not shifts or index < 2) for index, amount in enumerate(amounts)]
        rotated = 0  # how far x has gone to the left
        by_products = [(amount, wraps) for amount, wraps in terms if not wraps or -amount % 8 > 2]
        for amount, wraps in by_products:
            a.ldi(self._spare, 1 << -amount % 8)
            for index, register in enumerate(x):
                if wraps or index >= amount // 8:
                    a.mul(register, self._spare)
                    for half in (0, 1):
                        put(index + -amount // 8 + half, half, wraps=wraps)
        for amount, _ in sorted(set(terms).difference(by_products), key=lambda term: -term[0] % 8):
            for _ in range(-amount % 8 - rotated):
                for register in x:
                    (a.lsl if register == x[0] else a.rol)(register)
                a.adc(x[0], self._zero)
            rotated = -amount % 8
            for index, register in enumerate(x):
                put(index + -amount // 8, register, wraps=True)

    def _value(self, index: int) -> list[Indirect]:
        self._reach(index, index)
        size = SHA512.value_bytes
        return [Indirect(Y, index * size + offset - self._at) for offset in range(size)]

    def _reach(self, first: int, last: int) -> None:
        """Moves Y if it has to, which clobbers the carry."""
        size = SHA512.value_bytes
        goal = max(min(self._at, first * size), (last + 1) * size - 1 - MOST_DISPLACEMENT)
        self._a.move(Y, goal - self._at)
        self._at = goal
