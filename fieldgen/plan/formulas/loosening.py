"""Leaves a sum unreduced where only wide products take it, if the field has room for that."""

from dataclasses import replace

from fieldgen.plan.formulas.form import Formula, Step, Value
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import FE, WIDE

LOOSE_SUM, LOOSE_PRODUCT = Method(FE, Operation.ADD_LOOSE), Method(WIDE, Operation.MUL_LOOSE)
_PRODUCT = Method(WIDE, Operation.MUL)


def with_loose_sums(formula: Formula) -> Formula:
    """A product has room for one such factor, its first. All take that routine, so that only one is linked."""
    loose: set[Value] = set()
    for step in formula.steps:
        if step.method == Method(FE, Operation.ADD) and _may_be_loose(formula, step.results[0], loose):
            loose.update(step.results)

    def loosened(step: Step) -> Step:
        if step.method == _PRODUCT:
            return Step(LOOSE_PRODUCT, step.results, tuple(sorted(step.operands, key=lambda x: x not in loose)))
        return replace(step, method=LOOSE_SUM) if loose.issuperset(step.results) else step

    return replace(formula, steps=tuple(map(loosened, formula.steps)))


def _may_be_loose(formula: Formula, value: Value, loose: set[Value]) -> bool:
    """It must also lie in a temporary, since a parameter's members stay valid throughout."""
    if formula.scratch or value in formula.hints or value in formula.results.values():
        return False
    users = (formula.steps[index] for index in formula.uses[value])
    return all(step.method == _PRODUCT and len({*step.operands} - loose - {value}) == 1 for step in users)
