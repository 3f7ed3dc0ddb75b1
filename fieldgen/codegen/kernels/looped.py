"""Products and Montgomery's reduction in loops, for --optimize size. They walk through memory, so each is a routine."""

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.montgomery import corrected
from fieldgen.codegen.kernels.numbers import Factor, Unpadded, factor, low_product, multiply_add
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Value, Word
from fieldgen.machine.load_store import WORD_BYTES, Address
from fieldgen.plan.program import Constant
from fieldgen.plan.representation import Montgomery


def advancing(pointer: Value) -> Address:
    return Address(pointer, WORD_BYTES, advances=True)


def rewind(b: Builder, pointer: Value, words: int) -> None:
    b.update(pointer, Op.SUB, WORD_BYTES * words)


def clear(b: Builder, pointer: Value, words: int) -> None:
    with b.loop(words):
        b.write(0, advancing(pointer))
    rewind(b, pointer, words)


def _add_row(b: Builder, t: Value, xs: Value, count: int, y: Factor, *, is_constant: bool = False) -> Value:
    """Adds xs times y to the words at t, which moves past them. Returns the carry."""
    carry = b.variable(0)
    with b.loop(count):
        x, old = b.read(advancing(xs)), b.read(Address(t))
        if is_constant:  # as the second factor, it takes a time that tells nothing
            assert isinstance(y, Value)
            low, high = multiply_add(b, y, Unpadded(x), old, carry)
        else:
            low, high = multiply_add(b, x, y, old, carry)
        b.write(low, advancing(t))
        b.assign(carry, high)
    rewind(b, xs, count)
    return carry


def multiply(b: Builder, field: Montgomery) -> None:
    """For a square, both operands are the one argument."""
    n, t, xs = field.words, b.arguments["t"], b.arguments["a"]
    ys = b.arguments.get("b") or b.variable(xs)
    clear(b, t, n)
    with b.loop(n):
        b.write(_add_row(b, t, xs, n, factor(b, b.read(advancing(ys)))), Address(t))
        rewind(b, t, n - 1)


def reduce(b: Builder, field: Montgomery) -> None:
    n, t, p = field.words, b.arguments["t"], b.variable(b.table(Constant("prime", field.prime)))
    top = b.variable(0)
    with b.loop(n):
        quotient = b.in_register(low_product(b, b.read(Address(t)), field.quotient_factor(1)))
        carry = _add_row(b, t, p, n, quotient, is_constant=True)
        low, high = multiply_add(b, b.read(Address(t)), 1, carry, top)
        b.write(low, Address(t))
        b.assign(top, high)
        rewind(b, t, n - 1)
    words: list[Word] = [b.read(Address(t, WORD_BYTES * index)) for index in range(n)]
    b.store("r", corrected(b, words, top, field.prime))
