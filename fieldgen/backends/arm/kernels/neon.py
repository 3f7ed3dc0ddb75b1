"""Binary fields on NEON, after Camara, Gouvea, Lopez and Dahab (2013)."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.kernels import limbs
from fieldgen.backends.arm.kernels.limbs import LIMB_BITS, LIMB_BYTES, Half, Limbs, halves, limbs_for
from fieldgen.codegen.builder import Builder
from fieldgen.codegen.kernels.binary.karatsuba import karatsuba
from fieldgen.codegen.kernels.elements import nonzero_mask
from fieldgen.codegen.kernels.runtime import in_equal_parts, wanted_mask
from fieldgen.codegen.processor import Op
from fieldgen.codegen.values import Value
from fieldgen.machine.load_store import WORD_BYTES, Address
from fieldgen.plan.curves.kernels import Scan
from fieldgen.plan.polynomial import Polynomials

Step = Callable[[Builder, Limbs], Limbs]

_MOST_GATHERED_LIMBS = 20  # that stay in registers while a table passes by


@dataclass(frozen=True)
class WholeLimbs(Polynomials):
    @property
    def words(self) -> int:
        return 2 * limbs_for(self.degree)


def element(b: Builder, name: str, field: Polynomials) -> list[Half]:
    return limbs.operand(b, name, limbs_for(field.degree))


def store(b: Builder, name: str, value: Limbs, field: Polynomials) -> None:
    limbs.store(b, name, value, limbs_for(field.degree) * (2 if name == "t" else 1))


def add(b: Builder, field: Polynomials) -> None:
    store(b, "r", limbs.add(b, element(b, "a", field), element(b, "b", field)), field)


def select(b: Builder, field: Polynomials, *, swaps: bool) -> None:
    first, second, flag = b.arguments
    mask = limbs.vector(b, isa.VDUP, nonzero_mask(b, b.arguments[flag]))
    xs, ys = element(b, first, field), element(b, second, field)
    results: dict[str, list[Half]] = {first: [], second: []} if swaps else {first: []}
    for x, y in zip(xs[::2], ys[::2], strict=True):
        for result, old, new in zip(results.values(), (x, y), (y, x), strict=False):
            b.emit(isa.VBIT, chosen := b.variable(old.whole), new.whole, mask)
            result += halves(chosen)
    for name, result in results.items():
        store(b, name, result, field)


def product(b: Builder, field: Polynomials, row_limbs: int = 0) -> Limbs:
    """Karatsuba's method down to single limbs, or else to products of `row_limbs`, which are done by rows."""
    masks = [(isa.VMOV_MASK, (1 << LIMB_BITS - 16 * distance) - 1) for distance in (1, 2, 3)]
    made = [*limbs.constants(*masks[:2]), *limbs.constants(masks[2])]
    xs, ys = element(b, "a", field), element(b, "b", field)

    def leaf(x: Limbs, y: Limbs) -> Limbs:
        top_bytes = field.byte_length - LIMB_BYTES * (len(ys) - 1) if y[-1] == ys[-1] else LIMB_BYTES
        return _by_rows(b, x, y, top_bytes) if row_limbs else _limb_product(b, made, *x, *y)

    return karatsuba(xs, ys, leaf, partial(limbs.add, b), row_limbs or 1)


def _by_rows(b: Builder, xs: Limbs, ys: Limbs, top_bytes: int) -> Limbs:
    """One byte of each limb of y times all of x, by Horner's rule. Until the end, a lane of 16 bits is one column."""
    columns: dict[int, Value] = {}  # a limb's to each
    length = limbs_for(2 * (LIMB_BITS * (len(ys) - 1) + 8 * top_bytes))
    zero = limbs.constants((isa.VMOV_BYTES, 0), (isa.VMOV_BYTES, 0))[0].whole
    for byte in reversed(range(LIMB_BYTES)):
        for at in reversed(range(min(len(columns) + 1, length) if columns else 0)):
            columns[at] = limbs.vector(
                b, isa.VEXT, columns.get(at - 1, zero), columns.get(at, zero), 2 * LIMB_BYTES - 2
            )
        for place, y in enumerate(ys if byte < top_bytes else ys[:-1]):
            factor = limbs.limb(b, isa.VDUP_BYTE, y, byte)
            for at, x in enumerate(xs, place):
                term = limbs.vector(b, isa.VMULL, x, factor)
                columns[at] = limbs.vector(b, isa.VEOR, columns[at], term) if at in columns else term
    return _from_lanes(b, list(columns.values()), len(columns))


