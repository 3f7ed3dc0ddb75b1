"""Products and squares of long integers: rows against cached operands, under nested Karatsuba without a branch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.builder import Buffer, Builder, Carry, Place, Value, places
from fieldgen.backends.avr.kernels.numbers import (
    ZERO,
    ByteOperation,
    Number,
    add,
    distance,
    largest,
    ripple,
    store,
    subtract,
    with_complement,
)
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan.digits import recode

Window = dict[int, Value]  # a running sum, by position
_MOST_CACHED = (8, 10)  # bytes of an operand that stay in registers


@dataclass(frozen=True)
class Method:
    levels: int = 0  # of Karatsuba
    chunk: int = 8  # how many bytes of one of its sums are computed before the next sum has its turn
    calls: bool = False  # whether a routine computes the top level's three products
    path: str = ""  # the products that this one is part of, which set its choices apart
    result: Sequence[Place] = ()  # where the whole product will be stored, if it will

    def inner(self, name: str) -> "Method":
        return replace(self, levels=self.levels - 1, calls=False, path=f"{self.path}{name} ")

    def __str__(self) -> str:
        if self.calls:
            return "Karatsuba over a routine for the halves"
        if self.levels > 1:
            return f"{self.levels} levels of Karatsuba"
        return "1 level of Karatsuba" if self.levels else "operand caching"


class Halves(NamedTuple):
    """Karatsuba's three products. The middle one is a magnitude."""

    low: Number
    high: Number
    middle: Number
    subtracts: Value | None  # a mask that is set if the middle one is subtracted, or None if it always is


def part(length: int, *, is_square: bool) -> Function:
    operands = dict.fromkeys("a" if is_square else "ab", Kind.STATE)
    formula = f"t = a * {'a' if is_square else 'b'}, for integers of {length} bytes."
    return Function(
        f"{'square' if is_square else 'product'}_{length}", {"t": Kind.STATE, **operands}, formula, role=Role.PART
    )


def add_row(b: Builder, window: Window, position: int, xs: Sequence[Value], y: Value, carried: Value = 0) -> None:
    """Adds xs * y. The sum must fit the bytes up to the row's top one, which the window does not hold yet.

    A row of even length has room for one more byte at its start, which is `carried`.

    MUL clobbers the carry, so every second product waits in registers for one long addition. Its high byte is below
    255, so meanwhile it can take the carry of the product below it.
    """
    length, waiting = len(xs), {0: carried}
    assert carried == 0 or (length % 2 == 0 and y not in (0, 1))
    if y == 0:
        return
    if y == 1:
        _add_bytes(b, window, position, [*xs, 0])
        return
    if carried == 0 and not any(window.get(position + offset) for offset in range(length)):
        _first_row(b, window, position, xs, y)
        return

    def wait(index: int) -> None:
        waiting[index], waiting[index + 1] = b.multiply(xs[index], y)

    def add_below(index: int, products: Sequence[Value]) -> None:
        """They end at the low byte of the product that waits at `index`."""
        carry = _add_bytes(b, window, position + index + 1 - len(products), products)
        waiting[index + 1], _ = b.add(waiting[index + 1], 0, carry)

    last, tops = 0, range(length - 1, 0, -2)  # the last product is added from where MUL leaves it
    if length % 2 == 0 and length > 2:
        wait(length - 1)
        upper = b.multiply(xs[length - 2], y)
        add_below(length - 1, [*b.multiply(xs[length - 4], y), *upper])
        last, tops = length - 3, range(length - 5, 0, -2)
    for index in tops:
        wait(index)
        add_below(index, b.multiply(xs[index - 1], y))
    if length != 2:
        wait(last)
    _add_bytes(b, window, position, [waiting.get(offset, 0) for offset in range(length + 1)])


def _first_row(b: Builder, window: Window, position: int, xs: Sequence[Value], y: Value) -> None:
    for index in range(0, len(xs), 2):
        window[position + index], window[position + index + 1] = b.multiply(xs[index], y)
    for index in range(1, len(xs), 2):
        if index + 3 == len(xs):
            top = b.multiply(xs[-1], y)
            _add_bytes(b, window, position + index, [*b.multiply(xs[index], y), *top])
            return
        for_the_carry = [0] if index + 1 < len(xs) else []
        _add_bytes(b, window, position + index, [*b.multiply(xs[index], y), *for_the_carry])


def _add_bytes(b: Builder, window: Window, position: int, values: Sequence[Value]) -> Carry | None:
    carry = None
    for at, value in enumerate(values, position):
        window[at], carry = b.add(window.get(at, 0), value, carry)
    return carry


