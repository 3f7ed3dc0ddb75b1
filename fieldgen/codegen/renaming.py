"""Renames the registers of straight code, so that a result ends up in the accumulator with few moves or none.

The allocator has seen to it that enough registers are free everywhere. Each stretch in which a register holds one value
is given one anew, backwards from the result. An input that then cannot stay where it arrives is moved first.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from random import Random
from typing import Any

from fieldgen.codegen.processor import Processor
from fieldgen.codegen.steps import DELIVER, mentions, substituted
from fieldgen.machine.load_store import Instruction, Register

_ON_ENTRY = -1
_MOST_EXCHANGES = 400


@dataclass(eq=False)
class _Stretch:
    """Step i reads at the time 2 i, and writes at 2 i + 1."""

    start: int
    end: int


_ByRegister = dict[Register, _Stretch]
_Choice = dict[_Stretch, Register]


def delivering(processor: Processor[Any], code: Sequence[Instruction], supply: Sequence[Register]) -> list[Instruction]:
    """The code ends in a DELIVER, whose operands are to be the registers of the accumulator."""
    *body, (operation, _) = code
    assert operation is DELIVER and not any(step.operation.form.endswith("L") for step in body)
    named = list(_stretches(processor, code, supply))
    stretches = list(dict.fromkeys(each for pair in named for side in pair for each in side.values()))
    inputs = {each: register for old, _ in named for register, each in old.items() if each.start == _ON_ENTRY}
    results = dict(zip(named.pop()[0].values(), processor.accumulator, strict=True))

    chosen = _backwards(stretches, inputs, results, supply)
    _shuffle_towards(inputs, chosen, supply)
    moves = _moved(processor, {chosen[each]: register for each, register in inputs.items()}, supply)
    pairs = zip(body, named, strict=True)
    return [*moves, *(substituted(step, _renaming(old, chosen), _renaming(new, chosen)) for step, (old, new) in pairs)]


def _stretches(
    processor: Processor[Any], code: Sequence[Instruction], supply: Collection[Register]
) -> Iterator[tuple[_ByRegister, _ByRegister]]:
    """For each step, those that it reads or modifies, and those that it starts."""
    current: _ByRegister = {}
    for position, step in enumerate(code):
        roles = [(register, role) for register, role in mentions(step, Register) if register in supply]
        kept = {*processor.unshared_operands(step), *(register for register, role in roles if role == "m")}
        old = {r: current.setdefault(r, _Stretch(_ON_ENTRY, 0)) for r, role in roles if role != "w"}
        for register, stretch in old.items():
            stretch.end = 2 * position + (register in kept)
        new = {r: _Stretch(2 * position + 1, 2 * position + 1) for r, role in roles if role == "w"}
        current |= new
        yield old, new


def _backwards(stretches: Sequence[_Stretch], inputs: _Choice, results: _Choice, supply: Sequence[Register]) -> _Choice:
    """Each takes the free register whose input has ended last before it, which leaves the most choice to the rest."""
    chosen, taken_from = dict(results), {register: each.start for each, register in results.items()}
    input_ends = {register: each.end for each, register in inputs.items()}
    for stretch in sorted((each for each in stretches if each not in results), key=lambda each: -each.end):
        free = {r: input_ends.get(r, -inf) for r in supply if taken_from.get(r, inf) > stretch.end}
        fits = {r: (r == inputs.get(stretch), end < stretch.start, end) for r, end in free.items()}
        chosen[stretch] = max(fits, key=fits.__getitem__)
        taken_from[chosen[stretch]] = stretch.start
    return chosen


def _shuffle_towards(inputs: _Choice, chosen: _Choice, supply: Sequence[Register]) -> None:
    """Where two registers are both free, all before that may exchange them. A seeded walk looks for useful places."""
    spanning = {time: [each for each in chosen if each.start <= time < each.end] for time in {x.end for x in chosen}}
    times = sorted(time for time, busy in spanning.items() if len(busy) + 2 <= len(supply))[:-1]
    draw = Random(0).random
    for _ in range(_MOST_EXCHANGES if times else 0):
        if not (misplaced := sum(chosen[each] != register for each, register in inputs.items())):
            return
        time = times[int(draw() * len(times))]
        busy = {chosen[each] for each in spanning[time]}
        free = [register for register in supply if register not in busy]
        first, second = free.pop(int(draw() * len(free))), free[int(draw() * len(free))]
        exchanged = {first: second, second: first}
        if sum(exchanged.get(chosen[each], chosen[each]) != r for each, r in inputs.items()) <= misplaced:
            chosen.update({each: exchanged[r] for each, r in chosen.items() if each.end <= time and r in exchanged})


def _renaming(stretches: _ByRegister, chosen: _Choice) -> Callable[[Register], Register]:
    return lambda register: chosen[stretches[register]] if register in stretches else register


def _moved(
    processor: Processor[Any], sources: Mapping[Register, Register], supply: Sequence[Register]
) -> Iterator[Instruction]:
    """A parallel move. A cycle is broken through a register that is not a target."""
    waiting = {to: source for to, source in sources.items() if to != source}
    while waiting:
        if to := next((register for register in waiting if register not in waiting.values()), None):
            yield from processor.move(to, waiting.pop(to))
        else:
            spare, to = next(register for register in supply if register not in sources), next(iter(waiting))
            yield from processor.move(spare, waiting[to])
            waiting[to] = spare
