"""Where long programs call the firmware's yield hook."""

from dataclasses import replace

from fieldgen.interface import functions as fn
from fieldgen.interface.functions import Function, hook_function
from fieldgen.plan import looped
from fieldgen.plan.program import Call, Loop, Program, Statement

_LONG = (*fn.LONG, fn.POWER_STEP, looped.GCD_ROUND)
_PRODUCTS = (fn.MUL, fn.SQR, fn.MUL_PREPARED, fn.MUL_WIDE, fn.SQR_WIDE)
_STEPS = (*_PRODUCTS, *map(fn.bare, _PRODUCTS), fn.GCD_STEPS, looped.GCD_STEPS)


def with_yields(program: Program, hook: str | None) -> Program:
    """Only a field's long functions call the hook."""
    return yielding_before_products(program, hook_function(hook)) if hook and program.function in _LONG else program


def yielding_before_products(program: Program, hook: Function) -> Program:
    """Calls the hook before each product, and before each round of an inversion."""

    def yielding(statements: list[Statement]) -> list[Statement]:
        result: list[Statement] = []
        for statement in statements:
            if isinstance(statement, Loop):
                result.append(replace(statement, body=yielding(statement.body)))
            elif statement.function in _STEPS:
                result += [Call(hook, (), None), statement]
            else:
                result.append(statement)
        return result

    return replace(program, body=yielding(program.body))
