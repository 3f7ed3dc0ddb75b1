"""16 x 16 products for the loops: on the multiplier, which may keep a factor or a sum, or else one by one."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from fieldgen.backends.msp430.builder import Builder, Source
from fieldgen.backends.msp430.isa import Operand, Register
from fieldgen.backends.msp430.kernels import word_products
from fieldgen.backends.msp430.multiplier import ACCUMULATE, MULTIPLY, OP2, RESULT

(MPY,), (MAC,) = MULTIPLY[1], ACCUMULATE[1]

Product = Sequence[Operand]  # low word first, and good until the next product starts


def product(b: Builder, x: Source, y: Source) -> Product:
    if not b.chip.multiplier_bits:
        return word_products.word_product(b, x, y)
    b.copy([x, y], [MPY, OP2])
    return RESULT[1]


def isolates_products(b: Builder) -> bool:
    """Whether a loop that is not split into runs must leave nothing in the multiplier between its iterations."""
    return not b.chip.multiplier_bits or bool(b.longest_run)


def times(b: Builder, factor: Source) -> Callable[[Source], Product]:
    """For several products with one factor, and no other between them."""
    if not b.chip.multiplier_bits:
        is_variable = isinstance(factor, Register) and factor.number is None
        kept = factor if is_variable else b.spill("factor", [factor])[0]
        return lambda other: product(b, kept, other)

    def start(other: Source) -> Product:
        b.copy([other], [OP2])
        return RESULT[1]

    b.copy([factor], [MPY])
    return start


def summed(b: Builder, factors: Iterable[tuple[Source, Source]]) -> Iterator[Product]:
    """Terms whose sum is that of the products, modulo two words. A multiplier gives just one."""
    if not b.chip.multiplier_bits:
        yield from (product(b, *pair) for pair in factors)
        return
    for index, pair in enumerate(factors):
        b.copy(pair, [MAC if index else MPY, OP2])
    yield RESULT[1]
