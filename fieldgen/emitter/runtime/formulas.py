"""Formulas and their types as C. `templates/formulas.c.j2` lays out what this module spells."""

from dataclasses import dataclass
from functools import lru_cache

from fieldgen.emitter.runtime.outline import CFunction, Item, Unit
from fieldgen.plan.formulas.allocation import Statement, allocate
from fieldgen.plan.formulas.form import Constant, Formula, Place
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import Type


@dataclass(frozen=True)
class FormulaInC:
    formula: Formula

    @property
    def name(self) -> str:
        return self.formula.name

    @property
    def summary(self) -> str:
        return self.formula.summary

    @property
    def parameters(self) -> str:
        def declared(name: str, type: Type) -> str:
            if type.is_number:
                return f"{type.name} {name}"
            return f"{'' if name in self.formula.written else 'const '}{type.name} *{name}"

        return ", ".join(declared(*parameter) for parameter in self.formula.parameters.items())

    @property
    def declarations(self) -> list[str]:
        by_type: dict[str, list[str]] = {}
        for place in allocate(self.formula).temporaries:
            by_type.setdefault(place.type.name, []).append(place.name)
        lines = [f"{type} {', '.join(names)};" for type, names in sorted(by_type.items())]
        if self.formula.constants:  # Where no pointer reaches flash, each is fetched to the frame.
            longest = max((constant.type for constant in self.formula.constants), key=lambda type: type.elements)
            lines.append(f"FG_FETCH_BUFFER({longest.name});")
        return lines

    @property
    def statements(self) -> list[tuple[str, str]]:
        """Each with its comment."""
        return [(self._call(statement), statement.comment) for statement in allocate(self.formula).statements]

    def outline(self, unit: Unit) -> CFunction:
        """What it keeps on the stack and calls, as the runtime's own functions state that."""
        return _outline(self.formula, unit)

    def _call(self, statement: Statement) -> str:
        call = f"{_callee(statement.method)}({', '.join(map(self._argument, statement.arguments))});"
        return f"{statement.returned.name} = {call}" if statement.returned else call

    def _argument(self, operand: Place | Constant) -> str:
        if operand.type.is_number:
            return operand.name
        if isinstance(operand, Constant):
            return f"FG_FETCH({operand.name})"
        if operand.variable not in self.formula.parameters:
            return f"&{operand.name}"
        members = operand.name.removeprefix(operand.variable)
        if not members:
            return operand.variable
        return f"&{operand.variable}->{members[1:]}" if members.startswith(".") else f"&{operand.name}"


def _callee(method: Method) -> str:
    return f"fe_{method.function.stem}" if method.function else method.name


@lru_cache(maxsize=1024)
def _outline(formula: Formula, unit: Unit) -> CFunction:
    allocation = allocate(formula)
    fetched = max((constant.type.elements for constant in formula.constants), default=0)
    elements = ["+", allocation.frame_elements, ["*", "FG_HAS_PROGRAM_SPACE", fetched]]
    methods = (statement.method for statement in allocation.statements)
    callees = ("fg_copy_words" if method.operation is Operation.COPY else _callee(method) for method in methods)
    items: list[Item] = [["array", ["*", elements, ["sizeof", "fe"]]], ["calls", "fg_mark", *callees]]
    return unit.function(items, variables=1 + len(formula.parameters), inlining="never")


def typedef(type: Type) -> str:
    assert type.member
    fields = f"c[{len(type.fields)}]" if type.is_vector else ", ".join(field[1:] for field in type.fields)
    return f"typedef struct {{ {type.member.name} {fields}; }} {type.name};"
