"""How a field's routines are built for the MSP430."""

from collections.abc import Callable, Mapping
from functools import partial

from fieldgen.backends.msp430 import isa
from fieldgen.backends.msp430.builder import Builder
from fieldgen.backends.msp430.calls import lower
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.kernels import elements, shift_add
from fieldgen.backends.msp430.kernels.binary import masked
from fieldgen.backends.msp430.kernels.looped import words
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import only
from fieldgen.codegen import field_code as code
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.plan import looped
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program

Kernel = Callable[[Builder], None]
FieldCode = code.FieldCode[Chip, Routine]


class Recipes(code.Recipes[Chip, Routine]):
    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        self.add(looped.WORD_PRODUCT, partial(shift_add.routine, chip))
        self.add(looped.CARRYLESS_PRODUCT, partial(masked.word_routine, chip))
        self.kernels({looped.ADD: partial(words.add_or_subtract, operation=isa.ADDC)})  # looped powers shift with it

    def kernels(self, kernels: Mapping[Function, Kernel]) -> None:
        for function, kernel in kernels.items():
            self.add(function, partial(only, self.chip, function, kernel))

    def programs(self, *programs: Program) -> None:
        for program in programs:
            self.add(program.function, partial(lower, program, self.chip))


def unrolled_basics(field: Layout) -> dict[Function, Kernel]:
    """What is the same for every kind of field."""
    return {
        fn.ZERO: lambda b: elements.set_to(b, field, 0),
        fn.ONE: lambda b: elements.set_to(b, field, 1),
        fn.IS_ZERO: lambda b: elements.is_zero(b, field),
        fn.CMOV: lambda b: elements.conditional_move(b, field),
        fn.CSWAP: lambda b: elements.conditional_swap(b, field),
        fn.COPY: lambda b: elements.copy(b, field),
        fn.DECODE if field.radix_bits else fn.FROM_BYTES: lambda b: elements.decode(b, field),
    }
