"""The ways to invert modulo a prime, for speed."""

from functools import partial

from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.fields.code import Recipes
from fieldgen.backends.msp430.isa import WORD_BITS
from fieldgen.backends.msp430.kernels import divsteps
from fieldgen.backends.msp430.kernels.looped import double_rounds as parts
from fieldgen.backends.msp430.kernels.looped import modular, words
from fieldgen.backends.msp430.tuning import Order, PointerCosts, Tuning
from fieldgen.codegen.field_code import Needs
from fieldgen.interface import functions as fn
from fieldgen.plan import double_rounds, inversion, looped
from fieldgen.plan.digits import products, recodings
from fieldgen.plan.representation import Representation

_ROW_TUNING = Tuning(order=Order.BACKWARDS, pointer_costs=PointerCosts(2.5, 0.08))


def takes_double_rounds(chip: Chip, needs: Needs) -> bool:
    return needs.double_rounds and chip.limb_words == double_rounds.LIMB_WORDS


def add_inversion(recipes: Recipes, field: Representation, needs: Needs) -> None:
    if takes_double_rounds(recipes.chip, needs):
        add_double_rounds(recipes, field)
    else:
        _add_unrolled_rows(recipes, field)


def add_double_rounds(recipes: Recipes, field: Representation) -> None:
    add_modular_loops(recipes)
    recipes.programs(*double_rounds.programs(double_rounds.DoubleRounds(field)))
    recipes.kernels(
        {
            double_rounds.START: parts.start,
            double_rounds.BATCH: partial(divsteps.steps, g_offset=double_rounds.LIMB_WORDS),
            double_rounds.HALFWAY: parts.halfway,
            double_rounds.COMPOSE: parts.compose,
            double_rounds.EXACT_ROW: partial(parts.row, is_modular=False),
            double_rounds.MODULAR_ROW: partial(parts.row, is_modular=True),
            double_rounds.SIGN: parts.sign,
            double_rounds.GATHER: parts.gather,
        }
    )


def add_modular_loops(recipes: Recipes) -> None:
    """Those that bring a number below p."""
    recipes.programs(*looped.modular_programs())
    recipes.kernels({looped.SUB: partial(words.add_or_subtract, subtract=True), looped.RESTORE: modular.restore})


def _add_unrolled_rows(recipes: Recipes, field: Representation) -> None:
    plan = inversion.Divsteps(field)
    recipes.programs(inversion.inversion(field))
    recipes.kernels({fn.GCD_START: divsteps.start, fn.GCD_RESULT: divsteps.result}, plan=plan)
    recipes.kernels({fn.GCD_STEPS: divsteps.steps}, g_offset=plan.words)
    row, ways = partial(divsteps.apply_row, plan=plan), recodings(field.prime, WORD_BITS, recipes.chip.limb_words)
    recipes.variants(fn.GCD_EXACT_ROW, {"": partial(row, modulus=())}, _ROW_TUNING)
    rows = {f"{products(digits)} products for q p": partial(row, modulus=digits) for digits in ways}
    recipes.variants(fn.GCD_MODULAR_ROW, rows, _ROW_TUNING)
