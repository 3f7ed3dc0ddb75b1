"""How a field's routines are built for ARM, and those that every kind of field has."""

from collections.abc import Iterable, Mapping
from functools import partial

from fieldgen.backends.arm.calls import lower
from fieldgen.backends.arm.chip import Chip
from fieldgen.backends.arm.kernels import elements
from fieldgen.backends.arm.kernels.numbers import constant
from fieldgen.backends.arm.routine import Routine
from fieldgen.backends.arm.search import Kernel, Variant, best, short_variants, with_every_tuning
from fieldgen.codegen import field_code as code
from fieldgen.codegen.recipes import basic_programs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Goal
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program

FieldCode = code.FieldCode[Chip, Routine]


class Recipes(code.Recipes[Chip, Routine]):
    def __init__(self, chip: Chip, goal: Goal) -> None:
        super().__init__(chip)
        self.goal = goal

    def search(self, function: Function, variants: Iterable[Variant]) -> None:
        variants = with_every_tuning(variants) if self.chip.searches_long else variants
        self.add(function, partial(best, self.chip, function, variants, self.goal))

    def short(self, kernels: Mapping[Function, Kernel], method: str = "") -> None:
        for function, kernel in kernels.items():
            self.search(function, short_variants(kernel, method))

    def long(self, kernels: Mapping[Function, Kernel], method: str = "") -> None:
        """Those that need all registers."""
        for function, kernel in kernels.items():
            self.search(function, [Variant(method, kernel)])

    def programs(self, *programs: Program) -> None:
        for program in programs:
            self.add(program.function, partial(lower, program, self.chip))


def basics(chip: Chip, field: Layout, goal: Goal) -> Recipes:
    recipes = Recipes(chip, goal)
    recipes.programs(*basic_programs(field))
    recipes.short(
        {
            fn.ZERO: lambda b: b.store("r", constant(0, field.words)),
            fn.ONE: lambda b: b.store("r", constant(field.stored(1), field.words)),
            fn.COPY: lambda b: b.store("r", b.operand("a", field.words)),
            fn.IS_ZERO: partial(elements.is_zero, field=field),
            fn.CMOV: partial(elements.move_if, field=field),
            fn.CSWAP: partial(elements.swap_if, field=field),
            fn.DECODE if field.radix_bits else fn.FROM_BYTES: partial(elements.decode, field=field),
        }
    )
    return recipes
