"""Runs a formula on any ring: on numbers to fill a curve's tables, and on polynomials to check it against a law.

An element of the base field is any object with Python's arithmetic operators. A struct is a tuple of its members.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from fieldgen.plan.formulas.form import Constant, Formula, Place, Value
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import Type


class Evaluator:
    def __init__(self, one: Any, constants: Mapping[str, Any], tower: Iterable[Formula] = ()) -> None:
        """`one` is the ring's. A step in an extension field runs the formula of `tower` that has its method."""
        self.one, self._constants = one, constants
        self._tower = {formula.method: formula for formula in tower if formula.method}

    def run(self, formula: Formula, **arguments: Any) -> dict[str, Any]:
        """Returns the parameters as they are afterwards. Those that it does not read need not be given."""
        values: dict[Value, Any] = {}
        for value in formula.uses:
            if isinstance(value.source, Constant):
                values[value] = self._constants[value.source.name]
            elif value.source:
                values[value] = _member(arguments, value.source)
        for step in formula.steps:
            result = self._apply(step.method, [values[operand] for operand in step.operands])
            if len(step.results) > 1:
                values.update(zip(step.results, result, strict=True))
            else:
                values[step.results[0]] = result
        for place, value in formula.results.items():
            old = arguments.get(place.variable)
            arguments[place.variable] = _with_member(place.whole, old, place.path, values[value])
        return arguments

    def _apply(self, method: Method, operands: list[Any]) -> Any:
        if method.type.member and (formula := self._tower.get(method)):
            output, *inputs = formula.parameters
            return self.run(formula, **dict(zip(inputs, operands, strict=True)))[output]
        step: list[Any] = [method.operation, *operands]
        match step:
            case Operation.ADD, a, b:
                return a + b
            case Operation.MUL | Operation.MUL_SMALL | Operation.MUL_TABULATED, a, b:
                return a * b
            case Operation.SQR, a:
                return a * a
            case Operation.SUB, a, b:
                return a - b
            case Operation.NEG, a:
                return -a
            case Operation.HALF, a:
                return self.one / (2 * self.one) * a
            case Operation.INV, a:
                return self.one / a if a else a
            case Operation.FLIP, a, flag:
                return a + self.one if flag else a
            case Operation.COPY | Operation.REDUCE | Operation.TABULATE, a:
                return a
            case [Operation.ZERO | Operation.ONE]:
                return _embedded(method.type, self.one if method.operation is Operation.ONE else 0 * self.one)
            case Operation.IS_ZERO, a:
                return _is_zero(method.type, a)
            case Operation.CMOV, a, b, flag:
                return b if flag else a
            case Operation.CSWAP, a, b, flag:
                return (b, a) if flag else (a, b)
            case Operation.UNLESS_ZERO, a, test, otherwise:
                return otherwise if _is_zero(method.type, test) else a
        raise LookupError(f"no formula of the tower defines {method.name}")


def _member(arguments: Mapping[str, Any], place: Place) -> Any:
    found = arguments[place.variable]
    for index in place.path:
        found = found[index]
    return found


def _with_member(type: Type, old: Any, path: tuple[int, ...], new: Any) -> Any:
    """Members that were never given a value are None."""
    if not path:
        return new
    assert type.member
    members = [*(old or ())]
    members += [None] * (len(type.fields) - len(members))
    members[path[0]] = _with_member(type.member, members[path[0]], path[1:], new)
    return tuple(members)


def _embedded(type: Type, element: Any) -> Any:
    """An element of the base field as one of an extension."""
    if not type.member:
        return element
    return tuple(_embedded(type.member, 0 * element if index else element) for index in range(len(type.fields)))


def _is_zero(type: Type, value: Any) -> bool:
    return all(_is_zero(type.member, member) for member in value) if type.member else not value
