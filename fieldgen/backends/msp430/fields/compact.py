"""Fields for size: looped routines that all sets share, and for each set a descriptor and short calls."""

from functools import partial

from fieldgen.backends.msp430.calls import forward
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.fields.code import FieldCode, Recipes
from fieldgen.backends.msp430.fields.inversion import add_double_rounds, add_modular_loops
from fieldgen.backends.msp430.isa import WORD_BITS
from fieldgen.backends.msp430.kernels import divsteps, elements
from fieldgen.backends.msp430.kernels.binary import linear
from fieldgen.backends.msp430.kernels.looped import binary, modular, product, pseudo_mersenne, words
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import basic_programs, binary_programs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.plan import compact, conversions, looped, powers, roots
from fieldgen.plan.inversion import G
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.representation import LoopedMontgomery, looped_representation

_SELECTION = {fn.COPY: looped.COPY, fn.CMOV: looped.CMOV, fn.CSWAP: looped.CSWAP, fn.IS_ZERO: looped.IS_ZERO}


def prime_field(prime: int, chip: Chip, needs: Needs) -> FieldCode:
    field, recipes = looped_representation(prime, WORD_BITS), _shared(chip)
    recipes.programs(roots.square_root(field, partial(compact.short_power, field)), powers.power_step())
    recipes.kernels({fn.LOW_BIT: elements.low_bit}, field=field)
    _forward(recipes, field, {fn.COPY: looped.COPY, fn.ROOT_RESULT: looped.ROOT_RESULT})
    if isinstance(field, LoopedMontgomery):
        _fully_reduced(recipes, field)
        recipes.programs(conversions.from_bytes(field), conversions.to_bytes(field))
        recipes.programs(*compact.montgomery_programs(field))
        _forward(recipes, field, {fn.MUL_WIDE: looped.MUL_WIDE, fn.SQR_WIDE: looped.SQR_WIDE})
        if needs.double_rounds:
            add_double_rounds(recipes, field)
    else:
        _forward(recipes, field, looped.PM)
    return recipes.field_code(field)


def binary_field(exponents: tuple[int, ...], chip: Chip) -> FieldCode:
    field, recipes = Polynomials(exponents, WORD_BITS), _shared(chip)
    _fully_reduced(recipes, field)
    _forward(recipes, field, {fn.ADD: looped.XOR, fn.SUB: looped.XOR, fn.NEG: looped.COPY})
    recipes.programs(*binary_programs(field, "size"))
    recipes.kernels({fn.MUL_WIDE: binary.multiply, fn.SQR_WIDE: binary.square}, field=field)
    recipes.kernels({fn.REDUCE: binary.reduce, fn.TRACE: linear.trace}, field=field)
    return recipes.field_code(field)


def _fully_reduced(recipes: Recipes, field: Layout) -> None:
    _forward(recipes, field, _SELECTION)
    recipes.programs(*compact.basics(field), *basic_programs(field))


def _forward(recipes: Recipes, field: Layout, callees: dict[Function, Function]) -> None:
    for own, shared in callees.items():
        recipes.routines(forward(own, shared, compact.descriptor(field), recipes.chip))


def _shared(chip: Chip) -> Recipes:
    recipes, pm = Recipes(chip), looped.PM
    add_modular_loops(recipes)
    recipes.programs(*looped.pseudo_mersenne_programs())
    recipes.kernels(
        {
            looped.SET: words.set_to,
            looped.COPY: words.copy,
            looped.XOR: words.exclusive_or,
            looped.CMOV: partial(words.select, swap=False),
            looped.CSWAP: partial(words.select, swap=True),
            looped.IS_ZERO: words.is_zero,
            looped.REVERSE: words.reverse,
            looped.CHECK: words.check,
            looped.ROOT_RESULT: words.root_result,
            looped.MUL_WIDE: product.multiply,
            looped.SQR_WIDE: product.square,
            looped.MONTGOMERY: modular.montgomery,
            looped.GCD_START: modular.gcd_start,
            looped.GCD_STEPS: partial(divsteps.steps, g_offset=G),
            looped.GCD_ROW: modular.gcd_row,
            looped.GCD_GATHER: modular.gcd_gather,
            looped.PM_MODULUS: pseudo_mersenne.modulus,
            pm[fn.ADD]: pseudo_mersenne.add,
            pm[fn.SUB]: pseudo_mersenne.subtract,
            pm[fn.REDUCE]: pseudo_mersenne.reduce,
            pm[fn.MUL_SMALL]: pseudo_mersenne.multiply_small,
        }
    )
    return recipes
