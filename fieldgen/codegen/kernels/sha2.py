"""The compression functions of SHA-256 and SHA-512 (FIPS 180-4).

The frame holds the state, from h up to a, and then the whole schedule. A round may leave its new a in the place of the
value that it has just used, so that the state slides up the frame.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.binary.sums import xor
from fieldgen.codegen.kernels.numbers import Chain
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Operand, Value, Word, shifted
from fieldgen.interface.manifest import Goal
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address, Shifted
from fieldgen.plan.sha2 import BLOCK_VALUES, Amounts, Sha2

_STATE_VALUES = 8
H, G, F, E, D, C, B, A, W = range(_STATE_VALUES + 1)

Number = Sequence[Word]  # of one word or two


def array_bytes(sha: Sha2) -> int:
    return sha.value_bytes * (_STATE_VALUES + sha.rounds)


def compress(b: Builder, sha: Sha2, goal: Goal) -> None:
    writer, size = _Writer(b, sha), sha.value_bytes
    b.reserve(array_bytes(sha))
    b.phase("the state and the block, which may lie at any address")
    source, place = b.variable(b.arguments["state"]), writer.place(A)
    for count, step, then in ((_STATE_VALUES, -size, size * (W + 1)), (BLOCK_VALUES, size, -size * BLOCK_VALUES)):
        with b.loop(count):
            writer.store(place, 0, writer.from_bytes(source))
            writer.move(source, size)
            writer.move(place, step)
        writer.move(place, then)
    b.phase("the schedule")
    with b.loop(sha.rounds - BLOCK_VALUES):
        first, early, middle, late = writer.load(place, 0, 1, 9, 14)
        total = writer.sum(first, middle, writer.mixed(early, sha.sigmas[0], shifts=True))
        writer.store(place, BLOCK_VALUES, writer.sum(total, writer.mixed(late, sha.sigmas[1], shifts=True)))
        writer.move(place, size)
    b.phase("the rounds")
    (writer.rounds_in_registers if size == WORD_BYTES and goal == "speed" else writer.sliding_rounds)()
    b.phase("add to the state")
    target, place = b.arguments["state"], writer.place(sha.rounds + A)
    with b.loop(_STATE_VALUES):
        writer.to_bytes(target, writer.sum(writer.from_bytes(target), *writer.load(place, 0)))
        writer.move(target, size)
        writer.move(place, -size)


class _Writer:
    def __init__(self, b: Builder, sha: Sha2) -> None:
        self._b, self._sha, self._words = b, sha, sha.value_bytes // WORD_BYTES

    def place(self, index: int) -> Value:
        return self._b.compute(Op.ADD, self._b.processor.stack_pointer, self._sha.value_bytes * index)

    def move(self, pointer: Value, distance: int) -> None:
        self._b.update(pointer, Op.ADD if distance > 0 else Op.SUB, abs(distance))

    def load(self, pointer: Value, *indices: int) -> list[Number]:
        return [[self._b.read(address) for address in self._addresses(pointer, index)] for index in indices]

    def store(self, pointer: Value, index: int, number: Number) -> None:
        for address, word in zip(self._addresses(pointer, index), number, strict=True):
            self._b.write(word, address)

    def from_bytes(self, pointer: Value) -> Number:
        b, words = self._b, []
        for start in reversed(range(0, self._sha.value_bytes, WORD_BYTES)):
            parts = [b.read(Address(pointer, start + index), 1) for index in reversed(range(WORD_BYTES))]
            words.append(xor(b, (shifted(byte, 8 * index) for index, byte in enumerate(parts))))
        return words

    def to_bytes(self, pointer: Value, number: Number) -> None:
        for index in range(self._sha.value_bytes):
            byte = shifted(number[index // WORD_BYTES], -8 * (index % WORD_BYTES))
            self._b.write(byte, Address(pointer, self._sha.value_bytes - 1 - index), 1)

    def sum(self, first: Number, *others: Sequence[Operand]) -> Number:
        return reduce(lambda total, other: list(Chain(self._b).add(total, other)), others, first)

    def mixed(self, x: Number, amounts: Amounts, *, shifts: bool = False) -> Sequence[Operand]:
        """The XOR of three rotations to the right. If it `shifts`, the last is a shift instead."""
        b, n = self._b, self._words
        if n == 1 and not shifts:  # the smallest rotation is left to whatever takes the result
            word, (first, *others) = b.in_register(x[0]), amounts
            return [
                Shifted(b.in_register(xor(b, [word, *(Shifted(word, "ror", k - first) for k in others)])), "ror", first)
            ]

        def parts(index: int, amount: int, wraps: bool) -> Iterable[Operand]:
            if n == 1 and wraps:
                return [Shifted(x[0], "ror", amount)]
            at, bits = divmod(WORD_BITS * index + amount, WORD_BITS)
            return (shifted(x[i % n], by) for i, by in ((at, -bits), (at + 1, WORD_BITS - bits)) if wraps or i < n)

        ways = list(zip(amounts, (True, True, not shifts), strict=True))
        return [xor(b, (part for way in ways for part in parts(index, *way))) for index in range(n)]

    def sliding_rounds(self) -> None:
        b, sha = self._b, self._sha
        place, constants = self.place(H), b.variable(b.table(sha.round_constants(WORD_BITS)))
        load = partial(self.load, place)
        with b.loop(sha.rounds):
            total = self.sum(*load(H, W), *self.load(constants, 0))
            total = self.sum(total, self._from_e(*load(E, F, G)))
            self.store(place, D, self.sum(total, *load(D)))
            x, y, z = load(A, B, C)
            total = self.sum(total, self._each(Op.AND, x, y), self._each(Op.AND, self._each(Op.XOR, x, y), z))
            self.store(place, W, self.sum(total, self.mixed(x, sha.sums[0])))
            for pointer in (place, constants):
                self.move(pointer, sha.value_bytes)

    def rounds_in_registers(self) -> None:
        """Eight to a pass, after which each value is back in its register."""
        b, sha = self._b, self._sha
        state = [b.read(Address(b.processor.stack_pointer, WORD_BYTES * index)) for index in range(_STATE_VALUES)]
        pointers = self.place(W), b.variable(b.table(sha.round_constants(WORD_BITS)))

        def add(total: Value, terms: Iterable[Operand]) -> None:
            for term in terms:
                b.update(total, Op.ADD, term)

        with b.loop(sha.rounds // _STATE_VALUES):
            for turn in range(_STATE_VALUES):
                h, g, f, e, d, z, y, x = state[turn:] + state[:turn]
                add(h, [b.read(Address(pointer, WORD_BYTES, advances=True)) for pointer in pointers])
                add(h, self._from_e([e], [f], [g]))
                add(d, [h])
                add(h, self._each(Op.AND, [x], [y]))
                add(h, self._each(Op.AND, self._each(Op.XOR, [x], [y]), [z]))
                add(h, self.mixed([x], sha.sums[0]))
        for index, word in enumerate(state, sha.rounds):
            b.write(word, Address(b.processor.stack_pointer, WORD_BYTES * index))

    def _from_e(self, e: Number, f: Number, g: Number) -> Number:
        choice = self._each(Op.XOR, self._each(Op.AND, self._each(Op.XOR, f, g), e), g)
        return self.sum(choice, self.mixed(e, self._sha.sums[1]))

    def _each(self, op: Op, xs: Number, ys: Number) -> Number:
        return [self._b.compute(op, x, y) for x, y in zip(xs, ys, strict=True)]

    def _addresses(self, pointer: Value, index: int) -> list[Address]:
        return [Address(pointer, WORD_BYTES * (self._words * index + word)) for word in range(self._words)]
