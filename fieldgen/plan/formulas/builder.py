"""Builds a formula from Python's operators. The towers use it directly, and `text.py` for the lines that it parses.

Where reduction is lazy, a product is a wide value. Sums of wide values stay wide, and anything else reduces them first.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from fieldgen.plan.formulas.form import Constant, Formula, Place, Step, Value
from fieldgen.plan.formulas.operations import Method, Operation
from fieldgen.plan.formulas.rewriting import with_fused_reductions, without_dead_steps
from fieldgen.plan.formulas.types import SMALL, Type


@dataclass(eq=False)
class Term:
    """A value of a formula that is being built. Each operator adds a step."""

    builder: "Builder"
    value: Value

    @property
    def type(self) -> Type:
        return self.value.type

    def reduced(self) -> "Term":
        """A reduction may destroy its operand, so from here on the term stands for the reduced value."""
        if self.type.is_wide:
            self.value = self.builder.step(self.type.reduced, Operation.REDUCE, self).value
        return self

    def apply(self, operation: Operation, *others: "Term") -> "Term":
        """An operation that needs reduced operands."""
        return self.builder.step(self.type.reduced, operation, *(term.reduced() for term in (self, *others)))

    def linear(self, operation: Operation) -> "Term":
        """An operation that wide values have too."""
        return self.builder.step(self.type, operation, self)

    def product(self, operation: Operation, *others: "Term") -> "Term":
        factors = [term.reduced() for term in (self, *others)]
        return self.builder.step(self.type.wide if self.builder.is_lazy else self.type, operation, *factors)

    def constant(self, name: str, type: Type | None = None) -> "Term":
        """One of the same formula, and by default of the same field."""
        return self.builder.read(Constant(name, type or self.type.reduced))

    def __add__(self, other: "Term") -> "Term":
        return self._sum(Operation.ADD, other)

    def __sub__(self, other: "Term") -> "Term":
        return self._sum(Operation.SUB, other)

    def __neg__(self) -> "Term":
        return self - self - self if self.type.is_wide else self.apply(Operation.NEG)

    def __mul__(self, other: "Term") -> "Term":
        if other.type == SMALL:
            return self.apply(Operation.MUL_SMALL, other)
        return self.product(Operation.SQR) if other is self else self.product(Operation.MUL, other)

    def __rmul__(self, positive: int) -> "Term":
        """By doubling and adding."""
        multiple = self
        for bit in f"{positive:b}"[1:]:
            multiple += multiple
            if bit == "1":
                multiple += self
        return multiple

    def _sum(self, operation: Operation, other: "Term") -> "Term":
        if self.type == other.type:
            return self.builder.step(self.type, operation, self, other)
        return self.apply(operation, other)


Terms = Sequence[Term]


class Builder:
    def __init__(self, parameters: Mapping[str, Type], *, is_lazy: bool = False) -> None:
        self.parameters, self.is_lazy = parameters, is_lazy
        self._inputs: dict[Place | Constant, Term] = {}
        self._steps: list[Step] = []
        self._results: dict[Place, Value] = {}

    def place(self, parameter: str) -> Place:
        return Place(parameter, self.parameters[parameter])

    def read(self, source: Place | Constant) -> Term:
        """What it holds on entry."""
        return self._inputs.setdefault(source, Term(self, Value(source.type, source)))

    def members(self, parameter: str) -> list[Term]:
        """A single element comes as a list of one."""
        place = self.place(parameter)
        return [*map(self.read, place.members or [place])]

    def step(self, type: Type, operation: Operation, *operands: Term) -> Term:
        (result,) = self.step_with_results(Method(type, operation), *operands)
        return result

    def step_with_results(self, method: Method, *operands: Term) -> list[Term]:
        results, values = tuple(map(Value, method.result_types)), [operand.value for operand in operands]
        # Where no pointer reaches flash, a call's constant is fetched into a buffer, which has room for only one.
        constants = [i for i, x in enumerate(values) if isinstance(x.source, Constant) and not x.type.is_number]
        for index in constants[1:]:
            values[index] = operands[index].linear(Operation.COPY).value
        self._steps.append(Step(method, results, tuple(values)))
        return [Term(self, value) for value in results]

    def store(self, place: Place, term: Term) -> None:
        """Makes it what the place holds on return."""
        if not place.type.is_wide:
            term.reduced()
        if term.value.source not in (None, place):  # Allocation moves only the values that steps compute.
            term = term.linear(Operation.COPY)
        self._results[place] = term.value

    def store_members(self, parameter: str, terms: Iterable[Term | None]) -> None:
        """None leaves a member as it is, and so do the terms that are missing at the end."""
        for place, term in zip(self.place(parameter).members, terms, strict=False):
            if term:
                self.store(place, term)

    def finish(self, name: str, summary: str, *, fuses: bool = True) -> Formula:
        """`fuses` says whether the type has a product that also reduces."""
        results = {place: value for place, value in self._results.items() if not value.source}
        formula = without_dead_steps(Formula(name, summary, self.parameters, tuple(self._steps), results))
        return with_fused_reductions(formula) if fuses else formula


def traced(
    name: str,
    summary: str,
    function: Callable[..., Iterable[Term | None]],
    parameters: Mapping[str, Type],
    *,
    updates: bool = False,
    is_lazy: bool = False,
    fuses: bool = True,
) -> Formula:
    """The first parameter receives what `function` returns, given the members of each of the others.

    With `updates`, the function is given those of the first too.
    """
    builder, (output, *others) = Builder(parameters, is_lazy=is_lazy), parameters
    builder.store_members(output, function(*map(builder.members, parameters if updates else others)))
    return builder.finish(name, summary, fuses=fuses)


def tower_method(type: Type, operation: Operation, function: Callable[..., Terms], *, is_lazy: bool) -> Formula:
    """An operation of an extension field on r, a, b and c, from a function of the operands' coefficients."""
    method = Method(type, operation)
    operands = dict(zip("abc", method.operand_types, strict=False))
    summary = f"{operation.notation(['r'], [*operands])}."
    if operation.needs_separate_result:
        summary += " They must lie apart."
    if operation.destroys_operand:
        summary += " May overwrite a."
    formula = traced(method.name, summary, function, {"r": type, **operands}, is_lazy=is_lazy)
    return replace(formula, method=method, may_alias=not operation.needs_separate_result)
