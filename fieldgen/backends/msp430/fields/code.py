"""How a field's routines are built for the MSP430."""

from collections.abc import Callable, Mapping
from functools import partial

from fieldgen.backends.msp430.builder import Kernel
from fieldgen.backends.msp430.calls import lower
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.kernels import elements, word_products
from fieldgen.backends.msp430.kernels.looped import words
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import cheapest
from fieldgen.backends.msp430.tuning import UNTUNED, Tuning
from fieldgen.codegen import field_code as code
from fieldgen.codegen.recipes import basic_programs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.plan import looped
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program

FieldCode = code.FieldCode[Chip, Routine]


class Recipes(code.Recipes[Chip, Routine]):
    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        for function in (looped.WORD_PRODUCT, looped.CARRYLESS_PRODUCT):
            self.add(function, partial(word_products.ROUTINES[function.name], chip))
        self.kernels({looped.ADD: partial(words.add_or_subtract, subtract=False)})  # looped powers shift with it

    def kernels(self, kernels: Mapping[Function, Callable[..., None]], **keywords: object) -> None:
        """Each has only one variant, and is given the keywords."""
        for function, kernel in kernels.items():
            self.variants(function, {"": partial(kernel, **keywords)})

    def variants(self, function: Function, kernels: Mapping[str, Kernel], tuning: Tuning = UNTUNED) -> None:
        self.add(function, lambda: cheapest(self.chip, function, kernels, tuning).routine)

    def programs(self, *programs: Program) -> None:
        for program in programs:
            self.add(program.function, partial(lower, program, self.chip))


def unrolled_basics(field: Layout, chip: Chip) -> Recipes:
    """Those that are the same for every kind of field."""
    recipes = Recipes(chip)
    recipes.programs(*basic_programs(field))
    kernels: dict[Function, Callable[..., None]] = {
        fn.ZERO: partial(elements.set_to, value=0),
        fn.ONE: partial(elements.set_to, value=1),
        fn.IS_ZERO: elements.is_zero,
        fn.CMOV: partial(elements.select, swap=False),
        fn.CSWAP: partial(elements.select, swap=True),
        fn.COPY: elements.copy,
        fn.DECODE if field.radix_bits else fn.FROM_BYTES: elements.decode,
    }
    recipes.kernels(kernels, field=field)
    return recipes
