"""The compression functions of SHA-256 and SHA-512 (FIPS 180-4).

The frame holds the state, and then the whole schedule. For speed, SHA-256 runs its rounds in registers. Otherwise the
state lies from h up to a, and a round leaves its new a in the place of the value that it has just used. So the state
slides up the frame.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.binary.sums import xor
from fieldgen.codegen.kernels.looped import advancing
from fieldgen.codegen.kernels.numbers import Chain
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Operand, Value, Word, shifted
from fieldgen.interface.manifest import Goal
from fieldgen.machine.load_store import WORD_BITS, WORD_BYTES, Address, Shifted
from fieldgen.plan.sha2 import BLOCK_VALUES, Amounts, Sha2

_STATE_VALUES = 8
H, G, F, E, D, C, B, A, W = range(_STATE_VALUES + 1)
_LOADING = "the state and the block, which may lie at any address"

Number = Sequence[Word]  # of one word or two


def array_bytes(sha: Sha2) -> int:
    return sha.value_bytes * (_STATE_VALUES + sha.rounds)


def compress(b: Builder, sha: Sha2, goal: Goal) -> None:
    writer = _Writer(b, sha)
    b.reserve(array_bytes(sha))
    (writer.in_registers if sha.value_bytes == WORD_BYTES and goal == "speed" else writer.sliding)()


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

    def from_bytes(self, pointer: Value, *, advances: bool = False) -> Number:
        b, size = self._b, self._sha.value_bytes

        def byte(index: int) -> Operand:
            offset = size - 1 - index
            address = Address(pointer, size, advances=True) if advances and not offset else Address(pointer, offset)
            return shifted(b.read(address, 1), 8 * (index % WORD_BYTES))

        return [xor(b, [*map(byte, range(start, start + WORD_BYTES))]) for start in range(0, size, WORD_BYTES)]

    def to_bytes(self, pointer: Value, number: Number) -> None:
        """The pointer moves past them."""
        size = self._sha.value_bytes
        for index, offset in enumerate(reversed(range(size))):
            byte = shifted(number[index // WORD_BYTES], -8 * (index % WORD_BYTES))
            self._b.write(byte, Address(pointer, offset) if offset else Address(pointer, size, advances=True), 1)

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

    def sliding(self) -> None:
        b, sha, size = self._b, self._sha, self._sha.value_bytes
        b.phase(_LOADING)
        source, place = b.variable(b.arguments["state"]), self.place(A)
        for count, step, then in ((_STATE_VALUES, -size, size * (W + 1)), (BLOCK_VALUES, size, -size * BLOCK_VALUES)):
            with b.loop(count):
                self.store(place, 0, self.from_bytes(source, advances=True))
                self.move(place, step)
            self.move(place, then)
        b.phase("the schedule")
        with b.loop(sha.rounds - BLOCK_VALUES):
            first, early, middle, late = self.load(place, 0, 1, 9, 14)
            self.store(place, BLOCK_VALUES, self._scheduled(first, early, middle, late))
            self.move(place, size)
        b.phase("the rounds")
        self._sliding_rounds()
        b.phase("add to the state")
        target, place = b.arguments["state"], self.place(sha.rounds + A)
        with b.loop(_STATE_VALUES):
            self.to_bytes(target, self.sum(self.from_bytes(target), *self.load(place, 0)))
            self.move(place, -size)

    def in_registers(self) -> None:
        """The frame keeps the first state, from a down to h, and the rounds leave theirs over the schedule."""
        b, sha = self._b, self._sha
        b.phase(_LOADING)
        source, place = b.variable(b.arguments["state"]), self.place(0)
        with b.loop((_STATE_VALUES + BLOCK_VALUES) // 2):
            for _ in range(2):
                b.write(self.from_bytes(source, advances=True)[0], advancing(place))
        b.phase("the schedule, by two values, which the next two need")
        place = self.place(W)
        latest = [b.read(Address(place, WORD_BYTES * index)) for index in (14, 15)]
        with b.loop((sha.rounds - BLOCK_VALUES) // 2):
            earlies, middles = self.load(place, 1, 2), self.load(place, 9, 10)
            firsts = [[b.read(Address(place, 2 * WORD_BYTES, advances=True))], earlies[0]]
            for index, late in enumerate(latest):
                b.assign(late, self._scheduled(firsts[index], earlies[index], middles[index], [late])[0])
                self.store(place, 14 + index, [late])
        b.phase("the rounds")
        for index, word in enumerate(self._rounds_in_registers(), _STATE_VALUES):
            b.write(word, Address(b.processor.stack_pointer, WORD_BYTES * index))
        b.phase("add to the state")
        place = self.place(0)
        with b.loop(_STATE_VALUES):
            self.to_bytes(b.arguments["state"], self.sum(*self.load(place, _STATE_VALUES), [b.read(advancing(place))]))

    def _scheduled(self, first: Number, early: Number, middle: Number, late: Number) -> Number:
        total = self.sum(first, middle, self.mixed(early, self._sha.sigmas[0], shifts=True))
        return self.sum(total, self.mixed(late, self._sha.sigmas[1], shifts=True))

    def _sliding_rounds(self) -> None:
        b, sha = self._b, self._sha
        place, constants = self.place(H), b.variable(b.table(sha.round_constants(WORD_BITS)))
        load = partial(self.load, place)
        with b.loop(sha.rounds):
            total = self.sum(*load(H, W), *self.load(constants, 0))
            e, f, g = load(E, F, G)
            total = self.sum(total, self.sum(self._choice(e, f, g), self.mixed(e, sha.sums[1])))
            self.store(place, D, self.sum(total, *load(D)))
            x, y, z = load(A, B, C)
            total = self.sum(total, self._each(Op.AND, x, y), self._each(Op.AND, self._each(Op.XOR, x, y), z))
            self.store(place, W, self.sum(total, self.mixed(x, sha.sums[0])))
            for pointer in (place, constants):
                self.move(pointer, sha.value_bytes)

    def _rounds_in_registers(self) -> list[Value]:
        """Eight to a pass, after which each value is back in its register. Returns them, from a down to h."""
        b, sha = self._b, self._sha
        state = [b.read(Address(b.processor.stack_pointer, WORD_BYTES * index)) for index in range(_STATE_VALUES)]
        schedule, constants = self.place(W), b.variable(b.table(sha.round_constants(WORD_BITS)))
        # The majority is b ^ (a ^ b) & (b ^ c), and one round's a ^ b is the next one's b ^ c.
        differing, spare = b.compute(Op.XOR, state[1], state[2]), b.variable(0)

        def add(total: Value, terms: Iterable[Operand]) -> None:
            for term in terms:
                b.update(total, Op.ADD, term)

        with b.loop(sha.rounds // _STATE_VALUES):
            for turn in range(_STATE_VALUES):
                x, y, _, d, e, f, g, h = state[-turn:] + state[:-turn]
                b.assign(spare, b.read(advancing(schedule)))
                add(h, [spare, b.read(advancing(constants))])
                add(h, self._choice([e], [f], [g]))
                add(h, self.mixed([e], sha.sums[1]))
                add(d, [h])
                b.assign(spare, b.compute(Op.XOR, x, y))
                b.update(differing, Op.AND, spare)
                b.update(differing, Op.XOR, y)
                add(h, [differing, *self.mixed([x], sha.sums[0])])
                differing, spare = spare, differing
        return state

    def _choice(self, e: Number, f: Number, g: Number) -> Number:
        return self._each(Op.XOR, self._each(Op.AND, self._each(Op.XOR, f, g), e), g)

    def _each(self, op: Op, xs: Number, ys: Number) -> Number:
        return [self._b.compute(op, x, y) for x, y in zip(xs, ys, strict=True)]

    def _addresses(self, pointer: Value, index: int) -> list[Address]:
        return [Address(pointer, WORD_BYTES * (self._words * index + word)) for word in range(self._words)]
