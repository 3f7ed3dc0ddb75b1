"""Formulas as lines of text, such as `t = p.z^2; m = (p.x - t) * (p.x + t)`. Python's parser reads them.

| Written | Means |
|---|---|
| `0`, `1`, `-a`, `a + b`, `a - b`, `a * b`, `a^2`, `a / 2` | The field's arithmetic |
| `3 * a` | Additions |
| `flag = is_zero(a)` | 1 if a is 0, and otherwise 0 |
| `b if flag else a` | A selection in constant time |
| `a, b = swap(a, b, flag)` | A swap in constant time, if the flag is set |
| `flip(a, flag)` | a + flag, in a binary field |

A name is a parameter, a member of one, a constant, or else a temporary. It may be assigned many times: each assignment
makes a new value, and the name becomes a hint of where to keep it. What a parameter is assigned last is a result.
"""

import ast
from collections.abc import Mapping
from dataclasses import replace

from fieldgen.plan.formulas.builder import Builder, Term
from fieldgen.plan.formulas.form import Constant, Formula, FormulaError, Place, Value
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import ARITHMETIC_TYPES, FE, Type


def parse(
    name: str,
    summary: str,
    parameters: Mapping[str, Type],
    text: str,
    constants: Mapping[str, Constant] | None = None,
    *,
    element: Type = FE,
    is_lazy: bool = False,
) -> Formula:
    """Semicolons or line ends part the assignments. `element` is the type of the literals 0 and 1."""
    reader = _Reader(Builder(parameters, is_lazy=is_lazy), constants or {}, element)
    for number, line in enumerate(text.splitlines(), 1):
        for assignment in filter(None, map(str.strip, line.split(";"))):
            try:
                # In Python `^` binds less tightly than a sum.
                reader.assign(ast.parse(assignment.replace("^", "**")).body)
            except (SyntaxError, FormulaError) as error:
                cause = error.msg if isinstance(error, SyntaxError) else error
                raise FormulaError(f"{name}, line {number}, `{assignment}`: {cause}") from None
    for place, term in reader.assigned.items():
        reader.builder.store(place, term)
    return replace(reader.builder.finish(name, summary), hints=reader.hints)


class _Reader:
    def __init__(self, builder: Builder, constants: Mapping[str, Constant], element: Type) -> None:
        self.builder, self._constants, self._element = builder, constants, element
        self.assigned: dict[Place, Term] = {}  # of the parameters
        self.hints: dict[Value, Place] = {}
        self._temporaries: dict[str, Term] = {}

    def assign(self, statements: list[ast.stmt]) -> None:
        match statements:
            case [ast.Assign([ast.Tuple([first, second])], ast.Call(ast.Name("swap"), [a, b, flag], []))]:
                operands = [self._term(node).reduced() for node in (a, b, flag)]
                swapped = self.builder.step_with_results(Method(operands[0].type, Operation.CSWAP), *operands)
                self._bind(first, swapped[0])
                self._bind(second, swapped[1])
            case [ast.Assign([target], ast.Name() | ast.Attribute() as source)]:
                self._bind(target, self._element_term(source).linear(Operation.COPY))
            case [ast.Assign([target], expression)]:
                self._bind(target, self._term(expression))
            case _:
                raise FormulaError("this is not an assignment")

    def _bind(self, target: ast.expr, term: Term) -> None:
        if isinstance(target, ast.Name) and target.id not in self.builder.parameters:
            if target.id in self._constants:
                raise FormulaError(f"{target.id} is a constant")
            self._temporaries[target.id], place = term, Place(target.id, term.type)
        else:
            place = self._place(target)
            if place.type not in (term.type, term.type.reduced) or place.type.is_number:
                raise FormulaError(f"{place.name} has the type {place.type.name}, and cannot take this value")
            self.assigned[place] = term
        self.hints[term.value] = place

    def _place(self, node: ast.expr) -> Place:
        match node:
            case ast.Name(name) if name in self.builder.parameters:
                return self.builder.place(name)
            case ast.Attribute(outer):
                for member in self._place(outer).members:
                    if member.name == ast.unparse(node):
                        return member
        raise FormulaError(f"{ast.unparse(node)} is not defined")

    def _term(self, node: ast.expr) -> Term:
        element = self._element_term
        match node:
            case ast.Name(name) if name in self._temporaries:
                return self._temporaries[name]
            case ast.Name(name) if name in self._constants and name not in self.builder.parameters:
                return self.builder.read(self._constants[name])
            case ast.Name() | ast.Attribute():
                place = self._place(node)
                return self.assigned.get(place) or self.builder.read(place)
            case ast.Constant(0 | 1 as number):
                return self.builder.step(self._element, Operation.ONE if number else Operation.ZERO)
            case ast.UnaryOp(ast.USub(), a):
                return -element(a)
            case ast.BinOp(a, ast.Add(), b):
                return element(a) + element(b)
            case ast.BinOp(a, ast.Sub(), b):
                return element(a) - element(b)
            case ast.BinOp(ast.Constant(int(factor)), ast.Mult(), a) if factor > 1:
                return factor * element(a)
            case ast.BinOp(a, ast.Mult(), b):
                return element(a) * self._term(b)
            case ast.BinOp(a, ast.Pow(), ast.Constant(2)):
                return element(a).product(Operation.SQR)
            case ast.BinOp(a, ast.Div(), ast.Constant(2)):
                return element(a).apply(Operation.HALF)
            case ast.IfExp(flag, chosen, otherwise):
                return element(otherwise).apply(Operation.CMOV, element(chosen), self._term(flag))
            case ast.Call(ast.Name("is_zero"), [a], []):
                return element(a).apply(Operation.IS_ZERO)
            case ast.Call(ast.Name("flip"), [a, flag], []):
                return element(a).apply(Operation.FLIP, self._term(flag))
        raise FormulaError(f"formulas have no operation such as {ast.unparse(node).replace(' ** ', '^')}")

    def _element_term(self, node: ast.expr) -> Term:
        term = self._term(node)
        if term.type not in ARITHMETIC_TYPES:
            raise FormulaError(f"{ast.unparse(node)} has the type {term.type.name}, and is not an element")
        return term
