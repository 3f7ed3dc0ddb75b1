"""A binary field."""

from collections.abc import Callable
from functools import partial

from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.fields.binary_products import BinaryProducts
from fieldgen.backends.avr.fields.recipes import UNROLLED, FieldCode, Recipes, unrolled
from fieldgen.backends.avr.isa import WORD_BITS
from fieldgen.backends.avr.kernels import elements, linear, looped_binary
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import binary_programs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.plan.polynomial import Polynomials

_MOST_UNROLLED_TERMS = 5


def generate(exponents: tuple[int, ...], chip: Chip, needs: Needs) -> FieldCode:
    field, goal = Polynomials(exponents, WORD_BITS), needs.goal
    recipes = Recipes(chip, field, goal)
    recipes.programs(*binary_programs(field, goal))
    recipes.unrolled({fn.TRACE: lambda b: linear.trace(b, field)})
    recipes.kernels(
        {
            fn.TO_BYTES: lambda a: elements.encode(a, field),
            **dict.fromkeys((fn.ADD, fn.SUB), lambda a: elements.three_operands(a, field.words, a.eor, UNROLLED[goal])),
            fn.NEG: lambda a: elements.copy(a, field),
            fn.MUL_WIDE: lambda a: looped_binary.multiply(a, field),
            fn.SQR_WIDE: lambda a: looped_binary.square(a, field),
            fn.REDUCE: lambda a: looped_binary.reduce(a, field),
            fn.SPLIT: lambda a: looped_binary.split(a, field),
        }
    )
    if goal == "speed":
        _unroll(recipes, field, keeps_tables=needs.kept_tables)
    return recipes.field_code(field)


def _unroll(recipes: Recipes, field: Polynomials, *, keeps_tables: bool) -> None:
    """The unrolled reduction folds each byte once, so it needs a gap of a byte below the top term of the modulus."""
    gap = field.degree - field.exponents[1]
    is_sparse = len(field.exponents) <= _MOST_UNROLLED_TERMS and gap >= WORD_BITS

    def either_way(function: Function, method: str, write: Callable[..., None]) -> None:
        orders = (range(field.words)[::-1], range(field.words))
        writers = [partial(write, field=field, order=order) for order in orders]
        recipes.add(function, partial(unrolled, recipes.chip, function, method, *writers))

    recipes.unrolled({fn.SQR_WIDE: lambda b: linear.square_wide(b, field)}, "a table")
    if is_sparse:
        either_way(fn.REDUCE, "a window of registers", linear.reduce_operand)
        if gap >= 2 * WORD_BITS:
            either_way(fn.SQR, "reduced unspread, then shuffled by a table", linear.square_in_lanes)
        else:
            either_way(fn.SQR, "a table, fused with the reduction", linear.square)
    if is_sparse and field.root_of_z.bit_count() < _MOST_UNROLLED_TERMS:
        either_way(fn.BINARY_SQRT, "even + odd * sqrt(z), with no table", linear.root)
    BinaryProducts(recipes, field).add_all(can_fuse=is_sparse, keeps_tables=keeps_tables)
