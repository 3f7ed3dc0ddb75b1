"""Passes that turn a formula into one with the same results at less cost."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from fieldgen.plan.formulas.form import Formula, Step, Value
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import FE, MULTIPLES


def without_dead_steps(formula: Formula) -> Formula:
    needed = set(formula.results.values())
    dead: dict[Step, list[Step]] = {}
    for step in reversed(formula.steps):
        if needed.isdisjoint(step.results):
            dead[step] = []
        else:
            needed.update(step.operands)
    return _replacing(formula, dead)


def with_fused_reductions(formula: Formula) -> Formula:
    """A wide product whose only use is its reduction becomes one step, which does both."""
    changes: dict[Step, list[Step]] = {}
    for reduction in _steps_of(formula, Operation.REDUCE):
        (wide,) = reduction.operands
        product = formula.definitions.get(wide)
        if product and product.operation in (Operation.MUL, Operation.SQR) and len(formula.uses[wide]) == 1:
            fused = Step(Method(reduction.method.type, product.operation), reduction.results, product.operands)
            changes |= {product: [fused], reduction: []}
    return _replacing(formula, changes)


def with_prepared_factors(formula: Formula) -> Formula:
    """In Fp2, the products by one second factor share that factor's sums."""
    by_factor: dict[Value, list[Step]] = {}
    for product in _steps_of(formula, Operation.MUL):
        by_factor.setdefault(_second_factor(product), []).append(product)
    changes: dict[Step, list[Step]] = {}
    for factor, products in by_factor.items():
        if len(products) > 1:
            sums = Value(factor.type)
            for step in products:
                method = Method(step.method.type, Operation.MUL_PREPARED)
                changes[step] = [Step(method, step.results, (*step.operands, sums))]
            changes[products[0]].insert(0, Step(Method(factor.type, Operation.PREPARE), (sums,), (factor,)))
    return _replacing(formula, changes)


def with_shared_tables(formula: Formula) -> Formula:
    """In a binary field, successive products by one second factor share that factor's table.

    A table is so long that the frame has only one. Every product then uses it, since `mul` would stack up a second.
    """
    runs = [[*run] for _, run in groupby(_steps_of(formula, Operation.MUL), _second_factor)]
    if all(len(run) == 1 for run in runs):
        return formula
    changes: dict[Step, list[Step]] = {}
    for run in runs:
        table = Value(MULTIPLES)
        for step in run:
            changes[step] = [Step(Method(FE, Operation.MUL_TABULATED), step.results, (step.operands[0], table))]
        changes[run[0]].insert(0, Step(Method(FE, Operation.TABULATE), (table,), (_second_factor(run[0]),)))
    return _replacing(formula, changes)


def _steps_of(formula: Formula, operation: Operation) -> Iterable[Step]:
    return (step for step in formula.steps if step.operation is operation)


def _second_factor(product: Step) -> Value:
    return product.operands[1]


def _replacing(formula: Formula, changes: Mapping[Step, list[Step]]) -> Formula:
    return replace(formula, steps=tuple(new for old in formula.steps for new in changes.get(old, [old])))
