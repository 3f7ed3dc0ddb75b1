"""How a field's routines are built from kernels, and those that every kind of field has."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Generic, TypeVar

from fieldgen.codegen import field_code
from fieldgen.codegen.bare_programs import lower_over_bare
from fieldgen.codegen.field_code import C
from fieldgen.codegen.kernels import elements
from fieldgen.codegen.operands import Kernel, through_memory
from fieldgen.codegen.processor import Processor
from fieldgen.codegen.programs import lower
from fieldgen.codegen.recipes import basic_programs
from fieldgen.codegen.routine import Routine
from fieldgen.codegen.search import Body, Variant, best, short_variants, with_every_tuning
from fieldgen.codegen.values import Element
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function
from fieldgen.interface.manifest import Goal
from fieldgen.plan.layout import Layout
from fieldgen.plan.program import Program
from fieldgen.plan.yielding import clearing_yield, through_clearing, with_yields

L = TypeVar("L", bound=Layout, covariant=True)


class Recipes(field_code.Recipes[C, Routine[C]], Generic[C, L]):
    """A back end may replace any of them with a kernel of its own, before it asks for the `code`."""

    def __init__(self, processor: Processor[C], field: L, goal: Goal) -> None:
        super().__init__(processor.chip)
        self.processor, self.field, self.goal = processor, field, goal
        # What the latest recipes are made from, by name, for their bare forms.
        self.searched: dict[str, list[Variant]] = {}
        self.lowered: dict[str, Program] = {}
        self.programs(*basic_programs(field))
        self.short(
            self.bodies(
                {
                    fn.ZERO: lambda _: Element.constant(0, field.words),
                    fn.ONE: lambda _: Element.constant(field.stored(1), field.words),
                    fn.COPY: lambda _, a: a,
                    fn.IS_ZERO: partial(elements.is_zero, field=field),
                    fn.CMOV: elements.selected,
                    fn.CSWAP: elements.swapped,
                }
            )
        )
        self.short({fn.DECODE if field.radix_bits else fn.FROM_BYTES: partial(elements.decode, field=field)})

    def body(self, kernel: Kernel) -> Body:
        return partial(through_memory, kernel, self.field)

    def bodies(self, kernels: Mapping[Function, Kernel]) -> dict[Function, Body]:
        return {function: self.body(kernel) for function, kernel in kernels.items()}

    def search(self, function: Function, variants: Iterable[Variant]) -> None:
        tried = with_every_tuning(variants) if self.processor.searches_long else list(variants)
        self.add(function, partial(best, self.processor, function, tried, self.goal))
        self.searched[function.name] = tried
        self.lowered.pop(function.name, None)

    def short(self, bodies: Mapping[Function, Body], method: str = "") -> None:
        """For routines that may be quicker with fewer registers, since those need not be saved."""
        for function, body in bodies.items():
            self.search(function, short_variants(body, method))

    def long(self, bodies: Mapping[Function, Body], method: str = "") -> None:
        """For those that need all registers."""
        for function, body in bodies.items():
            self.search(function, [Variant(method, body)])

    def programs(self, *programs: Program) -> None:
        for program in programs:
            self.add(program.function, partial(lower, self.processor, program))
            self.lowered[program.function.name] = program
            self.searched.pop(program.function.name, None)

    def over_bare(self, program: Program) -> Routine[C]:
        """Lowers a program that calls bare routines."""
        if hook := self.chip.yield_hook:
            self.routines(clearing := lower_over_bare(self.processor, clearing_yield(hook)))
            program = through_clearing(with_yields(program, hook), clearing.function)
        return lower_over_bare(self.processor, program)

    def code(self) -> field_code.FieldCode[C, Routine[C]]:
        return self.field_code(self.field)


def composed(first: Kernel, then: Kernel) -> Kernel:
    """The first one's result goes to the second in registers, word by word as that asks for it."""
    return lambda b, *operands: then(b, first(b, *operands))
