"""How a field's routines are built for the AVR, and those that every kind of field has."""

from collections.abc import Callable, Mapping
from functools import partial

from fieldgen.backends.avr.assembler import Assembler
from fieldgen.backends.avr.builder import Builder
from fieldgen.backends.avr.calls import lower
from fieldgen.backends.avr.chip import Chip
from fieldgen.backends.avr.kernels import elements
from fieldgen.backends.avr.routine import Routine
from fieldgen.backends.avr.search import ALL_REGISTERS, Variant, best
from fieldgen.codegen import field_code as code
from fieldgen.codegen.recipes import basic_programs
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Goal
from fieldgen.plan.formulas.operations import frequent_functions
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program

FieldCode = code.FieldCode[Chip, Routine]
Kernel = Callable[[Assembler], None]

UNROLLED = {"speed": 4, "size": 1}  # bytes for each iteration, in the loops that protocols use most
_CHUNKS_AND_REGISTERS = ((4, 8), (4, 12), (8, ALL_REGISTERS))
_BARE_CHUNKS = (1, 4, 16)


def assembled(chip: Chip, function: Function, kernel: Kernel, method: str = "", *, is_inner: bool = False) -> Routine:
    kernel(a := Assembler(chip))
    return a.finish(function, method, is_inner=is_inner)


def has_bare_routines(needs: code.Needs) -> bool:
    """With wide sums there are none. Towers in assembly would save 4 to 9% of a pairing, for 2.6 KB of flash."""
    return needs.bare_routines and needs.goal == "speed" and not needs.wide_sums


def unrolled(
    chip: Chip, function: Function, method: str, *writers: Callable[[Builder], None], may_be_bare: bool = False
) -> Routine:
    """Saving a register may cost more than the spills that it avoids, so several numbers of registers are tried."""
    variants = [Variant(method, write, chunk, count) for write in writers for chunk, count in _CHUNKS_AND_REGISTERS]
    if may_be_bare:
        variants += [Variant(method, write, chunk, reuses_pointers=True) for write in writers for chunk in _BARE_CHUNKS]
    return best(chip, function, variants, {}, may_be_bare=may_be_bare)


class Recipes(code.Recipes[Chip, Routine]):
    def __init__(self, chip: Chip, field: Layout, goal: Goal, *, has_bare_routines: bool = False) -> None:
        """It starts with the recipes that every kind of field has."""
        super().__init__(chip)
        self._element_bytes, copies = field.words, UNROLLED[goal]
        self._in_formulas = frequent_functions(is_lazy=fn.ADD_WIDE in field.functions) if has_bare_routines else []
        self.programs(*basic_programs(field))
        self.kernels({elements.READ: elements.read}, is_inner=True)
        self.kernels(
            {
                fn.ZERO: lambda a: elements.set_to(a, field, 0),
                fn.ONE: lambda a: elements.set_to(a, field, 1),
                fn.IS_ZERO: lambda a: elements.is_zero(a, field, copies),
                fn.CMOV: lambda a: elements.select(a, field, copies, swap=False),
                fn.CSWAP: lambda a: elements.select(a, field, copies, swap=True),
                fn.COPY: lambda a: elements.copy(a, field),
                fn.DECODE if field.radix_bits else fn.FROM_BYTES: lambda a: elements.decode(a, field),
            }
        )

    def kernels(self, kernels: Mapping[Function, Kernel], *, is_inner: bool = False) -> None:
        for function, kernel in kernels.items():
            self.add(function, partial(assembled, self.chip, function, kernel, is_inner=is_inner))

    def unrolled(self, writers: Mapping[Function, Callable[[Builder], None]], method: str = "") -> None:
        for function, write in writers.items():
            may_be_bare = function in self._in_formulas
            self.add(function, partial(unrolled, self.chip, function, method, write, may_be_bare=may_be_bare))

    def programs(self, *programs: Program) -> None:
        for program in programs:
            self.add(program.function, partial(lower, program, self.chip, self._element_bytes))
