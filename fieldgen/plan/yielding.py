"""Where long programs call the firmware's yield hook."""

from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.interface.functions import Function, Role, hook_function
from fieldgen.plan import double_rounds, limb_inversion, looped
from fieldgen.plan.program import Call, Program, with_calls

_LONG = (*fn.LONG, fn.POWER_STEP, looped.GCD_ROUND, double_rounds.ROUND)
_PRODUCTS = (fn.MUL, fn.SQR, fn.MUL_PREPARED, fn.MUL_WIDE, fn.SQR_WIDE, *fused.PRODUCTS)
_DIVSTEPS = (fn.GCD_STEPS, looped.GCD_STEPS, double_rounds.STEPS, fn.bare(limb_inversion.STEPS))
_STEPS = (*_PRODUCTS, *map(fn.bare, _PRODUCTS), *_DIVSTEPS)

CLEAR = Function("clear", {}, "Zeroes the registers, in line.", role=Role.PART)


def with_yields(program: Program, hook: str | None) -> Program:
    """Only a field's long functions call the hook."""
    return yielding_before_products(program, hook_function(hook)) if hook and program.function in _LONG else program


def yielding_before_products(program: Program, hook: Function) -> Program:
    """Calls the hook before each product, and before each round of an inversion."""
    return with_calls(program, lambda call: [Call(hook, (), None), call] if call.function in _STEPS else [call])


def clearing_yield(hook: str, role: Role = Role.PART) -> Program:
    """Bare routines leave secrets in any register, and what the hook saves may lie deeper than the stack is cleared."""
    formula = "Calls the yield hook, with no secret in a register."
    program = Program(fn.bare(Function("yield", {}, formula, role=role)), "")
    program.call(CLEAR, comment="clear the registers")
    program.call(hook_function(hook))
    return program


def through_clearing(program: Program, clearing: Function) -> Program:
    """For a program that calls bare routines. It calls that one in place of the hook."""
    return with_calls(program, lambda call: [Call(clearing, ())] if call.function.role is Role.FOREIGN else [call])
