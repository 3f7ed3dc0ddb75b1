"""One column of products on the multiplier's MAC.

The first product is a plain multiplication, so no result register is ever written (erratum MPY2). SUMEXT is read
only after those products that the bounds allow to overflow.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder, FirstOperand
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import Immediate, Operand, Register, Word
from fieldgen.backends.msp430.kernels.accumulator import Accumulator, Row
from fieldgen.backends.msp430.kernels.terms import Product
from fieldgen.backends.msp430.kernels.word_products import word_product
from fieldgen.backends.msp430.kernels.words import Number, weight, words_for
from fieldgen.backends.msp430.multiplier import ACCUMULATE, MULTIPLY, RESULT, START, SUMEXT
from fieldgen.backends.msp430.timing import total_cycles
from fieldgen.interface.certificates import RESIDUE
from fieldgen.plan.interval import ZERO

# What a column takes with interrupts masked, in cycles and roughly.
_OVERHEAD, _PER_PRODUCT = 66, {16: 15, 32: 28}


def add_products(b: Builder, sum: Accumulator, products: Sequence[Product], offset: int) -> None:
    """The products share one factor, `times`."""
    if not b.chip.multiplier_bits:
        for product in products:
            row, count = [*[None] * offset, *word_product(b, *product.x.words, *product.y.words)], abs(product.times)
            sum.add(*[row] * count, total=product.values.scaled(count * weight(offset)), subtract=product.times < 0)
        return
    columns = -(-len(products) // (b.longest_run or longest_column(b.chip) or len(products)))
    for start, stop in pairwise(len(products) * index // columns for index in range(columns + 1)):
        if not _may_keep_operand(b, stop - start):
            b.first_operand = None
        _add_column(b, sum, products[start:stop], offset)


def lone_product(b: Builder, product: Product) -> list[Operand]:
    """Its words, which the next product overwrites."""
    if not b.chip.multiplier_bits:
        return [*word_product(b, *product.x.words, *product.y.words)]
    if not _may_keep_operand(b, 1):
        b.first_operand = None
    length = max(len(product.x), len(product.y))
    b.copy(start := _load_first_operand(b, product, length, MULTIPLY), START[len(start)])
    return [*RESULT[length][: words_for(product.values)]]


def longest_column(chip: Chip) -> int | None:
    """The most products that unrolled code should sum in the multiplier."""
    return chip.max_masked and (chip.max_masked - _OVERHEAD) // _PER_PRODUCT[chip.multiplier_bits]


def _may_keep_operand(b: Builder, products: int) -> bool:
    """Interrupts must stay masked between columns that share a first operand, which the limit may not allow."""
    if not b.chip.max_masked:
        return True
    so_far = total_cycles(b.code[b.held_since :], b.chip.core)
    return not b.longest_run and so_far + products * _PER_PRODUCT[b.chip.multiplier_bits] <= b.chip.max_masked // 2


def _add_column(b: Builder, sum: Accumulator, products: Sequence[Product], offset: int) -> None:
    length = max(max(len(product.x), len(product.y)) for product in products)
    result = RESULT[length]
    capacity = weight(len(result))
    products = _small_first(products, capacity)

    total, carries, overflowed = ZERO, None, False
    for index, product in enumerate(products):
        start = _load_first_operand(b, product, length, ACCUMULATE if index else MULTIPLY)
        if overflowed:  # read here, where it needs no wait of its own
            carries = _count_carry(b, carries)
        b.copy(start, START[len(start)])
        total = total.plus(product.values)
        overflowed = total.high >= capacity

    row = [*result, SUMEXT][: words_for(total)]
    times, below = products[0].times, [None] * offset
    rows: list[Row]
    if times == 2:
        words = [b.load(word) for word in row[: len(result)]]
        if overflowed:
            words.append(_count_carry(b, carries))
        words += [b.load(0) for _ in range(words_for(total.scaled(2)) - len(words))]
        b.double(words)
        rows = [[*below, *words]]
    else:
        rows = [[*below, *[None] * len(result), carries], [*below, *row]]
    sum.add(*rows, total=total.scaled(abs(times) * weight(offset)), subtract=times < 0)


def low_product(b: Builder, factor: int, words: Sequence[Operand]) -> list[Operand]:
    """factor * words, cut to as many words."""
    sum = Accumulator(b)
    add_products(b, sum, [Product(Number.constant(factor), Number.of(words), 1)], 0)
    b.claim((low := sum.take(len(words)))[-1], RESIDUE)
    return low


def _load_first_operand(b: Builder, product: Product, length: int, mode: dict[int, tuple[Word, ...]]) -> list[Operand]:
    """Returns the second operand, whose writing starts the multiplication."""
    first, second = list(product.x.words), list(product.y.words)
    if len(first) > len(second) or b.first_operand == (mode[len(second)], product.y.words):
        first, second = second, first
    if len(second) < length:
        second.append(Immediate(0))  # a 16 x 16 product would not carry into RES2
    wanted = FirstOperand(mode[len(first)], tuple(first))
    if b.first_operand != wanted:
        if mode is MULTIPLY:
            b.held_since = len(b.code)
        b.copy(first, wanted.ports)
        b.first_operand = wanted
    return second


def _count_carry(b: Builder, carries: Register | None) -> Register:
    if carries is None:
        return b.load(SUMEXT)
    b.emit(isa.ADD, SUMEXT, carries)
    return carries


def _small_first(products: Sequence[Product], capacity: int) -> list[Product]:
    """Products whose sum cannot overflow come first, since their carries need not be read."""
    by_size = sorted(range(len(products)), key=lambda index: products[index].values.high)
    running = accumulate(products[index].values.high for index in by_size)
    small = {index for index, total in zip(by_size, running, strict=True) if total < capacity}
    if len(small) < 2:
        return list(products)
    return [products[index] for index in sorted(range(len(products)), key=lambda index: index not in small)]
