"""The kernels that need no multiplier: constants, selection, tests for zero and byte strings."""

from collections.abc import Sequence
from itertools import dropwhile

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, Source, link_of_chain
from fieldgen.backends.msp430.isa import Location, Register, Word
from fieldgen.backends.msp430.kernels.columns import Columns
from fieldgen.backends.msp430.kernels.montgomery import add_if_negative
from fieldgen.backends.msp430.kernels.terms import Terms
from fieldgen.backends.msp430.kernels.words import Number, held_in_registers, split_words
from fieldgen.interface.functions import Status
from fieldgen.plan.layout import Layout
from fieldgen.plan.representation import Representation


def set_to(b: Builder, field: Layout, value: int) -> None:
    b.copy(split_words(field.stored(value), field.words), b.array("r", field.words))


def copy(b: Builder, field: Layout) -> None:
    b.copy(b.array("a", field.words), b.array("r", field.words))


def select(b: Builder, field: Layout, *, swap: bool) -> None:
    """If the flag is set, exchanges a and b, or else only copies a to r."""
    keep = b.zero_mask(*b.scalar("flag"))
    for x, y in zip(b.array("a", field.words), b.array("b" if swap else "r", field.words), strict=True):
        b.emit(isa.BIC, keep, difference := b.xor(x, y))
        for word in (x, y) if swap else (y,):
            b.emit(isa.XOR, difference, word)


def is_zero(b: Builder, field: Layout) -> None:
    multiples = range(0, field.bound, field.order)
    b.phase("compare with each way to store zero")
    differences = [b.load(0) for _ in multiples]
    for index, word in enumerate(b.array("a", field.words)):
        value = b.load(word)
        for multiple, difference in zip(multiples, differences, strict=True):
            expected = split_words(multiple, field.words)[index]
            b.emit(isa.BIS, b.xor(value, expected) if expected else value, difference)
    found = b.load(0)
    for difference in differences:
        b.emit(isa.SUB, b.zero_mask(difference), found)
    b.set_result(found)


def low_bit(b: Builder, field: Layout) -> None:
    b.set_result(b.masked(1, b.array("a", field.words)[0]))


def half(b: Builder, field: Representation) -> None:
    """Adds p to an odd value, from the lowest word up, and shifts the sum from the highest down."""
    r, a, prime = b.array("r", field.words), b.array("a", field.words), split_words(field.prime, field.words)
    b.phase("add p if a is odd")
    b.emit(isa.BIT, 1, first := b.load(a[0]))
    words = [first, *held_in_registers(r[1:], b.tuning.held)]  # assemblers rewrite `rrc 0(rN)`
    is_even = b.no_carry_mask()
    masked: dict[int, Source] = {0: 0, isa.WORD_MASK: b.inverted(is_even)}
    for index, term in enumerate(prime):
        value = b.load(a[index]) if index else first
        b.emit(link_of_chain(index == 0), masked[term] if term in masked else b.unless(is_even, term), value)
        b.copy([value], [words[index]])
    b.phase("halve, with the carry")
    for word, place in zip(reversed(words), reversed(r), strict=True):
        b.emit(isa.RRC, None, word)
        b.copy([word], [place])


def canonical(b: Builder, field: Representation) -> None:
    reduce_fully(b, field, b.array("r", field.words), b.array("a", field.words), field.bound)


def reduce_fully(b: Builder, field: Representation, out: Sequence[Word], value: Sequence[Word], bound: int) -> None:
    """out = value modulo p, for a value below `bound`, by one conditional subtraction per bit of the quotient."""
    for bit in reversed(range(((bound - 1) // field.prime).bit_length())):
        multiple = field.prime << bit
        difference = Terms(b.chip.limb_words).add(Number.of(value)).add_constant(-multiple)
        value = value if bit and len(value) > len(out) else out
        add_if_negative(b, Columns(b, difference, f"subtract {1 << bit} p"), multiple, value)


def decode(b: Builder, field: Layout) -> None:
    r, source = b.array("r", field.words), b.array("in", field.byte_length)[::-1]
    b.phase("bytes to words")
    for index in reversed(range(field.words)):
        low, *high = source[2 * index : 2 * index + 2]
        word = b.swap_bytes(b.load(*high, byte=True) if high else b.load(0))
        b.emit(isa.BIS, b.load(low, byte=True), word)
        b.copy([word], [r[index]])
    b.phase("check the range, by subtracting from the largest element")
    pairs = zip(split_words(field.order - 1, field.words), r, strict=True)
    for index, (largest, given) in enumerate(dropwhile(lambda pair: pair[0] == isa.WORD_MASK, pairs)):
        b.computed(link_of_chain(index == 0, subtract=True), given, largest)
    if field.order == field.capacity:
        b.set_result(Status.OK)
    else:
        _fail_if(b, b.no_carry_mask(), r, Status.ENCODING)


def encode(b: Builder, field: Layout) -> None:
    out = b.array("out", field.byte_length)[::-1]
    for index, word in enumerate(b.array("a", field.words)):
        value = b.load(word)
        low, *high = out[2 * index : 2 * index + 2]
        b.emit(isa.MOV, value, low, byte=True)
        if high:
            b.emit(isa.MOV, b.swap_bytes(value), *high, byte=True)


def root_result(b: Builder, field: Representation) -> None:
    r = b.array("r", field.words)
    b.copy(b.array("a", field.words), r)
    _fail_if(b, b.zero_mask(*b.scalar("found")), r, Status.NO_ROOT)


def _fail_if(b: Builder, failed: Register, result: Sequence[Location], status: Status) -> None:
    b.phase("on failure, clear the result")
    for word in result:
        b.emit(isa.BIC, failed, word)
    b.emit(isa.AND, status, failed)
    b.set_result(failed)
