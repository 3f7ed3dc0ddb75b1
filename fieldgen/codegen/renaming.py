"""Renames the registers of straight code, so that a result ends up in the accumulator with no move.

The allocator has seen to it that enough registers are free everywhere. Going backwards from the result, each stretch in
which a register holds one value is then given one anew. An input that cannot stay where it arrives is moved first.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fieldgen.codegen.processor import Processor
from fieldgen.codegen.steps import DELIVER, mentions, substituted
from fieldgen.machine.load_store import Instruction, Register

_ON_ENTRY = -1


@dataclass(eq=False)
class _Stretch:
    """Step i reads at the time 2 i, and writes at 2 i + 1."""

    start: int
    end: int
    arrives_in: Register | None = None
    register: Register | None = None


def delivering(processor: Processor[Any], code: Sequence[Instruction], supply: Sequence[Register]) -> list[Instruction]:
    """The code ends in a DELIVER, whose operands are to be the first registers of the accumulator."""
    *body, (operation, _) = code
    assert operation is DELIVER and not any(step.operation.form.endswith("L") for step in body)
    named = list(_stretches(processor, code, supply))
    for stretch, register in zip(named.pop()[0].values(), processor.accumulator, strict=False):
        stretch.register = register
    stretches = list(dict.fromkeys(each for pair in named for side in pair for each in side.values()))
    _choose(stretches, supply)
    moves = {each.register: each.arrives_in for each in stretches if each.arrives_in and each.register}
    renamed = (substituted(step, _renaming(old), _renaming(new)) for step, (old, new) in zip(body, named, strict=True))
    return [*_moved(processor, moves, supply), *renamed]


_ByRegister = dict[Register, _Stretch]


def _stretches(
    processor: Processor[Any], code: Sequence[Instruction], supply: Collection[Register]
) -> Iterator[tuple[_ByRegister, _ByRegister]]:
    """For each step, those that it reads or modifies, and those that it starts."""
    current: _ByRegister = {}
    for position, step in enumerate(code):
        roles = [(register, role) for register, role in mentions(step, Register) if register in supply]
        kept = {*processor.unshared_operands(step), *(register for register, role in roles if role == "m")}
        old = {r: current.setdefault(r, _Stretch(_ON_ENTRY, 0, r)) for r, role in roles if role != "w"}
        for register, stretch in old.items():
            stretch.end = 2 * position + (register in kept)
        new = {r: _Stretch(2 * position + 1, 2 * position + 1) for r, role in roles if role == "w"}
        current |= new
        yield old, new


def _choose(stretches: Sequence[_Stretch], supply: Sequence[Register]) -> None:
    """Each takes the free register whose input has ended last, which leaves the most choice to the rest."""
    input_ends = {each.arrives_in: each.end for each in stretches if each.arrives_in}
    taken_from = {each.register: each.start for each in stretches if each.register}
    for stretch in sorted((each for each in stretches if not each.register), key=lambda each: -each.end):

        def fit(register: Register, stretch: _Stretch = stretch) -> tuple[bool, bool, int]:
            end = input_ends.get(register, _ON_ENTRY - 1)
            return register == stretch.arrives_in, end < stretch.start, end

        free = (register for register in reversed(supply) if taken_from.get(register, stretch.end + 1) > stretch.end)
        stretch.register = max(free, key=fit)
        taken_from[stretch.register] = stretch.start


def _renaming(stretches: _ByRegister) -> Callable[[Register], Register | None]:
    return lambda register: stretches[register].register if register in stretches else register


def _moved(
    processor: Processor[Any], sources: Mapping[Register, Register], supply: Sequence[Register]
) -> Iterator[Instruction]:
    """A parallel move. A cycle is broken through a register that holds no input."""
    waiting = {to: source for to, source in sources.items() if to != source}
    while waiting:
        if to := next((register for register in waiting if register not in waiting.values()), None):
            yield from processor.move(to, waiting.pop(to))
        else:
            spare, to = next(register for register in supply if register not in sources), next(iter(waiting))
            yield from processor.move(spare, waiting[to])
            waiting[to] = spare
