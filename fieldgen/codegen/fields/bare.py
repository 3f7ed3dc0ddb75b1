"""The forms of a field's routines that formulas call. `backends/shared/bare.py` says why.

A wrapper would make a public kernel up to a tenth slower, and a sum far more. So that stays a routine of its own, which
no protocol links: the runtime's C calls the wrapper by another name.
"""

from dataclasses import replace
from functools import cache, partial
from typing import Any

from fieldgen.codegen.fields.common import Recipes
from fieldgen.codegen.routine import Routine
from fieldgen.codegen.search import best
from fieldgen.interface.functions import Function, bare, wrapped
from fieldgen.plan.formulas.operations import frequent_functions
from fieldgen.plan.program import Call, Program, with_calls

_FEWEST_SAVES = 3  # fewer saved registers than this cost less than a wrapper's call


def add_bare_forms(recipes: Recipes[Any, Any], *, is_lazy: bool) -> None:
    processor, forms = recipes.processor, dict[str, Function]()  # by the usual name
    frequent = frequent_functions(is_lazy=is_lazy)

    def over_bare(program: Program) -> Routine[Any]:
        return recipes.over_bare(with_calls(program, lambda call: [quickest(call)]))

    def quickest(call: Call) -> Call:
        return replace(call, function=forms.get(call.function.name, call.function))

    def add(function: Function, routine: Routine[Any], outer: Function) -> None:
        forms[function.name] = bare(function)
        recipes.routines(routine)
        if function in frequent or not function.is_private:
            (wrapper := Program(outer, "")).call(bare(function), *wrapper.parameters)
            recipes.add(outer, lambda: replace(over_bare(wrapper), method=routine.method, rivals=routine.rivals))
            recipes.wanted.append(outer.name)

    @cache
    def make_bare(function: Function) -> None:
        if function.name in recipes.searched:
            routine = best(processor, bare(function), recipes.searched[function.name], recipes.goal)
            if processor.accumulator or processor.saved_by_wrapper(routine.code) >= _FEWEST_SAVES:
                add(function, routine, function if function.is_private else wrapped(function))
        elif (program := recipes.lowered.get(function.name)) and not processor.accumulator:
            for call in program.calls:
                make_bare(call.function)
            add(function, over_bare(replace(program, function=bare(function))), function)

    for function in frequent:
        make_bare(function)
    for name, program in recipes.lowered.items():
        if name not in forms and any(call.function.name in forms for call in program.calls):
            recipes.add(program.function, partial(over_bare, program))