def add_multiple(b: Builder, total: Number, x: Number, constant: int) -> Number:
    """total + x * constant. A run of ones in the constant costs one subtraction, and a byte that is 1 no product."""
    digits, high = recode(constant, 8, 1, signed=True), total.high + x.high * constant
    for position, digit in sorted(digits, key=lambda digit: digit.value < 0):
        if digit < 0:
            total = subtract(b, total, x.shifted(position))
        elif digit == 1:
            total = add(b, total, x.shifted(position))
        else:
            total = Number(_short_rows(b, total, x, position, digit), total.high + (x.high * digit << 8 * position))
    return Number(total, high)


def _short_rows(b: Builder, total: Number, x: Number, position: int, digit: int) -> Iterator[Value]:
    """Each row hands its top byte to the next, so no carry has to outlive a MUL."""
    yield from total.stream(0, position)
    total, start = total.above(position), 0
    top: Value = 0
    while start < x.length:
        width = min(b.chunk + b.chunk % 2, x.length - start)
        width += width % 2 if start else 0
        window, xs = Window(enumerate(total.stream(start, start + width))), [*x.stream(start, start + width)]
        add_row(b, window, 0, xs, digit, top)
        yield from (window[offset] for offset in range(width))
        top, start = window.get(width, 0), start + width
    yield from add(b, total.above(start), Number([top], digit))


