"""Products and Montgomery's reduction in loops, for --optimize size."""

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.kernels.montgomery import corrected
from fieldgen.backends.arm.kernels.numbers import Factor, Unmarked, factor, low_product, multiply_add
from fieldgen.backends.arm.values import Value, Word
from fieldgen.machine.load_store import WORD_BYTES, Address
from fieldgen.plan.program import Constant
from fieldgen.plan.representation import Montgomery


def onward(pointer: Value) -> Address:
    return Address(pointer, WORD_BYTES, advances=True)


def rewind(b: Builder, pointer: Value, words: int) -> None:
    b.emit(isa.SUB, pointer, pointer, WORD_BYTES * words)


def clear(b: Builder, pointer: Value, words: int) -> None:
    with b.loop(words):
        b.emit(isa.STR, b.held(0), onward(pointer))
    rewind(b, pointer, words)


def _add_row(b: Builder, t: Value, xs: Value, count: int, y: Factor, *, is_constant: bool = False) -> Value:
    """Adds xs times y to the words at t, which moves past them. Returns the carry."""
    carry = b.variable(0)
    with b.loop(count):
        x, old = b.load(onward(xs)), b.load(Address(t))
        if is_constant:  # as the second factor, it takes a time that tells nothing
            assert isinstance(y, Value)
            low, high = multiply_add(b, y, Unmarked(x), old, carry)
        else:
            low, high = multiply_add(b, x, y, old, carry)
        b.emit(isa.STR, low, onward(t))
        b.assign(carry, high)
    rewind(b, xs, count)
    return carry


def multiply(b: Builder, field: Montgomery) -> None:
    """For a square, both operands are the one argument."""
    n, t, xs = field.words, b.arguments["t"], b.arguments["a"]
    ys = b.arguments.get("b") or b.variable(xs)
    clear(b, t, n)
    with b.loop(n):
        b.emit(isa.STR, _add_row(b, t, xs, n, factor(b, b.load(onward(ys)))), Address(t))
        rewind(b, t, n - 1)


def reduce(b: Builder, field: Montgomery) -> None:
    n, t, p = field.words, b.arguments["t"], b.variable(b.table(Constant("prime", field.prime)))
    top = b.variable(0)
    with b.loop(n):
        quotient = b.held(low_product(b, b.load(Address(t)), field.quotient_factor(1)))
        carry = _add_row(b, t, p, n, quotient, is_constant=True)
        low, high = multiply_add(b, b.load(Address(t)), 1, carry, top)
        b.emit(isa.STR, low, Address(t))
        b.assign(top, high)
        rewind(b, t, n - 1)
    words: list[Word] = [b.load(Address(t, WORD_BYTES * index)) for index in range(n)]
    b.store("r", corrected(b, words, top, field.prime))
