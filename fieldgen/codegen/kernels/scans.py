"""Table scans for cores with quick products. A table holds polynomials in the bits of its index.

A word then takes one load and one product. Only those bits stay in registers, so the loads come in long runs.
"""

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import CORE, Value, shifted
from fieldgen.interface.manifest import Goal
from fieldgen.machine.load_store import WORD_BYTES, Address
from fieldgen.plan.curves.kernels import Preparation, Scan

_LOOP_REGISTERS = 3  # two pointers and a counter
_FEWEST_LOADED = 5  # words at a time; the index's rarely used top bits give up their registers for that
_LONG_PASS, _SHORT_PASS = 32, 16  # in words


def evaluate(b: Builder, shape: Scan, goal: Goal) -> None:
    """Horner's rule in each bit of the index, for a few polynomials in a pass."""
    is_worth_flash = shape.by_words or shape.words >= _SHORT_PASS  # single loads take more of it than block loads
    most = (_LONG_PASS if is_worth_flash else _SHORT_PASS) // shape.entries if goal == "speed" else 1
    width = next((divisor for divisor in range(most, 1, -1) if shape.words % divisor == 0), 1)
    word_stride, entry_stride = (shape.entries, 1) if shape.by_words else (1, shape.words)
    offsets = [word * word_stride + index * entry_stride for word in range(width) for index in range(shape.entries)]
    bits = [b.compute(Op.AND, shifted(b.arguments["index"], -position), 1) for position in _positions(shape)]
    room = max(len(b.processor.registers[CORE]) - _LOOP_REGISTERS - len(bits), _FEWEST_LOADED)
    entry, table = (b.variable(b.arguments[name]) for name in ("entry", "table"))
    with b.loop(shape.words // width):
        words = [Value(location=Address(table, WORD_BYTES * offset)) for offset in offsets]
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
        b.update(table, Op.ADD, WORD_BYTES * width * word_stride)


def prepare(b: Builder, shape: Preparation) -> None:
    """As `plan.curves.kernels.coefficients`, for one word of every entry in a pass."""
    table = b.variable(b.arguments["table"])
    places = [Address(table, WORD_BYTES * shape.words * index) for index in range(shape.entries)]
    with b.loop(shape.words):
        words = [*map(b.read, places)]
        for bit in (1 << position for position in _positions(shape)):
            words = [b.compute(Op.SUB, word, words[i - bit]) if i & bit else word for i, word in enumerate(words)]
        for word, place in zip(words[1:], places[1:], strict=True):
            b.write(word, place)
        b.update(table, Op.ADD, WORD_BYTES)


def _positions(shape: Scan) -> range:
    """Of the bits of an index."""
    assert shape.entries.bit_count() == 1
    return range(shape.entries.bit_length() - 1)
