"""Table scans for cores with quick products, where a word takes one load and one product. Loads come in runs."""

from collections.abc import Iterator, Sequence
from functools import partial

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.processor import Op
from fieldgen.codegen.search import Variant
from fieldgen.codegen.values import CORE, Value, shifted
from fieldgen.interface.manifest import Goal
from fieldgen.machine.load_store import WORD_BYTES, Address
from fieldgen.plan.curves.kernels import Scan

_LOOP_REGISTERS = 3  # two pointers and a counter
_FEWEST_LOADED = 5  # words at a time; the index's rarely used top bits give up their registers for that
_WORDS_IN_A_PASS = 32
_MOST_TOTALS = 4
# Beyond these, code for each entry takes more flash than it is worth.
_MOST_CHOICES, _FEWEST_WORDS, _FEWEST_PASSES = 8, 12, 4


def of_coefficients(shape: Scan, goal: Goal) -> list[Variant]:
    most = _WORDS_IN_A_PASS // shape.entries if goal == "speed" else 1
    return [Variant("", partial(_evaluate, shape=shape, width=_divisor(shape.words, most)))]


def by_choices(shape: Scan) -> list[Variant]:
    """None for a shape that it does not suit."""
    width = _divisor(shape.words, min(shape.words // _FEWEST_PASSES, _MOST_TOTALS))
    suits = 1 < shape.entries <= _MOST_CHOICES and shape.words >= _FEWEST_WORDS and width > 1
    return [Variant("", partial(_choose, shape=shape, width=width))] if suits else []


def _evaluate(b: Builder, shape: Scan, width: int) -> None:
    """Horner's rule in each bit of the index, for `width` polynomials in a pass."""
    bits = _index_bits(b, shape)
    room = max(len(b.processor.registers[CORE]) - _LOOP_REGISTERS - len(bits), _FEWEST_LOADED)
    entry, table = (b.variable(b.arguments[name]) for name in ("entry", "table"))
    with b.loop(shape.words // width):
        words = [Value(location=Address(table, WORD_BYTES * index)) for index in range(width * shape.entries)]
        sums: list[Value] = []
        fetched = 0
        for index, word in enumerate(words):
            if index == fetched:
                fetched += max(room - len(sums), 1)
                b.fetch(words[index:fetched])
            for position, bit in enumerate(bits):
                if not index >> position & 1:
                    sums.append(word)
                    break
                b.processor.multiply_low(b, Op.ADD, total := Value(), sums.pop(), word, bit)
                word = total
            else:
                b.write(word, Address(entry, WORD_BYTES, advances=True))
        b.update(table, Op.ADD, WORD_BYTES * len(words))


def _choose(b: Builder, shape: Scan, width: int) -> None:
    """Sums each entry times its choice, which is 1 or 0, for `width` words in a pass."""
    b.phase("a choice for each entry")
    start, stack = b.reserve(WORD_BYTES * shape.entries), b.processor.stack_pointer
    places = [Address(stack, start + WORD_BYTES * index) for index in range(shape.entries)]
    *lower, top = _index_bits(b, shape)
    for place, choice in zip(places, _choices(b, [b.compute(Op.XOR, top, 1), top], lower), strict=False):
        b.write(choice, place)
    entry, table = (b.variable(b.arguments[name]) for name in ("entry", "table"))
    with b.loop(shape.words // width):
        b.phase(f"{width} words of every entry")
        totals: list[Value] = []
        for index, place in enumerate(places):
            offsets = range(index * shape.words, index * shape.words + width)
            words = [Value(location=Address(table, WORD_BYTES * offset)) for offset in offsets]
            b.fetch([choice := Value(location=place), *words])
            for total, word in zip(totals, words, strict=False):
                b.processor.multiply_low(b, Op.ADD, total, total, word, choice)
            totals = totals or [b.compute(Op.MUL, word, choice) for word in words]
        b.update(table, Op.ADD, WORD_BYTES * width)
        for total in totals:
            b.write(total, Address(entry, WORD_BYTES, advances=True))


def _choices(b: Builder, groups: Sequence[Value], bits: Sequence[Value]) -> Iterator[Value]:
    """Splits the choice of each group of entries by these lower bits of the index."""
    for group in groups:
        if bits:
            upper = b.compute(Op.AND, group, bits[-1])
            yield from _choices(b, [b.compute(Op.XOR, group, upper), upper], bits[:-1])
        else:
            yield group


def _index_bits(b: Builder, shape: Scan) -> list[Value]:
    index, count = b.arguments["index"], (shape.entries - 1).bit_length()
    return [b.compute(Op.AND, shifted(index, -position), 1) for position in range(count)]


def _divisor(number: int, most: int) -> int:
    return next((divisor for divisor in range(most, 1, -1) if number % divisor == 0), 1)
