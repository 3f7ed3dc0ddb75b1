"""A binary field, for speed."""

from collections.abc import Callable, Sequence
from functools import partial

from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.fields.code import FieldCode, Recipes, unrolled_basics
from fieldgen.backends.msp430.isa import WORD_BITS, Word
from fieldgen.backends.msp430.kernels import elements
from fieldgen.backends.msp430.kernels.binary import linear, masked
from fieldgen.backends.msp430.kernels.binary.product import WIDEST_BLOCK, Method, multiply, multiply_prepared, prepare
from fieldgen.backends.msp430.kernels.words import Number
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import Variant, cheapest
from fieldgen.backends.msp430.tuning import Tuning
from fieldgen.codegen.field_code import Needs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan import conversions, polynomial, powers
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Program

_WIDE_PREPARED = Function(
    "mul_wide_prepared",
    {"t": Kind.WIDE_OUT, "a": Kind.IN, "table": Kind.TABLE},
    "t = a * b, not yet reduced, for the b that the table was prepared from.",
    role=Role.PART,
)
_BLOCK_WIDTHS = (4, 6, 8)
_MOST_SEPARATE_BITS = 6  # in the top word of a masked product
_SHORTEST_LEAF_WORDS = 9  # for Karatsuba
# Multiplying by sqrt(z) row by row beats fe_mul however many terms it has, but takes some 3 bytes per word and term.
_MOST_ROOT_WORDS = 700


def generate(exponents: tuple[int, ...], chip: Chip, needs: Needs) -> FieldCode:
    field, recipes = Polynomials(exponents, WORD_BITS), Recipes(chip)

    def reduce(b: Builder, width: int) -> None:
        linear.reduce(b, field, b.array("t", 2 * field.words), 2 * field.degree - 1, width)

    recipes.programs(conversions.product_then_reduction(field, fn.MUL, fn.MUL_WIDE), conversions.equal(field))
    recipes.programs(polynomial.inversion(field), polynomial.half_trace(field), powers.power_step())
    recipes.kernels(unrolled_basics(field))
    recipes.kernels(
        {
            fn.TO_BYTES: lambda b: elements.encode(b, field),
            fn.ADD: lambda b: linear.add(b, field),
            fn.SUB: lambda b: linear.add(b, field),
            fn.NEG: lambda b: elements.copy(b, field),
            fn.SQR_WIDE: lambda b: linear.square_wide(b, field),
            fn.SPLIT: lambda b: linear.split(b, field),
            fn.TRACE: lambda b: linear.trace(b, field),
        }
    )
    spreading = "a table" if chip.indexes_constants else "shifts and masks"
    recipes.add(fn.MUL_WIDE, partial(_product if chip.indexes_constants else _masked_product, field, chip))
    squarings = _in_blocks(f"{spreading}, fused with shifted rows", lambda b, width: linear.square(b, field, width))
    squarings.append(Variant("tables of folded squares", lambda b, _: linear.square_by_folded_tables(b, field, 4)))
    recipes.routines(
        cheapest(chip, fn.REDUCE, _in_blocks("shifted rows", reduce)).routine, cheapest(chip, fn.SQR, squarings).routine
    )
    if field.root_of_z.bit_count() * field.words // 2 <= _MOST_ROOT_WORDS:
        method = "even + odd * sqrt(z), by shifted rows"
        roots = _in_blocks(method, lambda b, width: linear.root(b, field, width))
        recipes.routines(cheapest(chip, fn.BINARY_SQRT, roots).routine)
    else:
        recipes.programs(polynomial.root_by_product(field))
    if needs.kept_tables and chip.indexes_constants:
        _with_separate_table(recipes, field)
    return recipes.field_code(field)


def _with_separate_table(recipes: Recipes, field: Polynomials) -> None:
    """fe_mul is made of the two halves, so that whatever tests and proves it covers them."""

    def write(width: int, b: Builder, _: Tuning) -> None:
        x = Number.of(b.array("a", field.words), field.element)
        multiply_prepared(b, b.array("t", 2 * field.words), x, width)

    widths = (WIDEST_BLOCK - 2, WIDEST_BLOCK - 1)
    variants = [Variant(f"López-Dahab with output blocks of {n} words", partial(write, n)) for n in widths]
    recipes.routines(cheapest(recipes.chip, _WIDE_PREPARED, variants).routine)
    recipes.kernels({fn.PREPARE: lambda b: prepare(b, Number.of(b.array("b", field.words), field.element))})
    for function, by_table in ((fn.MUL, fn.MUL_PREPARED), (fn.MUL_WIDE, _WIDE_PREPARED)):
        out, x, y = (whole := Program(function, "prepares a table, and multiplies by it")).parameters
        whole.call(fn.PREPARE, table := whole.local("table", fn.multiples_words(field.words)), y)
        whole.call(by_table, out, x, table)
        recipes.programs(whole)
    recipes.programs(conversions.product_then_reduction(field, fn.MUL_PREPARED, _WIDE_PREPARED))


def _product(field: Polynomials, chip: Chip) -> Routine:
    def write(method: Method, b: Builder, _: Tuning) -> None:
        x, y = (Number.of(b.array(name, field.words), field.element) for name in "ab")
        multiply(b, b.array("t", 2 * field.words), x, y, method)

    methods = [Method(width=WIDEST_BLOCK - 1), Method(), Method(tables=2), Method(width=None)]
    methods += [Method(levels) for levels in (1, 2) if field.words >> levels >= _SHORTEST_LEAF_WORDS]
    return cheapest(chip, fn.MUL_WIDE, [Variant(str(method), partial(write, method)) for method in methods]).routine


def _masked_product(field: Polynomials, chip: Chip) -> Routine:
    method, top_bits = "Karatsuba over masked products of words", field.degree % WORD_BITS

    def operands(b: Builder) -> tuple[list[Word], list[Word], list[Word]]:
        return b.array("t", 2 * field.words), b.array("a", field.words), b.array("b", field.words)

    def with_separate_top(b: Builder, width: int) -> None:
        masked.multiply_with_separate_top(b, *operands(b), top_bits, width)

    rivals = [[Variant(method, lambda b, _: masked.multiply(b, *operands(b)))]]
    if 0 < top_bits <= _MOST_SEPARATE_BITS:
        rivals.append(_in_blocks(f"{method}, and rows for the top bits", with_separate_top, (2, 3, 4)))
    routines = (cheapest(chip, fn.MUL_WIDE, variants).routine for variants in rivals)
    return min(routines, key=lambda routine: masked.cycles(routine, chip))


def _in_blocks(
    method: str, write: Callable[[Builder, int], None], widths: Sequence[int] = _BLOCK_WIDTHS
) -> list[Variant]:
    """Narrow blocks shift more words in all, and leave more registers to cache rows."""

    def with_width(width: int, b: Builder, _: Tuning) -> None:
        write(b, width)

    return [Variant(f"{method} in blocks of {width} words", partial(with_width, width)) for width in widths]
