"""What a formula does, as a list of calls on whole elements. It comes from the formula's assembly, or from its C."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fieldgen.interface.functions import COPY, Extent, Function
from fieldgen.proof.verdicts import NotProved


class Place(NamedTuple):
    """A member of a parameter or of a temporary."""

    variable: str
    member: int = 0


class Flag(NamedTuple):
    """A number that is 0 or not, as a parameter or an earlier test for zero is."""

    name: str
    is_inverted: bool = False


@dataclass(frozen=True)
class Constant:
    value: int  # the element, and not what is stored for it


Operand = Place | Flag | Constant | int


class Step(NamedTuple):
    """A proved function of the field. Its operands and results are in the order of its parameters."""

    function: Function
    results: tuple[Place | Flag, ...]
    operands: tuple[Operand, ...]


class Span(NamedTuple):
    """The members that a pointer leads to."""

    start: Place
    extent: Extent


class Invocation(NamedTuple):
    """C calls another formula."""

    name: str
    arguments: tuple[Span | Flag, ...]


class Parameter(NamedTuple):
    name: str
    extent: Extent | None  # None for a number
    is_apart: bool = False


@dataclass(frozen=True)
class Trace:
    parameters: Sequence[Parameter]
    steps: Sequence[Step | Invocation]


def bit_of(array: str, position: int) -> Flag:
    return Flag(f"bit {position} of {array}")


def one_pass(trace: Trace, passes: int, flag_of: Callable[[int], Flag] | None = None) -> Trace:
    """The body of a run, once the run is shown to be that body so many times. Its last parameter steers the run.

    With `flag_of`, which gives each pass's flag, the body takes a flag there. Otherwise it has no such parameter.
    """
    calls, finals = _without_copies(trace)
    length = len(calls) // passes
    body, state = calls[:length], {place: place for place in finals}
    ends = {place: _moved(value, length - len(calls)) for place, value in finals.items()}
    first_flag = flag_of(0) if flag_of else None

    def in_pass(operand: Operand, number: int) -> Operand:
        if flag_of and operand == first_flag:
            return flag_of(number)
        return state[operand] if operand in state else _moved(operand, number * length)

    repeated = []
    for number in range(passes):
        repeated += [(step.function, tuple(in_pass(x, number) for x in step.operands)) for step in body]
        state = {place: in_pass(value, number) for place, value in ends.items()}  # type: ignore[misc]
    if repeated != [(step.function, step.operands) for step in calls] or state != finals:
        raise NotProved(f"it is not shown to repeat one step {passes} times")
    flag = Flag("flag")
    steps = [s._replace(operands=tuple(flag if x == first_flag else x for x in s.operands)) for s in body]
    # The results are all read before the first is stored, since one may be another parameter's old value.
    steps += (Step(COPY, (Place("end", index),), (value,)) for index, value in enumerate(ends.values()))
    steps += (Step(COPY, (place,), (Place("end", index),)) for index, place in enumerate(ends))
    return replace(
        trace, parameters=[*trace.parameters[:-1], *[Parameter(flag.name, None)] * bool(flag_of)], steps=steps
    )


def _without_copies(trace: Trace) -> tuple[list[Step], dict[Place, Operand]]:
    """The calls, with each result named after its call, and what the parameters' members hold at the end."""
    calls: list[Step] = []
    held: dict[Operand, Operand] = {}
    for step in trace.steps:
        assert isinstance(step, Step)
        operands = tuple(held.get(operand, operand) for operand in step.operands)
        if step.function is COPY:
            held[step.results[0]] = operands[0]
            continue
        if not all(isinstance(result, Place) for result in step.results):
            raise NotProved("a run may not test for zero")
        results = tuple(Place(str(len(calls)), index) for index in range(len(step.results)))
        held.update(zip(step.results, results, strict=True))
        calls.append(Step(step.function, results, operands))
    names = {parameter.name for parameter in trace.parameters}
    return calls, {at: value for at, value in held.items() if isinstance(at, Place) and at.variable in names}


def _moved(operand: Operand, calls: int) -> Operand:
    """The result of the call that lies so many calls later."""
    if isinstance(operand, Place) and operand.variable.lstrip("-").isdigit():
        return operand._replace(variable=str(int(operand.variable) + calls))
    return operand
