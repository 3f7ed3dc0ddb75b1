"""Karatsuba's method in two or three pieces: within one routine, or as calls of a shorter product."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import TypeVar

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.binary.sums import sum_of, xor
from fieldgen.codegen.values import Element
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.plan.program import Program

Limb = TypeVar("Limb")
Limbs = Sequence[Limb | int]  # lowest first, with 0 for one that is zero


def karatsuba(
    xs: Limbs[Limb],
    ys: Limbs[Limb],
    leaf: Callable[[Limbs[Limb], Limbs[Limb]], Limbs[Limb]],
    add: Callable[[Limbs[Limb], Limbs[Limb]], Limbs[Limb]],
    longest_leaf: int = 1,
) -> Limbs[Limb]:
    """`add` takes numbers of any lengths. A product of the same two leaves is computed once."""
    known = cache(leaf)

    def product(xs: Limbs[Limb], ys: Limbs[Limb]) -> Limbs[Limb]:
        if len(xs) <= longest_leaf:
            return known(tuple(xs), tuple(ys))
        size, length = -(-len(xs) // 2), 2 * len(xs)
        size = len(xs) // 3 if len(xs) % 3 == 0 and size > longest_leaf else size
        pieces = {start: (xs[start : start + size], ys[start : start + size]) for start in range(0, len(xs), size)}
        diagonal: Limbs[Limb] = []
        for start, (x, y) in pieces.items():
            diagonal = add(diagonal, [*[0] * start, *product(x, y)])
        total = diagonal
        for start in list(pieces)[1:]:
            total = add(total, [*[0] * start, *diagonal][:length])
        for i, j in combinations(pieces, 2):
            total = add(total, [*[0] * (i + j), *product(*map(add, pieces[i], pieces[j]))][:length])
        return total

    return product(xs, ys)


def shorter_product(words: int) -> Function:
    parameters = dict.fromkeys("tab", Kind.STATE)
    return Function(
        f"product_{words}", parameters, f"t = a * b, for polynomials of {words} words. No overlap.", role=Role.PART
    )


@dataclass(frozen=True)
class Level:
    """A product of that many words, from those of its pieces and of their sums in pairs."""

    words: int
    pieces: int

    @property
    def size(self) -> int:
        return -(-self.words // self.pieces)

    @property
    def sums(self) -> list[tuple[int, ...]]:
        return [chosen for count in (1, 2) for chosen in combinations(range(self.pieces), count)]

    @property
    def spreading(self) -> Function:
        formula = f"sums = the {self.pieces} pieces of a, of {self.size} words each, and then their sums in pairs."
        return Function(f"spread_{self.words}", dict.fromkeys(("sums", "a"), Kind.STATE), formula, role=Role.PART)

    @property
    def gathering(self) -> Function:
        formula = f"t = a product of {self.words} words, from those of its pieces and of their sums."
        return Function(f"gather_{self.words}", dict.fromkeys(("t", "products"), Kind.STATE), formula, role=Role.PART)

    def spread(self, b: Builder) -> None:
        a = b.operand("a", self.words)
        for index in range(self.size):
            for place, chosen in enumerate(self.sums):
                b.store("sums", [xor(b, (a.word(i * self.size + index) for i in chosen))], place * self.size + index)

    def gather(self, b: Builder) -> None:
        length, bits = 2 * self.size, WORD_BITS * self.size
        words = b.operand("products", length * len(self.sums))
        products = [(Element.of(words[length * i : length * (i + 1)]), bits * sum(s)) for i, s in enumerate(self.sums)]
        diagonal = sum_of(b, products[: self.pieces])
        terms = [*((diagonal, bits * i) for i in range(self.pieces)), *products[self.pieces :]]
        b.store("t", map(sum_of(b, terms).word, range(2 * self.words)))

    def program(self, function: Function, leaves: str) -> Program:
        count, size = len(self.sums), self.size
        program = Program(function, f"Karatsuba in {self.pieces} pieces, over {leaves}")
        t, *operands = program.parameters
        xs, ys = (program.local(name, count * size) for name in ("xs", "ys"))
        products = program.local("products", 2 * count * size)
        for sums, operand in zip((xs, ys), operands, strict=True):
            program.call(self.spreading, sums, operand)
        for i in range(count):
            x, y = (sums.part(str(i), i * size) for sums in (xs, ys))
            program.call(shorter_product(size), products.part(str(i), 2 * i * size), x, y)
        program.call(self.gathering, t, products)
        return program


def levels(words: int, longest_leaf: int, leaf_cost: Callable[[int], int]) -> list[Level]:
    """From the top down. Their leaves cost the least."""

    def cost(plan: list[Level]) -> int:
        total = leaf_cost(plan[-1].size)
        for level in plan:
            total *= len(level.sums)
        return total

    if words <= longest_leaf:
        return []
    tops = (Level(words, pieces) for pieces in (2, 3))
    return min(([top, *levels(top.size, longest_leaf, leaf_cost)] for top in tops), key=cost)
