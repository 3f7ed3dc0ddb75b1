"""Puts a number in a core register, with no load and no change to the flags."""

from typing import Any

from fieldgen.backends.arm import isa
from fieldgen.backends.arm.chip import Chip
from fieldgen.machine.load_store import ONES, Instruction, instruction


def setting(target: Any, number: int, chip: Chip) -> list[Instruction]:
    for operation, immediate in ((isa.MOV, number), (isa.MVN, ONES - number)):
        if isa.is_immediate(immediate, chip):
            return [instruction(operation, target, immediate)]
    if chip.has_movw:
        low, high = instruction(isa.MOVW, target, number & 0xFFFF), instruction(isa.MOVT, target, number >> 16)
        return [low, high] if number >> 16 else [low]
    ways = ((isa.MOV, isa.ORR, _in_bytes(number)), (isa.MVN, isa.BIC, _in_bytes(ONES - number)))
    start, go_on, (first, *rest) = min(ways, key=lambda way: len(way[2]))
    return [instruction(start, target, first), *(instruction(go_on, target, target, part) for part in rest)]


def _in_bytes(number: int) -> list[int]:
    """As the immediates of ARM state: eight bits each, at even positions."""
    if not number:
        return []
    part = number & 0xFF << ((number & -number).bit_length() - 1 & ~1)
    return [part, *_in_bytes(number - part)]
