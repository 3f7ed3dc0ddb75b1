"""A prime field."""

from functools import partial

from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.fields.products import Products
from fieldgen.backends.avr.fields.recipes import FieldCode, Recipes, has_bare_routines
from fieldgen.backends.avr.isa import WORD_BITS
from fieldgen.backends.avr.kernels import divsteps, elements, folding, looped, modular
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import folding_or_montgomery, square_by_product, trimmed_programs
from fieldgen.interface import functions as fn
from fieldgen.plan import compact, conversions, inversion, roots
from fieldgen.plan.digits import products, recode
from fieldgen.plan.powers import Power, raise_to
from fieldgen.plan.representation import (
    Folding,
    LoopedMontgomery,
    Montgomery,
    PseudoMersenne,
    Representation,
)

_MOST_FOLDED_DIGITS = 6  # each is a long addition, or two, of its own


def generate(prime: int, chip: Chip, needs: Needs) -> FieldCode:
    goal, is_lazy = needs.goal, needs.wide_sums
    field = looped.BlockedMontgomery(prime, WORD_BITS) if goal == "size" else _representation(prime, is_lazy)
    recipes, plan = Recipes(chip, field, goal, has_bare_routines=has_bare_routines(needs)), inversion.Divsteps(field)
    # A pairing seldom takes a root, and its tables need the flash.
    power: Power = partial(compact.short_power, field, doubling=looped.SHIFT) if goal == "size" or is_lazy else raise_to
    recipes.programs(conversions.to_bytes(field), inversion.inversion(field), roots.square_root(field, power))
    if field.radix_bits:
        recipes.programs(conversions.from_bytes(field), conversions.small_product(field))
    recipes.kernels(
        {
            conversions.FROM_INTEGER: lambda a: elements.from_integer(a, field),
            looped.CORRECT: lambda a: looped.correct(a, field),
            looped.SHIFT: lambda a: looped.shift(a, field),
            fn.ENCODE: lambda a: elements.encode(a, field),
            fn.CANONICAL: lambda a: looped.canonical(a, field),
            fn.LOW_BIT: elements.low_bit,
            fn.ROOT_RESULT: lambda a: elements.root_result(a, field),
            fn.GCD_START: lambda a: divsteps.start(a, plan),
            fn.GCD_STEPS: lambda a: divsteps.steps(a, plan),
            fn.GCD_EXACT_ROW: lambda a: divsteps.apply_row(a, plan, goal, modular=False),
            fn.GCD_MODULAR_ROW: lambda a: divsteps.apply_row(a, plan, goal, modular=True),
            fn.GCD_RESULT: lambda a: divsteps.result(a, plan),
        }
    )
    if isinstance(field, LoopedMontgomery):
        _in_loops(recipes, field)
    else:
        _unrolled(recipes, field)
    if needs.bare_routines and goal == "speed":  # Curves seldom negate, and their tables need the flash.
        recipes.programs(conversions.negation_by_subtraction(field))
    if needs.trimmed:
        recipes.programs(*trimmed_programs(field))
    return recipes.field_code(field)


def _representation(prime: int, is_lazy: bool) -> Representation:
    """Solinas's reduction is left out: where it applies, folding or Montgomery's takes fewer additions here."""

    def folds_quickly(field: PseudoMersenne) -> bool:
        digits = recode(field.fold_factor, WORD_BITS, 1, signed=True)
        return len(digits) <= _MOST_FOLDED_DIGITS and 2 * products(digits) <= field.words

    return folding_or_montgomery(prime, WORD_BITS, folds_quickly, is_lazy=is_lazy)


def _in_loops(recipes: Recipes, field: LoopedMontgomery) -> None:
    recipes.kernels(
        {
            fn.ADD: lambda a: looped.add(a, field),
            fn.SUB: lambda a: looped.subtract(a, field),
            fn.NEG: lambda a: looped.negate(a, field),
            fn.MUL_WIDE: lambda a: looped.multiply(a, field),
            fn.SQR_WIDE: looped.square,
            fn.REDUCE: lambda a: looped.reduce(a, field),
        }
    )
    recipes.kernels({looped.ROW: partial(looped.row, of_constant=False)}, is_inner=True)
    recipes.kernels({looped.ROW_OF_CONSTANT: partial(looped.row, of_constant=True)}, is_inner=True)
    recipes.programs(square_by_product())


def _unrolled(recipes: Recipes, field: Representation) -> None:
    if isinstance(field, Folding):
        add, subtract = partial(folding.folded_sum, field=field), partial(folding.folded_difference, field=field)
    else:
        assert isinstance(field, Montgomery)
        add, subtract = partial(modular.modular_sum, field=field), partial(modular.modular_difference, field=field)
        wide = partial(modular.wide_sum, field=field)
        recipes.unrolled({fn.ADD_WIDE: partial(wide, subtracts=False), fn.SUB_WIDE: partial(wide, subtracts=True)})
    recipes.unrolled({fn.ADD: add, fn.SUB: partial(subtract, negates=False), fn.NEG: partial(subtract, negates=True)})
    recipes.unrolled({fn.HALF: partial(modular.half, field=field)})
    if field.bound > field.prime:
        recipes.unrolled({fn.IS_ZERO: partial(modular.is_zero, field=field)})
    Products(recipes, field).add_all()
