"""The parts of putting a field together that need no instruction set."""

from collections.abc import Callable

from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import Goal
from fieldgen.plan import conversions, inversion, polynomial, powers
from fieldgen.plan.layout import Layout
from fieldgen.plan.polynomial import Polynomials
from fieldgen.plan.program import Program
from fieldgen.plan.representation import LazyMontgomery, Montgomery, PseudoMersenne, Representation, representations


def folding_or_montgomery(
    prime: int, word_bits: int, folds_quickly: Callable[[PseudoMersenne], bool], *, is_lazy: bool
) -> Representation:
    if is_lazy:
        return LazyMontgomery(prime, word_bits)
    first = representations(prime, word_bits)[0]
    if isinstance(first, PseudoMersenne) and first.c > 0 and folds_quickly(first):
        return first
    return Montgomery(prime, word_bits)


def basic_programs(field: Layout) -> list[Program]:
    """For either kind of field. A fused product may replace the two calls."""
    return [
        conversions.equal(field),
        powers.power_step(),
        conversions.product_then_reduction(field, fn.MUL, fn.MUL_WIDE),
        conversions.product_then_reduction(field, fn.SQR, fn.SQR_WIDE),
    ]


def binary_programs(field: Polynomials, goal: Goal) -> list[Program]:
    root = polynomial.root_by_product if goal == "speed" else polynomial.root_by_squaring
    return [polynomial.inversion(field), polynomial.half_trace(field), root(field)]


def square_by_product() -> Program:
    program = Program(fn.SQR, "")
    r, a = program.parameters
    program.call(fn.MUL, r, a, a)
    return program


def trimmed_programs(field: Representation) -> list[Program]:
    """They replace the longest routines besides the product."""
    return [square_by_product(), inversion.inversion_by_power(field)]
