"""What is linear in a binary field, unrolled: reduction, squaring, the root and the trace."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from typing import NamedTuple

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.builder import Builder, Value
from fieldgen.backends.avr.routine import Page
from fieldgen.interface.functions import Status
from fieldgen.plan.polynomial import Polynomials, spread

Source = Callable[[int], Value]  # a polynomial's bytes, computed as they are asked for

_SPREAD = Page.of("spread", (spread(index % 16) for index in range(isa.PAGE)))
_SHUFFLE = Page.of("shuffle", (spread(index % 16) | spread(index // 16) << 1 for index in range(isa.PAGE)))


class Fold(NamedTuple):
    """A byte times a factor, which stands for one or more terms of the modulus."""

    position: int
    factor: int
    start: int  # where the low half goes
    targets: dict[int, int]  # the halves' positions, with the bits that they may set


def reduced(b: Builder, field: Polynomials, source: Source, possible: Sequence[int], lanes: int = 1) -> Source:
    """`possible` has each byte's bits that may be set. A byte is folded once one that it lands on is asked for."""
    masks, sums = defaultdict(int, enumerate(possible)), dict[int, Value]()
    pending: dict[int, list[Fold]] = defaultdict(list)  # by target
    for position in reversed(range(len(possible))):
        for fold in folds(field, position, masks[position] & ~kept_bits(field, position, lanes), lanes):
            for target, bits in fold.targets.items():
                masks[target] |= bits
                pending[target].append(fold)

    def so_far(position: int) -> Value:
        return sums[position] if position in sums else source(position)

    @cache
    def parts(position: int) -> tuple[Value, Value]:
        """Below the degree, and from it up."""
        while pending[position]:
            fold = pending[position][0]
            byte, before = parts(fold.position)[1], {target: so_far(target) for target in fold.targets}
            halves = b.multiply(byte, fold.factor)
            for target, value in before.items():
                sums[target] = b.xor(value, halves[0 if target == fold.start else 1])
                pending[target].remove(fold)
        total, kept = so_far(position), kept_bits(field, position, lanes)
        if not masks[position] & ~kept:
            return total, 0
        return (low := b.and_(total, kept)), b.xor(total, low)

    return lambda position: parts(position)[0]


def store(b: Builder, name: str, source: Source, order: Sequence[int]) -> None:
    out = b.places(name, len(order))
    for position in order:
        b.store(out[position], source(position))


def kept_bits(field: Polynomials, position: int, lanes: int = 1) -> int:
    """A mask of the bits of that byte that lie below the degree."""
    return sum(1 << bit for bit in range(8) if _lowest_exponent(position, lanes) + lanes * bit < field.degree)


