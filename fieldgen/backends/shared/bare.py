"""The private convention between point formulas and field routines: the formula saves the registers, once.

Each routine that a formula calls gets a bare form, which saves none. Its public name goes to a wrapper, which does.
This module does that for the MSP430 and the AVR, and `codegen/fields/bare.py` for the 32-bit cores.
"""

from collections.abc import Callable
from dataclasses import replace

from fieldgen.codegen.field_code import C, FieldCode, R
from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, bare
from fieldgen.interface.fused import FUSED
from fieldgen.plan.formulas.operations import frequent_functions
from fieldgen.plan.program import Program


def with_bare_routines(
    code: FieldCode[C, R],
    *,
    program_of: Callable[[R], Program | None],  # the program that a routine was lowered from, unless it is a kernel
    without_saves: Callable[[R], R | None],  # a kernel's bare form, or None if it saves too little to gain
    lowered: Callable[[Program], R],  # the routine for a program that calls bare routines
    wrapper: Callable[[R], R],  # the routine of the same name that saves the registers and calls the bare form
) -> FieldCode[C, R]:
    routines = dict(code.routines)

    def cheapest_form(function: Function) -> Function:
        if bare(function).name not in routines:
            routine = code.routines[function.name]
            if program := program_of(routine):
                calls = [replace(call, function=cheapest_form(call.function)) for call in program.calls]
                assert len(calls) == len(program.body), "a formula calls no routine that has a loop"
                found: R | None = lowered(replace(program, function=bare(function), body=[*calls]))
            else:
                found = without_saves(routine)
            if found is None:
                return function
            routines.update({bare(function).name: found, function.name: wrapper(routine)})
        return bare(function)

    in_formulas = frequent_functions(is_lazy=fn.ADD_WIDE.name in routines)
    called = [cheapest_form(function) for function in in_formulas if function.name in routines]
    tested = (*code.representation.functions, fn.HALF, *FUSED.values())
    wanted = [f.name for f in (*tested, *called) if f.name in routines]
    return replace(code, routines={name: routines[name] for name in replace(code, routines=routines).reached(*wanted)})
