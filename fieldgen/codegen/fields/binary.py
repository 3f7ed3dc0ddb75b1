"""A binary field."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from fieldgen.codegen.builder import Builder
from fieldgen.codegen.field_code import C
from fieldgen.codegen.fields.common import Recipes
from fieldgen.codegen.kernels import elements
from fieldgen.codegen.kernels.binary import comb, holes, karatsuba, linear
from fieldgen.codegen.processor import Processor
from fieldgen.codegen.recipes import binary_programs
from fieldgen.codegen.search import Variant
from fieldgen.codegen.values import Element
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import Goal
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.plan.polynomial import Polynomials

Product = Callable[[Builder, Element, Element], Element]


class Leaves(NamedTuple):
    """The products that Karatsuba's method ends in."""

    method: str
    longest: int  # in words
    cost: Callable[[int], int]  # of that many words, in any unit
    kernels: dict[str, Product]  # by their methods


_HOLES = Leaves(
    "integer products with holes",
    holes.LONGEST,
    lambda words: words * (words + 1),
    {"Karatsuba over integer products with holes": holes.multiply},
)
COMBS = Leaves(
    "Lopez-Dahab combs",
    comb.LONGEST,
    lambda words: words * (words + 4),
    {
        f"Lopez-Dahab comb on a window of registers, {batch} words to a load": partial(comb.multiply, batch=batch)
        for batch in (2, 3)
    },
)
_MOST_ROOT_TERMS = 4


def binary_recipes(
    processor: Processor[C], field: Polynomials, goal: Goal, combs: Leaves = COMBS
) -> Recipes[C, Polynomials]:
    """`combs` serve only where secrets may pick addresses."""
    recipes = Recipes(processor, field, goal)
    recipes.programs(*binary_programs(field, goal))
    recipes.short({fn.TO_BYTES: partial(elements.encode, field=field)})
    recipes.short(
        recipes.bodies(
            {
                fn.ADD: linear.add,
                fn.SUB: linear.add,
                fn.NEG: lambda _, a: a,
                fn.REDUCE: partial(linear.reduced, field=field),
                fn.TRACE: partial(linear.trace, field=field),
            }
        )
    )
    recipes.long({fn.SPLIT: partial(linear.split, field=field)})
    if goal == "size":
        recipes.long({fn.MUL_WIDE: partial(holes.multiply_in_loops, words=field.words)}, _HOLES.method)
        recipes.long({fn.SQR_WIDE: partial(linear.square_in_a_loop, field=field)}, "shuffles")
    else:
        _squares_and_roots(recipes)
        _products(recipes, combs if processor.allows_cache_leaks else _HOLES)
    return recipes


def _squares_and_roots(recipes: Recipes[Any, Polynomials]) -> None:
    field, by_table = recipes.field, recipes.processor.allows_cache_leaks
    square, method = (linear.square_by_table, "a table") if by_table else (linear.square, "shuffles")
    recipes.long({fn.SQR_WIDE: recipes.body(square)}, method)
    fused = recipes.body(lambda b, a: linear.reduced(b, square(b, a), field=field).computed())
    recipes.long({fn.SQR: fused}, f"{method}, fused with the reduction")
    if field.root_of_z.bit_count() <= _MOST_ROOT_TERMS:
        root = recipes.body(partial(linear.root, field=field, by_table=by_table))
        recipes.long({fn.BINARY_SQRT: root}, f"even + odd * sqrt(z), parted by {method}")


def _products(recipes: Recipes[Any, Polynomials], leaves: Leaves) -> None:
    function, words, bits = fn.MUL_WIDE, recipes.field.words, recipes.field.degree
    for level in karatsuba.levels(words, leaves.longest, leaves.cost):
        recipes.programs(level.program(function, leaves.method))
        recipes.long({level.spreading: level.spread, level.gathering: level.gather})
        function, words, bits = karatsuba.shorter_product(level.size), level.size, WORD_BITS * level.size

    def body(kernel: Product, b: Builder) -> None:
        b.store("t", kernel(b, b.operand("a", words, 1 << bits), b.operand("b", words, 1 << bits)))

    recipes.search(function, [Variant(method, partial(body, kernel)) for method, kernel in leaves.kernels.items()])
