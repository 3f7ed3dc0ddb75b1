"""The tables that are worth trying for a curve, once its fields and its endomorphism are settled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from fieldgen.emitter.configuration import SetConfiguration
from fieldgen.emitter.fitting import cycles
from fieldgen.emitter.runtime.design import Design
from fieldgen.emitter.runtime.source import CurveSource
from fieldgen.emitter.runtime.tables import Tables
from fieldgen.interface import functions as fn
from fieldgen.interface.manifest import Goal
from fieldgen.plan.curves.kernels import Kernel, Scan
from fieldgen.plan.curves.multiplication import Budget, Comb, Multiplication

_WINDOW_BITS, _TWIST_TEETH = range(2, 6), range(2, 6)
_TAU_WINDOW_BITS = range(2, 5)  # past that, some digits are not one addition away from an earlier one
_LONGEST_COMB = 16 * 1024  # unless the target's own tables are longer; an array must stay within a 16-bit ptrdiff_t
_RECIPE_BYTES = 4


class TableChoice(NamedTuple):
    budget: Budget
    twist_teeth: int
    flash: int  # of the tables alone
    kernels: tuple[Kernel, ...]
    stack: int
    ordinary_for: Goal | None


@dataclass(frozen=True, eq=False)
class Variant:
    """A curve whose fields and endomorphism are chosen, and whose tables are not yet."""

    design: Design
    config: SetConfiguration  # of its field
    order_goal: Goal
    ordinary_for: Goal | None  # the --optimize that makes these choices

    @cached_property
    def plan(self) -> Multiplication:
        """With the tables that --optimize would give this field."""
        return self.design.plan(self._usual.budget)

    @property
    def unsampled_routines(self) -> set[str]:
        """Those that the C of only some curves of a form calls, so that a sample may lack them."""
        formulas = (f for f in self.design.formulas_in_c if self._includes("ladder") or "ladder" not in f.name)
        called = {step.method.function for formula in formulas for step in formula.steps}
        if self._includes("eta") and self._source.unit.switches["QUICK_ROOTS"]:
            called.add(fn.BINARY_SQRT)
        return {function.name for function in (fn.HALF, fn.MUL_SMALL, fn.BINARY_SQRT) if function in called}

    @cached_property
    def table_choices(self) -> list[TableChoice]:
        plan, twist_teeth = self.plan, _TWIST_TEETH if self._has_twist_comb else _TWIST_TEETH[:1]
        longest = self.design.target.runtime_plan.longest_scan
        fitting = [teeth for teeth in twist_teeth if self._usual.twist_bytes(teeth) <= longest]
        windows = _WINDOW_BITS if self._includes("window") or self._includes("interleave") else _WINDOW_BITS[:1]
        windows = _TAU_WINDOW_BITS if plan.model.tau and len(windows) > 1 else windows
        widths = range(2, plan.widest_digit + 1)
        choices = [
            self._choice(bits, width, comb, teeth, None)
            for bits, comb, teeth in product(windows, self._combs, fitting)
            for width in (widths if self._source.is_verifying else [bits + 1])
        ]
        if not self.ordinary_for:
            return choices
        usual = plan.budget.window_bits, plan.generator_width, plan.comb, self._usual.twist_teeth
        return [self._choice(*usual, self.ordinary_for), *choices]

    def summary(self, budget: Budget) -> Iterator[str]:
        """Names the choices that the operations make use of."""
        if self.design.order:
            yield "unrolled order" if self.order_goal == "speed" else "looped order"
        has_comb, has_digits = self._includes("comb"), self._includes("window") or self._includes("interleave")
        if (self.plan.model.has_glv or self.plan.model.tau) and (has_comb or has_digits):
            yield "endomorphism"
        if budget.comb and has_comb:
            yield f"comb of {budget.comb.tables} x {budget.comb.entries} points"
        if has_digits:
            yield f"windows of {budget.window_bits} bits"
        if self._source.is_verifying:
            yield f"{1 << budget.generator_width - 2} of G's multiples for verifying"

    def scores(self, scan: float, kernels: Goal) -> list[int]:
        """Of the table choices, if scanning a word takes so many cycles."""
        estimate = cycles.Estimate(self.plan, self.design.field, self.design.order, scan, kernels)
        choices = self.table_choices  # which also fills `_planned`
        plans = {plan.budget.window_bits: plan for plan, _, _ in self._planned.values()}
        secrets = {bits: (estimate.secret(plan), estimate.secret(plan, 2)) for bits, plan in plans.items()}
        generator, public = cache(estimate.generator), cache(estimate.public)

        def score(budget: Budget, teeth: int) -> int:
            bits, width = budget.window_bits, budget.generator_width
            parts = generator(budget.comb), *secrets[bits], public(bits, width), estimate.twist(teeth)
            return cycles.score(estimate.costs(self.design.operations, *parts))

        return [score(each.budget, each.twist_teeth) for each in choices]

    @cached_property
    def _combs(self) -> list[Comb]:
        """From the smallest up, those that are quicker than all before them."""
        plan, runtime = self.plan, self.design.target.runtime_plan
        usable = [
            comb
            for comb in plan.combs
            if (comb.entries * plan.entry_bytes <= runtime.longest_scan or not plan.scan_cost)
            and comb.tables * comb.entries * plan.entry_bytes <= max(runtime.table_bytes, _LONGEST_COMB)
        ]
        field = self.design.field
        estimate = cycles.Estimate(plan, field, self.design.order, cycles.scan_cycles(field), self.config.field)
        costs = {comb: estimate.generator(comb) for comb in usable}
        found: list[Comb] = []
        for comb in sorted(usable, key=lambda comb: (comb.tables * comb.entries, costs[comb])):
            if not found or costs[comb] < costs[found[-1]]:
                found.append(comb)
        return found if self._includes("comb") else found[:1]

    def _choice(self, bits: int, width: int, comb: Comb, teeth: int, ordinary_for: Goal | None) -> TableChoice:
        plan = self.plan
        budget = plan.budget._replace(window_bits=bits, generator_width=width, comb=comb)
        # The stack and the other kernels depend on a comb only through the words that its scalar takes.
        key = bits, width, plan.words_for(comb.bits)
        if key not in self._planned:
            chosen = replace(plan, budget=budget)
            source = CurveSource(self.design, chosen, _TWIST_TEETH[0])
            self._planned[key] = chosen, max(source.function_stacks().values()), source.kernels
        _, stack, kernels = self._planned[key]
        entries = {"scan_comb": comb.entries, "scan_twist_comb": 1 << teeth - 1}
        sized = (
            replace(k, entries=entries[n]) if n in entries and isinstance(k, Scan) else k for n, k in kernels.items()
        )
        size = plan.entry_bytes << width - 2 if self._source.is_verifying else 0
        if self._includes("comb"):
            size += comb.tables * comb.entries * plan.entry_bytes
        if self._has_twist_comb:
            size += self._usual.twist_bytes(teeth)
        if self._includes("table"):
            size += _RECIPE_BYTES * ((1 << bits - 1) - 1)
        if self._includes("tau_digits"):
            size += ((1 << bits) + (1 << width - 1)) * plan.layout.word_bits // 8
        return TableChoice(budget, teeth, size, tuple(dict.fromkeys(sized)), stack, ordinary_for)

    @cached_property
    def _planned(self) -> dict[tuple[int, int, int], tuple[Multiplication, int, dict[str, Kernel]]]:
        return {}

    @cached_property
    def _usual(self) -> Tables:
        return Tables(self.design, self.config.field)

    @cached_property
    def _source(self) -> CurveSource:
        return CurveSource(self.design, self.plan, _TWIST_TEETH[0])

    def _includes(self, name: str) -> bool:
        return self._source.unit.includes(name)

    @cached_property
    def _has_twist_comb(self) -> bool:
        return "scan_twist_comb" in self._source.kernels
