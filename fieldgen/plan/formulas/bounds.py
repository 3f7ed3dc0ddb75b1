"""The range of the stored integers behind each value of a formula, in one representation of a prime field.

A field's routines are proved only for operands within their bounds, so lazy reduction is right only if these hold.
"""

from fieldgen.interface import functions as fn
from fieldgen.interface import fused
from fieldgen.plan.formulas.form import Formula, FormulaError, Step, Value
from fieldgen.plan.formulas.types import Type
from fieldgen.plan.interval import Interval
from fieldgen.plan.representation import LazyMontgomery, Representation

_FLAG_OR_FACTOR = Interval.below(1 << 32)


def checked_bounds(formula: Formula, field: Representation) -> dict[Value, Interval]:
    """A value of an extension field has one bound for all its coefficients."""
    bounds = {value: _limit(value.type, field) for value in formula.uses if value.source}
    for step in formula.steps:
        for value in step.results:
            bounds[value] = _result(step, [bounds[operand] for operand in step.operands], field)
            if not (step.method.function is fused.ADD_LOOSE or bounds[value].within(_limit(value.type, field))):
                raise FormulaError(
                    f"in {formula.name}, the result of {step.method.name} may be too large or negative: "
                    f"with {field.description}, a wide value must be {field.wide_text}"
                )
    return bounds


def _limit(type: Type, field: Representation) -> Interval:
    """What every routine accepts of this type."""
    if type.is_number:
        return _FLAG_OR_FACTOR
    return field.wide if type.is_wide else field.element


def _result(step: Step, operands: list[Interval], field: Representation) -> Interval:
    function = step.method.function
    if function in (fn.MUL_WIDE, fn.SQR_WIDE, fused.MUL_LOOSE):
        return operands[0].times(operands[-1])
    if function is fused.ADD_LOOSE and isinstance(field, LazyMontgomery):
        return field.loose_sum
    # A field that has wide sums takes them modulo a multiple of p. In any other they could only be sums of integers.
    if function in (fn.ADD_WIDE, fn.SUB_WIDE) and function not in field.functions:
        return operands[0].plus(operands[1].scaled(1 if function is fn.ADD_WIDE else -1))
    return _limit(step.results[0].type, field)
