"""The forms of a field's routines that formulas call. `backends/shared/bare.py` says why.

Where an element fits the accumulator, a wrapper would make a public function a tenth slower. So that stays a routine of
its own, which no protocol links: the runtime's C calls the wrapper by another name.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from fieldgen.codegen.bare_programs import lower_over_bare
from fieldgen.codegen.fields.common import Recipes
from fieldgen.codegen.routine import Routine
from fieldgen.codegen.search import best
from fieldgen.interface.functions import Function, bare, wrapped
from fieldgen.plan.formulas.operations import frequent_functions
from fieldgen.plan.program import Call, Program, Statement, with_calls
from fieldgen.plan.yielding import with_yields

_FEWEST_SAVES = 3  # fewer saved registers than this cost less than a wrapper's call


def add_bare_forms(recipes: Recipes[Any, Any], *, is_lazy: bool) -> None:
    processor, forms = recipes.processor, dict[Function, Function]()

    def over_bare(program: Program) -> Routine[Any]:
        program = with_yields(program, processor.chip.yield_hook)
        return lower_over_bare(processor, with_calls(program, quickest))

    def quickest(call: Call) -> list[Statement]:
        return [replace(call, function=forms.get(call.function, call.function))]

    def add(function: Function, routine: Routine[Any]) -> None:
        forms[function] = bare(function)
        recipes.routines(routine)
        outer = wrapped(function) if processor.accumulator and not function.is_private else function
        (wrapper := Program(outer, "")).call(bare(function), *wrapper.parameters)
        recipes.add(outer, lambda: replace(over_bare(wrapper), method=routine.method, rivals=routine.rivals))
        recipes.wanted.append(outer.name)

    frequent = frequent_functions(is_lazy=is_lazy)
    for function in (each for each in frequent if each in recipes.searched):
        routine = best(processor, bare(function), recipes.searched[function], recipes.goal)
        if processor.accumulator or processor.saved_by_wrapper(routine.code) >= _FEWEST_SAVES:
            add(function, routine)
    for function in (each for each in frequent if each in recipes.lowered and not processor.accumulator):
        add(function, over_bare(replace(recipes.lowered[function], function=bare(function))))
    for function, program in recipes.lowered.items():
        if function not in forms and any(call.function in forms for call in program.calls):
            recipes.add(function, partial(over_bare, program))
