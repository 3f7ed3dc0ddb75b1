"""A formula: a straight-line program in which each value is assigned once.

Steps name values, not memory. Only the inputs and the results have places; `allocation.py` finds the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import Type


class FormulaError(ValueError):
    """A formula breaks a rule of the language."""


class Place(NamedTuple):
    """A parameter or a temporary, or one of its members."""

    variable: str
    whole: Type  # the variable's
    path: tuple[int, ...] = ()  # the member's index at each level

    @property
    def type(self) -> Type:
        return self._levels[-1]

    @property
    def members(self) -> list["Place"]:
        return [self._replace(path=(*self.path, index)) for index in range(len(self.type.fields))]

    @property
    def offset(self) -> int:
        """In elements, from the start of the variable."""
        return sum(index * member.elements for index, member in zip(self.path, self._levels[1:], strict=True))

    @property
    def name(self) -> str:
        """Such as `p.x`."""
        return self.variable + "".join(outer.fields[i] for i, outer in zip(self.path, self._levels, strict=False))

    @property
    def _levels(self) -> list[Type]:
        levels = [self.whole]
        for _ in self.path:
            assert levels[-1].member
            levels.append(levels[-1].member)
        return levels


class Constant(NamedTuple):
    name: str  # in C
    type: Type


class Run(NamedTuple):
    """How a formula is repeated."""

    times: int | str  # or the name of the parameter that says so
    flag: str | None = None  # the name of the flag that each pass takes from the parameter `flags`


@dataclass(frozen=True, eq=False)
class Value:
    type: Type
    source: Place | Constant | None = None  # None if a step computes it


@dataclass(frozen=True, eq=False)
class Step:
    method: Method
    results: tuple[Value, ...]
    operands: tuple[Value, ...]

    def __post_init__(self) -> None:
        given, wanted = tuple(operand.type for operand in self.operands), self.method.operand_types
        if given != wanted:
            names = (", ".join(type.name for type in types) for types in (wanted, given))
            raise FormulaError("{} takes ({}), but is given ({})".format(self.method.name, *names))

    @property
    def operation(self) -> Operation:
        return self.method.operation


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    summary: str
    parameters: Mapping[str, Type]
    steps: tuple[Step, ...]
    results: Mapping[Place, Value]  # any other member of a parameter keeps its value
    may_alias: bool = False  # whether a parameter that is written may be the same object as one that is only read
    method: Method | None = None  # if it is an operation of a tower, which other formulas use
    hints: Mapping[Value, Place] = field(default_factory=dict)  # where its author would keep a value
    scratch: tuple[Place, ...] = ()  # members of parameters that it may use as temporaries, to spare the stack
    run: Run | None = None  # only in assembly

    @cached_property
    def uses(self) -> dict[Value, list[int]]:
        """The indices of the steps that read each value, rising. A result is read once more, after the last step."""
        uses: dict[Value, list[int]] = {}
        for index, values in enumerate([*(step.operands for step in self.steps), self.results.values()]):
            for value in values:
                uses.setdefault(value, []).append(index)
        return uses

    @cached_property
    def definitions(self) -> dict[Value, Step]:
        return {value: step for step in self.steps for value in step.results}

    @cached_property
    def written(self) -> set[str]:
        """The parameters that it changes. C declares the others const."""
        destroyed = (step.operands[0].source for step in self.steps if step.operation.destroys_operand)
        return {place.variable for place in (*self.results, *self.scratch, *destroyed) if isinstance(place, Place)}

    @cached_property
    def coinciding(self) -> set[str]:
        """The parameters that may be the same object as the one that is written."""
        types = {self.parameters[name] for name in self.written} if self.may_alias else ()
        return {name for name, type in self.parameters.items() if type in types}

    @cached_property
    def constants(self) -> list[Constant]:
        """Those that lie in memory."""
        return [constant for constant in self._constants if not constant.type.is_number]

    @cached_property
    def small_factors(self) -> list[Constant]:
        return [constant for constant in self._constants if constant.type.is_number]

    def may_overlap(self, one: Place, other: Place) -> bool:
        if one.variable != other.variable:
            names = {one.variable, other.variable}
            if not (names <= self.coinciding and len(names & self.written) == 1):
                return False
        return all(i == j for i, j in zip(one.path, other.path, strict=False))

    def count(self, *operations: Operation) -> int:
        return sum(step.operation in operations for step in self.steps)

    def weight(self, squaring: float) -> float:
        """Its cost in products, given that of a squaring."""
        return self.count(Operation.MUL) + squaring * self.count(Operation.SQR)

    @property
    def _constants(self) -> list[Constant]:
        return [value.source for value in self.uses if isinstance(value.source, Constant)]
