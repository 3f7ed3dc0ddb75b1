"""Replaces steps of a formula by a fused routine, wherever the field has one that costs less than they do."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from fieldgen.plan.formulas.form import Formula, Place, Step, Value
from fieldgen.plan.formulas.loosening import with_loose_sums
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.text import parse
from fieldgen.plan.formulas.types import FE, WIDE

Costs = Callable[[Method], int | None]  # None if the field has no routine for it

# What each stands for, over the letters of its notation. Where two overlap, the earlier one wins.
_MEANINGS = {
    Method(FE, Operation.MUL_SMALL_ADD): "r = a * c + b",
    Method(FE, Operation.ADD_MULTIPLE): "r = b * c + a",
    Method(WIDE, Operation.MUL_SUB): "r = a * b - c",
    Method(FE, Operation.THRICE_PLUS): "r = a + 2 * (a + b)",
    Method(FE, Operation.THRICE_MINUS): "r = a + 2 * (a - b)",
    Method(FE, Operation.TWICE): "r = a + a",
}


def _pattern(method: Method, text: str) -> Formula:
    parameters = dict(zip("rabc", (method.type, *method.operand_types), strict=False))
    formula = parse(method.name, "", parameters, text, is_lazy=method.type.is_wide)
    return replace(with_loose_sums(formula), method=method)


PATTERNS = [_pattern(*meaning) for meaning in _MEANINGS.items()]


class _Match(NamedTuple):
    steps: tuple[Step, ...]  # of the formula, in the pattern's order
    values: Mapping[Value, Value]  # the formula's, by the pattern's


def fused(formula: Formula, cost: Costs) -> Formula:
    for pattern in PATTERNS:
        assert pattern.method
        together, apart = cost(pattern.method), sum(cost(step.method) or 0 for step in pattern.steps)
        while together is not None and together < apart and (rewritten := _fused_once(formula, pattern)):
            formula = rewritten
    return formula


def _fused_once(formula: Formula, pattern: Formula) -> Formula | None:
    assert pattern.method
    inputs = {value.source.variable: value for value in pattern.uses if isinstance(value.source, Place)}
    outputs = {place.variable: value for place, value in pattern.results.items()}
    for steps, values in _matches(formula, pattern, _Match((), {})):
        results, operands = (tuple(values[named[x]] for x in sorted(named)) for named in (outputs, inputs))
        inner = {value for step in steps for value in step.results}.difference(results)
        positions = {formula.steps.index(step) for step in steps}
        last = max(positions)
        # The fused step stands where the last one did, so no step between them may need what they compute.
        is_closed = all(positions.issuperset(formula.uses[value]) for value in inner) and inner.isdisjoint(operands)
        if is_closed and all(use > last for value in results for use in formula.uses[value]):
            before = (step for step in formula.steps[:last] if step not in steps)
            step = Step(pattern.method, results, operands)
            rewritten = replace(formula, steps=(*before, step, *formula.steps[last + 1 :]))
            if found := _in_place(rewritten, step) if step.operation.updated_operands else rewritten:
                return found
    return None


def _in_place(formula: Formula, step: Step) -> Formula | None:
    """Moves the other readers of the operand that it changes ahead of it, if they can be. That spares a copy."""
    at, (old, *_), (new,) = formula.steps.index(step), step.operands, step.results
    readers = [later for later in formula.steps[at + 1 :] if old in later.operands]
    pending = {value for later in formula.steps[at:] for value in later.results}
    if old not in formula.hints or any(pending.intersection(reader.operands) for reader in readers):
        return None
    steps = (*formula.steps[:at], *readers, *(later for later in formula.steps[at:] if later not in readers))
    return replace(formula, steps=steps, hints={**formula.hints, new: formula.hints[old]})


def _matches(formula: Formula, pattern: Formula, found: _Match) -> Iterator[_Match]:
    """Goes on from a match of the pattern's first steps."""
    if len(found.steps) == len(pattern.steps):
        yield found
        return
    wanted = pattern.steps[len(found.steps)]
    for step in formula.steps:
        if step.method == wanted.method and step not in found.steps:
            for operands in permutations(step.operands) if step.operation.commutes else [step.operands]:
                values = dict(found.values)
                pairs = zip((*wanted.operands, *wanted.results), (*operands, *step.results), strict=True)
                if all(values.setdefault(theirs, ours) is ours for theirs, ours in pairs):
                    yield from _matches(formula, pattern, _Match((*found.steps, step), values))
