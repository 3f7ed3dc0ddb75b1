"""Long integers for the builder. A byte is computed when it is first asked for, so one sum can stream into the next."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from fieldgen.backends.avr.builder import Builder, Byte, Carry, Place, Value
from fieldgen.interface.certificates import MASK, Claim, top_word

ByteOperation = Callable[[Value, Value, Carry | None], tuple[Value, Carry | None]]


class Number:
    """From 0 to `high`. Its bytes come lowest first, and those past its length are 0."""

    def __init__(self, source: Iterable[Value], high: int) -> None:
        self.high, self.length = high, (high.bit_length() + 7) // 8
        self.carry: Carry | None = None  # out of the last byte, once that has been computed
        self._source, self._known = iter(source), list[Value]()

    @classmethod
    def of(cls, values: Sequence[Value]) -> "Number":
        return cls(values, largest(len(values)))

    @classmethod
    def constant(cls, value: int) -> "Number":
        return cls(value.to_bytes((value.bit_length() + 7) // 8, "little"), value)

    def __getitem__(self, index: int) -> Value:
        if index >= self.length:
            return 0
        while len(self._known) <= index:
            self._known.append(next(self._source, 0))
        return self._known[index]

    def __iter__(self) -> Iterator[Value]:
        return self.stream(0, self.length)

    def stream(self, start: int, stop: int) -> Iterator[Value]:
        return (self[index] for index in range(start, stop))

    def computed(self) -> "Number":
        self[self.length - 1]
        return self

    def below(self, length: int) -> "Number":
        return Number(self.stream(0, length), min(self.high, largest(length)))

    def above(self, start: int) -> "Number":
        return Number(self.stream(start, self.length), self.high >> 8 * start)

    def shifted(self, length: int) -> "Number":
        return joined(ZERO, length, self)


ZERO = Number((), 0)


def largest(length: int) -> int:
    return (1 << 8 * length) - 1


def certify(byte: Value, claim: Claim | None) -> None:
    """Puts it into the certificate, unless the byte's own bound says as much."""
    if isinstance(byte, Byte) and claim and (claim.has_cases or claim.high < byte.high):
        byte.claim = claim.narrowed(byte.claim)


def joined(low: Number, length: int, top: Number) -> Number:
    def source() -> Iterator[Value]:
        yield from low.stream(0, length)
        yield from top

    return Number(source(), low.high + (top.high << 8 * length))


def ripple(
    b: Builder, operation: ByteOperation, x: Number, y: Number, high: int, carry: Carry | None = None, chunk: int = 0
) -> Number:
    def source(carry: Carry | None) -> Iterator[Value]:
        for start in range(0, result.length, step := chunk or b.chunk):
            stop, done = min(start + step, result.length), []
            for first, second in zip([*x.stream(start, stop)], [*y.stream(start, stop)], strict=True):
                byte, carry = operation(first, second, carry)
                done.append(byte)
            result.carry = carry
            if stop == result.length:
                certify(done[-1], top_word(high, 8))
            yield from done

    result = Number(source(carry), high)
    return result


def add(b: Builder, x: Number, y: Number, high: int | None = None) -> Number:
    """With a lower `high` than the sum can reach, it wraps."""
    return ripple(b, b.add, x, y, x.high + y.high if high is None else high) if y.high else x


def subtract(b: Builder, x: Number, y: Number, high: int | None = None) -> Number:
    return ripple(b, b.subtract, x, y, x.high if high is None else high)


def masked(b: Builder, constant: int, mask: Value) -> Number:
    certify(mask, MASK)
    return Number((b.and_(byte, mask) for byte in Number.constant(constant)), constant)


def with_complement(b: Builder, operation: ByteOperation, mask: Value) -> ByteOperation:
    """Complements the second operand if the mask is set. EOR keeps the carry, so it can stand inside the chain."""
    return lambda x, y, carry: operation(x, b.xor(y, mask), carry)


def distance(b: Builder, x: Sequence[Value], y: Sequence[Value]) -> tuple[list[Value], Value]:
    """|x - y|, and a mask that is set if y is the greater."""
    high = largest(max(len(x), len(y)))
    b.load(x)
    difference = subtract(b, Number.of(x), Number.of(y), high).computed()
    sign, magnitude, borrow = b.mask(difference.carry), [], None
    for byte in difference:
        byte, borrow = b.subtract(b.xor(byte, sign), sign, borrow)
        magnitude.append(byte)
    return magnitude, sign


def store(b: Builder, where: Sequence[Place], x: Number) -> None:
    for index, place in enumerate(where):
        b.store(place, x[index])
