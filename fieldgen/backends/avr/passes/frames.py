"""Finds memory for the spills and the arrays: in a frame or, where it can, without one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fieldgen.backends.avr import isa
from fieldgen.backends.avr.builder import Buffer, Place
from fieldgen.backends.avr.isa import Instruction

FRAME = Buffer("frame")


class Framed(NamedTuple):
    code: list[Instruction]
    slots: dict[Buffer, int]  # where each argument can be kept
    size: int


def place_of(instruction: Instruction) -> Place | None:
    operation, first, second = instruction
    place: Place | None = second if operation is isa.LD else first if operation is isa.ST else None
    return place


def with_frame(code: Sequence[Instruction], spills: Buffer) -> Framed:
    """The arguments' slots come first, then the spills, and then the arrays."""
    used = (place for i in code for place in (i.second if i.operation is isa.CALL else [place_of(i)]) if place)
    buffers = dict.fromkeys([spills, *(place.buffer for place in used)])
    slots = {buffer: 2 * index for index, buffer in enumerate(b for b in buffers if b.argument_pair is not None)}
    starts, size = {}, 2 * len(slots)
    for buffer in buffers:
        if buffer.argument_pair is None:
            starts[buffer], size = size, size + buffer.size

    def framed(operand: object) -> object:
        if isinstance(operand, Place):
            return Place(FRAME, starts[operand.buffer] + operand.offset) if operand.buffer in starts else operand
        return tuple(map(framed, operand)) if type(operand) is tuple else operand

    return Framed([Instruction(op, framed(first), framed(second)) for op, first, second in code], slots, size)


def without_frame(code: Sequence[Instruction], spills: Buffer) -> list[Instruction] | None:
    """Returns None if a frame is needed.

    A spill becomes a PUSH and a POP if those nest with the others. Otherwise its slot is a byte of the result that has
    not been written yet.
    """
    buffers = {place.buffer for place in map(place_of, code) if place} - {spills}
    if any(buffer.argument_pair is None for buffer in buffers) or any(i.operation is isa.CALL for i in code):
        return None
    accesses, result = _spill_accesses(code, spills), list(code)
    dead_ranges = list(_dead_ranges(code, spills))
    pushed: list[list[int]] = []
    for spill in sorted(accesses, key=lambda spill: -spill[-1]):
        start, end = spill[0], spill[-1]
        if len(spill) == 2 and not any(start < push < end < pop for push, pop in pushed):
            pushed.append(spill)
            result[start] = Instruction(isa.PUSH, code[start].second)
            result[end] = Instruction(isa.POP, code[end].first)
            continue
        fitting = [dead for dead in dead_ranges if dead.start < start and end < dead.end]
        if not fitting:
            return None
        dead = max(fitting, key=lambda dead: (dead.start, -dead.end))
        dead_ranges[dead_ranges.index(dead)] = dead._replace(end=start)
        result[start] = code[start]._replace(first=dead.place)
        for load in spill[1:]:
            result[load] = code[load]._replace(second=dead.place)
    return result


class _DeadRange(NamedTuple):
    """The instructions between which a place holds nothing that will be read."""

    place: Place
    start: int
    end: int


def _spill_accesses(code: Sequence[Instruction], spills: Buffer) -> list[list[int]]:
    """For each spill, the index of its store and those of its loads."""
    accesses, latest = [], dict[Place, list[int]]()
    for index, instruction in enumerate(code):
        if (place := place_of(instruction)) and place.buffer is spills:
            if instruction.operation is isa.ST:
                latest[place] = []
                accesses.append(latest[place])
            latest[place].append(index)
    return accesses


def _dead_ranges(code: Sequence[Instruction], spills: Buffer) -> Iterator[_DeadRange]:
    """What a store overwrites has been dead since the last access to it, or to an alias of it."""
    touched: dict[object, int] = {}
    for index, instruction in enumerate(code):
        if (place := place_of(instruction)) and place.buffer is not spills:
            if instruction.operation is isa.ST:
                yield _DeadRange(place, touched.get(place.alias_key, -1), index)
            touched[place.alias_key] = index
