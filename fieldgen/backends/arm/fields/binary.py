"""A binary field."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product

from fieldgen.backends.arm.builder import Builder
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.fields.recipes import FieldCode, Recipes, basics
from fieldgen.backends.arm.kernels import elements
from fieldgen.backends.arm.kernels.binary import comb, holes, karatsuba, limbs, linear, neon
from fieldgen.backends.arm.search import Kernel, Variant
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import binary_programs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.machine.load_store import WORD_BITS
from fieldgen.plan import powers
from fieldgen.plan.polynomial import Polynomials

_ROW_LIMBS = (3, 4, 5)  # fewer do not pay, and more do not fit the registers
_MOST_ROOT_TERMS = 4
_LEAST_NEON_GAP = 32  # below the top term; each fold takes only that many bits off


def generate(exponents: tuple[int, ...], chip: Chip, needs: Needs) -> FieldCode:
    goal = needs.goal
    uses_neon = chip.vectors == "neon" and goal == "speed"
    field = (neon.WholeLimbs if uses_neon else Polynomials)(exponents, WORD_BITS)
    recipes = basics(chip, field, goal)
    recipes.programs(*binary_programs(field, goal))
    recipes.short(
        {
            fn.TO_BYTES: partial(elements.encode, field=field),
            **dict.fromkeys((fn.ADD, fn.SUB), partial(linear.add, field=field)),
            fn.NEG: lambda b: b.store("r", b.operand("a", field.words)),
            fn.REDUCE: lambda b: b.store("r", linear.reduced(b, linear.wide(b, field), field)),
            fn.TRACE: partial(linear.trace, field=field),
        }
    )
    recipes.long({fn.SPLIT: partial(linear.split, field=field)})
    if goal == "size":
        recipes.long({fn.MUL_WIDE: partial(holes.multiply_in_loops, words=field.words)}, "integer products with holes")
        recipes.long({fn.SQR_WIDE: partial(linear.square_in_a_loop, field=field)}, "shuffles")
        return recipes.field_code(field)
    _squares_and_roots(recipes, field)
    if uses_neon:
        _on_neon(recipes, field, can_reduce=field.degree - exponents[1] >= _LEAST_NEON_GAP)
    else:
        _products(recipes, field)
    return recipes.field_code(field)


def _squares_and_roots(recipes: Recipes, field: Polynomials) -> None:
    by_table = recipes.chip.allows_cache_leaks
    square = partial(linear.square_by_table if by_table else linear.square, field=field)
    method = "a table" if by_table else "shuffles"
    recipes.long({fn.SQR_WIDE: lambda b: b.store("t", square(b).words(2 * field.words))}, method)
    fused = f"{method}, fused with the reduction"
    recipes.long({fn.SQR: lambda b: b.store("r", list(linear.reduced(b, square(b), field)))}, fused)
    if field.root_of_z.bit_count() <= _MOST_ROOT_TERMS:
        root = partial(linear.root, field=field, by_table=by_table)
        recipes.long({fn.BINARY_SQRT: root}, f"even + odd * sqrt(z), parted by {method}")


def _products(recipes: Recipes, field: Polynomials) -> None:
    chip, function, words, bits = recipes.chip, fn.MUL_WIDE, field.words, field.degree
    if chip.allows_cache_leaks:
        method, plan = "Lopez-Dahab combs", karatsuba.levels(words, comb.LONGEST[chip.vectors], lambda n: n * (n + 4))
    else:
        method, plan = "integer products with holes", karatsuba.levels(words, holes.LONGEST, lambda n: n * (n + 1))
    for level in plan:
        recipes.programs(level.program(function, method))
        recipes.long({level.spreading: level.spread, level.gathering: level.gather})
        function, words, bits = karatsuba.shorter_product(level.size), level.size, WORD_BITS * level.size
    if not chip.allows_cache_leaks:
        recipes.long({function: partial(holes.multiply, words=words)}, f"Karatsuba over {method}")
    elif chip.vectors == "wmmx":
        recipes.long({function: partial(comb.multiply_in_wmmx, bits=bits, words=words)}, "Lopez-Dahab comb on 64 bits")
    else:
        kernel = partial(comb.multiply, bits=bits, words=words)
        names = {batch: f"Lopez-Dahab comb on a window of registers, {batch} words to a load" for batch in (2, 3)}
        recipes.search(function, [Variant(name, partial(kernel, batch=batch)) for batch, name in names.items()])


def _on_neon(recipes: Recipes, field: Polynomials, *, can_reduce: bool) -> None:
    def search(function: Function, kernels: Mapping[str, Kernel]) -> None:
        recipes.search(function, [Variant(method, kernel, field.words) for method, kernel in kernels.items()])

    def stored(name: str, source: Callable[[Builder], limbs.Limbs], step: neon.Step, b: Builder) -> None:
        neon.store(b, name, step(b, source(b)), field)

    def wide(b: Builder) -> limbs.Limbs:
        return limbs.operand(b, "t", limbs.limbs_for(2 * field.degree - 1))

    def after_squaring(reduction: neon.Step, b: Builder, a: limbs.Limbs) -> limbs.Limbs:
        return reduction(b, neon.squared(b, a))

    a, count = partial(neon.element, name="a", field=field), limbs.limbs_for(field.degree)
    products = {"Karatsuba over VMULL on rotated bytes": partial(neon.product, field=field)}
    for size in sorted({-(-count // pieces) for pieces in (1, 2, 3)} & {*_ROW_LIMBS}):
        method = "rows of VMULL" if size == count else f"Karatsuba over rows of VMULL on {size} limbs"
        products[method] = partial(neon.product, field=field, row_limbs=size)
    for function in (fn.ADD, fn.SUB):
        search(function, {"": partial(neon.add, field=field)})
    for function in (fn.CMOV, fn.CSWAP):
        search(function, {"VBIT": partial(neon.select, field=field, swaps=function is fn.CSWAP)})
    search(fn.MUL_WIDE, {name: partial(stored, "t", way, lambda _, t: t) for name, way in products.items()})
    search(fn.SQR_WIDE, {"VMULL": partial(stored, "t", a, neon.squared)})
    if not can_reduce:
        return
    ways = {"shifts": False} | ({"VMULL": True} if field.exponents[1] < 8 else {})
    reductions = {f"reduced by {way}": partial(neon.reduced, field=field, by_vmull=flag) for way, flag in ways.items()}
    squares: dict[str, neon.Step] = {f"VMULL, {name}": partial(after_squaring, way) for name, way in reductions.items()}
    if field.degree > limbs.LIMB_BITS:
        squares["VMULL, after a fold of the operand"] = partial(neon.square_folded_first, field=field)
    search(fn.REDUCE, {name: partial(stored, "r", wide, way) for name, way in reductions.items()})
    pairs = product(products.items(), reductions.items())
    search(fn.MUL, {f"{first}, {then}": partial(stored, "r", source, way) for (first, source), (then, way) in pairs})
    search(fn.SQR, {name: partial(stored, "r", a, way) for name, way in squares.items()})
    search(
        fn.SQUARES, {name: partial(neon.square_repeatedly, field=field, square=way) for name, way in squares.items()}
    )
    recipes.programs(powers.power_step_by_squares())
