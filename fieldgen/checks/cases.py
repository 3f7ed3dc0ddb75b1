"""Operands that provoke carries. Uniform ones almost never fill a word, or land a result beside a bound."""

from collections.abc import Iterator
from itertools import cycle, product
from random import Random
from typing import cast

from gmpy2 import bit_scan1, invert, legendre, powmod

from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.interface.functions import Function, Kind
from fieldgen.interface.fused import FUSED
from fieldgen.interface.storage import PrimeStorage, Storage
from fieldgen.reference.fields import expect
from fieldgen.reference.integers import square_root

Inputs = dict[str, int]

_AWKWARD_WORDS = (0, 0, 0xFFFF, 0xFFFF, 0xFFFF, 1, 0xFFFE, 0x8000, 0x7FFF)
_NUMBERS = {16: (0, 1, 2, 0x100, 0x8000, 0xFFFF), 32: (0xFFFFFFFF, 0, 1, 0xFFFF, 0x10000, 0x80000000)}  # by width
_REDUCING = (fn.ADD, fn.SUB, fn.MUL, fn.SQR, fn.REDUCE, fn.MUL_SMALL, *FUSED.values())
_MOST_EDGES_OF_THREE = 8  # for each of three inputs, since all their combinations are run


class Cases:
    """The contents of a function's inputs, as integers."""

    def __init__(self, storage: Storage, function: Function, random: Random, int_bits: int = 16) -> None:
        self._storage, self._function, self._random = storage, function, random
        self._numbers = {Kind.INT: _NUMBERS[int_bits], Kind.UINT32: _NUMBERS[32]}
        self._kinds = {name: kind for name, kind in function.parameters.items() if kind.is_input}

    def edges(self, depth: int | None = None) -> list[Inputs]:
        """Every combination of the first `depth` edge values, the largest operands first."""
        depth = depth or (_MOST_EDGES_OF_THREE if len(self._kinds) > 2 else None)
        values = [self._edge_values(kind)[:depth] for kind in self._kinds.values()]
        if self._function in (fn.CMOV, fn.CSWAP):
            values = [column[:3] for column in values[:2]] + values[2:]  # they carry nothing
        return [dict(zip(self._kinds, combination, strict=True)) for combination in product(*values)]

    def ripples(self) -> list[Inputs]:
        """For each word, the largest operands whose reduced result has carried just into it, or borrowed from it."""
        if not isinstance(storage := self._storage, PrimeStorage) or self._function not in _REDUCING:
            return []
        word_starts = range(0, 8 * storage.element_bytes, 16)
        goals = product(word_starts, (1, -1), (0, -1), (storage.order - 1, storage.bound - 1))
        largest = self.edges(1)[0]
        return [
            self._aim(largest | {"a": a} if "a" in largest else dict(largest), (sign << bit) + step, largest=True)
            for bit, sign, step, a in goals
        ]

    def drawn(self) -> Iterator[Inputs]:
        """Endless random cases: awkward words, results aimed at an edge, and uniform operands, in turn."""
        aimed = self._aimed_inputs if isinstance(self._storage, PrimeStorage) else self._single_bits
        for draw in cycle((self._awkward_inputs, aimed, aimed, self._awkward_inputs, aimed, aimed, self.uniform)):
            yield draw()

    def uniform(self) -> Inputs:
        return {name: self._random.randrange(self._limit(kind)) for name, kind in self._kinds.items()}

    def _limit(self, kind: Kind) -> int:
        return max(self._numbers[kind]) + 1 if kind in self._numbers else self._storage.limit(kind)

    def _edge_values(self, kind: Kind) -> list[int]:
        if kind in self._numbers:
            return list(self._numbers[kind])
        p, limit, bits = self._storage.order, self._limit(kind), self._storage.order.bit_length()
        ones = (1 << limit.bit_length() - 1) - 1
        half = 1 << 16 * (self._storage.size(kind) // 4)
        radix = 1 << 8 * self._storage.element_bytes
        values = [
            *(limit - 1, 0, p, p - 1, 1, ones, p + 1, self._storage.stored(1), self._storage.stored(p - 1)),
            *(2 * p - 1, 2 * p, 2 * p + 1, limit - 2, limit - p, 2, p // 2, p // 2 + 1, 1 << bits - 1, ones + 1),
            *(half - 1, half, ones - ones % half, half * half - 1, ones // 0x10001, ones - ones // 0x10001),
            *(radix - 1, radix, radix * p - 1, radix * p, p * p, (p - 1) ** 2, radix - p, -(radix - 1) * p % radix),
        ]
        return [value for value in dict.fromkeys(values) if 0 <= value < limit]

    def _awkward(self, limit: int) -> int:
        choice, value = self._random, 0
        if choice.random() < 0.2:  # a run of leading ones that ends anywhere, so that an overflow is near its limit
            return max(limit - 1 - choice.getrandbits(max(limit.bit_length() - choice.randrange(1, 64), 1)), 0)
        for _ in range(-(-limit.bit_length() // 16)):
            word = choice.choice(_AWKWARD_WORDS) if choice.random() < 0.85 else choice.getrandbits(16)
            value = value << 16 | (value & 0xFFFF if choice.random() < 0.4 else word)
        value %= 1 << (limit - 1).bit_length()
        return value if value < limit else limit - 1 - value % limit

    def _awkward_inputs(self) -> Inputs:
        return {name: self._awkward(self._limit(kind)) for name, kind in self._kinds.items()}

    def _single_bits(self) -> Inputs:
        """Nothing carries in a binary field, so a wrong shift shows on one bit."""
        return {n: 1 << self._random.randrange((self._limit(k) - 1).bit_length()) for n, k in self._kinds.items()}

    def _beside_an_edge(self) -> int:
        """A stored result beside 0 or a power of two: there a reduction's last carry ripples, up to that bit."""
        choice, p = self._random, self._storage.order
        word = choice.choice((1, -1)) << 16 * choice.randrange(self._storage.element_bytes // 2)
        edge = choice.choice((0, word, word, word, 1 << p.bit_length() - 1))
        edge += choice.randrange(-1, 3) * self._storage.bound
        distance = choice.getrandbits(choice.choice((1, 8, 16, 16, choice.randrange(1, p.bit_length()))))
        return (edge + choice.choice((distance, -distance))) % p if choice.random() < 0.8 else self._awkward(p)

    def _aimed_inputs(self) -> Inputs:
        inputs = self._random.choice((self._awkward_inputs, self.uniform))()
        return self._aim(inputs, self._beside_an_edge(), largest=self._random.random() < 0.3)

    def _aim(self, inputs: Inputs, goal: int, *, largest: bool) -> Inputs:
        """Solves for one input, so that the stored result is congruent to `goal`."""
        storage, function, p, a = self._storage, self._function, self._storage.order, inputs.get("a", 0)

        def congruent(value: int, limit: int = storage.bound) -> int:
            least = int(value) % p
            return range(least, limit, p)[-1] if largest else self._random.randrange(least, limit, p)

        if function in (fn.ADD_WIDE, fn.SUB_WIDE):  # to within a few units of where the correction sets in
            limit = storage.limit(Kind.WIDE_TERM)
            inputs["b"] = (self._random.randrange(-2, 3) + (a if function is fn.SUB_WIDE else -a)) % limit
        elif function is fused.MUL_SUB:  # likewise
            inputs["c"] = (self._random.randrange(-2, 3) + a * inputs["b"]) % storage.limit(Kind.WIDE_TERM)
        elif function is fn.ADD:
            inputs["b"] = congruent(goal - a)
        elif function in (fn.SUB, fn.EQUAL):
            differs = function is fn.SUB or self._random.getrandbits(1)
            inputs["b"] = congruent(a - goal if differs else a)
        elif function in (fn.MUL, fn.MUL_WIDE, *fused.PRODUCTS) and a % p:
            inputs["b"] = congruent(storage.stored(goal) * invert(a, p))
        elif function is fn.MUL_SMALL and inputs["k"] % p:
            inputs["a"] = congruent(goal * invert(inputs["k"], p))
        elif function is fn.REDUCE:
            inputs["t"] = congruent(storage.stored(goal), storage.limit(Kind.WIDE_IN))
        elif function in (fn.SQR, fn.SQR_WIDE):
            while legendre(storage.stored(goal), p) < 0:
                goal += 1
            root = square_root(storage.stored(goal), p)
            inputs["a"] = congruent(max(root, p - root) if largest else root)
        elif function is fn.SQRT:  # squares of every order that Tonelli-Shanks tells apart
            power = 2 << self._random.randrange(bit_scan1(p - 1))
            inputs["a"] = congruent(storage.stored(int(powmod(a, power, p))))
        elif function in (fn.IS_ZERO, fn.FROM_BYTES):  # one bit away from a multiple of p
            ((name, kind),) = self._kinds.items()
            near = congruent(0, self._limit(kind)) ^ 1 << self._random.randrange(p.bit_length())
            inputs[name] = near % self._limit(kind)
        elif function.name in FUSED and function not in fused.PRODUCTS:
            name, solution = self._solved(inputs, goal)
            inputs[name] = congruent(solution)
        elif "a" in inputs:
            inputs["a"] = congruent(goal)
        return inputs

    def _solved(self, inputs: Inputs, goal: int) -> tuple[str, int]:
        """A fused routine is linear in its last element, so two values of that show which one gives the goal."""
        storage, kinds = self._storage, self._kinds
        name = [name for name, kind in kinds.items() if kind.is_element][-1]
        meanings = {other: storage.meaning(kinds[other], value) for other, value in inputs.items()}
        start, end = (cast(int, expect(storage, self._function, *(meanings | {name: x}).values())["r"]) for x in (0, 1))
        slope = (end - start) % storage.order  # which a factor may make zero
        return name, (goal - storage.stored(start)) * invert(slope, storage.order) if slope else inputs[name]