def _from_lanes(b: Builder, lanes: Sequence[Value], count: int) -> Limbs:
    """VUZP parts the low bytes of VMULL's lanes from the high ones, which belong one byte further up."""
    result, last_highs = list[Half | int](), list[Half]()
    for pair in (lanes[start : start + 2] for start in range(0, len(lanes), 2)):
        b.emit(isa.VUZP, *(pair if len(pair) > 1 else halves(pair[0])))
        parted = [half for whole in pair for half in halves(whole)]
        lows, highs, moved = parted[: len(pair)], parted[len(pair) :], limbs.fresh(len(pair))
        for target, high in zip(moved, highs, strict=True):
            if last_highs:
                b.emit(isa.VEXT, target, *last_highs, high, LIMB_BYTES - 1)
            else:
                b.emit(isa.VSHL, target, high, 8)
            last_highs = [high]
        result += limbs.add(b, lows, moved)
    return [*result, limbs.limb(b, isa.VSHR, *last_highs, LIMB_BITS - 8)] if count > len(lanes) else result


def _limb_product(b: Builder, masks: Sequence[Half], x: Half | int, y: Half | int) -> Limbs:
    """VMULL multiplies eight pairs of bytes. With one factor rotated by d bytes, lane i belongs at byte 2 i + d.

    That fails for the top d lanes, whose rotated bytes have wrapped around: they belong a whole limb lower.
    """

    def rotated_product(fixed: Half | int, turned: Half | int, distance: int) -> Value:
        return limbs.vector(b, isa.VMULL, fixed, limbs.limb(b, isa.VEXT, turned, turned, distance))

    total = limbs.vector(b, isa.VMULL, x, y)
    for distance in range(1, LIMB_BYTES // 2 + 1):
        lanes, is_halfway = rotated_product(x, y, distance), 2 * distance == LIMB_BYTES
        if not is_halfway:  # where one rotation already gives both a_i b_j and a_j b_i
            lanes = limbs.vector(b, isa.VEOR, lanes, rotated_product(y, x, distance))
        low, high = halves(lanes)
        b.emit(isa.VEOR, low, low, high)
        if is_halfway:
            b.emit(isa.VMOV_BYTES, high, 0)
        else:
            b.emit(isa.VAND, high, high, masks[distance - 1])
            b.emit(isa.VEOR, low, low, high)
        total = limbs.vector(b, isa.VEOR, total, limbs.vector(b, isa.VEXT, lanes, lanes, 2 * LIMB_BYTES - distance))
    return halves(total)


def squared(b: Builder, a: Limbs) -> Limbs:
    return [half for limb in a for half in (halves(limbs.vector(b, isa.VMULL, limb, limb)) if limb else (0, 0))]


def square_folded_first(b: Builder, a: Limbs, field: Polynomials) -> Limbs:
    """A square times even powers of z is a square too. So the first fold can work on a, which is half as long."""
    m, start = field.degree, LIMB_BITS // 2 * len(a)
    high, exponents = _from_bit(b, a, start, m), [exponent + 2 * start - m for exponent in field.exponents[1:]]
    roots: list[Limbs] = [_below_bit(b, a, start), []]
    for parity, total in enumerate(roots):
        halved = [exponent // 2 for exponent in exponents if exponent % 2 == parity]
        roots[parity] = reduce(
            partial(limbs.add, b), _times_sparse(b, high, m - start, halved) if halved else (), total
        )
    length = max(2 * start, 2 * (m - start) - 1 + exponents[0])
    even, odd = (squared(b, root)[: limbs_for(length)] for root in roots)
    return reduced(b, limbs.add(b, even, limbs.each(b, isa.VSHL, odd, amount=1)), field, length, by_vmull=False)


def square_repeatedly(b: Builder, field: Polynomials, square: Step) -> None:
    a = element(b, "a", field)
    state = [b.variable(limb.whole) for limb in a[::2]]
    current = [half for whole in state for half in halves(whole)][: len(a)]
    with b.loop(b.compute(Op.ADD, b.arguments["count"], 1)):
        for whole, limb in zip(state, limbs.paired(b, square(b, current))[::2], strict=True):
            b.assign(whole, limb.whole)
    store(b, "r", current, field)


def reduced(b: Builder, t: Limbs, field: Polynomials, length: int = 0, *, by_vmull: bool) -> Limbs:
    """Folds until nothing is left above the degree. Shifts take whole limbs first, which need no aligning."""
    m, n, length = field.degree, limbs_for(field.degree), length or 2 * field.degree - 1
    while length > m:
        t, start = t[: limbs_for(length)], LIMB_BITS * n if length > m + LIMB_BITS and not by_vmull else m
        b.phase(f"fold what lies above bit {start}")
        exponents = [exponent + start - m for exponent in field.exponents[1:]]
        high, low = _from_bit(b, t, start, length), _below_bit(b, t, start)
        is_long = length - start > LIMB_BITS
        terms = (_times_byte if by_vmull and is_long else _times_sparse)(b, high, length - start, exponents)
        t, length = reduce(partial(_plus, b), terms, low), max(start, length - start + exponents[0])
    return t[:n]


def _plus(b: Builder, total: Limbs, term: Limbs) -> Limbs:
    (index, limb), *others = ((index, limb) for index, limb in enumerate(term) if isinstance(limb, Half))
    if others or index >= len(total):
        return limbs.add(b, total, term)
    return limbs.changed(b, total, index, (isa.VEOR, limb))


def _from_bit(b: Builder, t: Limbs, start: int, length: int) -> Limbs:
    (first, amount), count = divmod(start, LIMB_BITS), limbs_for(length - start)
    if not amount:
        return limbs.paired(b, t[first:])
    if amount % 8 == 0:
        moved = limbs.fresh(count)
        for target, (limb, *above) in zip(moved, (t[at : at + 2] for at in range(first, first + count)), strict=True):
            b.emit(isa.VEXT if above else isa.VSHR, target, limb, *above, amount // 8 if above else amount)
        return moved
    low = limbs.each(b, isa.VSHR, limbs.paired(b, t[first : first + count]) if count > 1 else [t[first]], amount=amount)
    return limbs.add(b, low, limbs.each(b, isa.VSHL, t[first + 1 : first + 1 + count], amount=LIMB_BITS - amount))


def _below_bit(b: Builder, t: Limbs, end: int) -> Limbs:
    index, kept = divmod(end, LIMB_BITS)
    if not kept:
        return t[:index]
    return limbs.changed(b, t[: index + 1], index, (isa.VSHL, LIMB_BITS - kept), (isa.VSHR, LIMB_BITS - kept))


def _times_sparse(b: Builder, x: Limbs, length: int, exponents: Sequence[int]) -> Iterator[Limbs]:
    """Terms that add up to the product, a q at a time. What goes to the same limbs is summed while it is aligned."""
    for start in range(0, len(x), 2):
        pair, sums = x[start : start + 2], defaultdict[int, Limbs](list)
        for place, amount in (divmod(exponent, LIMB_BITS) for exponent in exponents):
            staying = limbs.each(b, isa.VSHL, pair, amount=amount) if amount else pair
            sums[place] = limbs.add(b, sums[place], staying)
            if amount and limbs_for(length + amount) > start + 1:
                leaving = limbs.each(b, isa.VSHR, pair, amount=LIMB_BITS - amount)
                sums[place + 1] = limbs.add(b, sums[place + 1], leaving)
        for place, total in sorted(sums.items()):
            yield [*[0] * (start + place), *total][: limbs_for(length + exponents[0])]


def _times_byte(b: Builder, x: Limbs, length: int, exponents: Sequence[int]) -> Iterator[Limbs]:
    (factor,) = limbs.constants((isa.VMOV_BYTES, sum(1 << exponent for exponent in exponents)))
    yield _from_lanes(b, [limbs.vector(b, isa.VMULL, limb, factor) for limb in x], limbs_for(length + exponents[0]))


def scan(b: Builder, shape: Scan) -> None:
    """As the shared table scan, for entries of whole limbs."""
    for part in in_equal_parts(shape.words // 2, _MOST_GATHERED_LIMBS):
        entry, countdown = (b.variable(b.arguments[name]) for name in ("table", "index"))
        totals = {start: limbs.vector(b, isa.VMOV_BYTES, 0) for start in part[::2]}
        with b.loop(shape.entries):
            mask = limbs.vector(b, isa.VDUP, wanted_mask(b, countdown))
            row = [
                Value("q", location=Address(entry, LIMB_BYTES * start), size=LIMB_BYTES * min(part.stop - start, 2))
                for start in totals
            ]
            for index, (total, pair) in enumerate(zip(totals.values(), row, strict=True)):
                if index % b.chunk == 0:
                    b.fetch(row[index : index + b.chunk])
                b.emit(isa.VBIT, total, pair, mask)
            b.update(entry, Op.ADD, WORD_BYTES * shape.words)
        for index, limb in zip(part, (half for whole in totals.values() for half in halves(whole)), strict=False):
            b.emit(isa.VSTR, limb, Address(b.arguments["entry"], LIMB_BYTES * index))
