"""What follows from a curve's fields and its endomorphism, for any choice of tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial

from fieldgen.backends.base import EmittedField, Target
from fieldgen.backends.units import Files
from fieldgen.emitter.runtime.calls import Call, Calls
from fieldgen.emitter.runtime.stack import Remembered
from fieldgen.interface import functions as fn
from fieldgen.interface import protocols
from fieldgen.interface.functions import Role, form_for_runtime
from fieldgen.plan.curves.lattice import Split
from fieldgen.plan.curves.model import Model, curve_model
from fieldgen.plan.curves.multiplication import Budget, Multiplication
from fieldgen.plan.formulas.bounds import checked_bounds
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.programs import Lowering
from fieldgen.plan.formulas.runs import counted, for_each_flag
from fieldgen.plan.pairings.model import Ate, Eta, pairing_model
from fieldgen.plan.program import Program
from fieldgen.plan.representation import Representation
from fieldgen.plan.yielding import clearing_yield, yielding_before_products
from fieldgen.sets import ParameterSet

_CALLED_MOST = (fn.MUL, fn.SQR, fn.ADD, fn.SUB, fn.NEG, fn.IS_ZERO, fn.EQUAL, fn.FROM_BYTES, fn.TO_BYTES)


@dataclass(frozen=True, eq=False)
class Design:
    parameters: ParameterSet
    operations: list[str]
    target: Target
    field: EmittedField
    order: EmittedField | None  # the field modulo n, if an operation needs it
    endomorphisms: bool

    @cached_property
    def model(self) -> Model:
        offers = {"halves": self.field.entry.has_half, "keeps_tables": self.field.multiples_words > 0}
        offers["trades_products"] = self._lowering({}).trades_products
        # Only MQV and the pairings meet exceptions in more than the last few additions.
        has_few_exceptions = {"mqv", *protocols.PAIRING_OPERATIONS}.isdisjoint(self.operations)
        mends_sums = has_few_exceptions and not self.endomorphisms and not self.field.entry.has_half
        layout = self.field.representation
        model = partial(curve_model, self.parameters, layout, mends_sums=mends_sums, **offers)
        chosen = model(endomorphisms=self.endomorphisms)
        return chosen if self._can_split(chosen) else model(endomorphisms=False)

    def _can_split(self, model: Model) -> bool:
        """A scalar is split by products with reciprocals, which exceed an order that is far shorter than its words.

        Only the portable C's product takes such factors.
        """
        if not (self.order and self.order.entry.routines and model.eigenvalue):
            return True
        scalars = self.order.representation
        return (
            max(Split.of(model.order, model.eigenvalue, scalars.words * scalars.word_bits).reciprocals) < scalars.bound
        )

    @property
    def has_secrets(self) -> bool:
        return not set(self.operations) <= set(protocols.VERIFICATIONS)

    @cached_property
    def pairing(self) -> Ate | Eta | None:
        if not any(name in protocols.PAIRING_OPERATIONS for name in self.operations):
            return None
        entry, spares_stack = self.field.entry, self.target.runtime_plan.spares_stack
        model = pairing_model(
            self.parameters, is_lazy=entry.is_lazy, spares_stack=spares_stack, has_half=entry.has_half
        )
        if isinstance(self.field.representation, Representation):
            for formula in model.formulas:
                checked_bounds(formula, self.field.representation)
        return model

    @cached_property
    def formulas(self) -> list[Formula]:
        """Those on points. A run takes the place of the formula that it repeats, if it can be in assembly."""
        model, runs = self.model, dict[str, Formula]()
        if self.target.runtime_plan.has_runs:
            word_bits = self.field.representation.word_bits
            if not model.uses_ladder:
                step = model.coordinates["frobenius" if model.tau else "point_double"]
                runs[step.name] = counted(step)
            elif model.multiplier_bits - model.ladder_steps < word_bits:  # The C shifts the flags by less than a word.
                runs["ladder_step"] = for_each_flag(model.coordinates["ladder_step"], model.ladder_steps, word_bits)
        lowered = self._lowering(model.constants).point_programs(runs.values())
        kept = {name: run for name, run in runs.items() if run.name in lowered}
        return [kept.get(formula.name, formula) for formula in model.coordinates.formulas]

    @cached_property
    def formula_programs(self) -> dict[str, Program]:
        return self._lowering(self.model.constants).point_programs(self.formulas)

    @property
    def formulas_in_c(self) -> list[Formula]:
        return [formula for formula in self.formulas if formula.name not in self.formula_programs]

    @cached_property
    def pairing_programs(self) -> list[Program]:
        if not self.pairing:
            return []
        return self._lowering(self.pairing.formula_constants).tower_programs(self.pairing.formulas)

    @cached_property
    def assembly(self) -> Files:
        """The file of those programs, if there are any."""
        if not self._programs:
            return {}
        layout, prefix = self.field.representation, self.field.entry.prefix
        return {f"{prefix}formulas.S": self.target.formulas_unit(self._programs, layout, prefix)}

    def plan(self, budget: Budget) -> Multiplication:
        order_words = self.order.representation.words if self.order else 0
        return Multiplication(self.model, self.field.representation, budget, order_words, self.field.scan_cost)

    @cached_property
    def stacks(self) -> Remembered:
        """Shared by its sources, which differ only in their tables."""
        return {}

    @cached_property
    def field_calls(self) -> list[Call]:
        field, order = self.field, self.order
        of_order = self.calls.of_field(order, "scalar") if order else []
        return self.calls.of_field(field, more=[fn.HALF] if field.entry.has_half else []) + of_order

    def _lowering(self, constants: Mapping[str, int]) -> Lowering:
        field = self.field
        traits = self.target.has_accumulator(field.representation), self.target.timing != "none"
        return Lowering(field.representation, field.entry.routines, field.multiples_words, constants, *traits)

    @cached_property
    def _programs(self) -> list[Program]:
        programs = [*self.formula_programs.values(), *self.pairing_programs]
        if programs and (hook := self.target.yield_hook):
            clearing = clearing_yield(hook, Role.FORMULA)
            return [clearing, *(yielding_before_products(program, clearing.function) for program in programs)]
        return programs

    @cached_property
    def _program_stacks(self) -> dict[str, int]:
        """The bytes that each takes, with its callees."""
        field = self.field
        programs = {program.function.name: program for program in self._programs}

        @cache
        def stack(name: str) -> int:
            if name in field.entry.routines:
                return field.entry.routines[name].stack
            if name not in programs:
                return 0  # The yield hook's stack is the firmware's.
            callees = (stack(call.function.name) for call in programs[name].calls)
            return self.target.formula_frame_bytes(programs[name], field.representation) + max(callees)

        return {name: stack(name) for name in programs}

    @cached_property
    def calls(self) -> Calls:
        """A mark covers the routines that are called most, so only inversions, roots and towers need more."""
        leaf = self.target.stack_costs.leaf
        if not self.has_secrets:
            return Calls(0, leaf)
        fields = [field for field in (self.field, self.order) if field and field.entry.routines]
        products = [field.stacks[form_for_runtime(f, field.stacks).name] for field in fields for f in _CALLED_MOST]
        products += (field.stacks[fn.HALF.name] for field in fields if field.entry.has_half)
        formulas = (self._program_stacks[program.function.name] for program in self.formula_programs.values())
        return Calls(max([leaf, *products, *formulas]), leaf)

    @cached_property
    def assembled(self) -> dict[str, Call]:
        """The formulas in assembly, by their short names. C reaches those that are bare through their wrappers."""
        prefix, stacks = self.field.entry.prefix, self._program_stacks
        functions = (program.function for program in self._programs if not program.function.is_bare)
        return {f.stem: self.calls.in_assembly(f.stem, f.symbol(prefix), stacks[f.name]) for f in functions}
