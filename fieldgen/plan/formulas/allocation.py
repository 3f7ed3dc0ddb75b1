"""Gives each value of a formula a place in memory, by one scan over the steps. The C and the assembly both follow it.

A value takes the first of these whose content is no longer needed: the place where it is to be returned, the place
that its hint names, a scratch member of a parameter, a temporary. A result that had to wait elsewhere is copied last.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from fieldgen.plan.formulas.form import Constant, Formula, FormulaError, Place, Step, Value
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.types import FLAG, MULTIPLES, Type


class Statement(NamedTuple):
    """A step on places."""

    method: Method
    results: tuple[Place, ...]
    operands: tuple[Place | Constant, ...]

    @property
    def returned(self) -> Place | None:
        """A flag comes back as the call's value."""
        return self.results[0] if self.results[0].type.is_number else None

    @property
    def arguments(self) -> tuple[Place | Constant, ...]:
        inputs = self.operands[self.method.operation.updated_operands :]
        return inputs if self.returned else (*self.results, *inputs)

    @property
    def comment(self) -> str:
        return self.method.operation.notation([x.name for x in self.results], [x.name for x in self.operands])


@dataclass(frozen=True)
class Allocation:
    statements: list[Statement]
    temporaries: list[Place]  # in the order of their first use

    @property
    def frame_elements(self) -> int:
        """The length of the temporaries, without a binary field's table."""
        return sum(place.type.elements for place in self.temporaries)

    @property
    def by_use(self) -> list[Place]:
        """The temporaries in memory, with the most used first, since the start of a frame is the cheapest to reach."""
        uses = Counter(x for statement in self.statements for x in statement.arguments)
        in_memory = (place for place in self.temporaries if not place.type.is_number)
        return sorted(in_memory, key=lambda place: (place.type == MULTIPLES, -uses[place]))


@lru_cache(maxsize=1024)
def allocate(formula: Formula) -> Allocation:
    scan = _Scan(formula)
    for index, step in enumerate(formula.steps):
        scan.place_step(index, step)
    for place, value in formula.results.items():
        scan.copy(place, value)
    return Allocation(scan.statements, [*scan.temporaries.values()])


class _Scan:
    def __init__(self, formula: Formula) -> None:
        self.statements: list[Statement] = []
        self.temporaries: dict[str, Place] = {}
        self._formula = formula
        self._places = {value: value.source for value in formula.uses if value.source}
        self._live = {value: at for value, at in self._places.items() if isinstance(at, Place)}

    def place_step(self, index: int, step: Step) -> None:
        operation, uses = step.operation, self._formula.uses
        dying = {value for value in step.operands if uses[value][-1] == index}
        if operation.destroys_operand and step.operands[0] not in dying:
            raise FormulaError(f"{self._formula.name} uses a wide value after its reduction, which may destroy it")
        operands, results = [self._places[value] for value in step.operands], []
        for position, value in enumerate(step.results):
            if operation.updated_operands:
                place = self._choose(value, dying & {step.operands[position]})
                self.copy(place, step.operands[position])
                operands[position] = place
            else:
                place = self._choose(value, set() if operation.needs_separate_result else dying)
            self._places[value] = self._live[value] = place
            results.append(place)
        self.statements.append(Statement(step.method, tuple(results), tuple(operands)))
        for value in dying | {value for value in step.results if value not in uses}:
            self._live.pop(value, None)

    def copy(self, place: Place, value: Value) -> None:
        if self._places[value] != place:
            self.statements.append(Statement(Method(value.type, Operation.COPY), (place,), (self._places[value],)))

    def _choose(self, value: Value, replaceable: set[Value]) -> Place:
        """It may overwrite the values that are `replaceable`, but no other that is live."""
        taken = [place for other, place in self._live.items() if other not in replaceable]
        place = next(
            place
            for place in self._candidates(value)
            if place.type == value.type
            and self.temporaries.get(place.variable, place) == place
            and not any(self._formula.may_overlap(place, other) for other in taken)
        )
        if place.variable not in self._formula.parameters:
            self.temporaries[place.variable] = place
        return place

    def _candidates(self, value: Value) -> Iterator[Place]:
        formula = self._formula
        destinations = [place for place, result in formula.results.items() if result is value]
        if destinations:  # It does not wait at a hint, where the copy of another result might overwrite it.
            yield from destinations
        elif value in formula.hints:
            yield formula.hints[value]
        yield from formula.scratch
        names = (f"{_stem(value.type)}{number}" for number in count())
        yield from (Place(name, value.type) for name in names if name not in formula.parameters)


def _stem(type: Type) -> str:
    return "w" if type.is_wide else {FLAG: "flag", MULTIPLES: "multiples"}.get(type, "t")
