"""Formulas that run many times in a row. In assembly the loop is a part of them, so registers are saved once."""

from dataclasses import replace

from fieldgen.interface.functions import Function, Kind, Role
from fieldgen.plan.formulas.form import Formula, Run
from fieldgen.plan.formulas.types import COUNT, FLAG, WORD, array

FLAG_AT = Function(
    "flag_at",
    {"flags": Kind.TABLE, "position": Kind.INT},
    "Returns the bit at a public position. A back end writes it in line.",
    "int",
    Role.PART,
)


def counted(formula: Formula) -> Formula:
    """As often as a further parameter says."""
    summary = f"{formula.summary.removesuffix('.')}, count times."
    parameters = {**formula.parameters, "count": COUNT}
    return replace(formula, name=f"{formula.name}_run", summary=summary, parameters=parameters, run=Run("count"))


def for_each_flag(formula: Formula, count: int, word_bits: int) -> Formula:
    """It takes an array of that many bits in place of its flag."""
    (flag,) = (name for name, type in formula.parameters.items() if type == FLAG)
    others = {name: type for name, type in formula.parameters.items() if name != flag}
    return replace(
        formula,
        name=f"{formula.name}_run",
        summary=f"For each of {count} flags, from the highest bit down: {formula.summary}",
        parameters={**others, "flags": array(WORD, -(-count // word_bits))},
        run=Run(count, flag),
    )