def folds(field: Polynomials, position: int, bits: int, lanes: int = 1) -> Iterator[Fold]:
    """The folds that reduce these bits of a byte."""
    exponents = [_lowest_exponent(position, lanes) - field.degree + term for term in field.exponents[1:]]
    for lane in range(lanes if bits else 0):
        for start, factor in _factors([e // lanes for e in exponents if e % lanes == lane], bits):
            halves = {(start + half) * lanes + lane: bits * factor >> 8 * half & 0xFF for half in (1, 0)}
            yield Fold(position, factor, start * lanes + lane, {at: mask for at, mask in halves.items() if mask})


def _lowest_exponent(position: int, lanes: int) -> int:
    """With two lanes, a byte of even coefficients and one of odd coefficients take turns."""
    return position // lanes * 8 * lanes + position % lanes


def _factors(shifts: Sequence[int], bits: int) -> list[tuple[int, int]]:
    """A byte's shifts as products, each with its position. Shifts that cannot overlap share one."""
    found: list[tuple[int, int]] = []
    for shift in shifts:
        start, factor = shift // 8, 1 << shift % 8
        if found and found[-1][0] == start and not bits * found[-1][1] & bits * factor:
            factor |= found.pop()[1]
        found.append((start, factor))
    return found


def squared(b: Builder, x: Sequence[Value]) -> Source:
    """Both bytes of a square come from one table, with a SWAP between."""

    @cache
    def halves(index: int) -> tuple[Value, Value]:
        return b.look_up(_SPREAD, x[index]), b.look_up(_SPREAD, b.unary(isa.SWAP, x[index]))

    return lambda position: halves(position // 2)[position % 2]


def square_wide(b: Builder, field: Polynomials) -> None:
    store(b, "t", squared(b, b.operand("a", field.words)), range(2 * field.words))


def square(b: Builder, field: Polynomials, order: Sequence[int]) -> None:
    source = squared(b, b.operand("a", field.words))
    store(b, "r", reduced(b, field, source, _bytes(spread(field.order - 1))), order)


def square_in_lanes(b: Builder, field: Polynomials, order: Sequence[int]) -> None:
    """A square's even coefficients are the operand, so it is reduced unspread. One lookup then shuffles out a byte."""
    x, masks = b.operand("a", field.words), [mask for bits in _bytes(field.order - 1) for mask in (bits, 0)]
    lanes = reduced(b, field, lambda position: 0 if position % 2 else x[position // 2], masks, 2)

    @cache
    def exchange(pair: int) -> tuple[Value, Value]:
        """The low nibbles of both lanes, and what turns them into the high ones, in reverse."""
        even, odd = lanes(2 * pair), lanes(2 * pair + 1)
        difference = b.xor(odd and b.unary(isa.SWAP, odd), even)
        return b.xor(b.and_(difference, 0xF0), even), difference

    def byte(position: int) -> Value:
        low, difference = exchange(position // 2)
        return b.look_up(_SHUFFLE, b.unary(isa.SWAP, b.xor(low, difference)) if position % 2 else low)

    store(b, "r", byte, order)


def reduce_wide(b: Builder, field: Polynomials, source: Source, order: Sequence[int]) -> None:
    store(b, "r", reduced(b, field, source, _bytes((1 << 2 * field.degree - 1) - 1)), order)


def reduce_operand(b: Builder, field: Polynomials, order: Sequence[int]) -> None:
    reduce_wide(b, field, b.operand("t", 2 * field.words).__getitem__, order)


def _bytes(bits: int) -> bytes:
    return bits.to_bytes((bits.bit_length() + 7) // 8, "little")


def root(b: Builder, field: Polynomials, order: Sequence[int]) -> None:
    """even + odd * sqrt(z). BST and BLD separate the bits, so there is no table."""
    x, total, possible = b.operand("a", field.words), defaultdict[int, Value](int), 0
    shifts = [shift for shift in reversed(range(field.degree)) if field.root_of_z >> shift & 1]
    for position in range(-(-field.words // 2)):
        for parity, its_shifts in enumerate(([0], shifts)):
            exponents = range(16 * position + parity, min(16 * position + 16, field.degree), 2)
            byte: Value = 0
            for bit, exponent in enumerate(exponents):
                byte = b.copy_bit(byte, bit, x[exponent // 8], exponent % 8)
            for start, factor in _factors(its_shifts, bits := (1 << len(exponents)) - 1):
                possible |= bits * factor << 8 * (position + start)
                for offset, half in enumerate(b.multiply(byte, factor)):
                    if bits * factor >> 8 * offset & 0xFF:
                        total[position + start + offset] = b.xor(total[position + start + offset], half)
    store(b, "r", reduced(b, field, total.__getitem__, _bytes(possible)), order)
    b.set_result(int(Status.OK))


def trace(b: Builder, field: Polynomials) -> None:
    masks = field.trace_mask.to_bytes(field.words, "little")
    total = reduce(b.xor, (b.and_(byte, mask) for byte, mask in zip(b.operand("a", field.words), masks, strict=True)))
    total = b.xor(total, b.unary(isa.SWAP, total))
    total = b.xor(total, b.unary(isa.LSR, b.unary(isa.LSR, total)))
    b.set_result(b.and_(b.xor(total, b.unary(isa.LSR, total)), 1))
