"""All the routines of one prime field."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from fieldgen import interface as fn
from fieldgen.backends.msp430.arithmetic import Arithmetic
from fieldgen.backends.msp430.builder import Builder, Unsuitable
from fieldgen.backends.msp430.calls import lower
from fieldgen.backends.msp430.chip import Chip
from fieldgen.backends.msp430.isa import WORD_BITS
from fieldgen.backends.msp430.kernels import divsteps, elements
from fieldgen.backends.msp430.kernels.columns import Tuning
from fieldgen.backends.msp430.routine import Routine
from fieldgen.backends.msp430.search import Variant, cheapest
from fieldgen.interface import Function
from fieldgen.plan import conversions, inversion, roots
from fieldgen.plan.program import Constant
from fieldgen.plan.representation import Folding, Montgomery, Representation, representations


@dataclass(frozen=True)
class FieldCode:
    chip: Chip
    representation: Representation
    routines: dict[str, Routine]  # the public ones first

    @property
    def constants(self) -> list[Constant]:
        return list(dict.fromkeys(constant for routine in self.routines.values() for constant in routine.constants))

    def stack(self, name: str) -> int:
        """With that of the routines that it calls."""
        routine = self.routines[name]
        return routine.frame + max((self.stack(s) for s in set(routine.symbols) if s in self.routines), default=0)


def generate(prime: int, chip: Chip) -> FieldCode:
    arithmetic = _cheapest_arithmetic(prime, chip)
    field = arithmetic.field
    programs = [
        *([conversions.from_bytes(field)] if field.radix_bits else []),
        *(conversions.to_bytes(field), conversions.equal(field), inversion.inversion(field)),
        *(roots.square_root(field), roots.power_step()),
    ]
    built = [*arithmetic.routines(), *(lower(program, chip) for program in programs)]
    by_name = {routine.function.name: routine for routine in built}
    simple = _simple_kernels(field)

    routines: dict[str, Routine] = {}
    wanted = [function.name for function in fn.PUBLIC]
    for name in wanted:  # grows by the parts that are really called
        if name not in routines and (name in by_name or name in simple):
            routines[name] = by_name.get(name) or simple[name](chip)
            wanted += routines[name].symbols
    return FieldCode(chip, field, routines)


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


def _simple_kernels(field: Representation) -> dict[str, Callable[[Chip], Routine]]:
    """The routines that have one variant."""
    plan, tuning = inversion.Divsteps(field), Tuning()
    kernels: dict[Function, Callable[[Builder], None]] = {
        fn.ZERO: lambda b: elements.set_to(b, field, 0),
        fn.ONE: lambda b: elements.set_to(b, field, 1),
        fn.IS_ZERO: lambda b: elements.is_zero(b, field),
        fn.CMOV: lambda b: elements.conditional_move(b, field),
        fn.CSWAP: lambda b: elements.conditional_swap(b, field),
        fn.DECODE if field.radix_bits else fn.FROM_BYTES: lambda b: elements.decode(b, field),
        fn.ENCODE: lambda b: elements.encode(b, field),
        fn.CANONICAL: lambda b: elements.canonical(b, field, tuning),
        fn.COPY: lambda b: elements.copy(b, field),
        fn.LOW_BIT: lambda b: elements.low_bit(b, field),
        fn.ROOT_RESULT: lambda b: elements.root_result(b, field),
        fn.GCD_START: lambda b: divsteps.start(b, plan),
        fn.GCD_STEPS: lambda b: divsteps.steps(b, plan),
        fn.GCD_EXACT_ROW: lambda b: divsteps.apply_row(b, plan, tuning, modular=False),
        fn.GCD_MODULAR_ROW: lambda b: divsteps.apply_row(b, plan, tuning, modular=True),
        fn.GCD_RESULT: lambda b: divsteps.result(b, plan, tuning),
    }

    def build(function: Function, chip: Chip) -> Routine:
        return cheapest(chip, function, [Variant("", lambda b, _: kernels[function](b))]).routine

    return {function.name: partial(build, function) for function in kernels}
