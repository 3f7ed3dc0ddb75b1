"""Gives one input of some terms a fixed value, and simplifies what follows from it."""

from collections.abc import Iterable, Iterator, Sequence

from fieldgen.machine.terms import Field, Input, Logic, Product, Sum, Term, Value, combination, cone, field
from fieldgen.proof.verdicts import NotProved


def by_cases(roots: Sequence[Value], variable: Value, cases: Iterable[int]) -> Iterator[list[Value]]:
    """The roots, for each of these values of the variable."""
    terms = cone(roots)
    for case in cases:
        values: dict[Value, Value] = {variable: case}
        for term in terms:
            if not isinstance(term, Input):
                values[term] = _rebuilt(term, [values.get(operand, operand) for operand in term.operands])
        yield [values.get(root, root) for root in roots]


def _rebuilt(term: Term, operands: list[Value]) -> Value:
    if isinstance(term, Logic):
        result: Value = term.operation(*operands)
        return result
    if isinstance(term, Field):
        return field(operands[0], term.start, term.width)
    if isinstance(term, Sum):
        return combination(zip(operands, [factor for _, factor in term.parts], strict=True)) + term.constant
    if isinstance(term, Product):
        return operands[0] * operands[1]
    raise NotProved("it computes more than sums, products and logic")
