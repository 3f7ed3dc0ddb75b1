"""A prime field, for speed."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fieldgen.backends.msp430.builder import Unsuitable
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.fields.code import FieldCode, unrolled_basics
from fieldgen.backends.msp430.fields.inversion import add_inversion
from fieldgen.backends.msp430.fields.prime_variants import Arithmetic
from fieldgen.backends.msp430.isa import WORD_BITS
from fieldgen.backends.msp430.kernels import elements
from fieldgen.codegen.field_code import Needs
from fieldgen.codegen.recipes import square_by_product, trimmed_programs
from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.plan import compact, conversions, powers, roots
from fieldgen.plan.program import Program
from fieldgen.plan.representation import Folding, LazyMontgomery, Montgomery, Representation, representations

_CLOSE = 1.1
_LONGEST_WITH_CHAIN = 32  # bytes; past this, a pairing leaves no room in 48 KB for a root's addition chain
_MOST_LINKED_BYTES = 54 * 1024  # what 16-bit addresses leave for one function, beside RAM and its caller


def generate(prime: int, chip: Chip, needs: Needs) -> FieldCode:
    is_lazy = needs.wide_sums
    of = partial(Arithmetic, chip=chip, is_trimmed=needs.trimmed)
    arithmetic = of(LazyMontgomery(prime, WORD_BITS)) if is_lazy else _cheapest_arithmetic(prime, of)
    field = arithmetic.field
    recipes = unrolled_basics(field, chip)
    recipes.routines(*(routines := arithmetic.routines()))
    if arithmetic.has_loose_sums:  # One kernel serves both products, so that no protocol links two.
        recipes.programs(product := Program(fn.MUL_WIDE, f"calls {fused.MUL_LOOSE.name}"))
        product.call(fused.MUL_LOOSE, *product.parameters)
    if any(routine.function is fused.MUL_APART for routine in routines):
        recipes.programs(_product_through_frame(field))
    is_tight = is_lazy and field.byte_length > _LONGEST_WITH_CHAIN
    power = partial(compact.short_power, field) if is_tight else powers.raise_to
    recipes.programs(conversions.to_bytes(field), roots.square_root(field, power))
    if field.radix_bits:  # otherwise decoding is all there is to do
        recipes.programs(conversions.from_bytes(field))
    recipes.kernels({fn.ENCODE: elements.encode, fn.CANONICAL: elements.canonical}, field=field)
    recipes.kernels({fn.LOW_BIT: elements.low_bit, fn.ROOT_RESULT: elements.root_result}, field=field)
    add_inversion(recipes, field, needs)
    if needs.trimmed:
        recipes.programs(*trimmed_programs(field))
    code = recipes.field_code(field)
    # A root calls the product, the square and the reduction, each of which a tight limit on masking lengthens.
    if chip.abi.is_large or code.flash(fn.SQRT.name) <= _MOST_LINKED_BYTES:
        return code
    recipes.programs(square_by_product())
    return recipes.field_code(field)


def _product_through_frame(field: Representation) -> Program:
    program = Program(fn.MUL, f"calls {fused.MUL_APART.name}, and copies")
    r, a, b = program.parameters
    program.call(fused.MUL_APART, product := program.local("product", field.words), a, b)
    program.call(fn.COPY, r, product)
    return program


def _cheapest_arithmetic(prime: int, arithmetic_of: Callable[[Representation], Arithmetic]) -> Arithmetic:
    """Montgomery's form is only tried where it has a chance, and products are only compiled to settle a close call."""
    costs: dict[Arithmetic, int] = {}
    for field in representations(prime, WORD_BITS):
        folds_lightly = any(isinstance(each.field, Folding) and each.field.is_light for each in costs)
        if folds_lightly and isinstance(field, Montgomery) and field.quotient_factor(1) != 1:
            break
        with suppress(Unsuitable):
            arithmetic = arithmetic_of(field)
            costs[arithmetic] = arithmetic.rough_cycles
    close = [arithmetic for arithmetic, cost in costs.items() if cost <= _CLOSE * min(costs.values())]
    return min(close, key=lambda arithmetic: arithmetic.cycles)