def multiply(b: Builder, x: Sequence[Value], y: Sequence[Value], method: Method, addend: Number = ZERO) -> Number:
    high = largest(len(x)) * largest(len(y))
    if method.levels:
        return _plus(b, Number(_karatsuba(b, x, y, method), high), addend, method)
    strips = b.choose(f"{method.path}strips", *(-(-len(x) // most) for most in _MOST_CACHED))
    width = -(-len(x) // strips)
    if addend.length > width:
        return add(b, multiply(b, x, y, method), addend)
    first = Number(_rows(b, x[:width], y, addend), largest(width) * largest(len(y)) + addend.high)
    if strips == 1:
        return first

    def by_strips() -> Iterator[Value]:
        yield from first.stream(0, width)
        yield from multiply(b, x[width:], y, method, first.computed().above(width))

    return Number(by_strips(), high + addend.high)


def _rows(b: Builder, x: Sequence[Value], y: Sequence[Value], addend: Number) -> Iterator[Value]:
    window = dict(enumerate(addend))
    for position, byte in enumerate(y):
        add_row(b, window, position, x, byte)
        yield window.pop(position, 0)
    yield from (window.get(position, 0) for position in range(len(y), len(y) + len(x)))


def _karatsuba(b: Builder, x: Sequence[Value], y: Sequence[Value], method: Method) -> Iterator[Value]:
    """With the halves' products L and H, and U = H + (L div B): x y = (1 + B)((L mod B) + U B) - (x1 - x0)(y1 - y0) B.

    That is the refined, subtractive form, which Hutter and Schwabe (2015) brought to the AVR.
    """
    if method.calls:
        yield from _over_routine(b, x, y, method)
        return
    half, is_square = (len(x) + 1) // 2, x is y

    def of_halves(name: str, u: Sequence[Value], v: Sequence[Value], addend: Number = ZERO) -> Number:
        b.phase(f"{len(x)} bytes: the {name} product")
        if is_square:
            return _plus(b, square(b, u, method.inner(name)), addend, method)
        u, v = (v, u) if b.choose(f"{method.path}{name} swaps", False, True) else (u, v)
        return multiply(b, u, v, method.inner(name), addend)

    @cache
    def difference(name: str) -> tuple[list[Value], Value]:
        z = x if name == "x" else y
        return distance(b, z[half:], z[:half])

    names = "x" if is_square else b.choose(f"{method.path}differences", "xy", "yx")
    low = of_halves("low", x[:half], y[:half])
    yield from low.stream(0, half)
    low.computed()
    for name in b.choose(f"{method.path}early differences", "", *names):
        difference(name)
    upper = of_halves("high", x[half:], y[half:], low.above(half)).computed()
    signs = [difference(name)[1] for name in names]
    subtracts = None if is_square else b.unary(isa.COM, b.xor(*signs))
    middle = of_halves("middle", difference("x")[0], difference("x" if is_square else "y")[0]).computed()
    yield from _upper_quarters(b, Halves(low, upper, middle, subtracts), len(x), method)


def _over_routine(b: Builder, x: Sequence[Value], y: Sequence[Value], method: Method) -> Iterator[Value]:
    half, halves = (len(x) + 1) // 2, by_routine(b, x, y, method.result)
    yield from halves.low.stream(0, half)
    upper = _plus(b, halves.high, halves.low.above(half), method)
    yield from _upper_quarters(b, halves._replace(high=upper), len(x), method)


def _upper_quarters(b: Builder, halves: Halves, length: int, method: Method) -> Iterator[Value]:
    """The high product has taken the top of the low one."""
    half, (low, upper, middle, subtracts) = (length + 1) // 2, halves
    b.phase(f"{length} bytes: the sums")
    chunk = b.choose(f"{method.path}chunk", min(half, method.chunk), half, -(-half // 2))
    rest = _sums(b, low.below(half), upper, middle, subtracts, length, chunk)
    yield from list(rest) if half <= chunk else rest


def _sums(
    b: Builder, low: Number, upper: Number, middle: Number, sign: Value | None, length: int, chunk: int
) -> Iterator[Value]:
    """The product from B up. `middle` is a magnitude. It is subtracted if the mask `sign` is set, or is None.

    Two carries run through the second and third quarters. One ends there, and joins the sign to go through the fourth.
    """
    half = low.length
    u0, u1, m0, m1 = upper.below(half), upper.above(half), middle.below(half), middle.above(half)
    outer = b.subtract if sign is None else b.add
    with_middle = b.subtract if sign is None else with_complement(b, b.add, sign)

    def quarter(operation: ByteOperation, x: Number, y: Number, carry: Carry | None = None) -> Number:
        return ripple(b, operation, x, y, largest(half), carry, chunk)

    @cache
    def excess() -> Number:
        """What the third quarter carries into the fourth, sign-extended."""
        if sign is None:
            return Number.of([b.mask(partial.carry)] * half)
        lowest, carry = b.add(sign, 0, partial.carry)
        return Number.of([lowest, *[b.add(sign, 0, carry)[0]] * half])

    first = quarter(with_middle, low, m0, b.carry_of(sign or 0))
    yield from (second := quarter(b.add, first, u0))
    partial = quarter(b.add, u0, u1, second.carry) if sign is None else quarter(with_middle, u0, m1, second.carry)
    if half <= chunk:  # while the flag still holds the carry
        partial.computed()
        excess()
    yield from (third := quarter(outer, partial, m1 if sign is None else u1, first.carry))
    yield from ripple(b, outer, u1, excess(), largest(2 * length - 3 * half), third.carry, chunk)


def _plus(b: Builder, x: Number, addend: Number, method: Method) -> Number:
    if not addend.high:
        return x
    chunk = b.choose(f"{method.path}addend chunk", method.chunk if method.calls else b.chunk, x.length, addend.length)
    return ripple(b, b.add, x, addend, x.high + addend.high, chunk=chunk)


def by_routine(b: Builder, x: Sequence[Value], y: Sequence[Value], result: Sequence[Place] = ()) -> Halves:
    """The middle product comes first, so that its factors can lie where the high one is to go.

    If the whole product is to be stored as `result`, the low one goes straight there.
    """
    half, factors = (len(x) + 1) // 2, [x] if x is y else [x, y]
    low, high, middle = (places(Buffer(name, 2 * half)) for name in ("low", "high", "middle"))

    def product(name: str, where: Sequence[Place], starts: Sequence[Place], length: int = half) -> Number:
        b.phase(f"{len(x)} bytes: the {name} product")
        b.call(part(half, is_square=x is y), where[0], *starts)
        return Number(b.contents(where[: 2 * half]), largest(length) ** 2)

    def stored(values: Sequence[Value], where: Sequence[Place], index: int) -> Place:
        store(b, where[index * half :][:half], Number.of(values))
        return where[index * half]

    b.phase(f"{len(x)} bytes: the distance between the halves")
    signs, starts = [], []
    for index, z in enumerate(factors):
        magnitude, sign = distance(b, z[half:], z[:half])
        starts.append(stored(magnitude, high, index))
        signs.append(sign)
    subtracts = None if x is y else b.unary(isa.COM, b.xor(*signs))
    of_middle = product("middle", middle, starts)
    if len(x) % 2:  # The high halves are a byte short, so they are copied.
        starts, result = [stored(z[half:], low, index) for index, z in enumerate(factors)], ()
    else:
        starts = [b.in_memory("half", z[half:]) for z in factors]
    of_high = product("high", high, starts, len(x) - half)
    of_low = product("low", result or low, [b.in_memory("half", z[:half]) for z in factors])
    return Halves(of_low, of_high, of_middle, subtracts)


def square(b: Builder, x: Sequence[Value], method: Method) -> Number:
    high = largest(len(x)) ** 2
    if method.levels:
        return Number(_karatsuba(b, x, x, method), high)
    cross = Number(_cross_products(b, x), high // 2)
    diagonal = Number(chain.from_iterable(b.multiply(byte, byte) for byte in x), high)
    return add(b, add(b, cross, cross), diagonal, high)


def _cross_products(b: Builder, x: Sequence[Value]) -> Iterator[Value]:
    window = Window()
    for index, byte in enumerate(x):
        if rest := x[index + 1 :]:
            add_row(b, window, 2 * index + 1, rest, byte)
        yield from (window.pop(2 * index + offset, 0) for offset in (0, 1))
