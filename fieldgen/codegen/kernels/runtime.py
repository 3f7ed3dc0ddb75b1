"""The small routines of the C runtime: table scans, and the steps of recoding in base tau."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.numbers import Chain, joined
from fieldgen.codegen.processor import Op
from fieldgen.codegen.search import Variant
from fieldgen.codegen.values import CORE, Value, Word, sign
from fieldgen.machine.load_store import WORD_BYTES, Address, Shifted
from fieldgen.plan.curves.kernels import Scan, TauStep

# From a table entry's mask and the loop's counter, a function that adds a word to a total if the mask is set.
Gatherer = Callable[[Builder, Value, Value], Callable[[Value, Value], None]]


def in_equal_parts(count: int, most: int) -> list[range]:
    size = -(-count // -(-count // most))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def wanted_mask(b: Builder, countdown: Value) -> Value:
    """Counts down, and gives all ones in the one pass where the count was 0."""
    lower, carry = b.subtract(countdown, 1)
    mask = b.borrow_mask(carry, lower)
    b.assign(countdown, lower)
    return mask


def by_mask(b: Builder, mask: Value, _: Value) -> Callable[[Value, Value], None]:
    return lambda total, word: b.update(total, Op.OR, b.compute(Op.AND, word, mask))


def scan(b: Builder, shape: Scan, gatherer: Gatherer) -> None:
    """Reads every entry of a table, so that no address tells which one is wanted."""
    for part in in_equal_parts(shape.words, len(b.processor.registers[CORE]) // 2):
        b.phase(f"words {part[0]} to {part[-1]} of every entry")
        entry, countdown = (b.variable(b.arguments[name]) for name in ("table", "index"))
        totals = [b.variable(0) for _ in part]
        with b.loop(shape.entries):
            gather = gatherer(b, wanted_mask(b, countdown), countdown)
            words = [Value(location=Address(entry, WORD_BYTES * index)) for index in part]
            for index, (total, word) in enumerate(zip(totals, words, strict=True)):
                if index % b.chunk == 0:
                    b.fetch(words[index : index + b.chunk])
                gather(total, word)
            b.update(entry, Op.ADD, WORD_BYTES * shape.words)
        b.store("entry", totals, part[0])


def scan_variants(shape: Scan, gatherer: Gatherer = by_mask) -> list[Variant]:
    return [Variant("", partial(scan, shape=shape, gatherer=gatherer), chunk) for chunk in (2, 3)]


def tau_step(b: Builder, shape: TauStep) -> None:
    n, r = shape.words, b.operand("r", 2 * shape.words)

    def sign_extended(name: str) -> list[Word]:
        return [b.arguments[name], *[b.in_register(sign(b.arguments[name]))] * (n - 1)]

    b.phase("r0 = (r0 - x) / 2")
    even = [b.in_register(word) for word in Chain(b).subtract(r[:n], sign_extended("x"))]
    halves = [*(joined(b, low, high, 1) for low, high in pairwise(even)), b.in_register(Shifted(even[-1], "asr", 1))]
    b.phase(f"(r0, r1) = (y - r1 {'+' if shape.mu > 0 else '-'} r0, r0)")
    rest, chain = list(Chain(b).subtract(sign_extended("y"), r[n:])), Chain(b)
    b.store("r", (chain.add if shape.mu > 0 else chain.subtract)(rest, halves))
    b.store("r", halves, n)
