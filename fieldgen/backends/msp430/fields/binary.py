"""A binary field, for speed."""

from collections.abc import Callable, Sequence
from functools import partial

from fieldgen.backends.msp430.builder import Builder, Kernel
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.fields.code import FieldCode, Recipes, unrolled_basics
from fieldgen.backends.msp430.isa import WORD_BITS
from fieldgen.backends.msp430.kernels import elements
from fieldgen.backends.msp430.kernels.binary import linear, masked, product
from fieldgen.backends.msp430.kernels.binary.product import WIDEST_BLOCK, Method
from fieldgen.backends.msp430.kernels.words import element
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import binary_programs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan import conversions
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Program

_WIDE_PREPARED = Function(
    "mul_wide_prepared",
    {"t": Kind.WIDE_OUT, "a": Kind.IN, "table": Kind.TABLE},
    "t = a * b, not yet reduced, for the b that the table was prepared from.",
    role=Role.PART,
)
_HALF_PREPARED = Function(
    "mul_half_prepared",
    {"t": Kind.WORDS_OUT, "a": Kind.WORDS_IN, "table": Kind.TABLE},
    "t = a * b, for an a of half an element's words.",
    role=Role.PART,
)
_UPPER_HALF = Function(
    "upper_half", {"out": Kind.WORDS_OUT, "a": Kind.IN}, "out = the upper half of a's words.", role=Role.PART
)
_ADD_UPPER = Function(
    "add_upper_product",
    {"t": Kind.WORDS_OUT, "upper": Kind.WORDS_IN},
    "t = the whole product, from those of the lower half in t and of the upper half.",
    role=Role.PART,
)
# A product by a table takes 16 bytes times the words squared. Past this, a curve would not link within 64 KiB.
_MOST_WORDS_AT_ONCE = 32
_MOST_SEPARATE_BITS = 6  # in the top word of a masked product
_SHORTEST_LEAF_WORDS = 9  # for Karatsuba
# Multiplying by sqrt(z) row by row beats fe_mul however many terms it has, but takes some 3 bytes per word and term.
_MOST_ROOT_WORDS = 700


def generate(exponents: tuple[int, ...], chip: Chip, needs: Needs) -> FieldCode:
    field = Polynomials(exponents, WORD_BITS)
    recipes = unrolled_basics(field, chip)
    recipes.programs(*binary_programs(field, "speed"))
    recipes.kernels({fn.ADD: linear.add, fn.SUB: linear.add, fn.NEG: elements.copy}, field=field)
    recipes.kernels({fn.SQR_WIDE: linear.square_wide, fn.SPLIT: linear.split, fn.TRACE: linear.trace}, field=field)
    recipes.kernels({fn.TO_BYTES: elements.encode, fn.PREPARE: product.prepare}, field=field)
    recipes.variants(fn.MUL_WIDE, _products(field) if chip.indexes_constants else _masked_products(field))
    recipes.variants(fn.REDUCE, _in_blocks("shifted rows", linear.reduce, field))
    spreading = "a table" if chip.indexes_constants else "shifts and masks"
    squarings = _in_blocks(f"{spreading}, fused with shifted rows", linear.square, field)
    squarings["tables of folded squares"] = partial(linear.square_by_folded_tables, field=field, width=4)
    recipes.variants(fn.SQR, squarings)
    if field.root_of_z.bit_count() * field.words // 2 <= _MOST_ROOT_WORDS:
        recipes.variants(fn.BINARY_SQRT, _in_blocks("even + odd * sqrt(z), by shifted rows", linear.root, field))
    if needs.kept_tables and chip.indexes_constants:
        _with_separate_table(recipes, field)
    return recipes.field_code(field)


def _with_separate_table(recipes: Recipes, field: Polynomials) -> None:
    """fe_mul calls both the preparing and the product, so that whatever tests and proves it covers them."""
    if field.words <= _MOST_WORDS_AT_ONCE:
        recipes.variants(_WIDE_PREPARED, _products_by_table(field, field.words))
    else:
        _in_halves(recipes, field)
    for function, by_table in ((fn.MUL, fn.MUL_PREPARED), (fn.MUL_WIDE, _WIDE_PREPARED)):
        out, x, y = (whole := Program(function, "prepares a table, and multiplies by it")).parameters
        whole.call(fn.PREPARE, table := whole.local("table", fn.multiples_words(field.words)), y)
        whole.call(by_table, out, x, table)
        recipes.programs(whole)
    recipes.programs(conversions.product_then_reduction(field, fn.MUL_PREPARED, _WIDE_PREPARED))


def _products_by_table(field: Polynomials, factor_words: int) -> dict[str, Kernel]:
    multiply = partial(product.multiply_prepared, field=field, factor_words=factor_words)
    return {str(Method(width=width)): partial(multiply, width=width) for width in (WIDEST_BLOCK - 2, WIDEST_BLOCK - 1)}


def _in_halves(recipes: Recipes, field: Polynomials) -> None:
    half = -(-field.words // 2)
    recipes.variants(_HALF_PREPARED, _products_by_table(field, half))
    recipes.kernels({_UPPER_HALF: product.upper_half, _ADD_UPPER: product.add_upper_product}, field=field, half=half)
    t, a, table = (program := Program(_WIDE_PREPARED, "one routine for each half of a")).parameters
    factor, upper = program.local("factor", half), program.local("upper", field.words + half)
    program.call(_HALF_PREPARED, t, a, table)
    program.call(_UPPER_HALF, factor, a)
    program.call(_HALF_PREPARED, upper, factor, table)
    program.call(_ADD_UPPER, t, upper)
    recipes.programs(program)


def _products(field: Polynomials) -> dict[str, Kernel]:
    def write(method: Method, b: Builder) -> None:
        x, y = (element(b, name, field) for name in "ab")
        product.multiply(b, b.array("t", 2 * field.words), x, y, method)

    methods = [Method(width=WIDEST_BLOCK - 1), Method(), Method(tables=2), Method(width=None)]
    methods += [Method(levels) for levels in (1, 2) if field.words >> levels >= _SHORTEST_LEAF_WORDS]
    return {str(method): partial(write, method) for method in methods}


def _masked_products(field: Polynomials) -> dict[str, Kernel]:
    method = "Karatsuba over masked products of words"
    kernels: dict[str, Kernel] = {method: partial(masked.multiply, field=field)}
    if 0 < field.degree % WORD_BITS <= _MOST_SEPARATE_BITS:
        method += ", and rows for the top bits"
        kernels |= _in_blocks(method, masked.multiply_with_separate_top, field, widths=(2, 3, 4))
    return kernels


def _in_blocks(
    method: str, write: Callable[..., None], field: Polynomials, widths: Sequence[int] = (4, 6, 8)
) -> dict[str, Kernel]:
    """Narrow blocks shift more words in all, and leave more registers to cache rows."""
    return {f"{method} in blocks of {width} words": partial(write, field=field, width=width) for width in widths}
