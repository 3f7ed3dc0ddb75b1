"""Has products write where none of their factors lies, if the field's product is then quicker."""

from dataclasses import replace

from fieldgen.plan.formulas.allocation import allocate
from fieldgen.plan.formulas.form import Formula
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import FE

SEPARATE_PRODUCT = Method(FE, Operation.MUL_APART)
_PRODUCT = Method(FE, Operation.MUL)


def with_separate_products(formula: Formula) -> Formula:
    """Each product changes unless that takes a copy. Together they may take one more temporary."""
    before = allocate(formula)
    for index, step in enumerate(formula.steps):
        if step.method == _PRODUCT:
            steps = (*formula.steps[:index], replace(step, method=SEPARATE_PRODUCT), *formula.steps[index + 1 :])
            place = formula.hints.get(*step.results)  # A factor gives way, if it was to be kept there too.
            hints = {value: at for value, at in formula.hints.items() if at != place or value not in step.operands}
            after = allocate(changed := replace(formula, steps=steps, hints=hints))
            if len(after.statements) <= len(before.statements) and after.frame_elements <= before.frame_elements + 1:
                formula = changed
    return formula
