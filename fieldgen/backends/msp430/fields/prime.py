"""A prime field, for speed."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.fields.code import FieldCode, Recipes, unrolled_basics
from fieldgen.backends.msp430.fields.prime_variants import Arithmetic
from fieldgen.backends.msp430.isa import WORD_BITS
from fieldgen.backends.msp430.kernels import divsteps, elements
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import Variant, cheapest
from fieldgen.backends.msp430.tuning import Order, PointerCosts, Tuning
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import trimmed_programs
from fieldgen.interface import functions as fn
from fieldgen.plan import compact, conversions, inversion, powers, roots
from fieldgen.plan.digits import Digits, products, recodings
from fieldgen.plan.representation import Folding, LazyMontgomery, Montgomery, representations

_ROW_TUNING = Tuning(order=Order.BACKWARDS, pointer_costs=PointerCosts(2.5, 0.08))
_LONGEST_WITH_CHAIN = 32  # bytes; past this, a pairing leaves no room in 48 KB for a root's addition chain


def generate(prime: int, chip: Chip, needs: Needs) -> FieldCode:
    is_lazy = needs.wide_sums
    arithmetic = Arithmetic(LazyMontgomery(prime, WORD_BITS), chip) if is_lazy else _cheapest_arithmetic(prime, chip)
    field, tuning, recipes = arithmetic.field, Tuning(), Recipes(chip)
    plan = inversion.Divsteps(field)
    recipes.routines(*arithmetic.routines())
    recipes.programs(conversions.from_bytes(field), conversions.to_bytes(field), conversions.equal(field))
    is_tight = is_lazy and field.byte_length > _LONGEST_WITH_CHAIN
    power = partial(compact.short_power, field) if is_tight else powers.raise_to
    recipes.programs(inversion.inversion(field), roots.square_root(field, power), powers.power_step())
    recipes.kernels(unrolled_basics(field))
    recipes.kernels(
        {
            fn.ENCODE: lambda b: elements.encode(b, field),
            fn.CANONICAL: lambda b: elements.canonical(b, field, tuning),
            fn.LOW_BIT: lambda b: elements.low_bit(b, field),
            fn.ROOT_RESULT: lambda b: elements.root_result(b, field),
            fn.GCD_START: lambda b: divsteps.start(b, plan),
            fn.GCD_STEPS: lambda b: divsteps.steps(b, plan.words),
            fn.GCD_RESULT: lambda b: divsteps.result(b, plan, tuning),
        }
    )
    recipes.routines(*_rows(plan, chip))
    if needs.trimmed:
        recipes.programs(*trimmed_programs(field))
    return recipes.field_code(field)


def _rows(plan: inversion.Divsteps, chip: Chip) -> Iterator[Routine]:
    def write(modulus: Digits, b: Builder, tuning: Tuning) -> None:
        divsteps.apply_row(b, plan, tuning, modulus)

    yield cheapest(chip, fn.GCD_EXACT_ROW, [Variant("", partial(write, ()), _ROW_TUNING)]).routine
    ways = recodings(plan.field.prime, WORD_BITS, chip.limb_words)
    variants = [Variant(f"{products(digits)} products for q p", partial(write, digits), _ROW_TUNING) for digits in ways]
    yield cheapest(chip, fn.GCD_MODULAR_ROW, variants).routine


def _cheapest_arithmetic(prime: int, chip: Chip) -> Arithmetic:
    """By the cycles of a reduction and one of each sum. Montgomery's form is only tried where it has a chance."""
    costs: dict[Arithmetic, int] = {}
    for field in representations(prime, WORD_BITS):
        if isinstance(field, Montgomery) and any(isinstance(f.field, Folding) and f.field.is_light for f in costs):
            break
        with suppress(Unsuitable):
            arithmetic = Arithmetic(field, chip)
            costs[arithmetic] = sum(choice.cycles for choice in (arithmetic.reduction, *arithmetic.sums))
    return min(costs, key=costs.__getitem__)
