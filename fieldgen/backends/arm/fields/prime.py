"""A prime field."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.fields.recipes import FieldCode, Recipes, basics
from fieldgen.backends.arm.kernels import divsteps, elements, folding, looped, montgomery, numbers
from fieldgen.backends.arm.kernels.elements import element
from fieldgen.backends.arm.search import Variant, short_variants
from fieldgen.backends.arm.values import Word
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import folding_or_montgomery, square_by_product, trimmed_programs
from fieldgen.interface import functions as fn
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.plan import conversions, inversion, roots
from fieldgen.plan.digits import recode
from fieldgen.plan.representation import (
    Folding,
    LoopedMontgomery,
    Montgomery,
    PseudoMersenne,
    Representation,
)

Product = Callable[[Builder], Iterable[Word]]
Reduction = Callable[[Builder, Iterable[Word]], Iterable[Word]]

_MOST_FOLDED_DIGITS, _MOST_SPARSE_DIGITS = 2, 4  # each needs a register for its carry


def generate(prime: int, chip: Chip, needs: Needs) -> FieldCode:
    goal = needs.goal
    field = LoopedMontgomery(prime, WORD_BITS) if goal == "size" else _representation(prime, needs.wide_sums)
    recipes, plan = basics(chip, field, goal), inversion.Divsteps(field)
    recipes.programs(conversions.to_bytes(field), inversion.inversion(field), roots.square_root(field))
    recipes.short(
        {
            fn.ENCODE: partial(elements.encode, field=field),
            fn.CANONICAL: partial(montgomery.canonical, field=field),
            fn.LOW_BIT: elements.low_bit,
            fn.ROOT_RESULT: partial(elements.root_result, field=field),
        }
    )
    recipes.long(
        {
            fn.GCD_START: partial(divsteps.start, plan=plan),
            fn.GCD_STEPS: partial(divsteps.steps, plan=plan),
            fn.GCD_EXACT_ROW: partial(divsteps.apply_row, plan=plan, modular=False),
            fn.GCD_MODULAR_ROW: partial(divsteps.apply_row, plan=plan, modular=True),
            fn.GCD_RESULT: partial(divsteps.result, plan=plan),
        }
    )
    if goal == "speed":
        recipes.short({fn.HALF: partial(montgomery.half, field=field)})
    if isinstance(field, Folding):
        _folded(recipes, field)
    else:
        assert isinstance(field, Montgomery)
        _in_montgomerys_form(recipes, field)
    if needs.trimmed:
        recipes.programs(*trimmed_programs(field))
    return recipes.field_code(field)


def _representation(prime: int, is_lazy: bool) -> Representation:
    """Solinas's reduction is left out: Montgomery's takes fewer additions for those primes, on words this long."""

    def folds_quickly(field: PseudoMersenne) -> bool:
        return len(recode(field.fold_factor, WORD_BITS, 1)) <= _MOST_FOLDED_DIGITS

    return folding_or_montgomery(prime, WORD_BITS, folds_quickly, is_lazy=is_lazy)


def _folded(recipes: Recipes, field: Folding) -> None:
    orders = {"folding": False} | ({"folding, top word first": True} if field.k % WORD_BITS else {})
    sums = {method: partial(folding.add, field=field, top_first=flag) for method, flag in orders.items()}
    recipes.search(fn.ADD, [variant for method, write in sums.items() for variant in short_variants(write, method)])
    recipes.short({f: partial(folding.subtract, field=field, negates=f is fn.NEG) for f in (fn.SUB, fn.NEG)})
    recipes.long({fn.MUL_SMALL: partial(folding.scale, field=field)})
    _unrolled(recipes, field, {name: partial(folding.reduced, field=field, top_first=f) for name, f in orders.items()})


def _in_montgomerys_form(recipes: Recipes, field: Montgomery) -> None:
    recipes.programs(conversions.from_bytes(field), conversions.small_product(field))
    recipes.short(
        {
            conversions.FROM_INTEGER: lambda b: b.store("r", [b.arguments["k"], *[0] * (field.words - 1)]),
            fn.ADD: partial(montgomery.add, field=field),
            fn.SUB: partial(montgomery.subtract, field=field),
            fn.NEG: partial(montgomery.negate, field=field),
            fn.ADD_WIDE: partial(montgomery.wide_sum, field=field, subtracts=False),
            fn.SUB_WIDE: partial(montgomery.wide_sum, field=field, subtracts=True),
        }
    )
    if isinstance(field, LoopedMontgomery):
        recipes.long(dict.fromkeys((fn.MUL_WIDE, fn.SQR_WIDE), partial(looped.multiply, field=field)), "rows in a loop")
        recipes.long({fn.REDUCE: partial(looped.reduce, field=field)}, "rows in a loop")
        recipes.programs(square_by_product())
        return
    reductions: dict[str, Reduction] = {
        f"Montgomery's, {width} words at a time": partial(montgomery.reduced_in_blocks, field=field, width=width)
        for width in _widths(recipes.chip, field)
    }
    if len(montgomery.sparse_digits(field)) <= _MOST_SPARSE_DIGITS:
        by_columns = partial(montgomery.reduced_by_columns, field=field)
        reductions = {"Montgomery's by columns": by_columns}
        reductions["Montgomery's by columns, after the product"] = lambda b, t: by_columns(b, list(t))
    _unrolled(recipes, field, reductions)


def _widths(chip: Chip, field: Representation) -> list[int]:
    """How many words of an operand may stay in registers."""
    widths = range(2, 7) if chip.searches_long else (3, 4, 5) if chip.is_v7 else (2, 3, 4)
    return sorted({min(width, field.words) for width in widths})


def _unrolled(recipes: Recipes, field: Representation, reductions: dict[str, Reduction]) -> None:
    def product(b: Builder, width: int) -> Iterator[Word]:
        return numbers.product(b, element(b, "a", field), element(b, "b", field), width)

    def square(b: Builder, width: int) -> Iterator[Word]:
        return numbers.square(b, element(b, "a", field), width)

    def stored(name: str, source: Product, reduction: Reduction | None, b: Builder) -> None:
        b.store(name, reduction(b, source(b)) if reduction else source(b))

    def wide(b: Builder) -> Iterable[Word]:
        return b.operand("t", 2 * field.words, field.wide.high + 1)

    recipes.search(fn.REDUCE, [Variant(name, partial(stored, "r", wide, way)) for name, way in reductions.items()])
    for function, unreduced, kernel in ((fn.MUL, fn.MUL_WIDE, product), (fn.SQR, fn.SQR_WIDE, square)):
        products = {f"{w} cached words": partial(kernel, width=w) for w in _widths(recipes.chip, field)}
        recipes.search(unreduced, [Variant(name, partial(stored, "t", way, None)) for name, way in products.items()])
        fused = [
            Variant(f"{first}, fused with {second}", partial(stored, "r", source, reduction))
            for first, source in products.items()
            for second, reduction in reductions.items()
        ]
        recipes.search(function, fused)
